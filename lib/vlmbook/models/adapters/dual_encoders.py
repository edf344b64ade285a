"""transformers' two-tower models and BLIP. SigLIP, SigLIP2 and CLIP are tuned; any other runs its stock pass."""

import copy
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
import transformers
from torch import Tensor, nn

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import Stack, UnknownArchitecture, Weights, affine
from vlmbook.engine.packing import EMPTY, Tree, ended_at
from vlmbook.errors import InputError
from vlmbook.models.adapters import pretrained
from vlmbook.models.adapters.base import Encode, Parts, Prepared, unit, with_parts
from vlmbook.models.adapters.pretrained import Loaded
from vlmbook.models.recipe import SIGLIP_TEXT, Recipe


class DualEncoder(pretrained.Pretrained):
    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        model = pretrained.network(transformers.AutoModel, recipe, runtime)
        if not (hasattr(model, "get_image_features") and hasattr(model, "get_text_features")):
            raise InputError(f"{recipe.name} is a {type(model).__name__}. Give a model that embeds images and texts.")
        return model, pretrained.image_processor(recipe), pretrained.tokenizer(recipe)

    def attach(self, model: nn.Module, processor: Loaded, tokenizer: Loaded) -> None:
        self.processor, self.tokenizer = processor, tokenizer
        self.type = model.config.model_type
        if self.type.startswith("siglip"):
            self.settings = SIGLIP_TEXT | self.settings
        self.context = min(model.config.text_config.max_position_embeddings, self.tokenizer.model_max_length)
        self.logit_scale = float(model.logit_scale.float().exp()) if hasattr(model, "logit_scale") else 100.0
        self.encode_images = self.fastest(
            "image", self._images(model), lambda: self._tuned_images(model), self.probe_images()
        )
        self.encode_tokens = self._tokens(model)
        if not self.settings.get("attention_mask"):  # the tuned pass takes no mask
            tune = partial(self._tuned_tokens, model)
            self.encode_tokens = self.fastest("text", self.encode_tokens, tune, self.probe_tokens())
        self.width = self.encode_tokens(self.probe_tokens()[-1:]).shape[1]

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        rows, cut = super().tokenize(texts)
        if not self.type.startswith("siglip"):
            return rows, cut
        # SigLIP was trained on text padded to its full context, with no mask.
        padded = np.pad(rows, [(0, 0), (0, self.context - rows.shape[1])], constant_values=EMPTY)
        return np.where(padded == EMPTY, self.tokenizer.pad_token_id, padded), cut

    def is_changed_by(self, setting: str, value: bool | str) -> bool:
        if setting == "attention_mask":
            return self.type.startswith("siglip") and setting not in self.settings
        return super().is_changed_by(setting, value)

    def _images(self, model: nn.Module) -> Encode:
        features = model.get_image_features
        return lambda prepared: unit(features(**self.image_inputs(prepared)).pooler_output)

    def _tokens(self, model: nn.Module) -> Encode:
        def encode(rows: np.ndarray) -> Tensor:
            inputs = self.text_inputs(rows)
            if self.settings.get("attention_mask"):
                inputs["attention_mask"] = (inputs["input_ids"] != self.tokenizer.pad_token_id).long()
            elif self.type.startswith("siglip"):
                del inputs["attention_mask"]
            return unit(model.get_text_features(**inputs).pooler_output)

        return encode

    def _stack(self, tower: nn.Module, pooled: int | None = None) -> Stack:
        if self.type not in ("siglip", "clip"):
            raise UnknownArchitecture(f"it is a {self.type} model")
        return Stack(map(layer_weights, tower.encoder.layers), self.runtime, pooled)

    def _tuned_images(self, model: nn.Module) -> Encode:
        vision = model.vision_model
        parts: dict[str, nn.Module] = {"encoder": _Encoder(self._stack(vision, 0 if self.type == "clip" else None))}
        if self.type == "siglip" and self.runtime.dtype == torch.bfloat16:
            parts["embeddings"] = _RoundedOnce(vision.embeddings)
        self.image_tokens = vision.embeddings.num_positions
        return self._images(with_parts(model, vision_model=with_parts(vision, **parts), text_model=nn.Identity()))

    def _tuned_tokens(self, model: nn.Module) -> Encode:
        text = model.text_model
        if self.type != "clip":
            tower = with_parts(text, encoder=_Encoder(self._stack(text, -1)))
            return self._tokens(with_parts(model, text_model=tower, vision_model=nn.Identity()))
        stack, norm, projection = self._stack(text), text.final_layer_norm, model.text_projection
        tables = text.embeddings.token_embedding.weight, text.embeddings.position_embedding.weight
        end = self.tokenizer.eos_token_id
        self.shares_prefixes = True

        def encode(rows: np.ndarray) -> Tensor:
            # The first end-of-text token is pooled. It doubles as the unknown token, so it can come early.
            tree = Tree.of(ended_at(rows, (rows == end).argmax(axis=1)))
            return unit(projection(norm(stack.over_tree(tree, *tables, tree.ends))))

        return encode


class _Encoder(nn.Module):
    """A stack, called as transformers calls an encoder."""

    def __init__(self, stack: Stack) -> None:
        super().__init__()
        self.stack = stack

    def forward(self, inputs_embeds: Tensor, **_: object) -> Loaded:
        from transformers.modeling_outputs import BaseModelOutput

        return BaseModelOutput(last_hidden_state=self.stack(inputs_embeds))


class _RoundedOnce(nn.Module):
    """Patch and position embeddings, computed and summed in float32.

    On images that are mostly blank, such as silhouettes, this removes most of SigLIP's error in bfloat16.
    """

    def __init__(self, embeddings: nn.Module) -> None:
        super().__init__()
        self.embeddings = copy.deepcopy(embeddings).float()

    def forward(self, pixels: Tensor, **options: bool) -> Tensor:
        return self.embeddings(pixels.float(), **options).to(pixels.dtype)


def layer_weights(layer: nn.Module) -> Weights:
    attention, mlp = layer.self_attn, layer.mlp
    return Weights(
        heads=attention.q_proj.out_features // attention.head_dim,
        norm_1=layer.layer_norm1,
        qkv=affine(attention.q_proj, attention.k_proj, attention.v_proj),
        out=affine(attention.out_proj),
        norm_2=layer.layer_norm2,
        up=affine(mlp.fc1),
        activation=mlp.activation_fn,
        down=affine(mlp.fc2),
    )


class Blip(pretrained.Pretrained):
    @staticmethod
    def load(recipe: Recipe, runtime: Runtime) -> Parts:
        model = pretrained.network(transformers.BlipForImageTextRetrieval, recipe, runtime)
        return model, pretrained.image_processor(recipe), pretrained.tokenizer(recipe)

    def attach(self, model: nn.Module, processor: Loaded, tokenizer: Loaded) -> None:
        self.model = model
        self.processor, self.tokenizer = processor, tokenizer
        self.context = model.config.text_config.max_position_embeddings
        self.width, self.image_tokens = model.vision_proj.out_features, model.vision_model.embeddings.num_positions
        self.logit_scale = 1 / 0.07  # the retrieval checkpoints keep no temperature; this is where training starts it
        self.encode_images = lambda prepared: unit(model.vision_proj(self._states(prepared)[:, 0]))
        self.encode_tokens = lambda rows: unit(model.text_proj(model.text_encoder(**self.text_inputs(rows))[0][:, 0]))

        image, probe = self.look_at(self.probe_images()[0]), self.probe_tokens()
        self.fastest("matching", lambda rows: self._pooled(image, rows), lambda: self._share_image(image), probe)
        if "matching" not in self.tuned:
            self._wrap_projections(lambda projection: getattr(projection, "linear", projection))

    def _states(self, prepared: Sequence[Prepared]) -> Tensor:
        return self.model.vision_model(**self.image_inputs(prepared)).last_hidden_state

    @torch.inference_mode()
    def look_at(self, prepared: Prepared) -> Tensor:
        """The states of one image, for `match`."""
        return self._states([prepared])

    def match(self, image: Tensor, tokens: np.ndarray) -> Tensor:
        return self.model.itm_head(self._pooled(image, tokens))[:, 1:]

    def _pooled(self, image: Tensor, rows: np.ndarray) -> Tensor:
        images = image.expand(len(rows), -1, -1)
        return self.model.text_encoder(**self.text_inputs(rows), encoder_hidden_states=images)[0][:, 0]

    def _share_image(self, image: Tensor) -> Encode:
        self._wrap_projections(_Once)
        return lambda rows: self._pooled(image, rows)

    def _wrap_projections(self, wrap: Callable[[nn.Module], nn.Module]) -> None:
        for layer in self.model.text_encoder.encoder.layer:
            attention = layer.crossattention.self
            attention.key, attention.value = wrap(attention.key), wrap(attention.value)


class _Once(nn.Module):
    """Projects an image's states once for a batch of its captions. That is most of the matching head's work."""

    def __init__(self, linear: nn.Module) -> None:
        super().__init__()
        self.linear = linear

    def forward(self, copies: Tensor) -> Tensor:
        return self.linear(copies[:1]).expand(len(copies), -1, -1)
