"""Scores and predictions in plain tables."""

import pandas as pd
import pytest

import vlmbook as vb
from vlmbook import InputError, data
from vlmbook.data.scores import read_scores

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def folder_of(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text.replace(" / ", "\n"), "utf-8")
    return folder


def rows(scores, *columns):
    return scores[["model", "item", "score", *columns]].to_numpy().tolist()


def test_a_table_keeps_its_ids_and_its_other_columns(tmp_path):
    text = "\ufeffModel Name;Question ID;Correct;Objects;Shelf / ours;007;TRUE;3;01 / base;007;FALSE;4;02"
    scores = read_scores(folder_of(tmp_path, {"all.csv": text}) / "all.csv")
    assert rows(scores, "instruction", "objects", "shelf") == [
        ["ours", "007", 1, "007", 3, "01"],
        ["base", "007", 0, "007", 4, "02"],
    ]
    assert (data.origin(scores), scores["score"].dtype, scores["higher_is_better"].dtype) == (
        "read from all.csv",
        float,
        bool,
    )
    assert rows(read_scores(scores)) == rows(scores)


@pytest.mark.parametrize("pattern", ["{}.csv", "{}_acc.csv", "{}/results.csv", "{0}/{0}_score.csv"])
def test_a_file_for_each_model(tmp_path, pattern):
    folder_of(tmp_path, {pattern.format("base"): "id,score / 1,0", pattern.format("ours"): "id,score / 1,1"})
    assert rows(read_scores(tmp_path)) == [["base", "1", 0], ["ours", "1", 1]]


def test_a_linked_folder_is_followed_and_a_broken_link_named(tmp_path):
    folder_of(tmp_path, {"top/base.csv": "id,score / 1,0", "far/ours.csv": "id,score / 1,1"})
    (tmp_path / "top/more").symlink_to(tmp_path / "far")
    assert read_scores(tmp_path / "top")["model"].tolist() == ["base", "ours"]
    (tmp_path / "far").rename(tmp_path / "gone")
    with pytest.raises(InputError, match="more is a broken link"):
        read_scores(tmp_path / "top")


def test_a_seed_is_a_run_only_where_it_repeats_items():
    table = pd.DataFrame({"model": "m", "id": [1, 1, 2, 2], "seed": [0, 1, 0, 1], "score": [1, 0, 1, 1]})
    assert read_scores(table)["run"].tolist() == [0, 1, 0, 1]
    assert not {"run", "seed"} & set(read_scores(table.assign(id=range(4))))


def test_a_column_called_origin_is_not_overwritten(tmp_path):
    scores = read_scores(folder_of(tmp_path, {"m.csv": "id,score,origin / 1,1,Peru"}) / "m.csv")
    assert rows(scores, "item_origin", "origin") == [["m", "1", 1, "Peru", "read from m.csv"]]


def test_a_table_that_only_looks_like_vlmevalkits_is_read_as_any_other(tmp_path):
    text = "index;question;answer;prediction;rating / 1;Why?;A;B;0,5"
    scores = read_scores(folder_of(tmp_path, {"gpt_4_results.csv": text, "llava_results.csv": text}))
    assert rows(scores, "answer", "reference") == [["gpt_4", "1", 0.5, "B", "A"], ["llava", "1", 0.5, "B", "A"]]


def test_the_direction_comes_from_a_column_or_the_metric():
    table = pd.DataFrame({"model": ["m"], "id": 1, "WER": 0.2, "cost": 3})
    assert not read_scores(table, score="WER")["higher_is_better"].item()
    assert read_scores(table, score="cost")["higher_is_better"].item()
    assert not read_scores(table.assign(higher_is_better="FALSE"), score="cost")["higher_is_better"].item()


def test_items_are_paired_by_what_repeats():
    table = pd.DataFrame({"model": [*"aabb"], "instruction": "Describe", "image": [*"xyxy"], "score": 1})
    assert read_scores(table)["item"].tolist() == ["x/Describe", "y/Describe"] * 2
    with pytest.warns(UserWarning, match="took 'prompt' as the item"):
        scores = read_scores(pd.DataFrame({"id": range(4), "model": [*"aabb"], "prompt": [*"pqpq"], "score": 1}))
    assert scores["item"].tolist() == [*"pqpq"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Model,ID,Points / x,1,3", "no column 'score'. Its columns are Model, ID, Points. .* score="),
        ("Model,Brief,Score / x,1,3", "no column 'instruction'. .* instruction="),
        ("Model,ID,Score / x,1,good", "row 2, column 'Score': 'good' is not a number"),
        ("Model,ID,Score / ,1,3", "row 2: the model's name is missing"),
        ("Model,ID,Score / x,1,3 / x,1,4", "repeat a model and an item, first 'x' on '1'"),
        ("Model,ID,Score / x,000123,3 / y,123,4", "'000123' where another has '123'"),
        ("ID,Score / 1,3 / 2,4 / Total,7", "row 4: 'Total' is a summary"),
        ("ID,Label,Prediction / 1,n01,7", "do not name the classes as the labels do"),
        ("ID,Label,Prediction / 1,1,0 / 2,2,1 / 3,3,2", "do not name the classes as the labels do"),
        ("ID,Label,Prediction / 1,1,0 / 2,2,1 / 3,3,2 / 4,9,1", "do not name the classes as the labels do"),
        ("ID,Label,Prediction / 1,0,1 / 2,1,2 / 3,2,3", "do not name the classes as the labels do"),
    ],
)
def test_bad_files_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_scores(folder_of(tmp_path, {"scores.csv": text}))


def test_predictions_are_scored_against_a_file_of_labels(tmp_path):
    files = {
        "labels.csv": "file_name,label,pose / b.jpg,2,odd / a.jpg,1,usual",
        "net.csv": "file_name,predicted_class,predicted_probability / val/a.jpg,1.0,0.9 / val/b.jpg,1,0.4",
    }
    scores = read_scores(folder_of(tmp_path, files), labels=tmp_path / "labels.csv")
    assert rows(scores, "label", "prediction", "confidence", "pose") == [
        ["net", "val/a.jpg", 1, 1, 1, 0.9, "usual"],
        ["net", "val/b.jpg", 0, 2, 1, 0.4, "odd"],
    ]
    with pytest.raises(InputError, match=r"row 3: 'val/b\.jpg' is not among the labels"):
        read_scores(tmp_path / "net.csv", labels=pd.DataFrame({"image": ["a.jpg"], "label": 1}))


def test_a_class_is_the_same_in_another_spelling():
    labels, predictions = ["tabby_cat", "dog", "007", "1", "C", "c"], ["Tabby cat", "dog", "7", "-1", "c", "c"]
    scores = read_scores(pd.DataFrame({"id": range(6), "label": labels, "prediction": predictions}))
    assert scores["score"].tolist() == [1, 1, 1, 0, 0, 1]


def test_a_file_name_that_two_images_share_gives_neither_a_label():
    predictions = pd.DataFrame({"image": ["cat/1.jpg", "dog/1.jpg"], "prediction": "cat"})
    with pytest.raises(InputError, match="No item is in the table of labels"):
        read_scores(predictions, labels=pd.DataFrame({"image": ["1.jpg"], "label": "cat"}))


def measured(**columns):
    return vb.stamp(pd.DataFrame({"model": "m", "item": range(3), "score": [1, 0, 1]} | columns))


def test_metadata_joins_by_file_name_and_a_gap_is_counted(tmp_path):
    scores = measured(item=["cat/1.jpg", "dog/2.jpg", "dog/3.jpg"])
    about = folder_of(tmp_path, {"about.csv": "\ufeffFile name;Camera;Blur / 2.jpg;007;0.5 / 1.jpg;NA;1"}) / "about.csv"
    joined = read_scores(scores, metadata=about)
    pd.testing.assert_frame_equal(joined.drop(columns=["camera", "blur"]), scores)
    assert joined.camera[:2].tolist() == ["NA", "007"] and joined.blur[:2].tolist() == [1, 0.5]
    assert vb.slices(joined, "camera").missing.tolist() == [1, 1]
    with pytest.raises(InputError, match="No item is in the metadata"):
        read_scores(scores.assign(item=["cat/1.jpg", "dog/1.jpg", "dog/3.jpg"]), metadata=about)
    with pytest.raises(InputError, match="rows that differ"):
        read_scores(scores, metadata=pd.DataFrame({"item": "cat/1.jpg", "camera": ["a", "b"]}))


def test_metadata_erases_nothing():
    scores = measured(label=["x", "y", "z"], confidence=0.5).set_axis([0, 0, 0])
    about = {"id": [0, 1, None], "label": ["cat", None, "dog"], "confidence": 3, "tags": [["a"]] * 3, "origin": "Peru"}
    joined = read_scores(scores, metadata=pd.DataFrame(about))
    assert joined.label.tolist() == ["cat", "y", "z"] and joined.confidence.tolist() == [0.5] * 3
    assert joined.iloc[0][["origin", "item_origin", "tags"]].tolist() == ["measured", "Peru", ["a"]]


def test_an_images_metadata_goes_to_its_questions_and_is_no_model(tmp_path):
    files = {"m.csv": "id,image_id,score / 1,2,1 / 2,2,0 / 3,1,1", "about.csv": "image_id,people / 1,10 / 2,0"}
    scores = read_scores(folder_of(tmp_path, files), metadata=tmp_path / "about.csv")
    assert rows(scores, "people") == [["m", "1", 1, 0], ["m", "2", 0, 0], ["m", "3", 1, 10]]


@pytest.mark.slow
def test_imagenet_x_gives_its_accuracies(mirror):
    scores = read_scores(mirror / "imagenet_x/predictions", labels=mirror / "imagenet_x/filename_label.csv")
    accuracies = scores.groupby("model")["score"].mean().to_dict()
    assert accuracies == pytest.approx({"ResNet50": 0.76130, "SimCLR": 0.68142, "ViT": 0.78006})
