import pandas as pd
import pytest

import vlmbook as vb
from tests.arena.helpers import simulated, table, truth
from vlmbook import arena
from vlmbook.arena.battles import REFERENCE

REF = REFERENCE
BATTLES = table(
    *[("x", REF, "a")] * 3,
    *[(REF, "x", "a")] * 5,
    *[(REF, "x", "tie")] * 2,
    ("x", "y", "a"),
    family=["maths"] * 4 + ["poems"] * 7,
)


def test_the_verbs_give_win_rates():
    wins = arena.wins(BATTLES)
    matrix = vb.summarize(wins, by="opponent").set_index(["model", "opponent"])["estimate"]
    assert matrix.to_dict() == pytest.approx({("x", REF): 0.4, (REF, "x"): 0.6, ("x", "y"): 1, ("y", "x"): 0})
    decided = wins.query("opponent == @REF and score != 0.5")
    assert vb.summarize(decided, by="family")[["estimate", "n"]].to_numpy().tolist() == [[0.75, 4], [0, 4]]


def test_two_models_are_paired_where_they_met_the_same_opponent():
    battles = table(*[("x", REF, "a"), (REF, "y", "a")] * 7, instruction=list("aabbccddeeffgh"))
    assert vb.compare(arena.wins(battles), "x", "y")[["estimate", "n", "missing"]].iloc[0].tolist() == [1, 6, 2]


def test_a_card_holds_both_answers_and_the_reasons_as_text():
    battles = table(
        ("x", "y", "b"), instruction="What is it?", answer_a="<script>", answer_b="A cat.", reason_ab="B & only B"
    )
    card = vb.browse(arena.wins(battles)[:1])._repr_html_()
    assert all(part in card for part in ("What is it?", "&lt;script&gt;", "A cat.", "B &amp; only B"))


@pytest.mark.slow
def test_intervals_cover_the_truth_when_battles_are_correlated():
    chance = 1 / (1 + 10 ** (truth(2).diff().iloc[1] / 400))
    arenas = pd.concat(simulated(400, 40, 2, seed).assign(family=seed) for seed in range(300))
    rates = vb.summarize(arena.wins(arenas).query("model == 'm0'"), by="family")
    assert 0.93 <= ((rates["lower"] <= chance) & (chance <= rates["upper"])).mean() <= 0.98
