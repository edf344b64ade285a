"""The tables that vlmbook writes, and where it says that their numbers come from."""

import json

import pandas as pd
import pyarrow.parquet as pq
import pytest

import vlmbook as vb
from tests.test_stored_formats import V1
from vlmbook import data


def saved_and_opened(table, folder, **about):
    return data.load_table(data.save_table(table, folder / "t.parquet", kind="trials", **about))


def test_a_saved_table_keeps_its_values_and_provenance(tmp_path, monkeypatch):
    monkeypatch.setenv("VLMBOOK_RUN", "this")
    table = pd.DataFrame({"model": ["NA", "007"], "negatives": [["a", "b"], []], "correct": [True, False]})
    assert data.origin(table) == data.origin(saved_and_opened(table, tmp_path)) == "of unknown origin"
    loaded = saved_and_opened(vb.stamp(table), tmp_path, seed=3)
    assert loaded.to_dict("list") == table.to_dict("list")
    about = loaded.attrs["vlmbook"]
    assert [about["format"], about["kind"], about["seed"]] == [1, "trials", 3]
    assert about["versions"]["pandas"] == pd.__version__
    assert data.origin(table) == data.origin(loaded) == "measured in this run"
    monkeypatch.setenv("VLMBOOK_RUN", "a later one")
    assert data.origin(data.load_table(tmp_path / "t.parquet")) == f"measured on {about['created'][:10]}"


def test_an_old_result_keeps_its_date_beside_new_ones(tmp_path, monkeypatch):
    monkeypatch.setenv("VLMBOOK_RUN", "this")
    old = data.load_table(V1 / "predictions.parquet")
    then = f"measured on {old.attrs['vlmbook']['created'][:10]}"
    both = saved_and_opened(pd.concat([old, vb.stamp(old.assign(model="new"))]), tmp_path)
    assert data.origin(both[both.model != "new"]) == then
    assert data.origin(both[both.model == "new"]) == "measured in this run"
    assert data.origin(saved_and_opened(old.merge(old[["image"]]), tmp_path)) == then


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_copy_that_pandas_wrote_is_never_shown_as_new(tmp_path, monkeypatch, suffix):
    monkeypatch.setenv("VLMBOOK_RUN", "this")
    table = vb.stamp(pd.DataFrame({"model": "m", "item": [1, 2], "score": [1, 0]}))
    getattr(table, f"to_{suffix}")(tmp_path / f"copy.{suffix}", index=False)
    again = saved_and_opened(vb.read_scores(tmp_path / f"copy.{suffix}"), tmp_path)
    assert data.origin(again) == f"read from copy.{suffix}"


def test_a_table_of_a_newer_format_is_refused_by_name(tmp_path):
    path = data.save_table(pd.DataFrame({"model": ["m"]}), tmp_path / "t.parquet", kind="accuracies")
    pq.write_table(pq.read_table(path).replace_schema_metadata({"vlmbook": json.dumps({"format": 2})}), path)
    with pytest.raises(vb.InputError, match="table format 2"):
        data.read_table(path)
