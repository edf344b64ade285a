"""Seeded coverage of the arena's own intervals: at the smallest size that is resampled, a trial's, and the paper's.

Sizes are models, instructions, battles and any votes. `python -m benchmarks.arena coverage` runs many more arenas.
"""

import numpy as np
import pandas as pd
import pytest

from tests.arena import coverage
from tests.arena.helpers import simulated, truth
from vlmbook import arena

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("trial", "size", "arenas", "least", "most"),
    [
        (coverage.ratings, (3, 5, 30), 30, 0.93, 1),
        (coverage.ratings, (8, 50, 600), 60, 0.93, 0.97),
        (coverage.ratings, (18, 528, 5000), 8, 0.92, 0.99),
        (coverage.false_gaps, (10, 13, 300), 20, 0.93, 1),
        (coverage.style, (3, 5, 40), 30, 0.9, 1),
        (coverage.style, (6, 50, 300), 30, 0.9, 1),
        (coverage.rank_agreement, (4, 5, 30), 12, 0.9, 1),
        (coverage.rank_agreement, (8, 50, 400), 12, 0.9, 1),
        (coverage.corrected, (3, 10, 30, 15), 40, 0.9, 1),
        (coverage.steered, (8, 150, 1500, 400), 15, 0.92, 0.99),
    ],
    ids=lambda value: getattr(value, "__name__", str(value)),
)
def test_an_interval_holds_the_truth(trial, size, arenas, least, most):
    covered = coverage.coverage(trial, *size, arenas=arenas)
    assert covered.between(least, most).all(), covered.to_dict()


def test_corrected_ratings_hold_peoples_though_the_judge_favours_a_model():
    covered = coverage.coverage(coverage.corrected, 10, 300, 2000, 600, arenas=60)
    assert 0.93 <= covered["corrected rating"] <= 0.97
    assert covered["the favoured model's"] >= 0.9


def test_taking_correlated_battles_as_independent_does_not():
    arenas = [simulated(1500, 50, 8, seed).drop(columns="instruction") for seed in range(8)]
    assert sum(coverage.holds(arena.leaderboard(battles, samples=200), truth(8)) for battles in arenas) / 8 < 0.8


def votes_on_equal_models(seed):
    """Ten equal models, and 20 votes on each of 30 prompts. The better of two answers wins."""
    rng = np.random.default_rng(seed)
    quality, prompt, a = rng.gumbel(size=(30, 10)), np.repeat(np.arange(30), 20), rng.integers(10, size=600)
    b = (a + rng.integers(1, 10, size=600)) % 10
    votes = pd.DataFrame({"winner": np.where(quality[prompt, a] > quality[prompt, b], "a", "b")})
    for side, model in (("a", a), ("b", b)):
        votes[f"model_{side}"] = [f"m{each}" for each in model]
        votes[f"answer_{side}"] = [f"Text {each}." for each in 10 * prompt + model]
    return votes.assign(query=[f"Describe scene {each}." for each in prompt])


@pytest.mark.parametrize("absent", [["query"], ["answer_a", "answer_b"]])
def test_votes_with_no_instruction_column_find_no_leader_among_equal_models(absent):
    leads = 0
    for seed in range(80):
        battles = arena.read_battles(votes_on_equal_models(seed).drop(columns=absent))
        best = arena.leaderboard(battles, samples=2).index[0]
        leads += arena.rating_gaps(battles, best, samples=200)["verdict"].eq("higher").head(1).sum()
    assert leads <= 4
