"""Where a model is weak: known groups of items, and groups found among its errors in embedding space."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtr

from vlmbook.errors import InputError
from vlmbook.stats.clusters import Columns, Means, cluster_means
from vlmbook.stats.estimates import ALPHA, Estimate, across_runs, t_quantile, with_verdicts
from vlmbook.stats.proportions import difference_interval, effective_size
from vlmbook.stats.scores import checked_scores, facets, groups, scales

_MOST_VALUES = 20  # A column of fractions with more is cut into quarters.
_SEEDS, _ROUNDS = 1000, 3
_WORTH_TESTING = 3  # standard errors, on the half where a group was found


def slices(scores: pd.DataFrame, by: Columns) -> pd.DataFrame:
    """Each `value` of each column in `by` less the rest of its dataset, the weakest first.

    `score` is the group's own mean, and `error_ratio` its error over that of all items with a value in the column.
    `missing` counts the rows that lack a score or that value. `p_holm` is corrected over all of the rows.
    A column of many fractions is cut into quarters. Whole numbers may be classes, so cut those with `pd.qcut`.

    >>> vb.slices(scores, ["label", "factor"])
    """
    across_datasets = "dataset" in ([by] if isinstance(by, str) else by)
    scores = checked_scores(scores)
    by, found = facets(scores, by), []
    if across_datasets or not by:
        raise InputError(
            "Slices lie within one model and dataset. Name a column that groups the items, as a class does."
        )
    for name, dataset, scale in scales(scores):
        for model, own in groups(dataset, ["model"]):
            part = []
            for column in by:
                rows = own.dropna(subset=["score", column])
                values = rows[column]
                if pd.api.types.is_float_dtype(values) and values.nunique() > _MOST_VALUES and (values % 1).any():
                    values = pd.qcut(values, 4, duplicates="drop").astype(str)
                codes, distinct = pd.factorize(values)
                tests = _against_the_rest(rows, [np.flatnonzero(codes == code) for code in range(len(distinct))], scale)
                for value, test in zip(distinct, tests, strict=True):
                    about = model | name | {"facet": column, "value": value}
                    part.append(about | test | {"missing": len(own) - len(rows)} | scale)
            sign = 1 if scale["higher_is_better"] else -1
            found += sorted(part, key=lambda row: np.nan_to_num(sign * row["estimate"]))
    if not found:
        raise InputError(f"No row has both a score and a value of {', '.join(by)}. Check how the columns were joined.")
    return with_verdicts(pd.DataFrame(found))


def _against_the_rest(rows: pd.DataFrame, members: list[np.ndarray], scale: dict) -> list[dict]:
    """The columns of an estimate for each set of row numbers."""
    score, clusters, runs = rows["score"].to_numpy(), pd.factorize(rows["cluster"])[0], pd.factorize(rows["run"])[0]
    is_share, found = scale["unit"] == "share", []
    error = 1 - score if scale["higher_is_better"] else score
    for numbers in members:
        outside = np.ones(len(rows), int)
        outside[numbers] = 0
        gap = Estimate(np.nan, np.nan, np.nan, len(np.unique(clusters[numbers])))
        if gap.n > 1 and len(numbers) < len(rows):  # one item is no group, and would only add to the correction
            means = cluster_means(score, clusters, outside, np.ones(len(rows)))
            gap = _share_gap(means) if is_share else _mean_gap(means)
        if runs.any():
            sides = pd.Series(score).groupby([runs, outside]).mean().unstack().reindex(columns=[0, 1])
            gap = across_runs(gap, (sides[0] - sides[1]).dropna().to_numpy())
        with np.errstate(invalid="ignore"):
            ratio = error[numbers].mean() / error.mean() if is_share else np.nan
        found.append(gap.columns() | {"score": score[numbers].mean(), "error_ratio": ratio, "runs": runs.max() + 1})
    return found


def _share_gap(means: Means) -> Estimate:
    """Fisher's exact test and Newcombe's interval, at the sizes that the clusters are worth."""
    from scipy.stats import hypergeom

    size, share = np.maximum(effective_size(means).round(), 1), means.mean.clip(0, 1)
    hits = (share * size).round()
    draw = (size.sum(), hits.sum(), size[0])
    p = min(1, 2 * min(hypergeom.cdf(hits[0], *draw), hypergeom.sf(hits[0] - 1, *draw)))
    lower, upper = difference_interval(share[0], size[0], share[1], size[1])
    if p >= ALPHA:
        lower, upper = np.minimum(lower, 0), np.maximum(upper, 0)
    return Estimate(share[0] - share[1], float(lower), float(upper), means.clusters[0], p)


def _mean_gap(means: Means) -> Estimate:
    """Student's t. A small group can look even by luck, so each side is given the wider of the two spreads."""
    size, gap = means.worst_case_n, means.mean[0] - means.mean[1]
    stderr = np.sqrt((np.fmax(*(means.variance * size)) / size).sum())
    dof = size.min() - 1 if means.clusters.min() > 1 else np.nan
    margin, p = t_quantile(dof) * stderr, 2 * stdtr(dof, -abs(gap) / max(stderr, 1e-9))
    return Estimate(gap, gap - margin, gap + margin, means.clusters[0], p)


def find_slices(
    scores: pd.DataFrame,
    embeddings: ArrayLike,
    names: Mapping[str, ArrayLike] | None = None,
    *,
    most: int = 8,
    seed: int = 0,
) -> pd.DataFrame:
    """Groups of alike items on which one model is weak, as `slices` gives them. There may be none.

    Groups are found on one half of the clusters and tested on the other, which gives the estimate. Only those that
    hold there are returned. `items` lists the members from both halves, the most typical first.

    embeddings: a row for each row of `scores`.
    names: phrases and their embeddings. A group's `value` is then its three nearest phrases.

    >>> vb.find_slices(scores, model.embed_images(scores.path), dict(zip(phrases, model.embed_texts(phrases))))
    """
    scores, points = checked_scores(scores), np.asarray(embeddings, np.float32)
    [(name, _, scale), *others] = scales(scores)
    if others or scores["model"].nunique() > 1:
        raise InputError("Slices are found for one model on one dataset. Select its rows, and their embeddings.")
    if points.ndim != 2 or len(points) != len(scores) or not np.isfinite(points).all():
        raise InputError(
            f"Give a finite embedding for each of the {len(scores):,} rows. These have shape {points.shape}."
        )
    rows, points = scores.dropna(subset="score"), _unit(points[scores["score"].notna()])
    points = _unit(points - points.mean(axis=0))
    rng, clusters = np.random.default_rng(seed), pd.factorize(rows["cluster"], sort=True)[0]
    held_out = rng.permutation(clusters.max(initial=0) + 1)[clusters] % 2 == 1
    loss = rows["score"].to_numpy() * (-1 if scale["higher_is_better"] else 1)

    found: list[dict] = []
    for centre, share in _search(points[~held_out], loss[~held_out], most, rng):
        nearness = points @ centre
        order = np.argsort(-nearness, kind="stable")
        tested = np.flatnonzero(nearness[held_out] >= np.quantile(nearness[held_out], 1 - share))
        [test] = _against_the_rest(rows[held_out], [tested], scale)
        members = order[: max(round(share * len(rows)), len(tested))]
        value = _nearest(points[members].mean(axis=0), names) if names else f"group {len(found) + 1}"
        about = {"model": rows["model"].iloc[0]} | name | {"facet": "found", "value": value}
        counts = {"missing": len(scores) - len(rows), "items": rows["item"].iloc[members].unique().tolist()}
        found.append(about | test | counts | scale)
    columns = ["model", *name, "facet", "value", "estimate", "lower", "upper", "n", "p", "score", "error_ratio"]
    table = with_verdicts(pd.DataFrame(found, columns=[*columns, "runs", "missing", "items", *scale]))
    weaker = table[table["verdict"] == ("lower" if scale["higher_is_better"] else "higher")]
    return weaker.sort_values("p", ignore_index=True)


def _search(
    points: np.ndarray, loss: np.ndarray, most: int, rng: np.random.Generator
) -> list[tuple[np.ndarray, float]]:
    """The centre of each candidate group, and the share of all items that it holds.

    A group starts as one error. It takes in as many neighbours as put its loss most standard errors above the rest's,
    moves to the mean of the errors among them, and repeats.
    """
    count = len(points)
    if count < 10 or np.ptp(loss) == 0:
        return []
    loss, sizes = ((loss - loss.mean()) / loss.std()).astype(np.float32), np.arange(1, count // 2 + 1)
    seeds = rng.permutation(np.flatnonzero(loss > 0))[:_SEEDS]
    errors = np.zeros((len(seeds), count), bool)
    errors[np.arange(len(seeds)), seeds] = True
    for _ in range(_ROUNDS):
        centres = errors.astype(np.float32) @ points
        dots, squares = centres @ points.T, (centres**2).sum(axis=1, keepdims=True)
        # An error is left out of its own centre, or it would seem nearer than the held-out ones will be.
        nearness = (dots - errors) / np.sqrt(np.maximum(squares - errors * (2 * dots - 1), 1e-4))
        order = np.argsort(-nearness, axis=1)[:, : len(sizes)]
        excess = loss[order].cumsum(axis=1) / np.sqrt(sizes * (1 - sizes / count))
        excess[:, :2] = 0
        inside = np.zeros_like(errors)
        np.put_along_axis(inside, order, sizes <= sizes[excess.argmax(axis=1), None], axis=1)
        errors = inside & (loss > 0)

    strength, taken = excess.max(axis=1), np.zeros(count, bool)
    found: list[tuple[np.ndarray, float]] = []
    for best in np.argsort(-strength):
        if len(found) < most and strength[best] > _WORTH_TESTING and taken[errors[best]].mean() < 0.3:
            found.append((points[errors[best]].mean(axis=0), inside[best].mean()))
            taken |= inside[best]
    return found


def _nearest(direction: np.ndarray, names: Mapping[str, ArrayLike]) -> str:
    phrases = np.asarray(list(names.values()), np.float32)
    if phrases.shape[1:] != direction.shape:
        raise InputError("The phrases and the items have embeddings of different sizes. Embed both with one model.")
    return ", ".join(pd.Series(_unit(phrases) @ direction, list(names)).nlargest(3).index)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
