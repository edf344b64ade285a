import pandas as pd
import pytest

from tests.arena.helpers import truth
from tests.arena.simulate import SimulatedArena, random_schedule
from vlmbook import InputError, arena
from vlmbook.arena.battles import REFERENCE
from vlmbook.arena.schedules import next_battles


def world():
    return SimulatedArena(pd.concat([truth(5, 400), pd.Series({REFERENCE: 1500, "new": 600})]), 200)


def opponents(schedule):
    return schedule["model_a"].where(schedule["model_a"] != "new", schedule["model_b"])


def test_the_papers_schedule():
    schedule = arena.paper_schedule(world().answers, "new")
    with_reference = opponents(schedule) == REFERENCE
    assert (len(schedule), with_reference.sum(), schedule["task"][~with_reference].nunique()) == (350, 150, 200)
    assert abs((schedule["model_a"] == "new").sum() - 175) <= 3
    assert schedule.equals(arena.paper_schedule(world().answers.sample(frac=1), "new"))
    with pytest.raises(InputError, match="Unknown newcomer 'New'"):
        arena.paper_schedule(world().answers, "New")


def test_adaptive_battles_find_a_close_opponent_and_narrow_the_interval_sooner():
    simulated = world()
    answers = simulated.answers
    field = battles = simulated.judge(random_schedule(answers[answers["model"] != "new"], 3000))
    for _ in range(8):
        battles = pd.concat([battles, simulated.judge(next_battles(battles, answers, "new", 25))])
    own = battles[len(field) :]
    assert opponents(own).mode()[0] == "m4"
    assert own["task"].nunique() == 200
    paper = pd.concat([field, simulated.judge(arena.paper_schedule(answers, "new"))])
    adaptive, paper = (arena.leaderboard(each).eval("upper - lower")["new"] for each in (battles, paper))
    assert adaptive < paper


def test_no_battle_is_scheduled_twice_even_after_a_failure():
    answers = world().answers[:14]
    first = arena.paper_schedule(answers, "new").assign(winner=["a", None, "b", "tie"])
    both = pd.concat([first, next_battles(first, answers, "new", 100)])
    assert len(both) == len(set(zip(both["task"], opponents(both), strict=True))) == 12
