"""Ratings and their errors from battles as they come: with style, perfect records, few instructions or a judge."""

import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from vlmbook import stats
from vlmbook.arena.battles import FEW_INSTRUCTIONS, PAIR, Outcomes, TooSparse, instruction_codes
from vlmbook.arena.bradley_terry import BradleyTerry, design
from vlmbook.data.tables import refuse
from vlmbook.errors import InputError, listed

POINTS = 400 / np.log(10)  # Elo points in one unit of log-odds
FEW_FOR_STYLE = 20
# The Markdown that Chatbot Arena controls for, beside length. It is counted outside code.
MARKDOWN = {"headers": r"^#{1,6}\s", "lists": r"^[ \t]*(?:\d+\.|[-*+])\s", "bold": r"\*\*[^*\n]+\*\*|__[^_\n]+__"}
FEATURES = ["length", *MARKDOWN]
SURPRISING_LUCK = 4.5  # standard errors
PRIOR_VOTES = 10  # for each model: the judge's share is held back until there are many more than these


@dataclass(frozen=True)
class Fit:
    """Each model's rating and then the effect of each of the `features`, in Elo points."""

    features: list[str]
    estimate: np.ndarray
    covariance: np.ndarray
    instructions: np.ndarray  # how many each rests on
    judge_share: float
    has_lone_battles: bool  # whose instruction is unknown


def resample(o: Outcomes, features: Sequence[str], samples: int, seed: int, judge: Outcomes | None = None) -> Fit:
    """Fit the battles, and bootstrap their instructions. With a `judge`, both tables come from `by_pair`."""
    if samples < 2:
        raise InputError(f"samples is {samples}. An interval needs many bootstrap samples, such as 1000.")
    asked = pd.concat(each.battles[["instruction", "image"]] for each in (o, judge)) if judge else o.battles
    units, judge_units = np.split(instruction_codes(asked), [len(o.a)])
    covariates = _identifiable(o, _advantages(o.battles, features))
    model, warning = fit(o, units, covariates.to_numpy())
    if warning:
        warnings.warn(warning, stacklevel=4)
    rng, seen = np.random.default_rng(seed), _instructions_seen(o, units, covariates)
    if judge:
        luck = _luck(judge, o, judge_units, list(covariates), int(max(units.max(), judge_units.max())) + 1)
        estimate, errors, share = _corrected(o, model, luck @ model.covariance, len(set(units)), samples, seed)
    else:
        estimate, errors, share = model.parameters, model.bootstrap(samples, rng) - model.parameters, 0.0
    noise = rng.standard_normal(errors.shape) * np.sqrt(np.diag(model.covariance))
    covariance = np.cov(POINTS * _widened(errors, noise, seen, o.models).T)
    return Fit(list(covariates), POINTS * estimate, covariance, seen, share, units.min() < 0)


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


def _widened(errors: np.ndarray, noise: np.ndarray, instructions: np.ndarray, models: pd.Index) -> np.ndarray:
    """A bootstrap's errors, widened for few instructions. With too few, the `noise` of independent battles is added."""
    few, n = instructions < FEW_INSTRUCTIONS, len(models)
    flat = ~few & (np.ptp(errors, axis=0) < 1e-4)
    causes = {
        f"battles on fewer than {FEW_INSTRUCTIONS} instructions are too few to resample": models[few[:n]],
        "every instruction gives the same result, as when all battles are ties": models[flat[:n]],
    }
    for cause, affected in causes.items():
        if len(affected):
            effect = "the interval takes the battles as independent, and says nothing of other instructions"
            warnings.warn(f"{listed(affected)}: {cause}, so {effect}.", stacklevel=5)
    errors = np.where(few | flat, errors + noise, errors * stats.small_sample_factor(instructions))
    # On a few instructions style can explain every battle, and resampling them then shows almost no spread.
    errors[:, n:] += noise[:, n:] * (~few & ~flat & (instructions < FEW_FOR_STYLE))[n:]
    return errors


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


def _advantages(battles: pd.DataFrame, features: Sequence[str]) -> pd.DataFrame:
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


def _identifiable(o: Outcomes, covariates: pd.DataFrame) -> pd.DataFrame:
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


def _corrected(
    people: Outcomes, model: BradleyTerry, luck: np.ndarray, instructions: int, samples: int, seed: int
) -> tuple[np.ndarray, np.ndarray, float]:
    """The votes' ratings less a share of each model's luck, their errors in a bootstrap, and that share.

    The votes alone give an unbiased rating. The luck averages zero whatever the judge's bias. Its share is tuned to
    narrow the intervals most, so it is near zero for a useless judge (PPI++: Angelopoulos et al., arXiv 2311.01453).
    """

    def both_errors(weights: np.ndarray) -> np.ndarray:
        return np.hstack([model.refit(weights) - model.parameters, (weights - 1) @ luck])

    errors, luck_errors = np.hsplit(stats.bootstrap(both_errors, len(luck), samples=samples, seed=seed), 2)
    n, votes = len(people.models), len(people.a)
    own, lucky = (errors - errors.mean(axis=0))[:, :n], luck_errors[:, :n]
    slope = (own * lucky).sum() / ((lucky**2).sum() + 1e-4 * (own**2).sum() + 1e-12)  # 0 if every pair has a vote
    share = float(np.clip(slope, 0, 1) * votes / (votes + PRIOR_VOTES * n))
    spread = luck_errors.std(axis=0) * stats.small_sample_factor(instructions) ** 2
    if (np.abs(luck.sum(axis=0)) > SURPRISING_LUCK * spread + 1e-6)[:n].any():
        warnings.warn(
            "The judge's verdicts on the voted battles are unlike those on the rest, so the votes do not look like a "
            "random sample. These ratings hold only for votes on battles chosen at random.",
            stacklevel=5,
        )
    return model.parameters - share * luck.sum(axis=0), errors - share * luck_errors, share


def _luck(judge: Outcomes, people: Outcomes, units: np.ndarray, features: list[str], count: int) -> np.ndarray:
    """How much more each model won, by the judge, in the voted battles than its record on all battles predicts.

    It has a row for each instruction's part in that, and a column for each parameter of the votes' model.
    """
    covariates = _advantages(judge.battles, features).to_numpy()
    model, _ = fit(judge, units, covariates)
    x = design(judge.a, judge.b, covariates, len(judge.models))
    chance = expit(x @ model.parameters)
    surprise = judge.weight * (judge.score - chance)
    voted = _votes_on(judge.battles, people.battles.assign(weight=people.weight))

    def by_instruction(values: np.ndarray) -> np.ndarray:
        return (sparse.csr_array((values, (units, np.arange(len(units)))), shape=(count, len(units))) @ x).toarray()

    curvature = x.T @ x.multiply((voted * judge.weight * chance * (1 - chance))[:, None])
    through_the_record = by_instruction(surprise) @ model.covariance @ curvature.toarray()
    luck = by_instruction(voted * surprise) - (through_the_record - through_the_record.mean(axis=0))

    places = np.r_[judge.models.get_indexer(people.models), len(judge.models) + np.arange(len(features))]
    return np.where(places >= 0, luck[:, places], 0)


def _votes_on(judged: pd.DataFrame, votes: pd.DataFrame) -> np.ndarray:
    """The weight of the randomly chosen votes on each judged battle, shared among the verdicts on one pair."""
    if "selection" in votes:
        votes = votes[votes["selection"].fillna("random") == "random"]
    cast = votes.groupby(PAIR)["weight"].sum()
    on_pair = cast.reindex(pd.MultiIndex.from_frame(judged[PAIR]), fill_value=0).to_numpy(float)
    if not on_pair.any():
        raise TooSparse(
            "No randomly chosen vote is on a battle that the judge saw. Check that both tables spell instructions, "
            "images and models alike."
        )
    return on_pair / judged.groupby(PAIR)["one"].transform("size").to_numpy()
