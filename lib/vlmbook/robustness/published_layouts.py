"""The published result tables. Each function restates one as `model, source, dataset, accuracy` and more.

`asked` holds the test sets that the user wants beside ImageNet's family, by their columns.
"""

import re
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.datasets.names import BENCHMARKS, canonical
from vlmbook.errors import InputError

PUBLISHED = {  # those that ship with vlmbook, and their manifests
    "open_clip": "open_clip_results",
    "scaling_laws": "scaling_laws",
    "testbed": "imagenet_testbed",
    "timm": "timm_results",
    "vl_compo": "vl_compo",
}
SUPERVISED = "supervised"  # trained on ImageNet alone: the baseline family
MORE_DATA = "supervised, more data"

_TESTBED = {
    "val": "imagenet",
    "imagenetv2_matched_frequency_format_val": "imagenet_v2",
    "imagenetv2_top_images_format_val": "imagenet_v2_top_images",
    "imagenetv2_threshold_0_7_format_val": "imagenet_v2_threshold",
    "imagenet_r": "imagenet_r",
    "imagenet_sketch": "imagenet_sketch",
    "imagenet_a": "imagenet_a",
    "objectnet_1_0_beta": "objectnet_taori",
    "val_on_imagenet_r_classes": "imagenet_on_imagenet_r",
    "val_on_imagenet_a_classes": "imagenet_on_imagenet_a",
    "val_on_objectnet_classes": "imagenet_on_objectnet_taori",
}
_VL_COMPO = {
    "imagenet": "imagenet",
    "elevator_imagenet_1k": "imagenet",
    "elevator_cifar10": "CIFAR-10",
    "elevator_cifar100": "CIFAR-100",
}
_RECALL = re.compile(r"(mscoco|flickr)_(image|text)_retr_r_(\d+)")
_RETRIEVAL = {"mscoco": "coco", "flickr": "flickr30k"}
_DIRECTIONS = {"image": "text_to_image", "text": "image_to_text"}  # by what is retrieved
_SCALING_SOURCES = {"real": "real", "syn": "synthetic", "synreal": "real+synthetic"}
# Parts of a timm name that mean training on more than ImageNet-1k.
_TIMM_MORE_DATA = r"\..*(?:in\d\dk|jft|ig1b|yfcc|laion|openai|webli|swag|seer|ssld|m3\dm|clip_|usi_)"


def lengthen(table: pd.DataFrame, datasets: dict[str, str], keep: list[str]) -> pd.DataFrame:
    """A column for each dataset becomes a row for each model and dataset. An empty cell was not measured."""
    long = table.melt(keep, list(datasets), "dataset", "accuracy", ignore_index=False)
    measured = long.accuracy.notna() & (long.accuracy != "")
    return long[measured].assign(dataset=lambda rows: rows.dataset.map(datasets)).sort_index(kind="stable")


def with_tags(table: pd.DataFrame) -> pd.DataFrame:
    """Name each model ARCH/TAG, as open_clip does, and take its source from the tag."""
    patterns = data.manifest("open_clip_results").facts["sources"]
    tags = table.pretrained.fillna("").astype(str).str.strip()

    def source_of(tag: str) -> str:
        return next((source for pattern, source in patterns.items() if re.match(pattern, tag.lower())), "")

    names = (table.model.astype(str) + "/" + tags).str.removesuffix("/")
    return table.drop(columns="pretrained").assign(model=names, source=table.get("source", tags.map(source_of)))


def open_clip(table: pd.DataFrame, path: Path, asked: dict[str, str]) -> pd.DataFrame:
    """Its retrieval table gives datasets such as "coco text_to_image R@1"."""
    datasets = {column: canonical(column) for column in table if canonical(column) in BENCHMARKS}
    for recall in filter(None, map(_RECALL.fullmatch, table)):
        datasets[recall[0]] = f"{_RETRIEVAL[recall[1]]} {_DIRECTIONS[recall[2]]} R@{recall[3]}"
    table = with_tags(table)
    scores = table[list(datasets)].apply(data.numbers, where=path).set_axis(table.model)
    reasons = {}
    for model in table.model:
        twin = model.replace("/", "-quickgelu/")
        if twin in scores.index and not scores.loc[twin].equals(scores.loc[model]):
            reasons[model] = f"run with GELU, but trained with QuickGELU: see {twin}"
    first: dict[tuple, str] = {}
    for model in sorted(table.model, key=len):
        if (original := first.setdefault(tuple(scores.loc[model]), model)) != model:
            reasons[model] = f"the same results as {original}"
        elif scores.loc[model].max() < 0.025:
            reasons[model] = "collapsed: under 2.5% on every test set"
    return lengthen(table.assign(excluded=table.model.map(reasons)), asked | datasets, ["model", "source", "excluded"])


def scaling_laws(table: pd.DataFrame, path: Path, asked: dict[str, str]) -> pd.DataFrame:
    table = table[table.dataset.map(canonical).isin([*BENCHMARKS, *asked.values()])]
    source = table.upstream_dataset.replace("CLIP-WIT", "OpenAI")
    return table[["dataset", "accuracy", "samples_seen"]].assign(
        model=table.arch + "/" + source + "/" + table.samples_seen_pretty,
        source=source,
        pairs=source.map(data.manifest("scaling_laws").facts["pairs"]),
        compute=table.gmacs_total,
    )


def testbed(table: pd.DataFrame, path: Path, asked: dict[str, str]) -> pd.DataFrame:
    facts = data.manifest("imagenet_testbed").facts
    source = table.model.map(
        dict.fromkeys(facts["standard"], SUPERVISED) | dict.fromkeys(facts["more_data"], MORE_DATA)
    )
    standard, reference = source == SUPERVISED, data.numbers(table.val, path)
    excluded = pd.Series("", table.index).case_when(
        [
            (reference.isna(), "no ImageNet accuracy"),
            (standard & table.model.str.contains("subsample|aws|batch64"), "a retrained copy of resnet50"),
            (standard & (reference < 55), "under the baseline's floor of 55% on ImageNet"),
        ]
    )
    table = table.assign(source=source.fillna("supervised, other"), excluded=excluded)
    datasets = {column: name for column, name in _TESTBED.items() if column in table}
    long = lengthen(table, asked | datasets, ["model", "source", "excluded"])
    return long.assign(n=long.dataset.map({"objectnet_taori": 18_514}), partial=False)  # ObjectNet's beta release


def timm(table: pd.DataFrame, path: Path, asked: dict[str, str]) -> pd.DataFrame:
    dataset = canonical(path.stem.removeprefix("results-"), beside_imagenet=path.stem.startswith("results-"))
    if not path.stem.startswith("results-") and dataset not in BENCHMARKS:
        raise InputError(
            f"{path} is one of timm's tables, whose name gives the dataset. Call it results-<dataset>.csv."
        )
    return table[["accuracy"]].assign(
        model=table.model.astype(str) + "@" + table.img_size.astype(str),
        source=table.model.str.contains(_TIMM_MORE_DATA).map({True: MORE_DATA, False: SUPERVISED}),
        dataset=dataset,
    )


def clip_benchmark(table: pd.DataFrame, path: Path, asked: dict[str, str]) -> pd.DataFrame:
    """Its JSON files, or the CSV built from them. A linear probe is another model than its zero-shot backbone."""
    if "metrics" in table:
        metrics = pd.DataFrame([each if isinstance(each, dict) else {} for each in table.metrics], table.index)
        table = table.join(metrics.rename(columns={"acc1": "accuracy"}).filter(["accuracy", "lp_acc1", "fewshot_k"]))
    numbers = table.reindex(columns=["accuracy", "lp_acc1", "fewshot_k"]).apply(data.numbers, where=path)
    shots = numbers.fewshot_k.map(lambda k: f", {k:.0f} shots" if k > 0 else "")
    probe = (" (linear probe" + shots + ")").where(numbers.lp_acc1.notna(), "")
    table = table.filter(["model", "pretrained", "dataset", "language"])
    table = with_tags(table) if "pretrained" in table else table
    return table.assign(model=table.model + probe, accuracy=numbers.accuracy.fillna(numbers.lp_acc1))


def vl_compo(table: pd.DataFrame, path: Path, asked: dict[str, str]) -> pd.DataFrame:
    """In its family "Scaling", a tag such as "synreal64m" gives the source and the millions of pairs."""
    datasets = {column: name for column, name in _VL_COMPO.items() if column in table}
    run = table.pretrained.where(table.family == "Scaling").str.extract(r"^(synreal|syn|real)(\d+)m$")
    table = with_tags(table.filter(["model", "pretrained", "source", "family", *datasets | asked]))
    table["model"] = table.model.mask(table.model.duplicated(keep=False), table.model + " [" + table.family + "]")
    table = table.assign(source=run[0].map(_SCALING_SOURCES).fillna(table.source), pairs=run[1].astype(float) * 1e6)
    long = lengthen(table, datasets | asked, ["model", "source", "family", "pairs"])
    return long.assign(n=long.dataset.map({"CIFAR-10": 10_000, "CIFAR-100": 10_000}))


# The columns by which each is known, and its unit.
LAYOUTS = (
    ({"pretrained", "params_m", "flops_b"}, open_clip, "fraction"),
    (
        {"upstream_dataset", "gmacs_total", "samples_seen_pretty", "arch", "dataset", "accuracy"},
        scaling_laws,
        "fraction",
    ),
    ({"val", "imagenetv2_matched_frequency_format_val"}, testbed, "percent"),
    ({"img_size", "top1_err", "accuracy"}, timm, "percent"),
    ({"metrics", "dataset"}, clip_benchmark, "fraction"),
    ({"lp_acc1", "dataset"}, clip_benchmark, "fraction"),
    ({"pretrained", "family", "elevator_imagenet_1k"}, vl_compo, "percent"),
    ({"pretrained", "family", "imagenet", "comp_avg"}, vl_compo, "percent"),
)
