import warnings

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

import vlmbook as vb
from tests.arena.helpers import simulated, table
from vlmbook import InputError, arena
from vlmbook.arena import bradley_terry
from vlmbook.arena.battles import instruction_codes, outcomes
from vlmbook.arena.fitting import with_style

POINTS = 400 / np.log(10)


def logistic_fit(battles, covariate=None, **options):
    """statsmodels' ratings and their standard errors, in a basis whose strengths sum to zero."""
    design = pd.get_dummies(battles["model_a"], dtype=float).sub(
        pd.get_dummies(battles["model_b"], dtype=float), fill_value=0
    )
    basis = np.r_[np.eye(design.shape[1] - 1), -np.ones((1, design.shape[1] - 1))]
    x = design.to_numpy() @ basis if covariate is None else np.c_[design.to_numpy() @ basis, covariate]
    y = battles["winner"].map({"a": 1, "tie": 0.5, "b": 0}).to_numpy(float)
    fit = sm.GLM(y, x, sm.families.Binomial(), var_weights=battles.get("weight")).fit(**options)
    k = basis.shape[1]
    errors = np.sqrt(np.diag(basis @ np.asarray(fit.cov_params())[:k, :k] @ basis.T))
    ratings = pd.DataFrame({"rating": 1000 + POINTS * basis @ fit.params[:k], "se": POINTS * errors}, design.columns)
    return ratings, POINTS * np.asarray(fit.params)[-1]


def test_ratings_match_a_logistic_regression_with_ties_and_weights():
    battles = simulated().assign(weight=np.random.default_rng(0).choice([1, 3], 600))
    board = arena.leaderboard(battles)
    assert board["rating"].sort_index().to_numpy() == pytest.approx(logistic_fit(battles)[0]["rating"], abs=0.01)
    assert board["rating"].is_monotonic_decreasing
    assert board["battles"].sum() == 1200


def test_intervals_match_cluster_robust_errors():
    battles = simulated(n=6000, tasks=300)
    groups = pd.factorize(battles["instruction"])[0]
    expected, _ = logistic_fit(battles, cov_type="cluster", cov_kwds={"groups": groups})
    board = arena.leaderboard(battles, samples=4000).sort_index()
    assert (board["upper"] - board["lower"]).to_numpy() == pytest.approx(3.92 * expected["se"], rel=0.07)


def test_each_bootstrap_sample_is_a_whole_fit():
    o = outcomes(simulated(n=300, tasks=8))
    units = instruction_codes(o.battles)
    samples = bradley_terry.BradleyTerry(o, units).bootstrap(5, np.random.default_rng(0))
    weights = np.random.default_rng(0).standard_exponential((8, 5), np.float32)
    for sample, weight in zip(samples, weights.T, strict=True):
        expected = logistic_fit(o.battles.assign(weight=weight[units]))[0]["rating"]
        assert 1000 + POINTS * sample == pytest.approx(expected, abs=0.02)


def test_battles_without_an_instruction_are_independent():
    battles = simulated(n=3000).drop(columns="instruction")
    board = arena.leaderboard(battles, samples=4000).sort_index()
    expected, _ = logistic_fit(battles, cov_type="HC0")
    assert (board["upper"] - board["lower"]).to_numpy() == pytest.approx(3.92 * expected["se"], rel=0.07)


def test_neither_order_nor_sides_nor_repeats_change_the_leaderboard():
    battles = simulated()
    flipped = battles.assign(
        model_a=battles["model_b"], model_b=battles["model_a"], winner=battles["winner"].replace({"a": "b", "b": "a"})
    )
    expected = arena.leaderboard(battles).drop(columns="battles")
    for same in (battles.sample(frac=1, random_state=1), flipped, pd.concat([battles] * 5)):
        pd.testing.assert_frame_equal(arena.leaderboard(same).drop(columns="battles"), expected, atol=0.01)


def test_the_same_words_about_another_image_are_another_instruction():
    battles = simulated()
    by_image = battles.assign(image=battles["instruction"], instruction="Describe this.")
    pd.testing.assert_frame_equal(arena.leaderboard(by_image), arena.leaderboard(battles))


def test_rank_ranges_and_gaps_separate_only_what_differs():
    close = [("x", "y", "a")] * 51 + [("x", "y", "b")] * 49
    battles = table(*close, *[("y", "z", "a")] * 95, *[("y", "z", "b")] * 5)
    board, gaps = arena.leaderboard(battles), arena.rating_gaps(battles, "y").set_index("baseline")
    assert board[["rank", "best_rank", "worst_rank"]].to_numpy().tolist() == [[1, 1, 2], [2, 1, 2], [3, 3, 3]]
    assert gaps.loc["z", "estimate"] == pytest.approx(400 * np.log10(19), abs=0.01)
    assert gaps.loc["x", "lower"] < 0 < gaps.loc["x", "upper"]
    assert gaps["verdict"].to_dict() == {"x": "cannot tell", "z": "higher"}


def test_length_control_removes_a_lead_that_is_only_length():
    rng = np.random.default_rng(0)
    long, short = rng.integers(100, 900, 4000), rng.integers(50, 400, 4000)
    advantage = (long - short) / (long + short)
    winner = np.where(rng.logistic(size=4000) < 2 * advantage, "a", "b")
    battles = pd.DataFrame(
        {"model_a": "wordy", "model_b": "terse", "winner": winner, "length_a": long, "length_b": short}
    )
    board = arena.leaderboard(battles, control_length=True, samples=200)
    expected, coefficient = logistic_fit(battles, advantage)
    assert board["rating"].sort_index().to_numpy() == pytest.approx(expected["rating"], abs=0.05)
    assert board.attrs["style_effects"][0]["estimate"] == pytest.approx(coefficient / 3, abs=0.1)
    assert board.loc["wordy", "lower"] < 1000 < arena.leaderboard(battles).loc["wordy", "lower"]


@pytest.mark.parametrize("lengths", [{"length_a": 50, "length_b": 50}, {"length_a": 80, "length_b": 20}])
def test_an_effect_of_length_that_the_battles_cannot_show_is_unknown(lengths):
    battles = table(*[("x", "y", "a")] * 12, *[("x", "y", "b")] * 8, **lengths)
    with pytest.warns(UserWarning, match="effect of length is unknown"):
        board = arena.leaderboard(battles, control_length=True)
    [effect] = board.attrs["style_effects"]
    assert np.isnan(effect["estimate"]) and effect["verdict"] == "cannot tell"
    assert board["rating"].tolist() == pytest.approx(arena.leaderboard(battles)["rating"].tolist())


def test_style_is_counted_outside_code_and_controlled_for():
    answer = "# Title\n1. **One**\n- two, 3 * 4\n```\n# a comment\n```"
    counted = with_style(table(("x", "y", "a"), answer_a=answer, answer_b="#1 fan"))
    assert counted.filter(regex="headers|lists|bold").iloc[0].tolist() == [1, 0, 2, 0, 1, 0]

    rng, features = np.random.default_rng(0), ["length", "headers", "lists", "bold"]
    a, b = rng.poisson([9, 1, 2, 3], (2000, 4)), rng.poisson([9, 1, 2, 0.3], (2000, 4))
    advantage = (a - b) / np.maximum(a + b, 1)
    battles = table(*[("flashy", "plain", "a")] * 2000).assign(
        winner=np.where(rng.logistic(size=2000) < advantage[:, 3], "a", "b"),
        **{f"{name}_{side}": x[:, i] for side, x in (("a", a), ("b", b)) for i, name in enumerate(features)},
    )
    board = arena.leaderboard(battles, control_style=True, samples=200)
    expected, bold = logistic_fit(battles, advantage)
    assert board["rating"].sort_index().to_numpy() == pytest.approx(expected["rating"], abs=0.05)
    assert board.attrs["style_effects"][3]["estimate"] == pytest.approx(bold, abs=0.1)
    assert [effect["verdict"] == "higher" for effect in board.attrs["style_effects"]] == [False, False, False, True]


@pytest.mark.parametrize(("winner", "word", "place"), [("a", "undefeated", 0), ("b", "winless", -1)])
def test_a_perfect_record_is_finite_and_in_its_place(winner, word, place):
    perfect = table(*[("new", f"m{i}", winner) for i in range(6)], instruction=list("uvwxyz"))
    with pytest.warns(UserWarning, match=f"'new': {word}"):
        board = arena.leaderboard(pd.concat([simulated(), perfect]))
    assert board.index[place] == "new"
    assert np.isfinite(board.drop(columns="unit").to_numpy(float)).all()
    assert board["rating"].mean() == pytest.approx(1000)
    assert board.loc["new", "upper"] - board.loc["new", "lower"] > 300


def test_too_few_instructions_give_a_warning_and_no_false_precision():
    with pytest.warns(UserWarning, match="fewer than 5 instructions"):
        board = arena.leaderboard(table(*[("x", "y", "a")] * 6, *[("x", "y", "b")] * 4, instruction="only"))
    assert board.loc["x", "lower"] < 950


def test_groups_that_never_meet_are_named():
    with pytest.raises(InputError, match=r"\['p', 'q'\]; \['x', 'y'\]"):
        arena.leaderboard(table(("x", "y", "tie"), ("p", "q", "tie")))


@pytest.mark.parametrize("statistic", [arena.leaderboard, arena.wins])
@pytest.mark.parametrize(
    ("battles", "message"),
    [
        (table(("x", "y", "a"), ("y", "y", "a")), "row 1: 'y' battles itself"),
        (table(("x", "y", "a"), ("x", "y", "left")), "row 1: the winner is 'left'"),
        (table(("x", "y", None)), "row 0: the winner"),
        (table(("x", None, "a")), "row 0: a model's name is missing"),
        (table(("x", "y", "a"), weight=-1), "row 0: the weight"),
        (table(("x", "y", "a")).drop(columns="winner"), "no column 'winner'"),
        (table(), "no battle"),
        (table(*[("x", f"m{i}", "a") for i in range(arena.battles.MAX_MODELS)]), "past the limit"),
    ],
)
def test_bad_battles_are_named(statistic, battles, message):
    with pytest.raises(InputError, match=message):
        statistic(battles)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(st.integers(0, 9), st.sampled_from(["a", "b", "tie"]), st.integers(1, 300)), min_size=1, max_size=7
    )
)
def test_any_tree_of_lopsided_results_gets_finite_ratings_in_order(edges):
    rows = [(f"m{i + 1}", f"m{other % (i + 1)}", winner, n) for i, (other, winner, n) in enumerate(edges)]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        board = arena.leaderboard(table(*[row[:3] for row in rows for _ in range(row[3])]), samples=50)
    assert np.isfinite(board.drop(columns="unit").to_numpy(float)).all()
    for a, b, winner, _ in rows:
        gap = round(board.loc[a, "rating"] - board.loc[b, "rating"], 1)
        assert np.sign(gap) == {"a": 1, "tie": 0, "b": -1}[winner]


def test_all_ties_give_a_warning_and_the_interval_of_independent_battles():
    ties = table(*[("x", "y", "tie")] * 100, instruction=range(100))
    with pytest.warns(UserWarning, match="all battles are ties"):
        board = arena.leaderboard(ties)
    half = 1.96 * POINTS / np.sqrt(100 * 0.25) / 2
    assert (board["upper"] - board["lower"]).tolist() == pytest.approx([2 * half] * 2, rel=0.1)


def test_categorical_columns_may_have_missing_values():
    battles = simulated(60, 10, 3).assign(image=["a.png", None] * 30, failure=None, weight=[2, None] * 30)
    categorical = battles.astype(dict.fromkeys(["image", "failure", "weight"], "category"))
    assert arena.leaderboard(categorical).equals(arena.leaderboard(battles))


def test_questions_on_one_image_are_resampled_together():
    battles = simulated()
    six_each = battles.assign(image=battles["instruction"], instruction=[f"Question {n % 6}?" for n in range(600)])
    pd.testing.assert_frame_equal(arena.leaderboard(six_each), arena.leaderboard(battles))


def test_answers_show_the_prompt_unless_they_fit_many():
    battles = simulated(1200, 20)
    told = {f"answer_{side}": battles[f"model_{side}"] + " on " + battles["task"] for side in "ab"}
    bare = battles.drop(columns="instruction").assign(**told)
    refusing = bare.replace({"answer_a": {"^m0 .*": "Sorry."}, "answer_b": {"^m0 .*": "Sorry."}}, regex=True)
    for votes in (bare, refusing, bare.assign(instruction=[f"vote-{n}" for n in range(1200)])):
        codes = pd.Series(instruction_codes(votes))
        assert codes.nunique() == 20 and battles["task"].groupby(codes).nunique().eq(1).all()
    yes_or_no = bare.assign(answer_a=["Yes", "No"] * 600, answer_b=["Yes", "No", "No"] * 400)
    assert (instruction_codes(yes_or_no) == -1).all()


def results(wins, losses, **columns):
    names = [f"q{number}" for number in range(wins + losses)]
    return table(*[("x", "y", "a")] * wins, *[("x", "y", "b")] * losses, instruction=names, **columns)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("battles", "conclusive", "words"),
    [
        (results(90, 10), True, "x is better than y by 382 Elo"),
        (results(90, 10).drop(columns="instruction"), True, "assuming that no two battles share a prompt"),
        (results(2, 0), False, "fewer than 5 instructions"),
        (results(11, 9), False, "instructions would tell"),
        (results(900, 0, verdict_ab="a").assign(winner="tie"), False, "no winner in 900 of its 900 battles"),
    ],
)
def test_a_gap_is_described_with_its_condition(battles, conclusive, words):
    [finding] = vb.describe(arena.rating_gaps(battles, "x"), items="instructions")
    assert finding.conclusive == conclusive and words in finding


def test_the_figure_plots_every_rating_and_interval_under_its_name():
    board = arena.leaderboard(simulated().replace({"m0": "_hidden", "m1": r"$\cost$"}), samples=50)
    figure = arena.plot_leaderboard(board, highlight="m5")
    figure.canvas.draw()
    [ax] = figure.axes
    lines, dots = ax.collections
    assert [label.get_text() for label in ax.get_yticklabels()] == list(board.index)
    assert dots.get_offsets()[:, 0].tolist() == board["rating"].tolist() == board["estimate"].tolist()
    assert [each[:, 0].tolist() for each in lines.get_segments()] == board[["lower", "upper"]].to_numpy().tolist()
    assert len({tuple(colour) for colour in dots.get_facecolors()}) == 2
