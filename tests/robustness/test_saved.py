"""Another tool's predictions."""

import pytest

from vlmbook import InputError, robustness


def test_saved_predictions_need_no_image(tmp_path):
    labels, theirs = tmp_path / "labels.csv", tmp_path / "theirs.csv"
    labels.write_text("file_name,label\na.jpg,cat\nb.jpg,dog\nc.jpg,dog\n")
    theirs.write_text("image,prediction,confidence\n/gone/c.jpg,cat,0.7\n/gone/a.jpg,Cat,0.9\n/gone/b.jpg,dog,0.6\n")
    experiment = robustness.load_experiment(labels, train_per_class=20)
    for scores in (robustness.read_predictions(theirs, labels), experiment.read(theirs)):
        assert scores.set_index("item").score.to_dict() == {"a.jpg": 1, "b.jpg": 1, "c.jpg": 0}
        assert set(scores.origin) == {"read from theirs.csv"}
    assert experiment.notes == []


def test_a_saved_prediction_is_not_matched_to_a_namesake_in_another_class(tree, tmp_path):
    dataset = robustness.image_folder(tree({"cat/1.png": 0, "dog/2.png": 0}))
    (tmp_path / "theirs.csv").write_text("image,prediction\n/gone/dog/1.png,dog\n")
    with pytest.raises(InputError, match=r"has no image '/gone/dog/1\.png'"):
        robustness.read_predictions(tmp_path / "theirs.csv", dataset)
    (tmp_path / "theirs.csv").write_text("image,prediction\n/gone/flat/1.png,dog\n")
    assert robustness.read_predictions(tmp_path / "theirs.csv", dataset).image.tolist() == ["cat/1.png"]
