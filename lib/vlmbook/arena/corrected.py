"""Prediction-powered ratings: people's ratings from a few votes, made more precise by many verdicts of a judge.

The votes alone give an unbiased rating. The judge saw the voted battles and all the others, so it shows how lucky each
model was in those that people happened to get. That luck averages zero whatever the judge's bias, and a share of it is
taken off. The share is tuned to narrow the intervals most, so it is near zero for a useless judge (Angelopoulos,
Duchi and Zrnic, PPI++, arXiv 2311.01453).
"""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from vlmbook import stats
from vlmbook.arena.battles import PAIR, Outcomes, TooSparse, by_pair, instruction_codes, on_same_answers, outcomes
from vlmbook.arena.bradley_terry import design
from vlmbook.arena.fitting import Draws, advantages, fit, identifiable, widened
from vlmbook.errors import listed

SURPRISING_LUCK = 4.5  # standard errors
PRIOR_VOTES = 10  # for each model: the judge's share is held back until there are many more than these


def corrected(
    judged: pd.DataFrame, votes: pd.DataFrame, features: Sequence[str], samples: int, seed: int
) -> tuple[Outcomes, Draws, float]:
    """The votes, the draws of their corrected ratings, and the share from 0 to 1 that the judge was given."""
    judge = outcomes(by_pair(judged))
    people = outcomes(on_same_answers(by_pair(votes), judge.battles), "The votes")
    if len(unvoted := judge.models.difference(people.models)):
        warnings.warn(f"{listed(unvoted)}: left out, since with no vote the judge's bias is unknown.", stacklevel=4)
    both = pd.concat([each.battles[["instruction", "image"]] for each in (people, judge)])
    vote_units, judge_units = np.split(instruction_codes(both), [len(people.a)])
    count = max(vote_units.max(), judge_units.max()) + 1
    covariates = identifiable(people, advantages(people.battles, features))
    model, warning = fit(people, vote_units, covariates.to_numpy())
    if warning:
        warnings.warn(f"In the votes, {warning}", stacklevel=4)

    luck = _luck(judge, people, judge_units, list(covariates), count) @ model.covariance

    def both_errors(weights: np.ndarray) -> np.ndarray:
        return np.hstack([model.refit(weights) - model.parameters, (weights - 1) @ luck])

    errors, luck_errors = np.hsplit(stats.bootstrap(both_errors, count, samples=samples, seed=seed), 2)
    ratings = slice(len(people.models))
    share = _share(errors[:, ratings], luck_errors[:, ratings], len(people.a))
    _check_randomness(luck.sum(axis=0)[ratings], luck_errors[:, ratings], len(np.unique(vote_units)))
    estimate = model.parameters - share * luck.sum(axis=0)
    errors = errors - share * luck_errors
    return people, widened(people, vote_units, covariates, model, estimate, errors, np.random.default_rng(seed)), share


def _luck(judge: Outcomes, people: Outcomes, units: np.ndarray, features: list[str], count: int) -> np.ndarray:
    """How much more each model won, by the judge, in the voted battles than its record on all battles predicts.

    It has a row for each instruction's part in that, and a column for each parameter of the votes' model.
    """
    covariates = advantages(judge.battles, features).to_numpy()
    model, _ = fit(judge, units, covariates)
    x = design(judge.a, judge.b, covariates, len(judge.models))
    chance = expit(x @ model.parameters)
    surprise = judge.weight * (judge.score - chance)
    voted = _votes_on(judge.battles, people.battles)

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
    cast = votes.assign(weight=votes.get("weight", 1)).groupby(PAIR)["weight"].sum()
    on_pair = cast.reindex(pd.MultiIndex.from_frame(judged[PAIR]), fill_value=0).to_numpy(float)
    if not on_pair.any():
        raise TooSparse(
            "No randomly chosen vote is on a battle that the judge saw. Check that both tables spell instructions, "
            "images and models alike."
        )
    return on_pair / judged.groupby(PAIR)["one"].transform("size").to_numpy()


def _share(errors: np.ndarray, luck_errors: np.ndarray, votes: int) -> float:
    """The slope of the votes' errors on the judge's luck, over all models. Few votes can flatter a judge by chance."""
    errors = errors - errors.mean(axis=0)
    slope = (errors * luck_errors).sum() / ((luck_errors**2).sum() + 1e-12)
    return float(np.clip(slope, 0, 1) * votes / (votes + PRIOR_VOTES * errors.shape[1]))


def _check_randomness(luck: np.ndarray, luck_errors: np.ndarray, instructions: int) -> None:
    spread = luck_errors.std(axis=0) * stats.small_sample_factor(instructions) ** 2
    if (np.abs(luck) > SURPRISING_LUCK * spread + 1e-6).any():
        warnings.warn(
            "The judge's verdicts on the voted battles are unlike those on the rest, so the votes do not look like a "
            "random sample. These ratings hold only for votes on battles chosen at random.",
            stacklevel=5,
        )
