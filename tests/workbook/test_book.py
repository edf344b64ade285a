"""What a Workbook loads, and what it says of the tables that an output rests on."""

import pandas as pd
import pytest

import vlmbook as vb
from vlmbook.workbook import book as books
from vlmbook.workbook.results import Contents


def scores(model="mine"):
    return vb.stamp(
        pd.DataFrame(
            {
                "model": model,
                "dataset": "my_photos",
                "image": [1, 1, 2],
                "item": [*"abc"],
                "setting": "skill",
                "score": 1.0,
            }
        )
    )


def theirs():
    return vb.stamp(pd.DataFrame({"model": "theirs", "dataset": "pacs_sketch", "item": [1, 2]}), "published")


def test_a_model_goes_by_the_name_under_which_it_was_measured(tmp_path, tiny_spec, tiny_model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(books, "notebook_parameters", lambda: {"models": [tiny_spec.replace("tiny=", "mine=", 1)]})
        vb.Workbook(tmp_path).keep(scores(), "scores")
    book = vb.Workbook(results=tmp_path)
    book.measured("scores")
    model = book.model("mine")
    assert model.name == "mine" and model.embed_texts(["a cat"]) == pytest.approx(
        tiny_model.embed_texts(["a cat"]), abs=0.02
    )
    with pytest.raises(vb.InputError, match="Unknown model 'yours'"):
        book.model("yours")


@pytest.mark.parametrize(
    ("sources", "footer", "role"),
    [
        ([scores(), None, scores("other")], "Data: my_photos, n = 3 trials on 2 images, measured in this run.", "own"),
        ([pd.DataFrame({"a": [1]})], "Data: A table, n = 1 row, of unknown origin.", "own"),
        (
            [theirs().merge(pd.DataFrame({"model": ["theirs"]}))],
            "Data: PACS sketches, n = 2 items, published.",
            "reference",
        ),
        (
            [pd.concat([theirs(), scores()])],
            "Data: PACS sketches, n = 2 items, published; my_photos, n = 3 trials on 2 images, measured in this run.",
            "own",
        ),
        (
            [vb.stamp(scores("theirs"), "recorded"), scores()],
            "Data: my_photos, n = 3 trials on 2 images, recorded and measured in this run.",
            "own",
        ),
        ([], "", "detail"),
    ],
)
def test_the_footer_and_the_place_on_the_page_are_read_from_the_tables(tmp_path, sources, footer, role):
    vb.Workbook(tmp_path).table(scores(), "scores", "Scores", *sources)
    [item] = Contents.read(tmp_path).items
    assert (item.footer, item.role) == (footer, role)


def test_a_missing_results_folder_is_named(tmp_path):
    with pytest.raises(vb.InputError, match="is not a folder"):
        vb.Workbook(results=tmp_path / "absent").measured("scores")


def test_a_change_of_working_folder_moves_neither_the_outputs_nor_the_results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    book = vb.Workbook("paper", results="paper")
    book.keep(scores(), "before")
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir(tmp_path / "elsewhere")
    book.keep(book.measured("before"), "after")
    assert sorted(path.stem for path in tmp_path.glob("paper/*.parquet")) == ["after", "before"]
    assert not list(tmp_path.glob("elsewhere/*"))


def test_estimates_are_typeset_for_a_paper_and_saved_in_full(tmp_path):
    hits = pd.DataFrame({"model": "mine", "item": range(3), "score": [1, 1, 0]})
    vb.Workbook(tmp_path).table(vb.summarize(hits), "means", "Means", hits)
    assert "66.7 {[}9.4, 99.2{]}" in (tmp_path / "means.tex").read_text()
    assert pd.read_csv(tmp_path / "means.csv").estimate.item() == pytest.approx(2 / 3)


def test_a_reports_scores_hold_no_baseline_and_ask_nothing_twice(tmp_path):
    def hits(*datasets, model="mine", **more):
        return vb.stamp(pd.DataFrame({"model": model, "dataset": datasets, "item": "a", "score": 1.0, **more}))

    book = vb.Workbook(tmp_path, results=tmp_path)
    book.keep(hits("imagenet", "imagenet_r", "imagenet_on_imagenet_r", "cats_on_mats"), "predictions")
    book.keep(hits(*"vwxyz", setting=["skill", "pair", "ladder", "composed", "decomposed"]), "composition_results")
    book.keep(hits("imagenet", model="other"), "standard_scores")
    for name in ("probes", "source_and_size", "composition_blind"):
        book.keep(hits("imagenet", model="a baseline"), name)
    assert {name: table.dataset.tolist() for name, table in book.scores().items()} == {
        "composition_results": ["v", "w"],
        "predictions": ["imagenet", "imagenet_r", "cats_on_mats"],
        "standard_scores": ["imagenet (standard_scores)"],
    }
