"""A test set: images, their classes, and how its published protocol scores them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from vlmbook.datasets import imagenet
from vlmbook.datasets.names import BENCHMARKS, narrowed_name, spelling_key, title
from vlmbook.errors import InputError


class Category(NamedTuple):
    label: str  # distinct within a dataset
    names: tuple[str, ...]  # what fills the templates; of several, the best scoring counts
    imagenet: tuple[int, ...] = ()  # the ImageNet classes that it covers, if known


class Example(NamedTuple):
    image: str  # a name that is the same on every machine
    path: str
    target: int  # index into the dataset's classes


@dataclass(frozen=True)
class Dataset:
    """Labelled images, and the classes to predict among."""

    name: str
    classes: tuple[Category, ...]
    examples: tuple[Example, ...]
    border: int = 0  # pixels to crop from each side
    pooling: Literal["max", "mean"] = "max"  # how a classifier's probabilities combine within a class
    templates: tuple[str, ...] | None = None  # the dataset's own, if it ships any
    sampled_from: int | None = None
    shipped: tuple[str, ...] | None = None  # the templates that it came with, whatever has replaced them

    def __post_init__(self) -> None:
        if len(self.classes) < 2:
            found = [category.label for category in self.classes]
            raise InputError(f"{self.name} has the classes {found}. Classification needs at least two.")

    def __len__(self) -> int:
        return len(self.examples)

    @property
    def paths(self) -> list[str]:
        return [example.path for example in self.examples]

    @property
    def targets(self) -> np.ndarray:
        return np.array([example.target for example in self.examples], int)

    @property
    def expected(self) -> int:
        """How many images the whole test set has."""
        return BENCHMARKS[self.name].images if self.name in BENCHMARKS else self.sampled_from or len(self)

    @property
    def partial(self) -> bool:
        return len(self) != self.expected

    @property
    def in_imagenet(self) -> bool:
        """Whether every class is mapped to ImageNet's, so that a supervised classifier can be measured."""
        return all(category.imagenet for category in self.classes)

    def is_prompted_as_published(self, templates: str | Sequence[str] | None = None) -> bool:
        """Whether these templates, or else its own, are those that published figures on it were measured with."""
        return tuple(templates or self.templates or imagenet.templates()) == (self.shipped or imagenet.templates())

    def sample(self, n: int | None, *, seed: int = 0) -> "Dataset":
        """At most `n` images drawn at random, or all for None. Results on fewer than all are flagged as partial."""
        if n is None or n >= len(self):
            return self
        if n < 1:
            raise InputError(f"Cannot sample {n} images of {self.name}. Ask for at least one.")
        chosen = np.sort(np.random.default_rng(seed).permutation(len(self))[:n])
        return replace(self, examples=tuple(self.examples[i] for i in chosen), sampled_from=self.expected)

    def split(self, per_class: int, *, most: float = 0.5, seed: int = 0) -> tuple["Dataset", "Dataset"]:
        """Images to train on, drawn at random, and the rest. A class gives `per_class`, or at `most` that share."""
        rng, drawn = np.random.default_rng(seed), set()
        targets = self.targets
        for target in np.unique(targets):
            members = rng.permutation(np.flatnonzero(targets == target))
            drawn.update(members[: min(per_class, int(most * len(members)))].tolist())
        train = tuple(example for i, example in enumerate(self.examples) if i in drawn)
        rest = tuple(example for i, example in enumerate(self.examples) if i not in drawn)
        whole = self.sampled_from and self.sampled_from - len(train)
        return replace(self, examples=train, sampled_from=None), replace(self, examples=rest, sampled_from=whole)

    def covers(self, shift: "Dataset") -> bool:
        """Whether a shift has fewer classes than this dataset, and some of the images here show them."""
        targets = self.targets_in(shift)
        return len(shift.classes) < len(self.classes) and any(targets[e.target] is not None for e in self.examples)

    def on_classes_of(self, shift: "Dataset") -> "Dataset":
        """The images that show one of a shift's classes, to be classified among those classes alone."""
        targets = self.targets_in(shift)
        kept = tuple(e._replace(target=target) for e in self.examples if (target := targets[e.target]) is not None)
        if not kept:
            raise InputError(f"No image of {self.name} shows a class of {shift.name}. Name their classes alike.")
        whole = round(len(kept) * self.expected / len(self))
        name = narrowed_name(self.name, shift.name)
        return replace(shift, name=name, examples=kept, border=self.border, sampled_from=whole)

    def targets_in(self, other: "Dataset") -> list[int | None]:
        """For each class here, the other dataset's class: by ImageNet's indices where both have them, else by label."""
        if self.in_imagenet and other.in_imagenet:
            by_index = {index: target for target, category in enumerate(other.classes) for index in category.imagenet}
            return [by_index.get(category.imagenet[0]) for category in self.classes]
        by_label = {spelling_key(category.label): target for target, category in enumerate(other.classes)}
        return [by_label.get(spelling_key(category.label)) for category in self.classes]

    def __repr__(self) -> str:
        size = f"{len(self):,} of {self.expected:,} images (partial)" if self.partial else f"{len(self):,} images"
        return f"{title(self.name)}: {size}, {len(self.classes):,} classes"


def imagenet_classes(indices: Iterable[int] = range(1000)) -> tuple[Category, ...]:
    return tuple(Category(imagenet.labels()[i], (imagenet.class_names()[i],), (i,)) for i in indices)


def named_classes(labels: Sequence[str]) -> tuple[Category, ...]:
    """Classes prompted by their labels, with underscores read as spaces."""
    return tuple(Category(label, (label.replace("_", " "),)) for label in labels)
