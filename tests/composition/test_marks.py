import subprocess
import sys

import pandas as pd
import pytest

from tests.composition.scenes import Scorer
from vlmbook import InputError, composition


def press(trials, marks, rows, button="Mark bad"):
    browser = composition.review(trials, marks)
    for row in rows:
        browser.buttons[button](browser.rows.iloc[row])


def left(trials, marks):
    return composition.score(Scorer(), trials, marks=marks).caption.tolist()


@pytest.fixture
def trials():
    images = ["000123", "-x", "3-4", "b"]
    return pd.DataFrame({"image": images, "skill": "object", "caption": list("wxyz"), "negatives": [["no"]] * 4})


def test_a_marked_trial_is_left_out_and_counted_until_its_mark_is_taken_back(trials, tmp_path):
    marks = tmp_path / "bad.csv"
    with pytest.raises(InputError, match=r"bad\.csv"):
        left(trials, marks)
    press(trials, marks, [1, 2, 2])
    for score in (composition.score, composition.score_blind):
        results = score(Scorer(len), trials, marks=marks)
        assert results.caption.tolist() == ["w", "z"] and set(composition.recall(results).marked_bad) == {2}
    assert composition.review(trials, marks)._repr_html_().count("Marked bad") == 2
    assert pd.read_csv(marks).image.tolist() == ["'-x", "3-4"]
    press(trials, marks, [1, 2], "Take back")
    assert len(left(trials, marks)) == 4


def test_a_mark_takes_the_rest_of_its_integration_caption_or_ladder_with_it(integration, skill, tmp_path):
    captions = integration[(integration.image == "kitchen") & (integration.level == "O") & (integration.complexity < 4)]
    for number, trials in enumerate((captions, skill[:4].assign(setting="ladder", ladder=list("aabb")))):
        press(trials, tmp_path / f"{number}.csv", [0])
        assert len(left(trials, tmp_path / f"{number}.csv")) == (4, 2)[number]


@pytest.mark.slow
def test_two_kernels_lose_none_of_each_others_marks(tmp_path):
    script = """
import sys, pathlib, pandas as pd
from vlmbook.composition.marks import set_mark
print(flush=True), input()
for n in range(50):
    trial = pd.Series({"image": f"{sys.argv[1]}{n}", "caption": "a dog", "negatives": ["a cat"]})
    set_mark(pathlib.Path("bad_trials.csv"), trial, bad=True)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "cwd": tmp_path}
    kernels = [subprocess.Popen([sys.executable, "-c", script, name], **pipes) for name in "ab"]
    for kernel in kernels:
        kernel.stdout.readline()
    for kernel in kernels:
        kernel.stdin.write(b"\n"), kernel.stdin.flush()
    assert [(kernel.communicate(), kernel.returncode)[1] for kernel in kernels] == [0, 0]
    assert pd.read_csv(tmp_path / "bad_trials.csv").image.nunique() == 100


def test_a_column_of_notes_and_a_link_to_a_shared_file_survive(trials, tmp_path):
    shared, marks = tmp_path / "shared.csv", tmp_path / "bad_trials.csv"
    press(trials, shared, [0])
    noted = pd.read_csv(shared, dtype=str).assign(**{"My notes": "- true; see café, 007"})
    noted.to_csv(shared, sep=";", index=False, encoding="utf-8-sig")
    marks.symlink_to(shared)
    press(trials, marks, [3])
    assert marks.is_symlink() and pd.read_csv(shared, dtype=str)[:1].equals(noted)
    press(trials, marks, [0, 3], "Take back")
    press(trials, marks, [1])
    assert list(pd.read_csv(shared)) == ["image", "digest", "caption", "My notes"]


def test_a_mark_that_a_spreadsheet_changed_applies_or_is_named(trials, tmp_path):
    marks = tmp_path / "bad_trials.csv"
    press(trials, marks, [0, 2, 3])
    saved = pd.read_csv(marks, dtype=str).assign(image=["123", "04-Mar", "b"])
    saved.loc[2, "digest"] = f"{int(saved.digest[2]):.2E}"
    saved.to_csv(marks, index=False)
    with pytest.warns(UserWarning, match="row 3, 4 marks no trial"):
        assert left(trials, marks) == ["x", "y", "z"]


def test_a_click_marks_the_trial_on_its_card(tmp_path):
    trials, marks = composition.write_trials("drawn", 4, design="paper"), tmp_path / "bad.csv"
    menus, cards = composition.review(trials, marks).widget().children
    menus.children[0].value = "object"
    card, mark, _ = cards.children[1].children
    mark.click()
    marked = trials.query("skill == 'object'").iloc[1]
    assert marked.caption in card.value and "<img" in card.value
    left = composition.score(Scorer(), trials, marks=marks)
    assert left.negatives.tolist() == trials.negatives.drop(marked.name).tolist()
