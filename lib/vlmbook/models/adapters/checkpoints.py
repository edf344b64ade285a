"""Read the weights that training wrote, running no code from the file, and fit them to a network exactly.

They are a whole checkpoint, or one of peft's adapters. That is merged in, since the tuned passes read only weights.
"""

import argparse
import logging
import pickle
import re
import sys
import warnings
import zipfile
from collections import Counter, OrderedDict
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn

from vlmbook.errors import InputError, listed
from vlmbook.models import hub
from vlmbook.models.recipe import SHARD_INDEX, Recipe

MERGE = "Merge its LoRA with peft's merge_and_unload and save it again, or give the adapter's own folder as hf:FOLDER."

log = logging.getLogger("vlmbook")

Weights = dict[str, torch.Tensor]

UNREADABLE = (pickle.UnpicklingError, SafetensorError, RuntimeError, EOFError, OSError, LookupError)

# Plain data that training scripts save beside the weights. NumPy 1 and 2 pickle a scalar under different names.
_SCALAR = np.float64(0).__reduce__()[0]
_HARMLESS: list[object] = [argparse.Namespace, np.dtype, *(type(np.dtype(code)) for code in ("f4", "f8", "i4", "i8"))]
_HARMLESS += [(_SCALAR, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
_PEFT = "base_model.model."  # what the names of an adapter's weights start with
_KEYS = ("state_dict", "model_state_dict", "model_state", "model", "module")  # the last is DeepSpeed's
# DistributedDataParallel and Lightning's strategies wrap the whole. torch.compile and FSDP can wrap any part.
_WRAPPERS = re.compile(
    r"^(module\.|_forward_module\.|_orig_mod\.)+|\b(_orig_mod|_fsdp_wrapped_module|_checkpoint_wrapped_module)\."
)
_INDEX_CLASSES = re.compile(
    r"torch\.distributed\.checkpoint\.(metadata|filesystem) "
    r"(\w*Metadata(Index)?|TensorProperties|StorageMeta|_StorageInfo|_MEM_FORMAT_ENCODING)"
    r"|torch (Size|b?float\d+|u?int\d+|bool)|torch\.serialization _get_layout"
)


def unwrapped(weights: Weights, wanted: Weights, path: Path) -> Weights:
    """The network's own weights, where it was one attribute of a larger module, such as Lightning's `model`."""
    votes: Counter[str] = Counter()
    for name in weights:
        starts = [0, *(dot.end() for dot in re.finditer(r"\.", name))]
        votes.update(name[:start] for start in starts if name[start:] in wanted)
    best = [prefix for prefix, count in votes.items() if count == max(votes.values())]
    if not best or "" in best:
        return weights
    if len(best) > 1 and "model." not in best:
        raise InputError(f"{path} holds several networks: {listed(best)}. Save the state_dict of one alone.")
    prefix = "model." if "model." in best else best[0]
    if others := sorted({name.partition(".")[0] for name in weights if not name.startswith(prefix)}):
        log.warning(f"{path}: the network under {prefix!r} is loaded. The weights under {listed(others)} are not used.")
    return {name.removeprefix(prefix): value for name, value in weights.items() if name.startswith(prefix)}


def misfits(weights: Weights, wanted: Weights) -> str:
    """How some weights differ from those wanted, in name or shape. Empty if they fit."""
    faults = {
        "are missing": [name for name in wanted if name not in weights],
        "have no place in it": [name for name in weights if name not in wanted],
        "have another shape": _misshapen(weights, wanted),
    }
    return "; ".join(f"{len(names)} weights {fault} (such as {names[0]})" for fault, names in faults.items() if names)


def _misshapen(weights: Weights, wanted: Weights) -> list[str]:
    return [name for name in weights if name in wanted and weights[name].shape != wanted[name].shape]


def load_exactly(model: nn.Module, weights: Weights, path: Path, architecture: str) -> None:
    wanted = model.state_dict()
    if faults := misfits(weights, wanted):
        raise InputError(f"{path} does not fit {architecture}: {faults}. {_remedy(weights, wanted)}")
    model.load_state_dict(weights)


def _remedy(weights: Weights, wanted: Weights) -> str:
    if any("lora" in name.lower() for name in weights):
        return MERGE
    if any("flat_param" in name for name in weights):
        return "It is one rank's flattened part of an FSDP model. Save a full or a sharded state dict."
    misshapen = _misshapen(weights, wanted)
    if weights.keys() == wanted.keys() and all(re.search("positional_embedding|pos_embed", x) for x in misshapen):
        size = "context length" if misshapen[0].removeprefix("text.") == "positional_embedding" else "image size"
        return f"It was trained at another {size}. Put the run's params.txt or args.yaml beside it."
    return "Name the architecture it was trained as."


def read_weights(path: Path) -> Weights:
    """Tensors by name, from safetensors, a PyTorch file, or the folder of a sharded checkpoint."""
    try:
        saved = _read_shards(path) if path.is_dir() else _read_file(path)
    except (*UNREADABLE, TypeError, ValueError, AttributeError) as error:
        raise InputError(
            f"{path} is damaged, is not a checkpoint, or holds Python objects that would have to be run. "
            "Save its state_dict alone, with safetensors or torch.save."
        ) from error
    saved = saved if isinstance(saved, dict) else {}
    weights = next(filter(_are_weights, [*map(saved.get, _KEYS), saved]), None)
    if weights is None:
        raise InputError(
            f"{path} holds no weights by name, at its top or under {' or '.join(_KEYS)}. "
            "Save the model's state_dict, not the model."
        )
    if weights is not saved and (averaged := [key for key in saved if re.search(r"(\b|_)ema(\b|_)", str(key))]):
        log.warning(f"{path}: the plain weights are loaded. To measure those under {averaged[0]!r}, save them alone.")
    return {_WRAPPERS.sub("", name): value for name, value in weights.items()}


def _are_weights(found: object) -> bool:
    return isinstance(found, dict) and bool(found) and all(isinstance(x, torch.Tensor) for x in found.values())


class _Unread:
    """Stands in for an object that was saved beside the weights, such as a config or a callback's path."""

    def __init__(self, *_: object) -> None:
        pass

    def __setstate__(self, _: object) -> None:
        pass


class _UnreadMapping:
    """torch fills no mappings but the standard ones, and Lightning's hyperparameters are a subclass."""

    def __new__(cls, *_: object) -> OrderedDict:  # type: ignore[misc]
        return OrderedDict()


def _read_file(path: Path) -> object:
    if path.suffix == ".safetensors":
        return load_file(path)
    zipped = zipfile.is_zipfile(path)  # as torch has written since 1.6
    allowed = _HARMLESS
    if zipped:
        foreign = torch.serialization.get_unsafe_globals_in_checkpoint(path)
        allowed = [(_UnreadMapping if name.lower().endswith("dict") else _Unread, name) for name in foreign]
    with torch.serialization.safe_globals(allowed):
        return torch.load(path, map_location="cpu", weights_only=True, mmap=zipped)


class _IndexUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        return super().find_class(module, name) if _INDEX_CLASSES.fullmatch(f"{module} {name}") else _Unread


def _read_shards(folder: Path) -> Weights:
    """What torch.distributed.checkpoint saves for FSDP. Its own reader would unpickle anything in the index."""
    from torch.distributed import checkpoint

    with (folder / SHARD_INDEX).open("rb") as file:
        index = _IndexUnpickler(file).load()
    weights = {
        name: torch.empty(entry.size, dtype=entry.properties.dtype)
        for name, entry in index.state_dict_metadata.items()
        if isinstance(entry, checkpoint.TensorStorageMetadata) and not re.search(r"(^|\.)optim", name)
    }
    reader = checkpoint.FileSystemReader(folder)
    reader.read_metadata = lambda *_, **__: index
    try:
        with warnings.catch_warnings(action="ignore"):  # that there is one process
            checkpoint.load(weights, storage_reader=reader, no_dist=True)
    except checkpoint.CheckpointException as error:
        raise OSError from error
    return weights


def with_adapter(network: nn.Module, adapter: Recipe) -> nn.Module:
    """The network with an adapter merged in. peft itself only warns when the adapter's weights find no place."""
    import peft

    path = hub.file_of(adapter, ["adapter_model.safetensors", "adapter_model.bin"])
    weights = read_weights(path)
    refusal = f"The adapter {adapter.location} does not fit its base, a {type(network).__name__}"
    remedy = "Check the base in its config, or merge it with peft's merge_and_unload and save the whole model."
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
    if faults := misfits(weights, wanted):
        raise InputError(f"{refusal}: {faults}. {remedy}")
    peft.set_peft_model_state_dict(wrapped, weights)
    merged(wrapped)
    return network


def _under_todays_names(network: nn.Module, weights: Weights, config: Any) -> Weights:
    """transformers has moved many models' modules, and renames their checkpoints as it loads them. So is an adapter."""
    if not hasattr(network, "base_model_prefix"):
        return weights
    from transformers.conversion_mapping import get_model_conversion_mapping
    from transformers.core_model_loading import WeightRenaming

    renamings = [each for each in get_model_conversion_mapping(network) if isinstance(each, WeightRenaming)]

    def renamed(name: str) -> str:
        return reduce(lambda name, renaming: renaming.rename_source_key(name)[0], renamings, name)

    names = {name.removeprefix(_PEFT): renamed(name.removeprefix(_PEFT)) for name in weights}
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
    return {_PEFT + new: value for new, value in zip(names.values(), weights.values(), strict=True)}


def _as_trained(network: nn.Module, names: list[str]) -> nn.Module:
    """An adapter that was trained on a module around this network, as Qwen's embedder is, names it in every weight."""
    outer = {name.removeprefix(_PEFT).partition(".")[0] for name in names}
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
