"""What the adapters for transformers' models share: strict, quiet loading, and inputs for the device."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import transformers
from PIL import Image
from safetensors import SafetensorError
from torch import Tensor, nn

from vlmbook.engine.hardware import Runtime
from vlmbook.engine.layers import additive_mask
from vlmbook.engine.packing import EMPTY, Tree, as_rows, trimmed, visibility
from vlmbook.errors import InputError, Unreachable
from vlmbook.models import hub
from vlmbook.models.adapters import checkpoints
from vlmbook.models.adapters.base import UNLIKE_TEXTS, Adapter, Prepared, check_tokens, probe_pixels, reframed
from vlmbook.models.recipe import Recipe
from vlmbook.progress import headless

Loaded = Any  # transformers' Auto classes return an instance of whichever class a config names

_TOKENIZER_FILES = ("tokenizer_config.json",)
_IMAGE_FILES = ("preprocessor_config.json", "processor_config.json")
_SAVED_AS: dict[str, list[tuple[str, ...]]] = {
    "AutoTokenizer": [_TOKENIZER_FILES],
    "AutoImageProcessor": [_IMAGE_FILES],
    "AutoProcessor": [_TOKENIZER_FILES, _IMAGE_FILES],
}


@contextmanager
def quietly() -> Iterator[None]:
    """Without transformers' reports and bars: what matters in them is raised as an error here."""
    reports = transformers.logging
    level, bars = reports.get_verbosity(), reports.is_progress_bar_enabled()
    reports.set_verbosity_error()
    if headless():
        reports.disable_progress_bar()
    try:
        yield
    finally:
        reports.set_verbosity(level)
        if bars:
            reports.enable_progress_bar()


def part(loader: type, recipe: Recipe, **options: object) -> Loaded:
    """`loader.from_pretrained` at the recipe's revision. Code in a repository is never run.

    A tokenizer or processor that was saved with an adapter wins over its base's.
    """
    if recipe.adapted:
        base, adapter = recipe.adapted
        return part(loader, adapter if _overrides(adapter, loader.__name__) else base, **options)
    revision = {} if recipe.is_local else {"revision": recipe.revision}
    try:
        with quietly(), _without_adapter(recipe) as location:
            loaded = loader.from_pretrained(location, trust_remote_code=False, **revision, **options)  # type: ignore[attr-defined]
    except (OSError, ValueError, SafetensorError) as error:
        kind = Unreachable if isinstance(error, OSError) and not recipe.is_local else InputError
        reason = str(error).strip().splitlines()[0]
        needs = "its tokenizer's files" if "Tokenizer" in loader.__name__ else "its config, weights and processor"
        raise kind(f"Cannot load {recipe.location}: {reason} It needs {needs}.") from error
    words = getattr(loaded, "tokenizer", loaded)
    if hasattr(words, "convert_ids_to_tokens"):
        check_tokens(words(UNLIKE_TEXTS)["input_ids"], recipe.name)
    return loaded


def _overrides(adapter: Recipe, loader: str) -> bool:
    try:
        return loader in _SAVED_AS and all(hub.file_of(adapter, names) for names in _SAVED_AS[loader])
    except InputError:
        return False


@contextmanager
def _without_adapter(recipe: Recipe) -> Iterator[str]:
    """transformers attaches an adapter that it finds beside the weights, and then reports no missing weight."""
    folder = Path(recipe.location)
    if not (recipe.is_local and (folder / hub.ADAPTER_CONFIG).is_file()):
        yield recipe.location
        return
    with TemporaryDirectory() as view:
        for file in folder.iterdir():
            if file.name != hub.ADAPTER_CONFIG:
                Path(view, file.name).symlink_to(file)
        yield view


def network(loader: type, recipe: Recipe, runtime: Runtime, **options: object) -> nn.Module:
    """A model with every weight in place. transformers itself would fill the missing ones at random."""
    if recipe.adapted:
        base, adapter = recipe.adapted
        return checkpoints.with_adapter(network(loader, base, runtime, **options), adapter)
    options |= {"dtype": runtime.dtype, "output_loading_info": True, "ignore_mismatched_sizes": True}
    model, report = part(loader, recipe, **options)
    unused = sorted(name for name in report["unexpected_keys"] if not re.search(r"position_ids|\bpooler\.", name))
    if lora := [name for name in unused if "lora" in name.lower()]:  # the base model would be scored
        raise InputError(
            f"{recipe.name} has weights that would not be applied (such as {lora[0]}). {checkpoints.MERGE}"
        )
    lacking = sorted(report["missing_keys"]) + sorted(name for name, *_ in report["mismatched_keys"])
    if lacking := [name for name in lacking if not name.startswith("pooler.")]:  # a BERT head that nothing here uses
        raise InputError(
            f"{recipe.location} does not fit {type(model).__name__}: {len(lacking)} weights are missing or have "
            f"another shape (such as {lacking[0]}). Save the whole model with save_pretrained."
        )
    if unused and recipe.family in ("dual_encoder", "classifier"):  # the others leave a pre-training head behind
        logging.getLogger("vlmbook").warning(
            f"{recipe.name}: {len(unused)} of its weights have no place in a {type(model).__name__}, "
            f"and are not used (such as {unused[0]})."
        )
    return model


def image_processor(recipe: Recipe) -> Loaded:
    return part(transformers.AutoImageProcessor, recipe, backend="pil")


def tokenizer(recipe: Recipe) -> Loaded:
    return part(transformers.AutoTokenizer, recipe)


class Pretrained(Adapter):
    processor: Loaded
    tokenizer: Loaded
    context: int

    def prepare_image(self, image: Image.Image) -> dict[str, np.ndarray]:
        options: dict[str, object] = {}
        resample = getattr(self.processor, "resample", Image.Resampling.BICUBIC)
        if "interpolation" in self.settings:
            options["resample"] = resample = Image.Resampling[str(self.settings["interpolation"]).upper()]
        if "resize" in self.settings and len(self._image_shape) == 2:  # a list of patches has no frame
            image = reframed(image, self.settings["resize"], self._image_shape, resample)
            options |= {"do_resize": False, "do_center_crop": False}
        return {name: np.asarray(value[0]) for name, value in self.processor(images=[image], **options).items()}

    @cached_property
    def _image_shape(self) -> tuple[int, ...]:
        return probe_pixels(self.processor).shape[2:]

    def image_inputs(self, prepared: Sequence[Prepared]) -> dict[str, Tensor]:
        return {name: self.runtime.upload(np.stack([each[name] for each in prepared])) for name in prepared[0]}

    def tokenize(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        texts = self.cleaned(texts)
        sequences = self.tokenizer(texts, verbose=False)["input_ids"]
        cut = np.array([len(sequence) > self.context for sequence in sequences])
        for index in np.flatnonzero(cut).tolist():
            sequences[index] = self.tokenizer(texts[index], truncation=True, max_length=self.context)["input_ids"]
        return as_rows(sequences), cut

    def text_inputs(self, rows: np.ndarray) -> dict[str, Tensor]:
        """Padded on the right, with a mask."""
        rows = trimmed(rows).astype(np.int64)
        ids = np.where(rows == EMPTY, self.tokenizer.pad_token_id or 0, rows)
        return {"input_ids": self.runtime.upload(ids), "attention_mask": self.runtime.upload((rows != EMPTY) * 1)}

    def tree_states(self, decoder: nn.Module, tree: Tree) -> Tensor:
        """Every node's final state, from any of transformers' decoders: the tree is one row with an ancestor mask."""
        count, upload = len(tree.tokens), self.runtime.upload
        # A multiple of 8: at some other lengths, CUDA's masked attention is wrong for heads that share their keys.
        nodes, keys, last_readers = tree.runs(-(-count // 8) * 8)
        inputs = {"input_ids": upload(tree.tokens[nodes]), "position_ids": upload(tree.depths[nodes])}
        mask = additive_mask(visibility(nodes, keys, last_readers)[:, None], self.runtime)
        return decoder(**inputs, attention_mask=mask, use_cache=False).last_hidden_state[0, :count]

    def limit_to_dense_trees(self) -> None:
        """`tree_states` pays for attention between all nodes, so its batches must be small."""
        self.tokens_in_batch = 512 if self.runtime.device.type == "cpu" else 4096
