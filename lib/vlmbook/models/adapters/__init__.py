"""One small adapter for each model family, and `build`, which readies a library's network for its adapter."""

import copy
import gc
import logging
import warnings
from dataclasses import replace
from weakref import WeakSet

import numpy as np
import torch
from torch import Tensor, nn

from vlmbook.engine.hardware import Runtime
from vlmbook.errors import InputError
from vlmbook.models.adapters.base import Adapter, Parts, probe_pixels
from vlmbook.models.adapters.checkpoints import misfits, with_adapter
from vlmbook.models.adapters.classifiers import Network, Timm, TransformersClassifier, TransformersEncoder, pool_layers
from vlmbook.models.adapters.dual_encoders import Blip, DualEncoder
from vlmbook.models.adapters.generative import Generative
from vlmbook.models.adapters.language import CausalLanguageModel, QwenEmbedding, SentenceEncoder
from vlmbook.models.recipe import Mixture, Recipe

_FAMILIES: dict[str, type[Adapter]] = {
    "dual_encoder": DualEncoder,
    "blip": Blip,
    "qwen3_vl": QwenEmbedding,
    "timm": Timm,
    "network": Network,
    "vision_encoder": TransformersEncoder,
    "classifier": TransformersClassifier,
    "generative": Generative,
    "chat": Generative,
    "language": CausalLanguageModel,
    "sentence": SentenceEncoder,
}
_OF_INPUTS = ("punctuation", "lowercase", "resize", "interpolation")  # the other settings change the network
_COLLECT_FROM = 2**27  # bytes of weights. A collection takes half a second, far longer than a small model's loading
_alive: WeakSet[Adapter] = WeakSet()

log = logging.getLogger("vlmbook")


def build(recipe: Recipe, device: str, precision: str, parts: Parts | None = None) -> Adapter:
    """Load a recipe's weights, unless `parts` already holds them, tune them for the hardware, and try them."""
    if parts is None and not recipe.settings.keys().isdisjoint(_OF_INPUTS):
        return _sharing_weights(recipe, device, precision)
    if sum(adapter.weight_bytes for adapter in _alive) > _COLLECT_FROM:
        gc.collect()  # an adapter's closures refer back to it, so one that was put away still holds its weights
    runtime = Runtime.of(device, precision)
    adapter = _family(recipe)(recipe, runtime)
    with torch.random.fork_rng(devices=[]), torch.no_grad():
        network, *others = parts or _load(recipe, runtime)
        if "activation" in recipe.settings:
            set_activation(network, recipe.settings["activation"])
        adapter.activations = activations(network)
        adapter.attach(placed(network, runtime), *others)
        adapter.check_rows()
        if recipe.layers:
            pool_layers(adapter, network)
    adapter.weight_bytes = sum(weights.nbytes for weights in network.parameters())
    _alive.add(adapter)
    return adapter


def _family(recipe: Recipe) -> type[Adapter]:
    if recipe.family != "open_clip":
        return _FAMILIES[recipe.family]
    from vlmbook.models.adapters.openclip import OpenClip  # its library takes seconds to import

    return OpenClip


def _sharing_weights(recipe: Recipe, device: str, precision: str) -> Adapter:
    """Models that differ only in how they prepare their inputs use one copy of the network."""
    of_network = {name: value for name, value in recipe.settings.items() if name not in _OF_INPUTS}
    plain, runtime = replace(recipe, settings=of_network), Runtime.of(device, precision)
    same = (each for each in _alive if each.runtime == runtime and replace(each.recipe, name=plain.name) == plain)
    twin = copy.copy(next(same, None) or build(plain, device, precision))
    twin.recipe, twin.name, twin.settings = recipe, recipe.name, twin.settings | recipe.settings
    return twin


def _load(recipe: Recipe, runtime: Runtime) -> Parts:
    if recipe.mixture:
        exact = Runtime.of("cpu", "float32")
        return mixed(_load(recipe.mixture.first, exact), _load(recipe.mixture.second, exact), recipe.mixture)
    if recipe.held:
        network, *others = recipe.held
        return copy.deepcopy(network), *others
    recipe.check_unchanged()
    if recipe.adapted and recipe.family in ("open_clip", "timm"):  # transformers' are adapted in `pretrained.network`
        network, *others = _load(recipe.adapted.base, runtime)
        return with_adapter(network, recipe.adapted.adapter), *others
    return _family(recipe).load(recipe, runtime)


def mixed(first: Parts, second: Parts, mixture: Mixture) -> Parts:
    """The first's parts, with every weight and running statistic moved toward the second's."""
    network, other = first[0].float(), second[0].float()
    weights, targets = network.state_dict(), other.state_dict()
    names = f"{mixture.first.name} and {mixture.second.name}"
    if faults := misfits(targets, weights):
        raise InputError(
            f"{names} cannot be mixed: in the second, {faults}. Give two checkpoints of one architecture; "
            "classifiers need heads for the same classes, such as a linear probe and its fine-tune."
        )
    if activations(network) != activations(other):
        raise InputError(f"{names} cannot be mixed: only one uses QuickGELU. Name the same architecture for both.")
    if not np.array_equal(probe_pixels(first[1]), probe_pixels(second[1])):
        log.warning(f"{names} prepare images differently. Their mixtures use the first's preprocessing.")
    for name, value in weights.items():
        if value.is_floating_point():
            weights[name] = torch.lerp(value, targets[name], mixture.alpha)
    network.load_state_dict(weights)
    return first


class QuickGELU(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        return x * torch.sigmoid(1.702 * x)


def _activation(module: nn.Module) -> str | None:
    name = type(module).__name__.removesuffix("Activation")  # as transformers calls them
    if name == "GELU" and getattr(module, "approximate", "none") == "none":
        return "gelu"
    return "quick_gelu" if name == "QuickGELU" else None


def activations(network: nn.Module) -> set[str]:
    """Which of "gelu" and "quick_gelu" it uses. The same weights load under either."""
    return {name for name in map(_activation, network.modules()) if name}


def set_activation(network: nn.Module, activation: bool | str) -> None:
    for parent in list(network.modules()):
        for name, child in parent.named_children():
            if _activation(child):
                setattr(parent, name, QuickGELU() if activation == "quick_gelu" else nn.GELU())


def placed(network: nn.Module, runtime: Runtime) -> nn.Module:
    """On the device and in its precision. Rotary frequencies are not rounded: positions would multiply their error."""
    buffers = network.named_buffers()
    frequencies = {name: value for name, value in buffers if name.endswith("inv_freq") or value.is_complex()}
    with warnings.catch_warnings(action="ignore"):  # that Llama 4's complex ones lose a part
        network.eval().to(runtime.device, None if getattr(network, "is_quantized", False) else runtime.dtype)
    for name, value in frequencies.items():
        owner, _, attribute = name.rpartition(".")
        exact = value.to(runtime.device, None if value.is_complex() else torch.float32)
        setattr(network.get_submodule(owner), attribute, exact)
    return network
