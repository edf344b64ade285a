"""The order-free leaderboard: Bradley-Terry on the Elo scale, with intervals that resample instructions."""

import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import stdtr

from vlmbook import data, stats
from vlmbook.arena.battles import FEW_INSTRUCTIONS, Outcomes, by_pair, on_same_answers, one_version, outcomes
from vlmbook.arena.fitting import FEATURES, Fit, resample
from vlmbook.arena.scores import score_battles
from vlmbook.display import theme
from vlmbook.errors import listed, unknown
from vlmbook.stats.estimates import Z, t_quantile

MEAN = 1000.0
SAMPLES = 1000
TWICE_AS_LONG = (2 - 1) / (2 + 1)  # as a covariate
TIES_OF_A_BLIND_JUDGE = 0.75
MOST_ROWS = 80


def leaderboard(
    battles: pd.DataFrame,
    seed: int = 0,
    *,
    samples: int = SAMPLES,
    control_length: bool = False,
    control_style: bool = False,
    human: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Each model's `rating`, 95% interval, `battles`, `rank`, and the ranks that it could hold, from battles or scores.

    Ratings average 1000, and a lead of 400 means odds of ten to one. `best_rank` and `worst_rank` count the models
    that are ahead and behind beyond noise, as `rating_gaps` tests it. `n` counts instructions.

    With `control_length`, ratings are those that the models would have if both answers were equally long.
    `control_style` does the same for headers, lists and bold as well. `pd.DataFrame(board.attrs["style_effects"])`
    then estimates what an answer twice as long as its rival's gains, and one with each other feature.

    With `human`, people's votes on a random part of a judge's `battles`, the ratings are people's, and the judge only
    narrows their intervals. `votes` counts each model's, and `judge_share` says from 0 to 1 how far the judge counted.

    >>> arena.leaderboard(judged, human=votes)
    """
    features = FEATURES if control_style else ["length"] if control_length else []
    rated, judge = _rated(battles, human)
    fit, n = resample(rated, features, samples, seed, judge), len(rated.models)
    board = _estimates(MEAN + fit.estimate, np.diag(fit.covariance), fit.instructions)[:n].set_axis(rated.models)
    gaps = _gaps(fit, n)
    apart = np.sign(gaps[0]) * [stats.holm(row) < stats.ALPHA for row in _t_test(*gaps)]
    board = board.assign(
        rating=board["estimate"],
        battles=rated.matches(),
        rank=board["estimate"].round(3).rank(method="min", ascending=False).astype(int),
        best_rank=1 + (apart < 0).sum(axis=1),
        worst_rank=n - (apart > 0).sum(axis=1),
    ).sort_values("rating", ascending=False, kind="stable")
    if judge:
        judged = judge.matches().reindex(board.index, fill_value=0)
        board = board.assign(votes=board["battles"], battles=judged, judge_share=fit.judge_share)
    if features:
        board.attrs["style_effects"] = _style_effects(fit, features).to_dict("records")
    return board


def rating_gaps(
    battles: pd.DataFrame, model: str, *, seed: int = 0, samples: int = SAMPLES, human: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Estimates of one `model`'s rating less each `baseline`'s, starting with the best other model.

    Two overlapping intervals on a leaderboard can still hide a real gap, so this is the test of a difference. Where
    the battles cannot show one, `note` says why. `human` is as in `leaderboard`.

    >>> vb.describe(arena.rating_gaps(battles, "mine").head(1), items="instructions")
    """
    rated, judge = _rated(battles, human)
    if model not in rated.models:
        raise unknown("model", model, rated.models)
    fit, own = resample(rated, [], samples, seed, judge), rated.models.get_loc(model)
    gaps, variance, n = (matrix[own] for matrix in _gaps(fit, len(rated.models)))
    note = np.where(n < FEW_INSTRUCTIONS, f"it rests on fewer than {FEW_INSTRUCTIONS} instructions", "")
    tied = rated.score[(rated.a == own) | (rated.b == own)] == 0.5
    if "verdict_ab" in rated.battles and tied.mean() > TIES_OF_A_BLIND_JUDGE:  # a judge that reads no answer ties all
        note = np.full(len(n), f"the judge gave no winner in {tied.sum():,} of its {len(tied):,} battles")

    datasets = rated.battles["dataset"].dropna().unique() if "dataset" in rated.battles else []
    where = str(datasets[0]) if len(datasets) == 1 else ""
    if fit.has_lone_battles:
        where = f"{where or 'these battles'} (assuming that no two battles share a prompt)"
    names = pd.DataFrame({"model": model, "baseline": rated.models, "dataset": where})
    table = names.join(_tested(gaps, variance, n, note)).drop(own).assign(comparisons=len(names) - 1)
    return table.sort_values("estimate", kind="stable", ignore_index=True)


def plot_leaderboard(board: pd.DataFrame, *, highlight: Collection[str] = (), ax: Axes | None = None) -> Figure:
    """Ratings with their 95% intervals and ranges of ranks, for the best 80 models and any that are highlighted.

    >>> arena.plot_leaderboard(board, highlight=["mine"]).savefig("leaderboard.pdf")
    """
    chosen = data.as_list(highlight)
    if absent := [model for model in chosen if model not in board.index]:
        raise unknown("model", absent[0], board.index)
    shown = board[(np.arange(len(board)) < MOST_ROWS) | board.index.isin(chosen)]
    ax = ax or theme.subplots(figsize=(7, 0.9 + 0.2 * max(len(shown), 3)))[1]
    rows, colours = range(len(shown)), [theme.PALETTE[model in chosen] for model in shown.index]
    ax.hlines(rows, shown["lower"], shown["upper"], colours)
    ax.scatter(shown["rating"], rows, 28, colours, zorder=3)
    ax.set_yticks(rows, map(str, shown.index), parse_math=False)
    spans = shown[["best_rank", "worst_rank"]].to_numpy()
    ranks = [f"{best}–{worst}" if worst > best else str(best) for best, worst in spans]
    for offset, texts in {36: ["Rating", *shown["rating"].map("{:.0f}".format)], 72: ["Rank", *ranks]}.items():
        for row, text in enumerate(texts, -1):
            place = {"xycoords": ax.get_yaxis_transform(), "textcoords": "offset points", "annotation_clip": False}
            ax.annotate(text, (1, row), (offset, 0), ha="right", va="center", **place)  # type: ignore[arg-type]
    part = f" ({len(shown)} of {len(board):,} models)" if len(shown) < len(board) else ""
    ax.set(ylim=(len(shown) - 0.5, -0.5), xlabel=f"Rating on the Elo scale, with 95% interval{part}")
    ax.grid(visible=False, axis="y")
    return ax.figure.figure  # type: ignore[return-value]


def _rated(battles: pd.DataFrame, human: pd.DataFrame | None) -> tuple[Outcomes, Outcomes | None]:
    """The battles that give the ratings, and those of a judge that helps."""
    battles = score_battles(battles) if "model_a" not in battles and "model" in battles else battles
    if human is None:
        return outcomes(one_version(battles)), None
    judge = outcomes(by_pair(battles))
    people = outcomes(on_same_answers(by_pair(human), judge.battles), "The votes")
    if len(unvoted := judge.models.difference(people.models)):
        warnings.warn(f"{listed(unvoted)}: left out, since with no vote the judge's bias is unknown.", stacklevel=3)
    return people, judge


def _gaps(fit: Fit, models: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each two models: their gap, its variance, and the fewer of their instructions."""
    ratings, covariance, n = fit.estimate[:models], fit.covariance[:models, :models], fit.instructions[:models]
    variance = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
    np.fill_diagonal(variance, np.nan)
    return ratings[:, None] - ratings, variance.clip(0), np.minimum(n[:, None], n)


def _style_effects(fit: Fit, features: list[str]) -> pd.DataFrame:
    every = pd.DataFrame({"effect": fit.estimate, "variance": np.diag(fit.covariance), "n": fit.instructions})
    known = every.tail(len(fit.features)).set_axis(fit.features).reindex(features)
    scale, n = np.where(known.index == "length", TWICE_AS_LONG, 1), known["n"].fillna(0).to_numpy(int)
    note = np.where(n < FEW_INSTRUCTIONS, "too few answers of one model vary in that", "")
    return _tested(scale * known["effect"], scale**2 * known["variance"], n, note).reset_index(names="feature")


def _estimates(estimate: np.ndarray, variance: np.ndarray, n: np.ndarray) -> pd.DataFrame:
    """Symmetric, like the tests. On few battles a fit lies too far out, so percentiles cover as little as 90%."""
    margin = Z * np.sqrt(variance)
    interval = {"lower": estimate - margin, "upper": estimate + margin}
    return pd.DataFrame({"estimate": estimate, **interval, "n": n, "unit": "Elo"})


def _tested(estimate: np.ndarray, variance: np.ndarray, n: np.ndarray, note: np.ndarray) -> pd.DataFrame:
    """Estimates with verdicts. One with a `note` gets no interval."""
    variance = np.where(note == "", variance, np.nan)
    table = _estimates(estimate, variance, n).assign(note=note)
    table.insert(4, "p", _t_test(estimate, variance, n))
    return stats.with_verdicts(table)


def _t_test(estimate: np.ndarray, variance: np.ndarray, instructions: np.ndarray) -> np.ndarray:
    dof = np.maximum(instructions, FEW_INSTRUCTIONS) - 1
    stderr = np.sqrt(np.maximum(variance, 1e-6)) * Z / t_quantile(dof)  # the draws are already widened to t
    return 2 * stdtr(dof, -np.abs(estimate) / stderr)
