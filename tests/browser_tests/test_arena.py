"""The arena's voting widget in a real JupyterLab. A program casts these votes."""

import time

import pandas as pd
import pytest
from selenium.webdriver import ActionChains
from selenium.webdriver.common.keys import Keys

from tests import browser
from tests.arena.helpers import simulated
from vlmbook import arena

IMPORT = "import vlmbook as vb; from vlmbook import arena"
ODD = "<script>alert(1)</script> $x^2$ **and** <i>so on</span>"


@pytest.fixture
def spreadsheet(tmp_path, photos):
    """Votes with a picture, numbered answers, two families and two judges."""
    votes = simulated(240, 30, 3).drop(columns="task").set_axis(["Model 1", "Model 2", "Prompt", "Vote"], axis=1)
    votes["Answer 1"], votes["Answer 2"] = (f"{ODD} says " + votes[f"Model {side}"] for side in (1, 2))
    votes = votes.assign(Image=str(photos[0]), Category=["maths", "poems"] * 120, Judge=["Ana"] * 120 + ["Bo"] * 120)
    votes.to_excel(tmp_path / "votes.xlsx", index=False)
    return f"own = arena.read_battles({str(tmp_path / 'votes.xlsx')!r})"


def test_votes_are_cast_by_key_and_by_mouse_and_each_is_on_disk_at_once(spreadsheet, tmp_path):
    path, lab = tmp_path / "votes.jsonl", browser.lab()
    lab.stall_next_widget()
    lab.run(IMPORT, spreadsheet, f"arena.collect_votes(arena.BallotBox(own, {str(path)!r}, 'A test'), goal=20)")
    [booth] = lab.until(lambda: lab.find(".vb-booth"))

    def shown():
        return [part.text for part in lab.find(".vb-booth-text")]

    def act(action):
        time.sleep(0.5)  # sooner, the same choice again is a double press
        turn = booth.get_attribute("data-turn")
        action()
        lab.until(lambda: booth.get_attribute("data-turn") != turn, "the page never turned")

    def key(letter):
        act(ActionChains(lab.driver, 0).send_keys(letter).perform)

    first = shown()
    assert first[1].startswith(ODD) and len(lab.find(".vb-booth img")) == 1
    slow_double_click = ActionChains(lab.driver, 0).click(lab.find(".vb-booth button")[0]).pause(0.3).click()
    act(slow_double_click.perform)
    time.sleep(1)
    assert arena.read_battles(path)[["instruction", "answer_a", "answer_b"]].to_numpy().tolist() == [first]
    for letter in ("b", "t", Keys.ARROW_LEFT, "s"):
        key(letter)
    last = shown()
    key("a")
    key("u")
    lab.screenshot("voting")
    assert shown() == last and "A test: 4 of 20 votes" in booth.text
    assert pd.read_json(path, lines=True)["winner"].tolist() == ["a", "b", "tie", "a", ""]
    assert len(lab.find(".jp-Cell")) == 3  # JupyterLab took none of those keys for its own
