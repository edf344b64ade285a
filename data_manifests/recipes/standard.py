"""Record the standard table's inputs: `python data_manifests/recipes/standard.py [published] [measured]`."""

import sys

import numpy as np
import pandas as pd

import vlmbook as vb
from vlmbook import composition, data, robustness, standard
from vlmbook.datasets.names import BENCHMARKS, canonical

MODELS = ["siglip2-base", "siglip-base"]
BLIND = "openai-community/gpt2"
TEMPLATE = "a photo of a {}"
RETRIEVAL = {"MSCOCO": "coco", "coco_karpathy": "coco", "Flickr": "flickr30k", "flickr30k": "flickr30k"}
DIRECTIONS = {"text": "image to text", "i2t": "image to text", "image": "text to image", "t2i": "text to image"}
# ARO is left out: its averages over relations do not show how many trials they rest on.
COMPOSITIONAL = ["sugarcrepe", "valse", "whatsup", "winoground", "colorswap"]


def column(figures: pd.Series, benchmark: str, metric: str, n: int) -> pd.DataFrame:
    return figures.dropna().rename("estimate").reset_index().assign(benchmark=benchmark, metric=metric, n=n)


def recall(figures: pd.Series, theirs: str, direction: str, rank: str) -> pd.DataFrame:
    images, captions = data.manifest(RETRIEVAL[theirs]).facts["size"]
    queries = images if DIRECTIONS[direction] == "image to text" else captions
    return column(figures, RETRIEVAL[theirs], f"{DIRECTIONS[direction]} {rank}", queries)


def trials_behind(shares: pd.Series) -> int:
    """The smallest number of trials of which every model's share is a whole number."""
    return next(n for n in range(1, 10_000) if np.allclose(n * shares, (n * shares).round(), rtol=0, atol=1e-3))


def open_clip() -> list[pd.DataFrame]:
    accuracies, recalls = (
        pd.read_csv(data.fetch("open_clip_results", name)).rename(columns={"name": "arch"}).pipe(by_model)
        for name in ("openclip_results.csv", "openclip_retrieval_results.csv")
    )
    exports = data.manifest("clip_benchmark").facts["exports"]
    found = [column(accuracies[e["title"]], name, e["metric"], e["images"]) for name, e in exports.items()]
    for header in accuracies:
        if (name := canonical(header)) in BENCHMARKS:
            found.append(column(accuracies[header], name, "top-1", BENCHMARKS[name].images))
    for header in recalls.filter(like=" retr. "):
        found.append(recall(recalls[header], *header.replace(" retr.", "").split()))
    return found


def vl_compo() -> list[pd.DataFrame]:
    """Its classification follows ELEVATER's prompts and splits, which vlmbook does not, and is left out."""
    table = by_model(pd.read_csv(data.fetch("vl_compo", "individual_results.csv"))).filter(like="::") / 100
    found, sizes = [], {}
    for header in table:
        benchmark, _, metric = header.partition("::")
        if benchmark in RETRIEVAL:
            found.append(recall(table[header], benchmark, *metric.split("/")))
        elif benchmark in COMPOSITIONAL:
            sizes[header] = trials_behind(table[header].dropna())
            found.append(column(table[header], benchmark, metric, sizes[header]))
    for benchmark in ("sugarcrepe", "valse"):
        counts = pd.Series(sizes).filter(like=benchmark)
        found.append(column(table[counts.index] @ counts / counts.sum(), benchmark, "accuracy", counts.sum()))
    return found


def by_model(table: pd.DataFrame) -> pd.DataFrame:
    names = table.arch + "/" + table.pretrained
    if "family" in table:
        names = names.mask(names.duplicated(keep=False), names + " [" + table.family + "]")
    return table.set_index(names.rename("model"))


def published() -> None:
    rows = pd.concat(open_clip() + vl_compo()).drop_duplicates(["model", "benchmark", "metric"])
    faulty = robustness.excluded(vb.recorded("accuracies_open_clip")).reset_index()["model"]
    rows = rows[~rows.model.isin(faulty)].astype({"estimate": "float32"}).reset_index(drop=True)
    sources = [data.manifest(name) for name in ("open_clip_results", "vl_compo")]
    credit = {"citation": [about.citation for about in sources], "licence": [about.licence for about in sources]}
    data.record(rows, "standard_published", kind="published", origin="published", **credit)


def measured() -> None:
    """What 42_standard_table measures on its default benchmarks, but with one template."""
    captions, shapes = standard.read_captions("sugarcrepe"), robustness.load_dataset("geirhos_cue_conflict")
    trials = composition.read_trials(data.fetch_all("sugarcrepe")["swap_att.json"].parent)
    runs = [composition.score_blind(BLIND, trials).assign(model="no image")]
    for model in (vb.load_model(name, precision="float32") for name in MODELS):
        runs += [
            standard.retrieval(model, captions),
            robustness.zero_shot(model, shapes, TEMPLATE),
            standard.linear_probe(model, *shapes.split(len(shapes))),
            composition.score(model, trials),
        ]
    kept = ["model", "dataset", "item", "score", "cluster", "image", "direction", "rank", "label", "level", "protocol"]
    scores = pd.concat([*runs[1:], runs[0]], ignore_index=True).filter(kept)
    data.record(scores, "standard_scores", kind="standard_scores", templates=[TEMPLATE])


if __name__ == "__main__":
    for step in sys.argv[1:] or ["published", "measured"]:
        {"published": published, "measured": measured}[step]()
