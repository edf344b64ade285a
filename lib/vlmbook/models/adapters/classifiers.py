"""Image classifiers and encoders: from timm, from transformers, or any network in memory. They run the stock pass.

A classifier's rows are logits, and an encoder's are its pooled features.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import torch
import transformers
from torch import Tensor, nn

from vlmbook.engine.hardware import Runtime
from vlmbook.errors import InputError, unknown
from vlmbook.models import hub
from vlmbook.models.adapters import checkpoints, pretrained
from vlmbook.models.adapters.base import Adapter, Encode, Parts, Prepared, Transform, Transformed, unit
from vlmbook.models.recipe import MOST_LAYERS, Recipe


class Network(Transformed):
    """A module that turns a batch of pixels into a row for each image."""

    def attach(self, model: nn.Module, transform: Transform) -> None:
        self.use_transform(transform)

        def forward(prepared: list) -> Tensor:
            rows = model(self.pixels(prepared))
            if not isinstance(rows, Tensor) or rows.shape[2:].numel() != 1:
                raise InputError(f"{self.name} does not return one row for each image. End it with pooling or a head.")
            return rows.flatten(1)

        self.width = forward(self.probe_images()).shape[1]
        if self.recipe.headless:
            self.head_input = forward
            self.encode_images = lambda prepared: unit(forward(prepared))
        else:
            self.head_input = self._head_input(model, forward)
            self.encode_images = forward

    def _head_input(self, model: nn.Module, forward: Encode) -> Encode:
        return _input_of_head(model, forward)


class Timm(Network):
    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        model = _timm_checkpoint(recipe) if "architecture" in recipe.options else _timm_folder(recipe)
        return model, timm_transform(model, recipe.options.get("preprocessing"))

    def _head_input(self, model: nn.Module, forward: Encode) -> Encode:
        def encode(prepared: list) -> Tensor:
            states = model.forward_features(self.pixels(prepared))
            return model.forward_head(states, pre_logits=True).flatten(1)

        return encode


def timm_transform(model: nn.Module, overrides: dict[str, object] | None = None) -> Transform:
    import timm

    return timm.data.create_transform(**timm.data.resolve_model_data_config(model, overrides))


def _timm_folder(recipe: Recipe) -> nn.Module:
    import timm

    path = hub.file_of(recipe, ["model.safetensors", "pytorch_model.bin"])
    try:
        return timm.create_model(f"local-dir:{path.parent}", pretrained=True)
    except checkpoints.UNREADABLE as error:
        checkpoints.read_weights(path)  # names a damaged file as such
        raise InputError(
            f"{path} does not fit the architecture in its config.json, or this timm lacks that architecture. "
            "Save the model again with timm's save_for_hf, or upgrade timm."
        ) from error


def _timm_checkpoint(recipe: Recipe) -> nn.Module:
    import timm

    architecture, path = recipe.options["architecture"], Path(recipe.location)
    bare = architecture.partition(".")[0]
    if not timm.is_model(bare):
        raise unknown("timm architecture", bare, timm.list_models())
    if bare != architecture and architecture not in (tagged := timm.list_pretrained(f"{bare}.*")):
        raise unknown("timm model", architecture, tagged)
    create = partial(timm.create_model, architecture, **recipe.options["arguments"])
    model = create()
    weights = checkpoints.unwrapped(checkpoints.read_weights(path), model.state_dict(), path)
    heads = model.pretrained_cfg.get("classifier") or ()
    head = f"{heads if isinstance(heads, str) else next(iter(heads), '')}.weight"
    if head in weights:
        model = create(num_classes=len(weights[head]))  # reset_classifier would also reset the pooling
    checkpoints.load_exactly(model, weights, path, architecture)
    return model


class TransformersClassifier(pretrained.Pretrained):
    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        model = pretrained.network(transformers.AutoModelForImageClassification, recipe, runtime)
        return model, pretrained.image_processor(recipe)

    def attach(self, model: nn.Module, processor: pretrained.Loaded) -> None:
        self.processor, self.width = processor, model.config.num_labels
        self.encode_images = lambda prepared: model(**self.image_inputs(prepared)).logits
        self.head_input = _input_of_head(model, self.encode_images)


class TransformersEncoder(pretrained.Pretrained):
    """DINOv2 and the other image towers that have no head."""

    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        saved_as, *_ = pretrained.part(transformers.AutoConfig, recipe).architectures or [""]
        loader = getattr(transformers, saved_as) if saved_as.endswith("WithProjection") else transformers.AutoModel
        model = pretrained.network(loader, recipe, runtime)
        if model.main_input_name != "pixel_values":
            raise InputError(f"{recipe.name} is a {type(model).__name__}. Give a model that embeds an image alone.")
        return model, pretrained.image_processor(recipe)

    def attach(self, model: nn.Module, processor: pretrained.Loaded) -> None:
        self.processor = processor
        if hasattr(model.config, "mask_ratio"):  # else a masked autoencoder hides most patches, at random
            model.config.mask_ratio = 0.0
        # ViT's pooler is a layer that most checkpoints do not hold, and that transformers then fills at random.
        by_class_token = hasattr(getattr(model, "pooler", None), "dense")

        def features(prepared: Sequence[Prepared]) -> Tensor:
            output = model(**self.image_inputs(prepared))
            if by_class_token and hasattr(model.embeddings, "cls_token"):
                return output.last_hidden_state[:, 0]
            pooled = None if by_class_token else output.get("image_embeds", output.get("pooler_output"))
            if pooled is not None:
                return pooled.flatten(1)
            states = output.last_hidden_state
            return states.mean(1) if states.ndim == 3 else states.mean((2, 3))

        self.head_input = features
        self.encode_images = lambda prepared: unit(features(prepared))
        self.width = features(self.probe_images()).shape[1]


def _input_of_head(model: nn.Module, forward: Encode) -> Encode:
    """What the last linear layer reads during `forward`. Without one, the logits stand in."""
    head = next((module for module in reversed(list(model.modules())) if isinstance(module, nn.Linear)), None)
    if head is None:
        return forward

    def encode(prepared: Sequence[Prepared]) -> Tensor:
        seen: list[Tensor] = []
        with head.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0])):
            logits = forward(prepared)
        return torch.flatten(seen[-1], 1) if seen else logits

    return encode


def pool_layers(adapter: Adapter, model: nn.Module) -> None:
    """Make the adapter's image rows hold each depth's features, earliest first, and then their widths."""
    final: Encode = getattr(adapter, "head_input", adapter.encode_images)
    tower = getattr(model, "visual", None) or getattr(model, "vision_model", model)
    outputs: dict[nn.Module, Tensor] = {}

    def keep(block: nn.Module, _: object, output: Tensor | Sequence[Tensor]) -> None:
        outputs[block] = output if isinstance(output, Tensor) else output[0]

    blocks = _spread(_blocks(tower))
    for block in blocks:
        block.register_forward_hook(keep)
    probe = adapter.probe_images() * 2
    final(probe)
    # A block whose output is not a map or a row of tokens for each image is passed over.
    blocks = [block for block in blocks if block in outputs and outputs[block].ndim in (3, 4)]
    blocks = [block for block in blocks if len(outputs[block]) == len(probe)]

    def encode(prepared: Sequence[Prepared]) -> Tensor:
        last = final(prepared).float()
        layers = [*(_mean(outputs[block]) for block in blocks), last]
        outputs.clear()
        widths = [layer.shape[1] for layer in layers] + [0] * (MOST_LAYERS - len(layers))
        return torch.cat([*layers, last.new_tensor(widths).expand(len(last), -1)], dim=1)

    adapter.encode_images = encode
    adapter.width = encode(probe[:1]).shape[1]


def _blocks(tower: nn.Module) -> list[nn.Module]:
    """A transformer's layers or a convolutional network's stages: the siblings of one class with the most weights."""
    groups: dict[tuple[nn.Module, type], list[nn.Module]] = defaultdict(list)
    for parent in tower.modules():
        for child in parent.children():
            groups[parent, type(child)].append(child)
    repeated = [group for (_, kind), group in groups.items() if len(group) > 1 and kind is not nn.Linear]
    return max(repeated, key=_weight_count, default=[])


def _weight_count(blocks: list[nn.Module]) -> int:
    return sum(weights.numel() for block in blocks for weights in block.parameters())


def _spread(blocks: list[nn.Module]) -> list[nn.Module]:
    """Blocks at even steps of depth. The last is left out, since the final features stand for it."""
    if len(blocks) <= MOST_LAYERS:
        return blocks[:-1]
    return [blocks[round(step * len(blocks) / MOST_LAYERS) - 1] for step in range(1, MOST_LAYERS)]


def _mean(states: Tensor) -> Tensor:
    """Over an image's tokens, or over the places of its map."""
    if states.ndim == 3:
        return states.mean(1, dtype=torch.float32)
    channels_last = states.shape[1] == states.shape[2] != states.shape[3]
    return states.mean((1, 2) if channels_last else (2, 3), dtype=torch.float32)
