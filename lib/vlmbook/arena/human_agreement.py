"""How well judges and metrics agree with people: pair by pair, and in their leaderboards."""

from dataclasses import replace

import numpy as np
import pandas as pd

from vlmbook import data, stats
from vlmbook.arena.battles import ANSWERS, FEW_INSTRUCTIONS, PAIR, by_pair, clusters, on_same_answers, outcomes
from vlmbook.arena.fitting import fit
from vlmbook.errors import InputError, unknown
from vlmbook.stats.estimates import t_quantile

BOUNDS = {"majority": "Upper bound for one rater", "raters": "Upper bound"}
SAMPLES = 100


def agreement(
    votes: pd.DataFrame, judges: pd.DataFrame, *, raters: int | None = 5, against: str = "majority", seed: int = 0
) -> pd.DataFrame:
    """How often each judge picks the answer that most people picked, by the size of that majority ("5/5", "4/5", ...).

    It counts the `pairs` that have exactly `raters` votes, a majority for one answer, and a verdict from every judge.
    `raters=None` takes the number that accounts for most votes. A tie is half right.

    The upper bound is the share of votes that side with the majority. It bounds a single rater, who helps to make that
    majority. With `against="raters"` a judge is scored on each vote, and it bounds any judge.
    With `against="ranking"` the estimate is Spearman's correlation of each judge's leaderboard with people's.

    >>> arena.agreement(votes, judged, raters=None)
    """
    if against not in (*BOUNDS, "ranking"):
        raise unknown("value of against", against, [*BOUNDS, "ranking"])
    human, machine = _shared(votes, judges)
    if against == "ranking":
        return _of_rankings(human, machine, seed)
    pairs = _majorities(human, raters)
    for_one = human.groupby(PAIR)["score"].mean()
    rows = machine.assign(**{BOUNDS[against]: for_one}).loc[pairs.index]
    rows = rows.where(pairs["one_wins"], 1 - rows, axis=0)
    if against == "raters":
        for_majority, with_majority = rows[BOUNDS[against]], rows[machine.columns]
        with_minority = (1 - with_majority).mul(1 - for_majority, axis=0)
        rows[machine.columns] = with_majority.mul(for_majority, axis=0) + with_minority
    rows = rows.assign(level=pairs["level"], cluster=clusters(rows.index.to_frame()))
    rows = rows.melt(["level", "cluster"], var_name="judge", value_name="score")
    table = stats.proportion(rows, "score", ["level", "judge"], cluster="cluster")
    table = table.assign(n=table.pop("clusters"), pairs=table["n"], agreement=table["estimate"])
    return table.sort_values(["level", "estimate"], ascending=False, kind="stable")


def rater_agreement(votes: pd.DataFrame) -> stats.Estimate:
    """How often two raters of the same pair give the same vote, a tie being one of three. `n` counts the pairs."""
    rows = by_pair(votes)
    rows["answers"] = pd.factorize(rows.reindex(columns=ANSWERS).apply(data.texts).apply(frozenset, axis="columns"))[0]
    counts = rows.groupby([*PAIR, "answers", "score"]).size().unstack(fill_value=0)
    counts = counts[counts.sum(axis=1) > 1]
    if counts.empty:
        return stats.Estimate(np.nan, np.nan, np.nan)
    cast = counts.sum(axis=1)
    alike = (counts * (counts - 1)).sum(axis=1) / (cast * (cast - 1))
    pairs = pd.DataFrame({"alike": alike.to_numpy(), "cluster": clusters(counts.index.to_frame())})
    [row] = stats.proportion(pairs, "alike", cluster="cluster").itertuples()
    return stats.Estimate(row.estimate, row.lower, row.upper, row.n)


def _of_rankings(human: pd.DataFrame, machine: pd.DataFrame, seed: int) -> pd.DataFrame:
    """On the pairs that all of them saw. The interval resamples instructions, the same ones for people and judges."""
    pairs = machine.index.to_frame(index=False).rename(columns={"one": "model_a", "other": "model_b"})
    o = outcomes(pd.concat([pairs.assign(winner="a"), pairs.assign(winner="b")]))
    units = clusters(o.battles)

    def ranks(scores: pd.Series) -> pd.DataFrame:
        won = 0.005 + 0.99 * scores.reindex(machine.index).to_numpy()  # so that no model is undefeated
        model, _ = fit(replace(o, weight=np.r_[won, 1 - won]), units)
        strengths = np.r_[[model.parameters], model.bootstrap(SAMPLES, np.random.default_rng(seed))]
        return pd.DataFrame(strengths.round(4)).rank(axis=1)

    people = ranks(human.groupby(PAIR)["score"].mean())
    rho = pd.DataFrame({name: people.corrwith(ranks(scores), axis=1) for name, scores in machine.items()})
    estimate, resampled, instructions = rho.iloc[0], rho.iloc[1:], len(set(units))
    # Noise lowers a correlation, so percentiles would lie too low. A symmetric interval is no narrower than one swap.
    one_swap = 12 / (len(o.models) * (len(o.models) ** 2 - 1))
    margin = np.maximum(t_quantile(instructions - 1) * resampled.std(), one_swap)
    margin = margin if instructions >= FEW_INSTRUCTIONS else np.nan
    table = pd.DataFrame({"estimate": estimate, "lower": estimate - margin, "upper": estimate + margin}).clip(-1, 1)
    table = table.assign(n=instructions, models=len(o.models), unit="correlation").rename_axis("judge")
    return table.sort_values("estimate", ascending=False)


def _majorities(human: pd.DataFrame, raters: int | None) -> pd.DataFrame:
    """The pairs on which most of `raters` votes go to one answer: its `level`, and whether that answer is `one`."""
    tally = human.assign(ones=human["score"] == 1, others=human["score"] == 0).groupby(PAIR)
    cast = tally.size()
    raters = raters or int(cast.groupby(cast).sum().idxmax())
    pairs = tally[["ones", "others"]].sum()[cast == raters]
    pairs = pairs[pairs.max(axis=1) > raters / 2]
    if pairs.empty:
        counts = ", ".join(map(str, sorted(cast.unique())))
        raise InputError(f"No pair has a majority of exactly {raters} votes. Pairs have {counts}: set raters to one.")
    level = pairs.max(axis=1).astype(str) + f"/{raters}"
    return pd.DataFrame({"level": level, "one_wins": pairs["ones"] > pairs["others"]})


def _shared(votes: pd.DataFrame, judges: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """People's votes, and a column of scores for each judge, on the pairs that people and every judge saw."""
    judged = by_pair(judges)
    human = on_same_answers(by_pair(votes), judged)
    machine = judged.groupby([*PAIR, "judge"])["score"].mean().unstack().dropna()
    machine = machine[machine.index.isin(pd.MultiIndex.from_frame(human[PAIR]))]
    if machine.empty:
        raise InputError(
            "No pair of answers has both a vote and a verdict from every judge. "
            "Check that the tables spell instructions, images and models alike."
        )
    return human[pd.MultiIndex.from_frame(human[PAIR]).isin(machine.index)], machine
