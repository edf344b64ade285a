"""Which battles to pay for. A schedule is a table of `task`, `model_a` and `model_b`, with sides drawn at random."""

import warnings
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from vlmbook.arena.battles import PAIR, REFERENCE, answers_in, by_pair, one_version, outcomes
from vlmbook.arena.bradley_terry import BradleyTerry
from vlmbook.arena.tasks import match_tasks
from vlmbook.errors import InputError, unknown


def paper_schedule(
    answers: pd.DataFrame, newcomer: str, *, reference_battles: int = 150, seed: int = 0
) -> pd.DataFrame:
    """VisIT-Bench's: one random opponent on each task, and `reference_battles` more against the reference."""
    rivals = _rivals(answers, newcomer, seed)
    is_reference = rivals["model"] == REFERENCE
    chosen = pd.concat([rivals[is_reference].head(reference_battles), rivals[~is_reference].drop_duplicates("task")])
    return _schedule(newcomer, chosen.to_numpy().tolist(), seed)


def next_battles(battles: pd.DataFrame, answers: pd.DataFrame, newcomer: str, n: int, *, seed: int = 0) -> pd.DataFrame:
    """The `n` battles that narrow the newcomer's interval most, given the `battles` judged so far.

    Each in turn takes the opponent that most reduces the variance of the newcomer's rating, which favours one that is
    close to it and well measured, and a task that the newcomer has played least. Judge them, then ask again.
    """
    own = battles[(battles["model_a"] == newcomer) | (battles["model_b"] == newcomer)]
    uses = Counter(own["task"])
    taken = set(zip(own["task"], own["model_a"].mask(own["model_a"] == newcomer, own["model_b"]), strict=True))
    rivals = _rivals(answers, newcomer, seed).groupby("model")["task"]
    open_tasks = {rival: [task for task in tasks if (task, rival) not in taken] for rival, tasks in rivals}

    strength, covariance = _belief(battles, [newcomer, *open_tasks])
    chosen: list[tuple[str, str]] = []
    while len(chosen) < n and (meetings := [(newcomer, rival) for rival, tasks in open_tasks.items() if tasks]):
        gains = _gains(strength, covariance, meetings)
        best = np.abs(gains[0] - gains.mean(axis=0)).argmax()
        covariance -= np.outer(gains[:, best], gains[:, best])
        _, rival = meetings[best]
        task = min(open_tasks[rival], key=uses.__getitem__)
        open_tasks[rival].remove(task)
        uses[task] += 1
        chosen.append((task, rival))
    return _schedule(newcomer, chosen, seed + len(own))


def most_telling_pair(battles: pd.DataFrame, meetings: Sequence[tuple[str, str]]) -> tuple[str, str]:
    """Of these pairs of models, the one whose next battle most reduces the sum of all ratings' variances."""
    strength, covariance = _belief(battles, sorted({model for pair in meetings for model in pair}))
    return meetings[int(_gains(strength, covariance, meetings).var(axis=0).argmax())]


def voted_pairs(votes: pd.DataFrame, tasks: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The schedule and the answers that put a judge to the pairs that people voted on, to test it against them."""
    if not {"image", "answer_a", "answer_b"} <= set(votes):
        raise InputError("To judge voted pairs again, the votes need the columns image, answer_a and answer_b.")
    pairs = by_pair(one_version(votes)).drop_duplicates(PAIR)
    pairs = pairs.assign(task=match_tasks(pairs["image"], pairs["instruction"], tasks))
    if (absent := ~pairs["task"].isin(tasks["task"])).any():
        warnings.warn(f"{absent.sum()} of {len(pairs)} pairs are on none of the tasks, and are left out.", stacklevel=2)
    return pairs.loc[~absent, ["task", "model_a", "model_b"]], answers_in(pairs[~absent])[["model", "task", "answer"]]


def _belief(battles: pd.DataFrame, models: list[str]) -> tuple[pd.Series, np.ndarray]:
    """The models' strengths and their covariance. Each starts with one tie against a common, imaginary opponent."""
    judged = battles.reindex(columns=["model_a", "model_b", "winner"]).dropna()
    prior = pd.DataFrame({"model_a": sorted({*models, *judged["model_a"], *judged["model_b"]}), "model_b": "(prior)"})
    o = outcomes(pd.concat([prior.assign(winner="tie"), judged]))
    model, kept = BradleyTerry(o, np.full(len(o.a), -1)), o.models.get_indexer(models)
    return pd.Series(model.parameters[kept], models), model.covariance[np.ix_(kept, kept)]


def _gains(strength: pd.Series, covariance: np.ndarray, meetings: Sequence[tuple[str, str]]) -> np.ndarray:
    """A column for each meeting. One more battle there takes that column's outer product off the covariance."""
    one, other = (strength.index.get_indexer(list(side)) for side in zip(*meetings, strict=True))
    chance = expit(strength.to_numpy()[one] - strength.to_numpy()[other])
    gap_variance = covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
    return (covariance[:, one] - covariance[:, other]) / np.sqrt(gap_variance + 1 / (chance * (1 - chance)))


def _rivals(answers: pd.DataFrame, newcomer: str, seed: int) -> pd.DataFrame:
    """Each `task` of the newcomer with each other `model` that answered it, in random order."""
    entries = answers.loc[answers["task"] != "", ["task", "model"]].drop_duplicates().sort_values(["task", "model"])
    own = entries["model"] == newcomer
    if not own.any():
        raise unknown("newcomer", newcomer, entries["model"].unique())
    rivals = entries[~own & entries["task"].isin(entries["task"][own])]
    if rivals.empty:
        raise InputError(f"No other model answered a task that {newcomer!r} answered. Add answers for it to meet.")
    return rivals.sample(frac=1, random_state=seed)


def _schedule(newcomer: str, chosen: Sequence[tuple[str, str]], seed: int) -> pd.DataFrame:
    """Sides alternate against each rival, from a random start, so that a judge's taste for one side cancels."""
    table = pd.DataFrame(chosen, columns=["task", "rival"], dtype=str)
    rivals, rival = table.groupby("rival"), table["rival"]
    start = np.random.default_rng(seed).integers(2, size=rivals.ngroups)
    swap = (rivals.cumcount().to_numpy() + start[rivals.ngroup().to_numpy(int)]) % 2 == 1
    return table[["task"]].assign(model_a=rival.where(swap, newcomer), model_b=rival.mask(swap, newcomer))
