"""Take a model that is already in memory. It is copied, so training can go on and the original is not changed."""

import copy
import hashlib
import re
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from vlmbook.errors import InputError
from vlmbook.models import hub
from vlmbook.models.adapters import checkpoints
from vlmbook.models.adapters.base import PROBE_TEXTS, Tokenize, Transform, probe_pixels
from vlmbook.models.adapters.classifiers import timm_transform
from vlmbook.models.recipe import Recipe

_TEXTS = [*PROBE_TEXTS, "A_B, É!"]
_recipe = partial(Recipe, "", revision="", location="")
# A recipe with copies of the processors, and what changes its rows besides the weights, in a form that prints.
_Reading = tuple[Recipe, list[object]]


def snapshot(
    model: nn.Module,
    preprocess: Transform | None,
    tokenizer: Tokenize | None,
    processor: Any,
    *,
    has_classes: bool,
    generates: bool,
) -> Recipe:
    """A recipe that holds a copy of the model, and whose revision is a hash of its weights and preprocessing."""
    if not isinstance(model, nn.Module):
        raise InputError(f"{model!r} is not a model. Give a spec such as 'siglip2-base', or a torch module.")
    model = _own_copy(model)
    if hasattr(model, "encode_image") and hasattr(model, "encode_text"):
        _refuse(model, processor=processor)
        recipe, settings = _open_clip(model, preprocess, tokenizer)
    elif hasattr(getattr(model, "config", None), "model_type"):
        _refuse(model, preprocess=preprocess, tokenizer=tokenizer)
        recipe, settings = _transformers(model, processor, generates)
    else:
        _refuse(model, tokenizer=tokenizer, processor=processor)
        recipe, settings = _network(model, preprocess, has_classes)
    revision = _digest(model, settings)
    return replace(recipe, name=f"{type(model).__name__}-{revision[:6]}", revision=revision, held=(model, *recipe.held))


def _own_copy(model: nn.Module) -> nn.Module:
    """On the CPU, with any LoRA merged in, and without the wrappers of torch.compile and of parallel training."""
    if isinstance(model, nn.DataParallel | nn.parallel.DistributedDataParallel):
        return _own_copy(model.module)
    if "_orig_mod" in model._modules:
        return _own_copy(model._orig_mod)
    # peft keeps the arguments that it made a tied layer from. They are views, which cannot be copied.
    layers = [layer for layer in model.modules() if hasattr(layer, "lora_A") and hasattr(layer, "kwargs")]
    return checkpoints.merged(copy.deepcopy(model, {id(layer.kwargs): {} for layer in layers}).cpu())


def _refuse(model: nn.Module, **arguments: object) -> None:
    for name, value in arguments.items():
        if value is not None:
            raise InputError(
                f"A {type(model).__name__} takes no {name}=. Give open_clip's models tokenizer= and preprocess=, "
                "transformers' processor=, and any other network preprocess=."
            )


def _open_clip(model: nn.Module, preprocess: Transform | None, tokenizer: Tokenize | None) -> _Reading:
    from vlmbook.models.adapters.openclip import own_transform

    if tokenizer is None or (preprocess is None and not hasattr(getattr(model, "visual", None), "preprocess_cfg")):
        raise InputError("An open_clip model needs its tokenizer= and preprocess=, as open_clip returned them.")
    transform = preprocess or own_transform(model)
    settings = [transform, _output_hash(transform), tokenizer(_TEXTS).tolist(), _head_counts(model)]
    return _recipe("open_clip", held=(copy.deepcopy(transform), copy.copy(tokenizer))), settings


def _transformers(model: nn.Module, processor: Any, generates: bool) -> _Reading:
    if processor is None or not hasattr(processor, "to_dict"):
        raise InputError("A transformers model needs its processor=, as AutoProcessor returned it.")
    config = model.config.to_dict() | {"architectures": [type(model).__name__]}
    config.pop("pretrained_cfg", None)  # a timm network inside transformers' wrapper is called as transformers' are
    family = hub.family_of(config)
    if model.can_generate() and (generates or (family == "qwen3_vl" and "embed" not in model.name_or_path.lower())):
        family = "generative"
    images = getattr(processor, "image_processor", processor)
    if family in ("classifier", "vision_encoder"):
        processors, settings = [images], [images]
    elif hasattr(processor, "tokenizer"):
        processors = [images, processor.tokenizer] if family in ("dual_encoder", "blip") else [processor]
        settings = [images, processor.tokenizer(_TEXTS)["input_ids"]]
        settings += [processor.chat_template] if family == "generative" else []
    else:
        raise InputError(f"The processor of this {type(model).__name__} has no tokenizer. Give AutoProcessor's.")
    return hub.recipe_for(config, _recipe(family, held=copy.deepcopy(tuple(processors)))), [*settings, model.config]


def _network(model: nn.Module, preprocess: Transform | None, has_classes: bool) -> _Reading:
    """timm's or any other. One that ends in a linear layer is a classifier, and the rest are encoders."""
    if hasattr(model, "pretrained_cfg") and hasattr(model, "forward_head"):
        family, transform = "timm", preprocess or timm_transform(model)
        headless = isinstance(model.get_classifier(), nn.Identity)
        classes = hub.class_names(model.pretrained_cfg)
        if classes and len(classes) != model.num_classes:  # they named the head that it had before
            classes = None
    elif preprocess is None:
        raise InputError(
            f"Cannot use this {type(model).__name__} alone. Give preprocess=, which turns a PIL image into its input."
        )
    else:
        family, transform, classes = "network", preprocess, None
        headless = not has_classes and not isinstance(list(model.modules())[-1], nn.Linear)
    settings = [transform, _output_hash(transform), _head_counts(model), headless, _forward_code(model)]
    return _recipe(family, held=(copy.deepcopy(transform),), headless=headless, classes=classes), settings


def _output_hash(transform: Transform) -> str:
    """Tells transforms apart that print alike, as lambdas do."""
    pixels = probe_pixels(transform)
    if any(not np.array_equal(pixels, probe_pixels(transform)) for _ in range(8)):
        raise InputError(
            "preprocess= is random: it gives another result each time. Give the transform for evaluation, "
            "which is the last of the three things that open_clip returns."
        )
    return hashlib.sha256(pixels.tobytes()).hexdigest()


def _head_counts(model: nn.Module) -> list[int]:
    """These change the output, yet show in neither the weights nor the printed model."""
    return [module.num_heads for module in model.modules() if hasattr(module, "num_heads")]


def _forward_code(model: nn.Module) -> list[object]:
    """A class that is edited in a notebook keeps its name and weights, so its code and plain attributes count too."""
    found: list[object] = []
    for module in model.modules():
        if type(module).__module__.partition(".")[0] != "torch" and hasattr(module.forward, "__code__"):
            code = module.forward.__code__
            plain = {name: value for name, value in vars(module).items() if isinstance(value, str | int | float)}
            found.append([code.co_code, code.co_names, code.co_consts, plain | {"training": False}])
    return found


def _digest(model: nn.Module, settings: list[object]) -> str:
    printed = re.sub(r" at 0x[0-9a-f]+", "", repr([model, *settings]))
    digest = hashlib.sha256(printed.encode())
    for name, tensor in model.state_dict().items():
        digest.update(name.encode())
        digest.update(tensor.contiguous().flatten().view(torch.uint8).numpy())
    return digest.hexdigest()
