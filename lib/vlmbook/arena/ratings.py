"""The order-free leaderboard: Bradley-Terry on the Elo scale, with intervals that resample instructions."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import stdtr

from vlmbook import data, stats
from vlmbook.arena.battles import FEW_INSTRUCTIONS, Outcomes, instruction_codes, outcomes
from vlmbook.arena.corrected import corrected
from vlmbook.arena.fitting import FEATURES, Draws, advantages, identifiable, resample
from vlmbook.arena.scores import score_battles
from vlmbook.display import theme
from vlmbook.errors import InputError, unknown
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
    rated, draws, judge_share = _draws(battles, human, features, samples, seed)
    ratings, resampled = draws.estimate["model"].to_numpy(), draws.samples["model"].to_numpy()
    gaps = ratings[:, None] - ratings
    apart = np.array([stats.holm(row) < stats.ALPHA for row in _p_values(draws)])
    board = _estimates(MEAN + ratings, resampled, draws.instructions["model"].to_numpy()).set_axis(rated.models)
    board = board.assign(
        rating=MEAN + ratings,
        battles=rated.matches(),
        rank=board["estimate"].round(3).rank(method="min", ascending=False).astype(int),
        best_rank=1 + (apart & (gaps < 0)).sum(axis=1),
        worst_rank=len(ratings) - (apart & (gaps > 0)).sum(axis=1),
    ).sort_values("rating", ascending=False, kind="stable")
    if human is not None:
        judged = outcomes(_as_battles(battles)).matches().reindex(board.index, fill_value=0)
        board = board.assign(votes=board["battles"], battles=judged, judge_share=judge_share)
    if features:
        board.attrs["style_effects"] = _style_effects(draws, features).to_dict("records")
    return board


def rating_gaps(
    battles: pd.DataFrame, model: str, *, seed: int = 0, samples: int = SAMPLES, human: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Estimates of one `model`'s rating less each `baseline`'s, starting with the best other model.

    Two overlapping intervals on a leaderboard can still hide a real gap, so this is the test of a difference. Where
    the battles cannot show one, `note` says why. `human` is as in `leaderboard`.

    >>> vb.describe(arena.rating_gaps(battles, "mine").head(1), items="instructions")
    """
    rated, draws, _ = _draws(battles, human, [], samples, seed)
    if model not in rated.models:
        raise unknown("model", model, rated.models)
    own, seen = rated.models.get_loc(model), draws.instructions["model"].to_numpy()
    ratings, resampled = draws.estimate["model"].to_numpy(), draws.samples["model"].to_numpy()
    table = _estimates(ratings[own] - ratings, resampled[:, [own]] - resampled, np.minimum(seen, seen[own]))
    table.insert(4, "p", _p_values(draws)[own])
    table["note"] = np.where(
        table["n"] < FEW_INSTRUCTIONS, f"it rests on fewer than {FEW_INSTRUCTIONS} instructions", ""
    )
    if "verdict_ab" in rated.battles:  # a judge that reads no answer ties them all
        tied = rated.score[(rated.a == own) | (rated.b == own)] == 0.5
        if tied.mean() > TIES_OF_A_BLIND_JUDGE:
            table["note"] = f"the judge gave no winner in {tied.sum():,} of its {len(tied):,} battles"
    table.loc[table["note"] != "", ["lower", "upper", "p"]] = np.nan

    datasets = rated.battles["dataset"].dropna().unique() if "dataset" in rated.battles else []
    where = str(datasets[0]) if len(datasets) == 1 else ""
    if (instruction_codes(rated.battles) < 0).any():
        where = f"{where or 'these battles'} (assuming that no two battles share a prompt)"
    table = pd.DataFrame({"model": model, "baseline": rated.models, "dataset": where}).join(table).drop(own)
    return stats.with_verdicts(
        table.sort_values("estimate", kind="stable", ignore_index=True).assign(comparisons=len(table))
    )


def plot_leaderboard(board: pd.DataFrame, *, highlight: Collection[str] = (), ax: Axes | None = None) -> Figure:
    """Ratings with their 95% intervals and ranges of ranks, for the best 80 models and any that are highlighted.

    >>> arena.plot_leaderboard(board, highlight=["mine"]).savefig("leaderboard.pdf")
    """
    chosen = data.as_list(highlight)
    if absent := [model for model in chosen if model not in board.index]:
        raise unknown("model", absent[0], board.index)
    shown = board[(np.arange(len(board)) < MOST_ROWS) | board.index.isin(chosen)]
    ax = ax or theme.subplots(figsize=(7, 0.9 + 0.2 * max(len(shown), 3)))[1]
    usual, accent = (theme.cycle() * 2)[:2]
    colours = [accent if model in chosen else usual for model in shown.index]
    rows = range(len(shown))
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


def _as_battles(table: pd.DataFrame) -> pd.DataFrame:
    return score_battles(table) if "model_a" not in table and "model" in table else table


def _draws(
    battles: pd.DataFrame, human: pd.DataFrame | None, features: list[str], samples: int, seed: int
) -> tuple[Outcomes, Draws, float]:
    if samples < 2:
        raise InputError(f"samples is {samples}. An interval needs many bootstrap samples, such as 1000.")
    if human is not None:
        return corrected(_as_battles(battles), human, features, samples, seed)
    o = outcomes(_as_battles(battles))
    covariates = identifiable(o, advantages(o.battles, features))
    return o, resample(o, instruction_codes(o.battles), covariates, samples, seed), 0.0


def _estimates(estimate: np.ndarray, samples: np.ndarray, n: np.ndarray) -> pd.DataFrame:
    """Symmetric, like the tests. On few battles a fit lies too far out, so percentiles cover as little as 90%."""
    margin = Z * samples.std(axis=0, ddof=1)
    interval = {"lower": estimate - margin, "upper": estimate + margin}
    return pd.DataFrame({"estimate": estimate, **interval, "n": n, "unit": "Elo"})


def _p_values(draws: Draws) -> np.ndarray:
    """Of each two models' gap, by Student's t on the fewer of their instructions. A model against itself has none."""
    ratings, covariance = draws.estimate["model"].to_numpy(), np.cov(draws.samples["model"].to_numpy().T)
    variance = np.diag(covariance)[:, None] + np.diag(covariance) - 2 * covariance
    np.fill_diagonal(variance, np.nan)
    seen = draws.instructions["model"].to_numpy()
    return _t_test(ratings[:, None] - ratings, variance, np.minimum(seen[:, None], seen))


def _t_test(estimate: np.ndarray, variance: np.ndarray, instructions: np.ndarray) -> np.ndarray:
    dof = np.maximum(instructions, FEW_INSTRUCTIONS) - 1
    stderr = np.sqrt(np.maximum(variance, 1e-6)) * Z / t_quantile(dof)  # the draws are already widened to t
    return 2 * stdtr(dof, -np.abs(estimate) / stderr)


def _style_effects(draws: Draws, features: list[str]) -> pd.DataFrame:
    names = pd.MultiIndex.from_product([["style"], features])
    scale = np.where(np.array(features) == "length", TWICE_AS_LONG, 1)
    effects, samples = scale * draws.estimate.reindex(names), scale * draws.samples.reindex(columns=names).to_numpy()
    table = _estimates(effects.to_numpy(), samples, draws.instructions.reindex(names, fill_value=0).to_numpy())
    table.insert(4, "p", _t_test(effects.to_numpy(), samples.var(axis=0, ddof=1), table["n"].to_numpy()))
    table["note"] = np.where(table["n"] < FEW_INSTRUCTIONS, "too few answers of one model vary in that", "")
    table.loc[table["note"] != "", ["lower", "upper", "p"]] = np.nan
    table.insert(0, "feature", features)
    return stats.with_verdicts(table)
