"""What the test sets are called, here and in other people's tables."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import permutations
from typing import NamedTuple

import pandas as pd

from vlmbook.data import clean_name, manifest
from vlmbook.errors import InputError


class Benchmark(NamedTuple):
    title: str
    images: int
    classes: int
    aliases: str = ""  # other tools' names for it, as letters and digits alone


BENCHMARKS = {
    "imagenet": Benchmark(
        "ImageNet",
        50_000,
        1000,
        "imagenet1k imagenet1kunverified imagenet2012 imagenet1000 ilsvrc ilsvrc12 ilsvrc2012 ilsvrc2012img in1k i1k",
    ),
    "imagenet_v2": Benchmark("ImageNet-V2", 10_000, 1000, "inv2 imagenetv2matchedfrequency imagenetv2mf"),
    "imagenet_v2_top_images": Benchmark("ImageNet-V2 (top images)", 10_000, 1000, "imagenetv2top"),
    "imagenet_v2_threshold": Benchmark("ImageNet-V2 (threshold 0.7)", 10_000, 1000, "imagenetv2threshold07"),
    "imagenet_r": Benchmark("ImageNet-R", 30_000, 200, "inr imagenetrendition"),
    "imagenet_sketch": Benchmark("ImageNet-Sketch", 50_889, 1000, "insketch"),
    "imagenet_a": Benchmark("ImageNet-A", 7_500, 200, "ina imagenetadversarial"),
    "objectnet": Benchmark("ObjectNet", 18_574, 113, "objectnet10 objnet"),
    "objectnet_taori": Benchmark("ObjectNet (Taori)", 18_574, 113),
    "imagenet_on_imagenet_r": Benchmark("ImageNet on ImageNet-R's classes", 10_000, 200, "imagenetrclean"),
    "imagenet_on_imagenet_a": Benchmark("ImageNet on ImageNet-A's classes", 10_000, 200, "imagenetaclean"),
    "imagenet_on_objectnet": Benchmark("ImageNet on ObjectNet's classes", 6_250, 113),
    "imagenet_on_objectnet_taori": Benchmark("ImageNet on ObjectNet's classes (Taori)", 6_250, 113),
    "imagenet_samples": Benchmark("ImageNet samples", 257, 1000),
    "geirhos_edges": Benchmark("Edges", 160, 16),
    "geirhos_silhouettes": Benchmark("Silhouettes", 160, 16),
    "geirhos_cue_conflict": Benchmark("Cue conflict", 160, 16),
}
# Test sets that are split or drawn as needed, and so have no one size.
SAMPLES = {
    "pacs_photo": "PACS photos",
    "pacs_art_painting": "PACS paintings",
    "pacs_cartoon": "PACS cartoons",
    "pacs_sketch": "PACS sketches",
    "drawn_filled": "filled shapes",
    "drawn_outline": "outlined shapes",
    "drawn_silhouette": "black shapes",
    "drawn_patterned": "patterned shapes",
}
AVERAGE = "average"  # of a model's accuracies on the shifts
BLIND = "no image"  # the source of a generative model that is shown no image
SHIFTS = ("imagenet_v2", "imagenet_r", "imagenet_sketch", "objectnet")
V2_VARIANTS = ("imagenet_v2", "imagenet_v2_top_images", "imagenet_v2_threshold")
LARGE = ("imagenet", *V2_VARIANTS, "imagenet_r", "imagenet_sketch", "imagenet_a", "objectnet", "objectnet_taori")

# Other datasets have a "sketch" or a "v2" too, so these are ImageNet's only where the context says so.
_SHORT = {"v2": "imagenet_v2", "r": "imagenet_r", "a": "imagenet_a", "sketch": "imagenet_sketch"}
# What tools put around a name: CLIP_benchmark's "wds/", a hub owner, ELEVATER's prefix; a split, a task, a metric.
_BEFORE = re.compile(r"^((clip.benchmark/)?wds[/_]|ilsvrc/|elevat[eo]r\W*_*|(eval|val|test|zero.?shot)[/_ -])", re.I)
_AFTER = re.compile(r"(format|val|validation|test|zeroshot|top1|acc1|acc|accuracy)+$")
_CORRUPTED = re.compile(r"(.+)_(blur|noise|jpeg|low_resolution|darkness|rotation)_([1-5])")


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).lower())


_BY_ALIAS = {alias: name for name, known in BENCHMARKS.items() for alias in (_letters(name), *known.aliases.split())}


def canonical(name: str, *, beside_imagenet: bool = False) -> str:
    """Our name for a test set however it is spelt: "ImageNet v2" and "wds/imagenetv2" give "imagenet_v2"."""
    letters = _AFTER.sub("", _letters(_BEFORE.sub("", name)))
    return _BY_ALIAS.get(letters, _SHORT.get(letters, name) if beside_imagenet else name)


def canonical_together(names: Iterable[str]) -> dict[str, str]:
    """Our name for each test set of one table, where "V2" or "Sketch" is ImageNet's if the table has ImageNet."""
    distinct = set(names)
    beside = "imagenet" in map(canonical, distinct)
    found = {name: canonical(name, beside_imagenet=beside) for name in distinct}
    if not beside and set(found.values()) & set(SHIFTS):  # beside "IN-V2", a bare "IN" is ImageNet
        return found | {name: "imagenet" for name in distinct if _AFTER.sub("", _letters(name)) == "in"}
    return found


def narrowed_name(reference: str, shift: str) -> str:
    """What the reference is called when it is measured on a shift's classes alone."""
    return f"{reference}_on_{shift}"


def without_narrowed(table: pd.DataFrame) -> pd.DataFrame:
    """A table without the rows that ask about its reference's images again, among a shift's classes."""
    names = [narrowed_name(*pair) for pair in permutations(table["dataset"].unique(), 2)]
    return table[~table["dataset"].isin(names)]


def is_known(name: str) -> bool:
    """Whether a test set is one that vlmbook loads by name, and not the user's own."""
    whole = _CORRUPTED.sub(r"\1", name).partition("_on_")[0]
    return whole in BENCHMARKS or whole in SAMPLES or whole.startswith("shapes_")


def title(name: str) -> str:
    """A test set's name as a figure shows it."""
    if name in BENCHMARKS:
        return BENCHMARKS[name].title
    if name == AVERAGE:
        return "the shifts' average"
    if name.startswith("wds_") and (export := manifest("clip_benchmark").facts["exports"].get(name)):
        return export["title"]
    if parts := _CORRUPTED.fullmatch(name):
        return f"{title(parts[1])}, {parts[2].replace('_', ' ').replace('jpeg', 'JPEG')} {parts[3]}"
    reference, _, shift = name.partition("_on_")
    return f"{title(reference)} on the classes of {title(shift)}" if shift in BENCHMARKS else SAMPLES.get(name, name)


def spelling_key(name: str) -> str:
    """What is left of a name without the differences that a slip of the hand would make."""
    return clean_name(unicodedata.normalize("NFKC", name).casefold().replace("_", " ")).rstrip(". ")


def require_one_spelling(names: Iterable[str], what: str, where: object) -> None:
    """Refuse names that differ only as a slip of the hand would make them, since they would split one group in two."""
    seen: dict[str, str] = {}
    for name in names:
        first = seen.setdefault(spelling_key(name), name)
        if first != name:
            raise InputError(f"{where} has both {first!r} and {name!r} as a {what}. Spell one {what} one way.")
