import csv
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import vlmbook as vb
from vlmbook import data

COLUMNS, REQUIRED = {"model": ["name"], "top_1": ["accuracy"]}, ["model", "top_1"]
CLEAN = {"model": ["NA", "None", "007"], "top_1": [0.633, 0.5, 0.071]}
SAVED = {
    "clean.csv": "model,top_1\nNA,0.633\nNone,0.5\n007,0.071\n",
    "bom and crlf.csv": "\ufeffmodel,top_1\r\nNA,0.633\r\nNone,0.5\r\n007,0.071\r\n",
    "german.csv": "sep=;\nModel;Top 1;\nNA;0,633;\nNone;0,5;\n007;0,071;\n;;\n",
    "tabs.TSV": " Name \tAccuracy\nNA\t63.3%\n\nNone\t50 %\n007\t7,1%",
    "titled.csv": 'Results, by model, March\n\n"MODEL", "TOP-1"\n"NA", 0.633\n,\nNone ,.5\n007,7.1e-2\n',
    "records.json": pd.DataFrame(CLEAN).to_json(orient="records", indent=1).replace("0.5", '"50%"'),
    "columns.json": pd.DataFrame(CLEAN).to_json(),
    "lines.jsonl": "\ufeff" + pd.DataFrame(CLEAN).to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "lines.json": pd.DataFrame(CLEAN).to_json(orient="records", lines=True),
}


def read(source):
    table = data.read_table(source, COLUMNS, REQUIRED)
    return {"model": list(table.model), "top_1": list(data.numbers(table.top_1, source).round(6))}


def saved(folder, name, text):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@pytest.mark.parametrize("name", SAVED)
def test_text_files_as_people_save_them(tmp_path, name):
    assert read(saved(tmp_path, name, SAVED[name])) == CLEAN


def test_a_column_with_no_header_is_kept_only_if_it_holds_something(tmp_path):
    table = data.read_table(saved(tmp_path, "t.csv", ",model,top_1,note,,\n,a,1,,,\n,b,2,,best,\n"), COLUMNS)
    assert table.to_dict("list") == {
        "model": ["a", "b"],
        "top_1": ["1", "2"],
        "note": ["", ""],
        "column_4": ["", "best"],
    }


def test_workbooks_parquet_and_frames(tmp_path):
    frame = pd.DataFrame(CLEAN)
    with pd.ExcelWriter(tmp_path / "t.xlsx") as workbook:
        pd.DataFrame({"notes": ["about the model"]}).to_excel(workbook, sheet_name="Notes")
        frame.to_excel(workbook, sheet_name="Data", startrow=3, startcol=1, index=False)
        workbook.sheets["Data"]["A1"] = "A title"
    frame.set_index("model").to_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.xlsx") == read(tmp_path / "t.parquet") == read(frame) == CLEAN
    assert list(data.read_table(tmp_path / "t.xlsx", COLUMNS, REQUIRED).index) == [5, 6, 7]

    with pd.ExcelWriter(tmp_path / "two.xlsx") as workbook:
        for sheet in ("March", "April"):
            frame.to_excel(workbook, sheet_name=sheet)
    with pytest.raises(vb.InputError, match="'March', 'April' could each be the table"):
        read(tmp_path / "two.xlsx")


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("empty.csv", "", "has no rows"),
        ("header.csv", "model,top_1\n", "has no rows"),
        ("empty.json", "[]", "has no rows"),
        ("column.csv", "model,score\na,1\n", "no column 'top_1'. Its columns are model, score"),
        ("twice.csv", "model,top_1,Top 1\na,1,2\n", "two columns called 'Top 1' .columns 2 and 3"),
        ("ragged.csv", "model,top_1\na,1\n\nb,0,5\n", "row 4 has 3 cells"),
        ("quote.csv", 'model,top_1\n"a,1\nb,2\n', "row 2.*quotation mark"),
        ("word.csv", "model,top_1\na,1\nb,high\n", "row 3, column 'top_1': 'high' is not a number"),
        ("own.csv", "Name,Accuracy\na,high\n", "column 'Accuracy': 'high' is not a number"),
        ("endless.csv", "model,top_1\na,inf\n", "'inf' is not a number"),
        ("comma.csv", "model;top_1\na;1,234\n", "decimal comma or a thousands separator"),
        ("latin.csv", "model,top_1\ncafé,1\n".encode("latin-1"), "not UTF-8"),
        ("cut.jsonl", '{"model": "a", "top_1": 1}\n{"model": ', "line 2 is not valid JSON"),
        ("typo.json", '[\n{"model": a}]', "not valid JSON .*line 2 column 11"),
        ("uneven.json", '{"model": ["a"], "top_1": [1, 2]}', "columns of different lengths"),
        ("list.json", "[[1, 2]]", "row 1 is not a JSON object"),
        ("deeper.json", "[" * 200_000, "not valid JSON"),
        ("text.xlsx", "model,top_1", "not a whole xlsx"),
        ("text.parquet", "model,top_1", "not a whole Parquet"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_bad_files_name_the_cause(tmp_path, name, text, message):
    with pytest.raises(vb.InputError, match=f"{name}.*{message}"):
        read(saved(tmp_path, name, text))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(vb.InputError, match=r"absent\.csv does not exist"):
        read(tmp_path / "absent.csv")


def test_counts_may_have_thousands_separators():
    counts = data.numbers(pd.Series(["50,000", "50.889", "50 000", "1,281,167", "257", "257.0", ""]), whole=True)
    np.testing.assert_array_equal(counts, [50_000, 50_889, 50_000, 1_281_167, 257, 257, np.nan])
    with pytest.raises(vb.InputError, match="decimal point or a thousands separator"):
        data.numbers(pd.Series(["257.000"]), whole=True)


VOTES = {"model_a": ["a"], "model_b": ["b"], "winner": [], "side": ["left"], "image": [], "judge": []}


def test_a_row_of_data_is_not_taken_for_the_header(tmp_path):
    table = data.read_table(saved(tmp_path, "v.csv", "Model A,Model B,winner,type\nA,B,left,image\n"), VOTES)
    assert table.to_dict("records") == [{"model_a": "A", "model_b": "B", "winner": "left", "type": "image"}]
    assert table.attrs["headers"]["model_a"] == "Model A"


def test_merged_cells_fill_their_rows_and_no_sheet_of_votes_is_passed_over(tmp_path):
    votes = pd.DataFrame({"image": "cat.jpg", "model_a": ["x", "y"], "model_b": "z", "winner": "a"})
    votes.set_index(["image", "model_a"]).to_excel(tmp_path / "v.xlsx", merge_cells=True)
    assert data.read_table(tmp_path / "v.xlsx", VOTES).to_dict("list") == votes.to_dict("list")
    with pd.ExcelWriter(tmp_path / "v.xlsx", mode="a") as workbook:
        votes.assign(judge="me").to_excel(workbook, sheet_name="More")
    with pytest.raises(vb.InputError, match="could each be the table"):
        data.read_table(tmp_path / "v.xlsx", VOTES)


cell = st.text(st.sampled_from('ab ,;\t"\n|é=0'), min_size=1).map(str.strip).filter(bool)


@settings(derandomize=True, max_examples=80, deadline=None, database=None)
@given(st.lists(st.tuples(cell, cell), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_cells_survive_any_separator(tmp_path_factory, rows, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([REQUIRED, *rows])
    table = data.read_table(saved(tmp_path_factory.getbasetemp(), "any.csv", text.getvalue()), COLUMNS, REQUIRED)
    assert list(table.itertuples(index=False, name=None)) == rows
