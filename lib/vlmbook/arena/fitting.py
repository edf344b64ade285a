"""Bradley-Terry on battles as they come, with style, perfect records and few instructions, and its errors."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from vlmbook import stats
from vlmbook.arena.battles import FEW_INSTRUCTIONS, Outcomes, TooSparse
from vlmbook.arena.bradley_terry import BradleyTerry, design
from vlmbook.data.tables import refuse
from vlmbook.errors import InputError, listed

POINTS = 400 / np.log(10)  # Elo points in one unit of log-odds
FEW_FOR_STYLE = 20
# The Markdown that Chatbot Arena controls for, beside length. It is counted outside code.
MARKDOWN = {"headers": r"^#{1,6}\s", "lists": r"^[ \t]*(?:\d+\.|[-*+])\s", "bold": r"\*\*[^*\n]+\*\*|__[^_\n]+__"}
FEATURES = ["length", *MARKDOWN]


@dataclass(frozen=True)
class Draws:
    """Ratings and effects of style in Elo points, with a row of `samples` for each bootstrap sample."""

    estimate: pd.Series
    samples: pd.DataFrame
    instructions: pd.Series  # how many each rests on


def fit(o: Outcomes, units: np.ndarray, covariates: np.ndarray | None = None) -> tuple[BradleyTerry, str]:
    """The fitted model, and a warning if some rating has no finite maximum-likelihood value.

    That happens where one tier of models never lost to, or tied with, another. Each two such tiers then share one
    virtual tie, halved until every model stands above those of a lower tier that it beat.
    """
    happened = np.zeros((3, len(o.models), len(o.models)), bool)  # a loss, a tie, a win
    happened[np.add(o.score > 0, o.score == 1, dtype=np.int8), o.a, o.b] = True
    graph = sparse.csr_array(happened[1:].any(axis=0) | happened[:2].any(axis=0).T)  # who scored against whom
    count, group = connected_components(graph, connection="weak")
    if count > 1:
        groups = "; ".join(f"[{listed(o.models[group == number])}]" for number in range(min(count, 10)))
        raise TooSparse(
            f"The models fall into {count} groups that never meet, so no one scale can rate them: {groups}. "
            "Add battles between the groups, or rate each group alone."
        )
    count, tier = connected_components(graph, connection="strong")
    if count == 1:
        return BradleyTerry(o, units, covariates), ""

    won, lost = graph.nonzero()
    across = tier[won] != tier[lost]
    won, lost = won[across], lost[across]
    _, border, crossings = np.unique(tier[won] * count + tier[lost], return_inverse=True, return_counts=True)
    tied = replace(o, a=np.r_[o.a, won], b=np.r_[o.b, lost], score=np.r_[o.score, np.full(len(won), 0.5)])
    units = np.r_[units, int(units.max()) + 1 + border]
    if covariates is not None:
        covariates = np.vstack([covariates, np.zeros((len(won), covariates.shape[1]))])
    for tie in 0.5 ** np.arange(12):
        model = BradleyTerry(replace(tied, weight=np.r_[o.weight, tie / crossings[border]]), units, covariates)
        if (model.parameters[won] > model.parameters[lost]).all():
            break
    top, bottom = o.models[~np.isin(tier, tier[lost])], o.models[~np.isin(tier, tier[won])]
    notes = []
    if len(top) <= len(bottom) or len(top) == 1:
        notes.append(f"{listed(top)}: undefeated by the other models.")
    if len(bottom) <= len(top) or len(bottom) == 1:
        notes.append(f"{listed(bottom)}: winless against the other models.")
    return model, " ".join(notes) + " A virtual tie keeps the ratings finite, so trust their order more than the gap."


def resample(o: Outcomes, units: np.ndarray, covariates: pd.DataFrame, samples: int, seed: int) -> Draws:
    """Fit the battles, and bootstrap their instructions."""
    model, warning = fit(o, units, covariates.to_numpy())
    if warning:
        warnings.warn(warning, stacklevel=4)
    rng = np.random.default_rng(seed)
    errors = model.bootstrap(samples, rng) - model.parameters
    return widened(o, units, covariates, model, model.parameters, errors, rng)


def widened(
    o: Outcomes,
    units: np.ndarray,
    covariates: pd.DataFrame,
    model: BradleyTerry,
    estimate: np.ndarray,
    errors: np.ndarray,
    rng: np.random.Generator,
) -> Draws:
    """A bootstrap's errors, widened for few instructions. With too few, those of independent battles are added."""
    n = len(o.models)
    instructions = _instructions_seen(o, units, covariates)
    few = instructions < FEW_INSTRUCTIONS
    flat = ~few & (np.ptp(errors, axis=0) < 1e-6)
    if few[:n].any():
        warnings.warn(
            f"{listed(o.models[few[:n]])}: battles on fewer than {FEW_INSTRUCTIONS} instructions are too few to "
            "resample, so the interval takes the battles as independent and says nothing of other instructions.",
            stacklevel=5,
        )
    if flat[:n].any():
        warnings.warn(
            f"{listed(o.models[flat[:n]])}: every instruction gives the same result, as when all battles are ties, so "
            "resampling shows no spread and the interval takes the battles as independent. Check the judge.",
            stacklevel=5,
        )
    noise = rng.standard_normal(errors.shape) * np.sqrt(np.diag(model.covariance))
    errors = np.where(few | flat, errors + noise, errors * stats.small_sample_factor(instructions))
    # On a few instructions style can explain every battle, and resampling them then shows almost no spread.
    errors[:, n:] += noise[:, n:] * (~few & ~flat & (instructions < FEW_FOR_STYLE))[n:]
    names = pd.MultiIndex.from_arrays([["model"] * n + ["style"] * covariates.shape[1], [*o.models, *covariates]])
    return Draws(
        pd.Series(POINTS * estimate, names),
        pd.DataFrame(POINTS * (estimate + errors), columns=names),
        pd.Series(instructions, names),
    )


def _instructions_seen(o: Outcomes, units: np.ndarray, covariates: pd.DataFrame) -> np.ndarray:
    """For each model, the instructions that it fought on, and for each covariate, those where it is not zero."""
    if units.min() < 0:
        units = np.where(units < 0, int(units.max()) + 1 + np.arange(len(units)), units)
    shape = len(o.models), int(units.max()) + 1
    if shape[0] * shape[1] < 16 * len(units):
        seen = np.zeros(shape, bool)
        seen[o.a, units] = seen[o.b, units] = True
    else:
        seen = sparse.csr_array((np.ones(2 * len(units), bool), (np.r_[o.a, o.b], np.r_[units, units])))
    varying = [len(np.unique(units[column != 0])) for column in covariates.to_numpy().T]
    return np.r_[seen.sum(axis=1), np.array(varying, int)]


def with_style(battles: pd.DataFrame, features: Iterable[str] = FEATURES) -> pd.DataFrame:
    """The battles with columns such as `length_a` and `bold_b`, counted from the answers where they are not given."""

    def count(feature: str, answer: str) -> int:
        if feature == "length":
            return len(answer)
        return len(re.findall(MARKDOWN[feature], re.sub(r"(?s)```.*?```", "", answer), re.MULTILINE))

    for feature in features:
        for side in "ab":
            if f"answer_{side}" in battles and f"{feature}_{side}" not in battles:
                answers = battles[f"answer_{side}"]
                counts = {answer: count(feature, answer) for answer in answers.dropna().unique()}
                battles = battles.assign(**{f"{feature}_{side}": answers.map(counts)})
    return battles


def advantages(battles: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
    """For each feature, (a - b) / (a + b) of the two answers' counts, and 0 where neither has any."""
    battles = with_style(battles, features)
    found = {}
    for feature in features:
        if not {f"{feature}_a", f"{feature}_b"} <= set(battles):
            raise InputError(
                f"Controlling for {feature} needs the columns {feature}_a and {feature}_b, or answer_a and answer_b."
            )
        a, b = (battles[f"{feature}_{side}"].to_numpy(float) for side in "ab")
        refuse(battles, ~((a >= 0) & (b >= 0)), "The battles", f"a count of {feature} is missing or negative.")
        found[feature] = np.divide(a - b, a + b, out=np.zeros(len(a)), where=a + b > 0)
    return pd.DataFrame(found, index=range(len(battles)))


def identifiable(o: Outcomes, covariates: pd.DataFrame) -> pd.DataFrame:
    """The covariates whose effect can be told from the models' own strengths, and from those before them."""
    if covariates.empty:
        return covariates
    x = design(o.a, o.b, covariates.to_numpy(), len(o.models))
    products = (x.T @ x).toarray()
    kept = list(range(len(o.models)))
    for column in range(len(o.models), x.shape[1]):
        explained = products[column, kept] @ np.linalg.pinv(products[np.ix_(kept, kept)]) @ products[kept, column]
        if explained < (1 - 1e-3) * products[column, column]:
            kept.append(column)
    known = covariates.iloc[:, np.array(kept[len(o.models) :], int) - len(o.models)]
    if unknown := list(covariates.columns.drop(known.columns)):
        warnings.warn(
            f"The effect of {listed(unknown, quote=False)} is unknown, and the ratings are not controlled for it: "
            "the answers do not differ in it, or differ only as their models do.",
            stacklevel=4,
        )
    return known
