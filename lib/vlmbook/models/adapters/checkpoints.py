"""Read a checkpoint as training loops write it, running no code from the file, and fit it to a network exactly."""

import argparse
import logging
import pickle
import re
import warnings
import zipfile
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from torch import nn
from torch.overrides import TorchFunctionMode

from vlmbook.errors import InputError, listed
from vlmbook.models.recipe import SHARD_INDEX

_MERGE = "Merge its LoRA with peft's merge_and_unload and save it again, or give the adapter's own folder as hf:FOLDER."

log = logging.getLogger("vlmbook")

Weights = dict[str, torch.Tensor]

UNREADABLE = (pickle.UnpicklingError, SafetensorError, RuntimeError, EOFError, OSError, LookupError)

# Plain data that training scripts save beside the weights. NumPy 1 and 2 pickle a scalar under different names.
_SCALAR = np.float64(0).__reduce__()[0]
_HARMLESS: list[object] = [argparse.Namespace, np.dtype, *(type(np.dtype(code)) for code in ("f4", "f8", "i4", "i8"))]
_HARMLESS += [(_SCALAR, f"numpy.{core}.multiarray.scalar") for core in ("core", "_core")]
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


def in_folder(folder: Path, names: Sequence[str]) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise InputError(f"{folder} has no weights. It needs {' or '.join(names)}.")


def load_into(model: nn.Module, path: Path, architecture: str) -> None:
    """Every weight of an open_clip model must be there, with its shape. open_clip would stretch a position table."""
    from open_clip.convert import convert_state_dict
    from open_clip.model import convert_to_custom_text_state_dict

    wanted = model.state_dict()
    weights = convert_state_dict(model, unwrapped(read_weights(path), wanted, path))
    if "positional_embedding" in wanted:  # --force-custom-text keeps the same tower under another name
        weights = {name.removeprefix("text."): value for name, value in weights.items()}
    else:
        weights = convert_to_custom_text_state_dict(weights)
    # --siglip adds one bias to all logits, which changes no ranking and no probability.
    idle = ("position_ids", "logit_bias")
    weights = {name: value for name, value in weights.items() if name in wanted or not name.endswith(idle)}
    for name in ("logit_scale", "logit_bias"):
        if name in weights and name in wanted:
            weights[name] = weights[name].reshape(wanted[name].shape)
    load_exactly(model, weights, path, architecture)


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


def refuse_unmerged(names: Sequence[str], source: str) -> None:
    """A library passes over a LoRA's weights that lie among a model's own, and the base model would be scored."""
    if found := _of_lora(names):
        raise InputError(f"{source} holds weights that would not be applied (such as {found[0]}). {_MERGE}")


def _of_lora(names: Sequence[str]) -> list[str]:
    return sorted(name for name in names if "lora" in name.lower())


def _remedy(weights: Weights, wanted: Weights) -> str:
    if _of_lora(list(weights)):
        return _MERGE
    if any("flat_param" in name for name in weights):
        return "It is one rank's flattened part of an FSDP model. Save a full or a sharded state dict."
    misshapen = _misshapen(weights, wanted)
    if weights.keys() == wanted.keys() and all(re.search("positional_embedding|pos_embed", x) for x in misshapen):
        size = "context length" if misshapen[0].removeprefix("text.") == "positional_embedding" else "image size"
        return f"It was trained at another {size}. Put the run's params.txt or args.yaml beside it."
    return "Name the architecture it was trained as."


class _SkipRandomFill(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable[..., object], types: object, args: Sequence[object] = (), kwargs: dict | None = None
    ) -> object:
        kwargs = kwargs or {}
        if getattr(function, "__name__", "") in ("normal_", "uniform_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return function(*args, **kwargs)


@contextmanager
def uninitialised() -> Iterator[None]:
    """Build a model that is about to be overwritten: draw no random weights, and do not warn that they are random."""
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with _SkipRandomFill():
            yield
    finally:
        logging.disable(before)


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
        logging.getLogger("vlmbook").warning(
            f"{path}: the plain weights are loaded. To measure those under {averaged[0]!r}, save them alone."
        )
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
