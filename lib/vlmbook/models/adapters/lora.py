"""Merge a LoRA, or another of peft's adapters, into its base's weights. The tuned passes read weights, not modules."""

import sys
import warnings
from pathlib import Path

from torch import nn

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
    wrapped.merge_and_unload()
    return network


def _as_trained(network: nn.Module, names: list[str]) -> nn.Module:
    """An adapter that was trained on a module around this network, as Qwen's embedder is, names it in every weight."""
    outer = {name.removeprefix(_PREFIX).partition(".")[0] for name in names}
    if len(outer) == 1 and outer.isdisjoint(dict(network.named_children())):
        return nn.ModuleDict({outer.pop(): network})
    return network


def _require_mergeable(config: object, name: str) -> None:
    if getattr(config, "is_prompt_learning", False) or getattr(config, "is_adaption_prompt", False):
        raise InputError(f"The adapter {name} learns a prompt and changes no weights, so it cannot be measured here.")


def merged(network: nn.Module) -> nn.Module:
    """A network in memory, with any active adapters merged into it in place."""
    if "peft" not in sys.modules:  # so it has none
        return network
    from peft import PeftModel
    from peft.tuners.tuners_utils import BaseTunerLayer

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
