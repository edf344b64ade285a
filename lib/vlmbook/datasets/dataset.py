"""A test set, and the one path from a label to its class, whether a folder, a table or a shard gave the label."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from vlmbook import data
from vlmbook.datasets import imagenet
from vlmbook.datasets.names import BENCHMARKS, narrowed_name, require_one_spelling, spelling_key, title
from vlmbook.errors import InputError, listed

# A class as the files spell it, and its name in a prompt, or the wnid of an ImageNet class, or several of either.
Classes = Mapping[str, str | Sequence[str]]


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
    """Labelled images, the classes to predict among, and how their published protocol scores them."""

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


class Labelled(NamedTuple):
    image: str
    file: Path
    key: str  # its class as the layout spells it


class Listing(NamedTuple):
    """What a reader finds, before any label is given a meaning."""

    images: Sequence[Labelled]
    names: Mapping[str, str] = {}  # where the keys are numbers with names: each one's, in the order of the numbers
    templates: tuple[str, ...] | None = None  # an export's, which its names are written to fill

    def labels(self) -> dict[str, str]:
        """Each key's label, in the order of the classes."""
        labels = {key: data.clean_name(name) for key, name in self.names.items()}
        return labels or {key: data.clean_name(key) for key in sorted({item.key for item in self.images})}


def own_dataset(name: str, listing: Listing, classes: Classes | None = None) -> Dataset:
    """Images that follow no benchmark's protocol."""
    name = f"{name} (own)" if name in BENCHMARKS else name
    labels = listing.labels()
    if classes is not None:
        given = {data.clean_name(label): data.as_list(values) for label, values in classes.items()}
        shown = {item.key: labels.get(item.key, item.key) for item in listing.images}
        if absent := sorted(set(shown.values()) - given.keys()):
            if not shown.keys() <= given.keys():
                raise InputError(f"{name}: `classes` gives no name for {listed(absent)}. Name every class.")
            shown = {key: key for key in shown}  # `classes` goes by the numbers
        return assemble(name, listing, _mapped(name, given), _places(shown, given))

    numbers = {int(label) for label in labels.values()} if all(map(str.isdecimal, labels.values())) else None
    if numbers == set(range(1000)) or (numbers and not listing.templates):
        if numbers != set(range(1000)) and not 2 * len(numbers) <= max(numbers) < 1000:
            raise InputError(
                f"The classes of {name} are only numbered, {min(numbers)} to {max(numbers)}. Name them, as in "
                'classes={"0": "cat", ...}, or read ImageNet\'s indices with load_dataset("imagenet", path).'
            )
        warnings.warn(f"The classes of {name} are numbers, and are read as ImageNet's indices.", stacklevel=3)
        return assemble(name, listing, imagenet_classes(), {key: int(label) for key, label in labels.items()})

    wnids = {key: imagenet.wnid_in(label) or label for key, label in labels.items()}
    odd = [labels[key] for key, wnid in wnids.items() if wnid not in imagenet.index_of() or wnid.isdecimal()]
    if not odd:
        order = dict.fromkeys(wnids.values())
        categories = imagenet_classes(imagenet.index_of()[wnid] for wnid in order)
        return assemble(name, listing, categories, _places(wnids, order))
    if any(map(_is_wnid, labels.values())):
        raise InputError(f"{name} mixes ImageNet's wnids with {listed(odd)}. Remove those, or name all with `classes`.")

    if not listing.names:
        require_one_spelling(labels.values(), "class", name)
    uses = Counter(labels.values() if listing.names else ())
    distinct = {key: f"{label} ({key})" if uses[label] > 1 else label for key, label in labels.items()}
    prompts = {distinct[key]: text if listing.templates else text.replace("_", " ") for key, text in labels.items()}
    categories = tuple(Category(label, (text,)) for label, text in prompts.items())
    return assemble(name, listing, categories, _places(distinct, prompts))


def benchmark_dataset(name: str, listing: Listing) -> Dataset:
    """Images under a benchmark's protocol. A label is a number, a wnid, a class's folder or its name."""
    classes, labels = _protocol(name), listing.labels()
    targets = benchmark_targets(name, listing)
    if name.startswith("objectnet") and not listing.templates and targets:
        # Its other 200 folders show nothing that ImageNet has.
        listing = listing._replace(images=[item for item in listing.images if item.key in targets])
    worded = not any(label.isdecimal() or _is_wnid(label) for label in labels.values())
    if listing.templates is not None and worded and name != "objectnet_taori":
        texts = {target: (labels[key],) for key, target in targets.items()}
        classes = tuple(each._replace(names=texts.get(place, each.names)) for place, each in enumerate(classes))
    return replace(assemble(name, listing, classes, targets), border=2 if name == "objectnet_taori" else 0)


def _protocol(name: str) -> tuple[Category, ...]:
    """The classes that a benchmark predicts among."""
    if name in ("imagenet_r", "imagenet_a"):
        return imagenet_classes(imagenet.index_of()[wnid] for wnid in imagenet.wnids(name))
    if not name.startswith("objectnet"):
        return imagenet_classes()
    classes = []
    for _, (label, *indices) in sorted(data.manifest("objectnet").facts["classes"].items()):
        names = [imagenet.class_names()[i] for i in indices] if name == "objectnet_taori" else [label.lower()]
        classes.append(Category(label, tuple(names), tuple(indices)))
    return tuple(classes)


def benchmark_targets(name: str, listing: Listing) -> dict[str, int]:
    """Each key's place among a benchmark's classes, if it has one."""
    classes, labels = _protocol(name), listing.labels()
    if all(map(str.isdecimal, labels.values())):
        numbers = {key: int(label) for key, label in labels.items()}
        if max(numbers.values()) < len(classes):
            return numbers
        by_index = {index: place for place, category in enumerate(classes) for index in category.imagenet}
        return {key: by_index[i] for key, i in numbers.items() if i in by_index and not name.startswith("objectnet")}

    options: dict[str, list[int]] = {}
    folders = sorted(data.manifest("objectnet").facts["classes"]) if name.startswith("objectnet") else None
    for place, (label, texts, (index, *_)) in enumerate(classes):
        words = [folders[place]] if folders else [imagenet.wnids()[index], imagenet.lemmas()[index], *texts]
        for spelling in set(map(spelling_key, [label, *words])):
            options.setdefault(spelling, []).append(place)
    targets: dict[str, int] = {}
    for key, label in labels.items():
        places = options.get(imagenet.wnid_in(label) or spelling_key(label), [])
        if len(places) > 1:  # Two classes are called "missile". Only a list of names tells them apart, by its order.
            places = [place for place in places if listing.names and place not in targets.values()]
        if places:
            targets[key] = places[0]
    # A list of as many names, some in other words, is taken to be in order unless the names that are known deny it.
    in_order = {key: place for place, key in enumerate(listing.names)}
    agrees = sum(in_order.get(key) == place for key, place in targets.items()) >= 0.9 * len(targets)
    reworded = len(set(targets.values())) < len(in_order) == len(classes) and not any(map(_is_wnid, labels.values()))
    return in_order if reworded and agrees else targets


def assemble(name: str, listing: Listing, classes: tuple[Category, ...], targets: Mapping[str, int]) -> Dataset:
    """A dataset from what a reader found. `targets` gives the class of each key."""
    for _, file, key in listing.images:
        if key not in targets:
            raise InputError(
                f"{file}: {listing.names.get(key, key)!r} is none of the {len(classes):,} classes of {title(name)}. "
                "Check that this is the right dataset, in the layout in which it is distributed."
            )
    examples = [Example(image, str(file), targets[key]) for image, file, key in listing.images]
    examples.sort(key=lambda example: (example.target, example.image))
    templates = listing.templates or None
    return Dataset(name, classes, tuple(examples), templates=templates, shipped=templates)


def _places(labels: Mapping[str, str], order: Iterable[str]) -> dict[str, int]:
    places = {label: place for place, label in enumerate(order)}
    return {key: places[label] for key, label in labels.items()}


def _is_wnid(text: str) -> bool:
    return bool(re.fullmatch(r"n\d{8}", text))


def _mapped(name: str, given: Mapping[str, list[str]]) -> tuple[Category, ...]:
    """A class that is given wnids alone is prompted by its own label, unless that is a mere number or id."""
    classes, owners = [], dict[str, str]()
    for label, values in given.items():
        if not values or not all(isinstance(value, str) and value.strip() for value in values):
            raise InputError(f"{name}: `classes` maps {label!r} to {values}. Give a name or a wnid, or a list of them.")
        values = list(map(data.clean_name, values))
        for wnid in (wnids := list(filter(_is_wnid, values))):
            if wnid not in imagenet.index_of():
                raise InputError(f"{name}: `classes` maps {label!r} to {wnid}, which is no class of ImageNet-1k.")
            if owners.setdefault(wnid, label) != label:
                raise InputError(f"{name}: `classes` maps both {owners[wnid]!r} and {label!r} to {wnid}. Keep one.")
        indices = tuple(imagenet.index_of()[wnid] for wnid in wnids)
        names = [value for value in values if not _is_wnid(value)]
        if not names and (label.isdecimal() or _is_wnid(label)):
            names = [imagenet.class_names()[index] for index in indices]
        classes.append(Category(label, tuple(names or [label.replace("_", " ")]), indices))
    return tuple(classes)
