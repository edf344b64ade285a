"""Merge a LoRA, or another of peft's adapters, into its base's weights. The tuned passes read weights, not modules."""

import copy
import re
import sys
import warnings
from collections import Counter
from functools import reduce
from pathlib import Path
from typing import Any

from torch import Tensor, nn

from vlmbook.errors import InputError
from vlmbook.models import hub
from vlmbook.models.adapters import checkpoints
from vlmbook.models.configs import ADAPTER_CONFIG
from vlmbook.models.recipe import Recipe

_WEIGHT_FILES = ["adapter_model.safetensors", "adapter_model.bin"]
_PREFIX = "base_model.model."


def applied(network: nn.Module, adapter: Recipe) -> nn.Module:
    """The network with an adapter merged in. peft itself only warns when the adapter's weights find no place."""
    import peft

    if adapter.is_local:
        path = checkpoints.in_folder(Path(adapter.location), _WEIGHT_FILES)
    else:
        path = hub.first_file(adapter.location, _WEIGHT_FILES, adapter.revision)
    weights = checkpoints.read_weights(path)
    refusal = f"The adapter {adapter.location} does not fit its base, a {type(network).__name__}"
    remedy = f"Check the base in {ADAPTER_CONFIG}, or merge it with peft's merge_and_unload and save the whole model."
    try:
        with warnings.catch_warnings(action="ignore"):
            config = peft.PeftConfig.from_pretrained(str(path.parent))
            _require_mergeable(config, adapter.location)
            weights = _under_todays_names(network, weights, config)
            wrapped = peft.PeftModel(_as_trained(network, list(weights)), config)
    except InputError:
        raise
    except (ValueError, TypeError, KeyError) as error:
        raise InputError(f"{refusal}: peft cannot attach it to the modules that it names. {remedy}") from error

    wanted = peft.get_peft_model_state_dict(wrapped, save_embedding_layers=False)
    whole = wrapped.state_dict()
    wanted |= {name: whole[name] for name in weights if name in whole}  # peft may save the embeddings too
    if faults := checkpoints.misfits(weights, wanted):
        raise InputError(f"{refusal}: {faults}. {remedy}")
    peft.set_peft_model_state_dict(wrapped, weights)
    merged(wrapped)
    return network


def _under_todays_names(network: nn.Module, weights: dict[str, Tensor], config: Any) -> dict[str, Tensor]:
    """transformers has moved many models' modules, and renames their checkpoints as it loads them. So is an adapter."""
    if not hasattr(network, "base_model_prefix"):
        return weights
    from transformers.conversion_mapping import get_model_conversion_mapping
    from transformers.core_model_loading import WeightRenaming

    renamings = [each for each in get_model_conversion_mapping(network) if isinstance(each, WeightRenaming)]

    def renamed(name: str) -> str:
        return reduce(lambda name, renaming: renaming.rename_source_key(name)[0], renamings, name)

    names = {name.removeprefix(_PREFIX): renamed(name.removeprefix(_PREFIX)) for name in weights}
    if all(old == new for old, new in names.items()):
        return weights
    # A pattern over the old names may match other modules now, so the weights say which are adapted.
    ends = {old: found[0] for old in names if (found := re.search(r"\.(lora|ia3|hada|lokr|b?oft|vera)_.*", old))}
    targets = {old.removesuffix(end): names[old].removesuffix(end) for old, end in ends.items()}
    config.target_modules, config.exclude_modules, config.layers_to_transform = set(targets.values()), None, None
    for pattern in filter(None, (getattr(config, name, None) for name in ("rank_pattern", "alpha_pattern"))):
        given = list(pattern.items())[::-1]  # the first that matches counts
        pattern.clear()
        pattern |= {new: x for old, new in targets.items() for key, x in given if re.fullmatch(rf"(.*\.)?({key})", old)}
    saved = getattr(config, "modules_to_save", None) or []
    saved[:] = [renamed(f"{name}.")[:-1] if "." in name else name for name in saved]
    return {_PREFIX + new: value for new, value in zip(names.values(), weights.values(), strict=True)}


def _as_trained(network: nn.Module, names: list[str]) -> nn.Module:
    """An adapter that was trained on a module around this network, as Qwen's embedder is, names it in every weight."""
    outer = {name.removeprefix(_PREFIX).partition(".")[0] for name in names}
    if len(outer) == 1 and outer.isdisjoint(dict(network.named_children())):
        return nn.ModuleDict({outer.pop(): network})
    return network


def _require_mergeable(config: object, name: str) -> None:
    if getattr(config, "is_prompt_learning", False) or getattr(config, "is_adaption_prompt", False):
        raise InputError(f"The adapter {name} learns a prompt and changes no weights, so it cannot be measured here.")


def copied(network: nn.Module) -> nn.Module:
    """A deep copy, without the arguments that peft made a tied layer from: they are views, which cannot be copied."""
    layers = [layer for layer in network.modules() if hasattr(layer, "lora_A") and hasattr(layer, "kwargs")]
    return copy.deepcopy(network, {id(layer.kwargs): {} for layer in layers})


def merged(network: nn.Module) -> nn.Module:
    """A network in memory, with any active adapters merged into it in place."""
    if "peft" not in sys.modules:  # so it has none
        return network
    from peft import PeftModel
    from peft.tuners.tuners_utils import BaseTunerLayer

    # An adapter on an embedding leaves alone the output layer that is tied to it, and the other way round.
    uses = Counter(id(weight) for _, weight in network.named_parameters(remove_duplicate=False))
    for layer in network.modules():
        base = layer.get_base_layer() if isinstance(layer, BaseTunerLayer) else None
        if isinstance(base, nn.Linear | nn.Embedding) and uses[id(base.weight)] > 1:
            base.weight = nn.Parameter(base.weight.detach().clone())
    if isinstance(network, PeftModel):
        _require_mergeable(network.active_peft_config, network.active_adapter)
        return network.unload() if network.get_model_status().enabled is False else network.merge_and_unload()
    for parent in list(network.modules()):  # as transformers' load_adapter leaves them
        for name, layer in parent.named_children():
            if isinstance(layer, BaseTunerLayer):
                if not (layer.disable_adapters or layer.merged):
                    layer.merge()
                setattr(parent, name, layer.get_base_layer())
    return network
