import math

import pytest
from statsmodels.stats.power import NormalIndPower

from vlmbook import stats
from vlmbook.stats import Estimate

WORDS = {"question": "whether {A} beats B", "above": "{A} beats B", "below": "{A} trails B", "items": "images"}
UNSURE = "Cannot tell whether {A} beats B: "


@pytest.mark.parametrize(
    ("estimate", "options", "text", "conclusive"),
    [
        (Estimate(0.05, 0.02, 0.09, 1200), {}, "{A} beats B by 5.0 points (95% interval 2.0 to 9.0; 1,200 images).", 1),
        (Estimate(-0.05, -0.09, -0.02, 9), {}, "{A} trails B by 5.0 points (95% interval 2.0 to 9.0; 9 images).", 1),
        (Estimate(0, -0.01, 0.02, 9), {"level": "Even"}, "Even: 0.0 points (95% interval −1.0 to 2.0; 9 images).", 1),
        (
            Estimate(0.01, -0.05, 0.07, 100),
            {},
            f"{UNSURE}the estimate is 1.0 points (95% interval −5.0 to 7.0; 100 images). "
            "About 820 images would show an effect of 3.0 points.",
            0,
        ),
        (
            Estimate(0.05, 0.01, 0.09, 100, p=0.12),
            {"comparisons": 9, "remedy": "Add models."},
            f"{UNSURE}the estimate is 5.0 points (95% interval 1.0 to 9.0; 100 images), "
            "which one of 9 comparisons can reach by luck. Add models.",
            0,
        ),
        (Estimate(0.5, math.nan, math.nan, 2), {}, f"{UNSURE}2 images give no estimate. More images are needed.", 0),
        (
            Estimate(0.5, 0.4, 0.6, 9),
            {"obstacle": "it is 100%", "remedy": "Ask."},
            f"{UNSURE}it is 100%. Ask.",
            0,
        ),
    ],
)
def test_every_kind_of_sentence(estimate, options, text, conclusive):
    found = stats.finding("robustness", "{A}", estimate, **WORDS, matters=0.03, **options)
    assert (str(found), found.conclusive) == (text, conclusive)


@pytest.mark.parametrize("comparisons", [1, 9])
def test_the_data_that_would_tell_is_a_power_calculation(comparisons):
    margin = 1.959964 / math.sqrt(50)
    expected = NormalIndPower().solve_power(0.1, alpha=0.05 / comparisons, power=0.8, ratio=0)
    assert Estimate(0, -margin, margin, 50).n_to_show(0.1, comparisons=comparisons) == math.ceil(expected)


def test_one_rule_for_significance():
    lower, upper, p = [0.1, 0.1, -0.1, math.nan, -3], [1, 1, 1, math.nan, -1], [0.01, 0.05, 0.01, 0.01, math.nan]
    assert stats.beyond_noise(lower, upper, p).tolist() == [True, False, False, False, True]
    assert not stats.beyond_noise(0.4, 0.6, null=0.5)


def test_independent_errors_add_in_quadrature():
    assert (Estimate(10, 7, 22) - Estimate(4, -1, 8)).text(scale=1) == "6.0 [1.0, 19.0]"
    assert Estimate(0.042, -0.01, 0.075).text() == "4.2 [−1.0, 7.5]"


def test_a_lopsided_interval_is_forecast_from_the_side_that_faces_zero():
    """Five of six right, against a coin. An exact test needs 17 to 20 items for a power of 80%."""
    lead = Estimate(0.333, -0.064, 0.470, 6)
    assert 17 <= lead.n_to_show(0.333) == (-lead).n_to_show(0.333) <= 20
