"""Which battles to pay for. A schedule is a table of `task`, `model_a` and `model_b`, with sides drawn at random."""

import warnings
from collections import Counter

import numpy as np
import pandas as pd
from scipy.special import expit

from vlmbook.arena.battles import PAIR, REFERENCE, by_pair, outcomes
from vlmbook.arena.bradley_terry import BradleyTerry
from vlmbook.arena.tasks import match_tasks
from vlmbook.errors import InputError, unknown


def paper_schedule(
    answers: pd.DataFrame, newcomer: str, *, reference_battles: int = 150, field_battles: int = 0, seed: int = 0
) -> pd.DataFrame:
    """VisIT-Bench's: one random opponent on each task, and `reference_battles` more against the reference.

    `field_battles` adds random battles among the other models, which rates them better.
    """
    rivals = _rivals(answers, newcomer).sample(frac=1, random_state=seed)
    is_reference = rivals["model"] == REFERENCE
    chosen = pd.concat([rivals[is_reference].head(reference_battles), rivals[~is_reference].drop_duplicates("task")])
    own = _schedule(chosen["task"].tolist(), [newcomer] * len(chosen), chosen["model"].tolist(), seed)
    field = random_schedule(answers[answers["model"] != newcomer], field_battles, seed=seed)
    return pd.concat([own, field], ignore_index=True)


def random_schedule(answers: pd.DataFrame, n: int, *, seed: int = 0) -> pd.DataFrame:
    """Up to `n` distinct battles between random pairs, spread evenly over the tasks. It rates a whole field."""
    entries = _entries(answers)
    pairs = entries.merge(entries, on="task").query("model_x < model_y").sample(frac=1, random_state=seed)
    pairs = pairs.iloc[np.argsort(pairs.groupby("task").cumcount().to_numpy(), kind="stable")[:n]]
    return _schedule(pairs["task"].tolist(), pairs["model_x"].tolist(), pairs["model_y"].tolist(), seed)


def next_battles(
    battles: pd.DataFrame | None, answers: pd.DataFrame, newcomer: str, n: int, *, seed: int = 0
) -> pd.DataFrame:
    """The `n` battles that narrow the newcomer's interval most, given the `battles` judged so far.

    Each in turn takes the opponent that most reduces the variance of the newcomer's rating, which favours one that is
    close to it and well measured, and a task that the newcomer has played least. Judge them, then ask again.
    """
    rivals = _rivals(answers, newcomer).sample(frac=1, random_state=seed)
    models = pd.Index(sorted({newcomer, *rivals["model"]}))
    played: list[tuple[str, str]] = []
    if battles is not None and "task" in battles:
        for own, other in (("model_a", "model_b"), ("model_b", "model_a")):
            played += battles.loc[battles[own] == newcomer, ["task", other]].itertuples(index=False, name=None)
    uses, taken = Counter(task for task, _ in played), set(played)
    open_tasks: list[list[str]] = [[] for _ in models]
    for task, name, position in zip(rivals["task"], rivals["model"], models.get_indexer(rivals["model"]), strict=True):
        if (task, name) not in taken:
            open_tasks[position].append(task)

    me = models.get_loc(newcomer)
    strength, covariance = _belief(battles, models)
    worth = expit(strength[me] - strength) * expit(strength - strength[me])  # a battle's Fisher information
    tasks: list[str] = []
    opponents: list[str] = []
    while len(tasks) < n and any(open_tasks):
        gaps = covariance[:, [me]] - covariance  # column j: each strength's covariance with (mine - j's)
        gain = worth / (1 + worth * (gaps[me] - np.diag(gaps)))
        narrowing = gain * (gaps[me] - gaps.mean(axis=0)) ** 2
        best = int(np.argmax(np.where(list(map(bool, open_tasks)), narrowing, -1)))
        covariance -= gain[best] * np.outer(gaps[:, best], gaps[:, best])
        task = min(open_tasks[best], key=uses.__getitem__)
        open_tasks[best].remove(task)
        uses[task] += 1
        tasks.append(task)
        opponents.append(models[best])
    return _schedule(tasks, [newcomer] * len(tasks), opponents, seed + len(played))


def most_telling_pair(battles: pd.DataFrame, meetings: pd.MultiIndex) -> tuple[str, str]:
    """Of these pairs of models, the one whose next battle most reduces the sum of all ratings' variances."""
    models = meetings.unique(0).union(meetings.unique(1))
    strength, covariance = _belief(battles, models)
    one, other = (models.get_indexer(meetings.get_level_values(level)) for level in (0, 1))
    worth = expit(strength[one] - strength[other]) * expit(strength[other] - strength[one])
    with_gap = covariance[:, one] - covariance[:, other]  # each strength's covariance with each pair's gap
    gap_variance = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
    narrowing = worth / (1 + worth * gap_variance) * with_gap.var(axis=0)
    return meetings[np.argmax(narrowing)]


def voted_pairs(votes: pd.DataFrame, tasks: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The schedule and the answers that put a judge to the pairs that people voted on, to test it against them."""
    if not {"image", "answer_a", "answer_b"} <= set(votes):
        raise InputError("To judge voted pairs again, the votes need the columns image, answer_a and answer_b.")
    pairs = by_pair(votes).drop_duplicates(PAIR)
    pairs = pairs.assign(task=match_tasks(pairs["image"], pairs["instruction"], tasks))
    if (absent := ~pairs["task"].isin(tasks["task"])).any():
        warnings.warn(f"{absent.sum()} of {len(pairs)} pairs are on none of the tasks, and are left out.", stacklevel=2)
    pairs = pairs[~absent]
    answers = pd.concat(pairs.assign(model=pairs[f"model_{side}"], answer=pairs[f"answer_{side}"]) for side in "ab")
    return pairs[["task", "model_a", "model_b"]], answers[["model", "task", "answer"]]


def _belief(battles: pd.DataFrame | None, models: pd.Index) -> tuple[np.ndarray, np.ndarray]:
    """The models' strengths and their covariance. Each starts with one tie against a common, imaginary opponent."""
    columns = ["model_a", "model_b", "winner", "weight"]
    judged = [] if battles is None else [battles.filter(columns).dropna(subset="winner")]
    everyone = sorted(set(models).union(*(each[side].unique() for each in judged for side in columns[:2])))
    o = outcomes(pd.concat([pd.DataFrame({"model_a": everyone, "model_b": "(prior)", "winner": "tie"}), *judged]))
    model, kept = BradleyTerry(o, np.full(len(o.a), -1)), o.models.get_indexer(models)
    return model.parameters[kept], model.covariance[np.ix_(kept, kept)]


def _entries(answers: pd.DataFrame) -> pd.DataFrame:
    return answers.loc[answers["task"] != "", ["task", "model"]].drop_duplicates().sort_values(["task", "model"])


def _rivals(answers: pd.DataFrame, newcomer: str) -> pd.DataFrame:
    entries = _entries(answers)
    own = entries["model"] == newcomer
    if not own.any():
        raise unknown("newcomer", newcomer, entries["model"].unique())
    rivals = entries[~own & entries["task"].isin(entries["task"][own])]
    if rivals.empty:
        raise InputError(f"No other model answered a task that {newcomer!r} answered. Add answers for it to meet.")
    return rivals


def _schedule(tasks: list[str], ones: list[str], others: list[str], seed: int) -> pd.DataFrame:
    """Sides alternate within each pair of models, from a random start, so that a judge's taste for one cancels."""
    table = pd.DataFrame({"task": tasks, "model_a": ones, "model_b": others}, dtype=str)
    pairs = table.groupby(["model_a", "model_b"])
    start = np.random.default_rng(seed).integers(2, size=pairs.ngroups)
    swap = (pairs.cumcount().to_numpy() + start[pairs.ngroup().to_numpy(int)]) % 2 == 1
    table.loc[swap, ["model_a", "model_b"]] = table.loc[swap, ["model_b", "model_a"]].to_numpy()
    return table
