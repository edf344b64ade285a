"""How many slices planted in real photos are found and named, and how long a search of 50,000 items takes."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans

import vlmbook as vb
from benchmarks.timing import Row, timed
from vlmbook import robustness

BACKGROUND = 0.1  # the share of labels that is flipped outside the slice
RATES, SIZES = (0.3, 0.5, 0.7), (40, 80)  # within it, and its number of photos
TOP, NEEDED = 10, 8  # A slice is found if this many of a group's first members belong to it.


def run(quick: bool = False) -> list[Row]:
    rng = np.random.default_rng(0)
    count = 2000 if quick else 50_000
    points, scores = rng.normal(size=(count, 768)).astype(np.float32), scores_of(rng.random(count) < 0.8)
    search = timed(lambda: vb.find_slices(scores, points))
    row = {"work": f"find_slices, {count:,} items of 768", "ours": search.seconds, "peak": search.peak}
    return [row | {"target": "60 s"}, *([] if quick else planted(rng))]


def scores_of(hits: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"model": "planted", "item": range(len(hits)), "score": hits})


def planted(rng: np.random.Generator) -> list[Row]:
    """Each of PACS's seven classes of photos is a slice in turn, among the others and the 257 ImageNet photos."""
    from open_clip import IMAGENET_CLASSNAMES

    model = vb.load_model("siglip2-base", precision="float32")
    pacs, others = robustness.load_dataset("pacs_photo"), robustness.load_dataset("imagenet_samples")
    embeddings = model.embed_images([*pacs.paths, *others.paths])
    concepts = np.array([Path(path).parent.name for path in pacs.paths] + [""] * len(others.paths))
    phrases = [*IMAGENET_CLASSNAMES, *sorted(set(concepts) - {""})]
    names = dict(zip(phrases, model.embed_texts([f"a photo of a {name}" for name in phrases]), strict=True))

    trials = []
    for concept, rate, size in product(sorted(set(concepts) - {""}), RATES, SIZES):
        kept = np.setdiff1d(np.arange(len(concepts)), rng.permutation(np.flatnonzero(concepts == concept))[size:])
        points, inside = embeddings[kept], concepts[kept] == concept
        hits = rng.random(len(kept)) > np.where(inside, rate, BACKGROUND)
        found = vb.find_slices(scores_of(hits), points, names)
        right = [row.value for row in found.itertuples() if inside[row.items[:TOP]].sum() >= NEEDED]
        trials.append(
            {
                "rate": rate,
                "found": bool(right),
                "named": any(concept in value for value in right),
                "by k-means": inside[worst_cluster(points, hits)[:TOP]].sum() >= NEEDED,
                "by loss": inside[rng.permutation(np.flatnonzero(~hits))[:TOP]].sum() >= NEEDED,
            }
        )
    nothing = [scores_of(rng.random(len(embeddings)) > BACKGROUND) for _ in range(100)]
    alarms = sum(len(vb.find_slices(scores, embeddings)) > 0 for scores in nothing)
    rows: list[Row] = [{"work": "random errors", "note": f"a slice is reported in {alarms} of {len(nothing)} runs"}]
    for rate, part in pd.DataFrame(trials).groupby("rate"):
        counts = ", ".join(f"{name} {count}" for name, count in part.drop(columns="rate").sum().items())
        rows.append({"work": f"{len(part)} slices with {rate:.0%} errors", "note": counts})
    return rows


def worst_cluster(points: np.ndarray, hits: np.ndarray) -> np.ndarray:
    """The members of the k-means cluster with the highest error, the most central first. It is not tested."""
    clusters = KMeans(25, n_init=1, random_state=0).fit(points)
    errors = pd.Series(~hits).groupby(clusters.labels_).agg(["mean", "size"])
    worst = errors["mean"][errors["size"] >= TOP].idxmax()
    members = np.flatnonzero(clusters.labels_ == worst)
    return members[np.argsort(clusters.transform(points[members])[:, worst])]
