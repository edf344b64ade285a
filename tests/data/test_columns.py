import warnings
from pathlib import Path

import pandas as pd
import pytest

from vlmbook import InputError, data

COLUMNS = {"instruction": ["uid", "prompt"], "image": ["file"]}
VOTES = pd.DataFrame({"UID": [1, 2], "Prompt": ["p", "p"], "Brief ID": ["b", "c"], "image": ["x", "y"]})


@pytest.fixture(autouse=True)
def _no_other_warning():
    with warnings.catch_warnings(action="error"):
        yield


def test_a_choice_among_columns_is_said_with_the_way_to_change_it():
    with pytest.warns(match="took the column 'UID' as instruction, and not 'Prompt'.*rename it to 'instruction'"):
        assert list(data.read_table(VOTES, COLUMNS).instruction) == [1, 2]
    with pytest.warns(match="give its name as instruction="):
        data.read_table(VOTES, COLUMNS, named={"instruction": None})
    assert list(data.read_table(VOTES.assign(instruction="own"), COLUMNS).instruction) == ["own", "own"]


def test_a_column_named_outright_wins_and_no_other_is_lost():
    table = data.read_table(VOTES.assign(instruction="own"), COLUMNS, named={"instruction": "brief id"})
    assert table.iloc[0].to_dict() == {
        "uid": 1,
        "prompt": "p",
        "instruction": "b",
        "image": "x",
        "instruction_5": "own",
    }
    assert data.header_of(table.instruction) == "Brief ID"
    by_image = data.read_table(VOTES, COLUMNS, named={"instruction": "image"})
    assert list(by_image.instruction) == list(by_image.image) == ["x", "y"]


def test_a_missing_column_lists_the_users_own():
    own = "Its columns are UID, Prompt, Brief ID, image."
    with pytest.raises(InputError, match=f"no column 'task'. {own} Give one of those as instruction="):
        data.read_table(VOTES, COLUMNS, named={"instruction": "task"})
    table = data.read_table(VOTES, COLUMNS, named={"instruction": "uid"})
    assert own in str(data.missing_columns(table, "v.csv", ["winner"]))


def test_unicode_forms_and_kinds_of_space_are_one_name():
    spellings = ["café 7b", "cafe\u0301 7b", "café\u00a07b", " café\u3000 7b\u200b"]
    assert set(data.names(pd.Series([*spellings, "Café 7b", None]))) == {"café 7b", "Café 7b", ""}
    assert set(map(data.plain_name, spellings)) == {"café_7b"}


def test_one_thing_stands_for_a_list_of_it():
    for one in ("judge.csv", Path("judge.csv"), VOTES, 3):
        [found] = data.as_list(one)
        assert found is one
    assert data.as_list(("a", "b")) == data.as_list(iter("ab")) == ["a", "b"]
    assert data.as_list(None) == []
