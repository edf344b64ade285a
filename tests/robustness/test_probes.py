import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import normalize

from vlmbook import InputError, robustness
from vlmbook.robustness import probes

from .conftest import Pixels


@pytest.fixture
def sets(domains):
    return list(map(robustness.image_folder, domains))


def rows_of(dataset):
    return normalize(Pixels().embed_images(dataset.paths))


@pytest.mark.parametrize(("count", "width", "classes"), [(7, 50, 7), (60, 8, 3), (12, 12, 2)])
def test_a_probe_is_scikit_learns(count, width, classes):
    rng = np.random.default_rng(0)
    rows, queries, targets = normalize(rng.normal(size=(count, width))), rng.normal(size=(30, width)), np.arange(count)
    peer = RidgeClassifier(alpha=probes.PENALTY).fit(rows, targets % classes)
    scores = probes.fit_probe(rows, targets % classes, classes)(queries)
    np.testing.assert_allclose(scores[:, 1] if classes == 2 else scores, peer.decision_function(queries), atol=1e-4)


def test_a_whole_source_gives_scikit_learns_accuracy_once(sets):
    photos, sketches, _ = sets
    [row] = robustness.probe_results(Pixels(), photos, sketches, shots=24).itertuples()
    said = RidgeClassifier(alpha=probes.PENALTY).fit(rows_of(photos), photos.targets).predict(rows_of(sketches))
    wrong = np.flatnonzero(said != sketches.targets)
    assert (row.accuracy, row.n, row.partial) == (pytest.approx(1 - len(wrong) / 72), 72, False)
    by_image = probes.probe_predictions(Pixels(), photos, sketches, False)
    assert by_image.prediction.tolist() == [sketches.classes[i].label for i in said]


def test_there_is_a_model_for_each_backbone_source_size_and_seed(sets):
    table = robustness.probe_results([Pixels(), Pixels(48)], sets[:2], sets, shots=(1, 4), seeds=3, dimensions=[8, 99])
    assert table.model.nunique() == (3 + 2) * 2 * 2 * 3 == len(table) / 3
    assert table.groupby("dataset").n.first().to_dict() == {"photos": 48, "sketches": 48, "cartoons": 72}
    means = table.query("source == 'photos' and dimensions == 192").groupby(["dataset", "shots"]).accuracy.mean()
    assert means["photos", 4] > means["photos", 1] > 0.4
    assert means["photos", 4] > means["cartoons", 4]
    again = robustness.probe_results(Pixels(48), sets[:2], sets, shots=4, seeds=1)
    assert again.merge(table, on=["model", "dataset", "accuracy"]).shape[0] == len(again)


def test_no_image_is_both_trained_and_tested_on_whatever_its_name(sets, domains, tmp_path):
    copy = robustness.image_folder(shutil.copytree(domains[0], tmp_path / "copy"))
    [pool], tests = probes.separate([sets[0]], [sets[0], copy], 4, seed=0)
    for test in tests:
        assert (len(pool), len(test)) == (24, 48)
        assert {example.image for example in pool.examples}.isdisjoint(example.image for example in test.examples)
    few = replace(sets[1], examples=sets[1].examples + sets[0].examples[:2])
    with pytest.warns(UserWarning, match="2 training images of photos are copies of test images"):
        [pool], [test] = probes.separate([sets[0]], [few], 4, seed=0)
    assert (len(pool), len(test)) == (70, 74)


def test_near_duplicates_are_reported(sets, domains, tmp_path):
    shift = shutil.copytree(domains[1], tmp_path / "shift")
    Image.open(domains[0] / "dog/3.png").resize((32, 32), Image.Resampling.LANCZOS).save(shift / "dog/twin.png")
    with pytest.warns(UserWarning, match=r"1 test images are near-duplicates.*dog/twin\.png and photos: dog/3\.png"):
        table = robustness.probe_results(Pixels(), sets[0], [robustness.image_folder(shift), sets[2]], shots=1, seeds=1)
    assert table.near_duplicates.tolist() == [1, 0]


def test_classes_are_matched_by_name_and_not_by_place(sets, domains, tmp_path):
    fewer = shutil.copytree(domains[1], tmp_path / "fewer", ignore=shutil.ignore_patterns("cat"))
    assert probes.probe_predictions(Pixels(), sets[0], robustness.image_folder(fewer), False).correct.mean() > 0.8
    with pytest.raises(InputError, match="shows 'cat', and fewer has no such image"):
        robustness.probe_results(Pixels(), robustness.image_folder(fewer), sets[0], shots=1)


def test_a_mixture_and_its_ensemble_have_the_size_of_their_parts(domains, monkeypatch):
    sizes, fit = [], probes.fit_probe
    monkeypatch.setattr(
        "vlmbook.robustness.probes.fit_probe", lambda rows, *rest: sizes.append(len(rows)) or fit(rows, *rest)
    )
    experiment = robustness.load_experiment(domains[:2], train_per_class=8, every_source=True)
    mixtures = [("photos", "sketches")]
    table = robustness.probe_results(Pixels(), experiment.train, experiment.tests, 4, 1, mixtures=mixtures)
    assert list(table.source.unique()) == ["photos", "sketches", "photos+sketches", "ensemble of photos and sketches"]
    assert sizes == [12, 12, 12, 6, 6]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"shots": 0}, "whole numbers from 1"),
        ({"shots": []}, "`shots` is empty"),
        ({"shots": 99}, "too few for 99 shots"),
        ({"shots": 2, "mixtures": [("photos", "sketchs")]}, "Did you mean 'sketches'"),
        ({"shots": 3, "mixtures": [("photos", "sketches")]}, "even `shots`"),
        ({"layers": 2}, "Give it to vb.load_model"),
    ],
)
def test_bad_settings_are_named(sets, options, message):
    with pytest.raises(InputError, match=message):
        robustness.probe_results(Pixels(), sets[:2], sets[2], **options)


def test_an_unreadable_image_is_named_or_skipped_and_counted(sets, domains, tiny_model, tmp_path):
    (shutil.copytree(domains[1], tmp_path / "shift") / "cat/0.png").write_bytes(b"not an image")
    shift = robustness.image_folder(tmp_path / "shift")
    with pytest.raises(InputError, match=r"0\.png.*skip_unreadable=True"):
        robustness.probe_results(tiny_model, sets[0], shift, shots=1)
    with pytest.warns(UserWarning, match="Skipped 1"):
        table = robustness.probe_results(tiny_model, sets[0], shift, shots=1, seeds=1, skip_unreadable=True)
    pd.testing.assert_frame_equal(table[["n", "skipped"]], pd.DataFrame({"n": [71], "skipped": [1]}))
