"""The classes of a user's own images: their labels, their prompts, and which of ImageNet's they are."""

import re
import warnings
from collections.abc import Mapping, Sequence

from vlmbook.data import as_list, clean_name
from vlmbook.datasets import imagenet
from vlmbook.datasets.dataset import (
    Category,
    Dataset,
    Labelled,
    assemble,
    imagenet_classes,
    named_classes,
    positions,
)
from vlmbook.datasets.names import BENCHMARKS, require_one_spelling
from vlmbook.errors import InputError, listed

# A class as the files spell it, and its name in a prompt, or the wnid of an ImageNet class, or several of either.
Classes = Mapping[str, str | Sequence[str]]


def own_dataset(name: str, labelled: Sequence[Labelled], classes: Classes | None) -> Dataset:
    """Images that follow no benchmark's protocol."""
    if name in BENCHMARKS:  # It must not pass for that benchmark.
        name = f"{name} (own)"
    labelled = [item._replace(key=clean_name(item.key)) for item in labelled]
    keys = sorted({item.key for item in labelled})
    if classes is not None:
        given = {clean_name(str(key)): as_list(values) for key, values in classes.items()}
        if absent := [key for key in keys if key not in given]:
            raise InputError(f"{name}: `classes` gives no name for {listed(absent)}. Name every class.")
        return assemble(name, labelled, _mapped(name, given), positions(given))
    if all(key.isdecimal() for key in keys):
        warnings.warn(
            f"The classes of {name} are numbers, and are read as ImageNet's indices. "
            'If they are not, name them: classes={"0": "cat", ...}.',
            stacklevel=3,
        )
        labelled = [item._replace(key=str(int(item.key))) for item in labelled]
        return assemble(name, labelled, imagenet_classes(), imagenet.index_of())
    if any(map(_is_wnid, keys)):
        if odd := [key for key in keys if key not in imagenet.index_of() or not _is_wnid(key)]:
            raise InputError(
                f"{name} mixes ImageNet's wnids with {listed(odd)}. Remove those, or name all with `classes`."
            )
        return assemble(name, labelled, imagenet_classes(imagenet.index_of()[key] for key in keys), positions(keys))
    require_one_spelling(keys, "class", name)
    return assemble(name, labelled, named_classes(keys), positions(keys))


def _is_wnid(text: str) -> bool:
    return bool(re.fullmatch(r"n\d{8}", text))


def _mapped(dataset: str, given: Mapping[str, list[str]]) -> tuple[Category, ...]:
    classes = tuple(_category(dataset, label, values) for label, values in given.items())
    owners: dict[int, str] = {}
    for category in classes:
        for index in category.imagenet:
            if owners.setdefault(index, category.label) != category.label:
                raise InputError(
                    f"{dataset}: `classes` maps both {owners[index]!r} and {category.label!r} to "
                    f"{imagenet.wnids()[index]}. Give each ImageNet class to one of them."
                )
    return classes


def _category(dataset: str, label: str, values: list[str]) -> Category:
    """A class that is given wnids alone is prompted by its own label, unless that is a mere number or id."""
    if not values or not all(isinstance(value, str) and value.strip() for value in values):
        raise InputError(f"{dataset}: `classes` maps {label!r} to {values}. Give a name or a wnid, or a list of them.")
    values = [clean_name(value) for value in values]
    wnids = [value for value in values if _is_wnid(value)]
    if strays := [wnid for wnid in wnids if wnid not in imagenet.index_of()]:
        raise InputError(f"{dataset}: `classes` maps {label!r} to {strays[0]}, which is no class of ImageNet-1k.")
    indices = tuple(imagenet.index_of()[wnid] for wnid in wnids)
    names = [value for value in values if not _is_wnid(value)]
    if not names and (label.isdecimal() or _is_wnid(label)):
        names = [imagenet.class_names()[index] for index in indices]
    return Category(label, tuple(names or [label.replace("_", " ")]), indices)
