"""What keys a row in the store, and travels to a worker: a model's exact weights and settings, and its work."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

from vlmbook.data.files import existing_file, file_hash
from vlmbook.errors import InputError

Kind = Literal["images", "texts", "pairs", "answers", "choices"]
Settings = dict[str, bool | str]
Options = dict[str, Any]  # JSON

NO_IMAGE = ""  # in place of a path, when a generative model answers blind
MOST_LAYERS = 5  # of pooled features, the last included
SHARD_INDEX = ".metadata"  # of a checkpoint that torch.distributed saved as a folder

# Where two evaluations of the same weights usually differ: each setting and value, and what that is called.
CHANGES: dict[tuple[str, bool | str], str] = {
    ("punctuation", True): "punctuation kept",
    ("punctuation", False): "punctuation removed",
    ("lowercase", False): "capitals kept",
    ("lowercase", True): "text lower-cased",
    ("attention_mask", True): "padding masked",
    ("resize", "crop"): "short side resized, centre cropped",
    ("resize", "zoom"): "central 87.5% cropped",
    ("resize", "squash"): "squashed without cropping",
    ("resize", "pad"): "padded without cropping",
    ("interpolation", "bicubic"): "bicubic resizing",
    ("interpolation", "bilinear"): "bilinear resizing",
    ("activation", "gelu"): "GELU",
    ("activation", "quick_gelu"): "QuickGELU",
}
OF_TEXTS, OF_IMAGES = ("punctuation", "lowercase", "attention_mask"), ("resize", "interpolation")
SIGLIP_TEXT: Settings = {"lowercase": True, "punctuation": False}  # as it was trained

_MODEL_FILES = (".json", ".safetensors", ".bin", ".pth", ".txt", ".model", ".jinja", ".distcp", SHARD_INDEX)
_KINDS = {"timm": "classifier", "network": "classifier", "sentence": "text"}


class Mixture(NamedTuple):
    """(1 - alpha) times the first model's weights, plus alpha times the second's."""

    first: "Recipe"
    second: "Recipe"
    alpha: float


class Adapted(NamedTuple):
    """A model, and the peft adapter that is merged into it."""

    base: "Recipe"
    adapter: "Recipe"


@dataclass(frozen=True)
class Recipe:
    """All that it takes to load a model again, in this process or on a worker."""

    name: str
    family: str  # picks the adapter
    revision: str  # a hub commit, or the SHA-256 of local files
    location: str  # a hub repository, or a local path
    options: Options = field(default_factory=dict)  # whatever else changes the output
    source: str = "unknown"  # the pre-training data
    matching_head: bool = False
    headless: bool = False  # an image encoder with no classes and no text tower
    classes: tuple[str, ...] | None = None  # a classifier's, in the order of its logits
    rotary: bool = False  # whether it may have rotary positions
    settings: Settings = field(default_factory=dict)  # departures from the model's own, made by `vary`
    layers: bool = False  # an image's row holds several layers' pooled features, then their MOST_LAYERS widths
    mixture: Mixture | None = None
    adapted: Adapted | None = None
    base: "Recipe | None" = None  # the repository or folder whose config an open_clip run was built from
    held: tuple[object, ...] = field(default=(), compare=False, repr=False)  # a network in memory, and its processors

    @property
    def is_local(self) -> bool:
        return Path(self.location).is_absolute()

    @property
    def portable(self) -> bool:
        """Whether a worker could load this model."""
        if self.mixture:
            return self.mixture.first.portable and self.mixture.second.portable
        return bool(self.location)

    @property
    def kind(self) -> str:
        if self.matching_head:
            return "pair"
        if self.family in ("classifier", "generative", "language"):
            return self.family
        return "encoder" if self.headless else _KINDS.get(self.family, "dual")

    def identity(self, kind: str, precision: str) -> Options:
        """All that changes this model's rows of one kind: "images", "texts", "pairs" or "facts"."""
        idle = {"images": OF_TEXTS, "texts": OF_IMAGES}.get(kind, ())
        settings = {name: value for name, value in self.settings.items() if name not in idle}
        view = {"layers": MOST_LAYERS} if self.layers else {}
        return {
            "family": self.family,
            "weights": self.revision,
            "options": self.options | settings | view,
            "precision": precision,
            "kind": kind,
            "pipeline": self._pipeline(precision),
        }

    def _pipeline(self, precision: str) -> int:
        """When a fix changes what an adapter computes, raise this for the rows that it changes and for no others."""
        if self.rotary and precision != "float32":
            return 2  # rotary frequencies stay in float32
        return 1

    def check_unchanged(self) -> None:
        if self.adapted:
            for part in self.adapted:
                part.check_unchanged()
        elif self.is_local and local_revision(Path(self.location)) != self.revision:
            raise InputError(f"{self.location} has changed since load_model read it. Load the model again.")


def is_sharded(path: Path) -> bool:
    return (path / SHARD_INDEX).is_file()


def local_revision(path: Path) -> str:
    """The SHA-256 of a checkpoint, or of the listing of a folder's model files."""
    if not path.is_dir():
        return file_hash(existing_file(path))
    files = sorted(file for file in path.iterdir() if file.name.endswith(_MODEL_FILES) and file.is_file())
    listing = "".join(f"{file_hash(file)} {file.name}\n" for file in files)
    return hashlib.sha256(listing.encode()).hexdigest()


@dataclass(frozen=True)
class Prompt:
    """One exchange with a generative model. The text that is scored goes where "{}" stands."""

    question: str
    answer: str = "{}"


@dataclass(frozen=True)
class Work:
    """Items, with the key of each one's content.

    The items of "images" and "choices" are paths, and those of "texts" are strings. Those of "pairs", which a matching
    head scores, and of "answers", which a generative model scores, are pairs of the two.
    """

    kind: Kind
    keys: np.ndarray
    items: list[Any]
    border: int = 0
    prompt: Prompt | None = None
    choices: tuple[str, ...] = ()  # the texts that are scored for every image

    @property
    def settings(self) -> dict[str, object]:
        """What a generative model's rows depend on, besides their items."""
        if self.prompt is None:
            return {}
        choices = hashlib.sha256(json.dumps(self.choices).encode()).hexdigest()
        return asdict(self.prompt) | ({"choices": choices} if self.choices else {})

    def take(self, indices: np.ndarray) -> "Work":
        return replace(self, keys=self.keys[indices], items=[self.items[index] for index in indices.tolist()])

    def in_order(self, wanted: np.ndarray) -> np.ndarray:
        """These indices, sorted so that an image's pairs stand together, and so do texts that start alike."""
        return np.array(sorted(wanted.tolist(), key=self.items.__getitem__), int)

    def shards(self, ends: list[int]) -> list["Work"]:
        """The work in order, cut at these places, or just after them so that no image is looked at twice."""
        order = self.in_order(np.arange(len(self.keys)))
        if self.kind in ("pairs", "answers") and self.items[0][0] != NO_IMAGE:
            images = np.array([self.items[index][0] for index in order.tolist()], object)
            image_ends = np.append(np.flatnonzero(images[1:] != images[:-1]) + 1, len(order))
            ends = np.unique(image_ends[np.searchsorted(image_ends, ends)]).tolist()
        return [self.take(part) for part in np.split(order, ends[:-1])]
