"""A folder above the user's files may be hidden, or be "..". Only what lies inside the given one can be junk."""

import json

import pytest

from vlmbook import arena, composition


@pytest.fixture(params=[".cache/data", "work/../data"])
def folder(request, tmp_path):
    (tmp_path / "work").mkdir()
    (tmp_path / request.param).mkdir(parents=True)
    return tmp_path / request.param


def test_sugarcrepe(folder):
    entry = {"filename": "1.jpg", "caption": "A red cup.", "negative_caption": "A blue cup."}
    (folder / "replace_att.json").write_text(json.dumps({"0": entry}))
    assert composition.read_sugarcrepe(folder).caption.tolist() == ["A red cup."]


def test_pairs_with_no_winner(folder):
    (folder / "pairs.csv").write_text("instruction,model_a,model_b,answer_a,answer_b\nWhy?,one,two,Because.,No.\n")
    assert arena.read_battles(folder / "pairs.csv", unjudged=True).model_a.tolist() == ["one"]
