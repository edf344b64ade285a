"""Why does my number differ?"""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import vlmbook as vb
from tests.figures import faults, markers
from tests.robustness.conftest import Classifier
from vlmbook import robustness
from vlmbook.data import drawn
from vlmbook.datasets import imagenet
from vlmbook.datasets.dataset import imagenet_classes
from vlmbook.models import adapters, vary
from vlmbook.robustness.differences import Differences, why_different

ONE_IMAGE = 1 / 256  # stock transformers gave the reference figures in bfloat16, and the table is in float32


def by_change(found, column="accuracy"):
    return found.table.set_index("change")[column].to_dict()


def made(expected=None, *, n=200, whole=None, **wrong):
    """Each change gets the images in its range wrong. As run, the first tenth are wrong."""
    tables = [
        pd.DataFrame({"image": range(n), "correct": ~np.isin(range(n), misses), "change": change})
        for change, misses in {"as run": range(n // 10), **wrong}.items()
    ]
    return Differences(
        pd.concat(tables).assign(model="m", dataset="mine", label="x", topic="text", expected=whole or n), expected
    )


def test_each_change_is_one_change_and_a_rerun_comes_from_the_store(tiny_spec, cache, monkeypatch):
    shapes, template = robustness.image_folder(drawn.shapes(2)), "A {}, drawn."
    model = vb.load_model(tiny_spec, "cpu", "float32")
    options = {"templates": template, "their_templates": ["the {}"], "their_names": {shapes.classes[0].label: "blob"}}
    found = why_different(model, shapes, **options)
    assert set(found.table.topic) == {"templates", "class names", "text", "image", "activation", "precision"}

    renamed = replace(shapes, classes=(shapes.classes[0]._replace(names=("blob",)), *shapes.classes[1:]))
    for change, arguments in {
        "as run": (model, shapes, template),
        "OpenAI's 80 templates": (model, shapes),
        "their templates": (model, shapes, "the {}"),
        "their class names": (model, renamed, template),
        "punctuation removed": (model, shapes, "A {} drawn"),
        "squashed without cropping": (vary(model, resize="squash"), shapes, template),
        "QuickGELU": (vary(model, activation="quick_gelu"), shapes, template),
    }.items():
        ours = found.predictions[found.predictions.change == change]
        np.testing.assert_allclose(ours.confidence, robustness.zero_shot(*arguments).confidence, atol=1e-5)

    monkeypatch.setattr(adapters, "build", None)
    again = why_different(vb.load_model(tiny_spec, "cpu", "float32"), shapes, **options)
    pd.testing.assert_frame_equal(again.table, found.table)


def test_class_names_and_subsets(tree, oracle):
    wnids = imagenet.wnids()
    dataset = robustness.image_folder(tree({f"{wnids[0]}/a.png": 0, f"{wnids[1]}/b.png": 1, f"{wnids[2]}/c.png": 7}))
    found = why_different(oracle, dataset, templates="{}", only=["class names", "class subset"])
    assert {"tench, Tinca tinca", "great_white_shark"} <= set(oracle.texts)
    wider = found.predictions[found.predictions.change == "997 more classes to choose from"]
    assert wider.prediction.tolist() == ["tench", "goldfish", "rooster"]


def test_a_classifier_is_varied_in_its_classes_and_takes_no_prompts(tree):
    wnids = imagenet.wnids()
    dataset = robustness.image_folder(tree({f"{wnids[0]}/a.png": 0, f"{wnids[1]}/b.png": 1}))
    model = Classifier({0: {0: 1, 500: 2}, 1: {1: 1}})
    found = why_different(model, dataset, 50)
    assert (found.accuracy, by_change(found, "matches")) == (1, {"998 more classes to choose from": True})

    among_all = replace(dataset, classes=imagenet_classes())
    assert by_change(why_different(model, among_all)) == {"only the 2 classes that have images": 1}
    for options, message in [
        ({"templates": "{}"}, "reads no prompts"),
        ({"expected": "73.8%"}, "such as 0.738 or 73.8"),
        ({"only": "clas subset"}, "Did you mean 'class subset'"),
        ({"only": "border"}, "Nothing under 'border' applies"),
    ]:
        with pytest.raises(vb.InputError, match=message):
            why_different(model, dataset, **options)


def test_objectnets_border(tree, oracle, tiny_model):
    wnids = imagenet.wnids()
    framed = robustness.image_folder(tree({f"{wnids[index]}/a.png": index for index in range(2)}, border=2))
    found = why_different(oracle, replace(framed, border=2), templates="{}", only="border")
    assert (found.accuracy, by_change(found)) == (1, {"the border kept": 0.5})

    found = why_different(tiny_model, replace(framed, name="objectnet"), templates="{}", only="the red border cropped")
    cropped = robustness.zero_shot(tiny_model, replace(framed, border=2), "{}")
    assert found.predictions.confidence.tolist()[2:] == cropped.confidence.tolist()


def test_changes_are_ranked_with_paired_tests():
    found = made(small=range(1, 22), large=range(60), better=range(10))
    assert by_change(found, "difference") == pytest.approx({"large": -0.2, "better": 0.05, "small": -0.005})
    assert found.table[["change", "gained", "lost", "beyond_noise"]].to_numpy().tolist() == [
        ["large", 0, 40, True],
        ["better", 10, 0, True],
        ["small", 1, 2, False],
    ]
    assert found.table.p_holm.tolist() == pytest.approx([3 * binomtest(0, 40).pvalue, 2 * binomtest(0, 10).pvalue, 1])


@pytest.mark.parametrize(
    ("found", "conclusive", "words"),
    [
        (
            made(a=range(60), b=range(21)),
            True,
            "scores 90.0%. With a, it scores 70.0%. That change lowers accuracy by 20",
        ),
        (made(0.7, a=range(60), b=range(90)), True, "expected 70.0%. With a, it scores 70.0%. That change lowers"),
        (made(0.7, a=range(60), b=range(1, 61)), False, "also fits 'b', so check"),
        (made(0.89, a=range(22)), False, "With a, it scores 89.0%. Cannot tell whether that change raises"),
        (made(0.5, a=range(60), b=range(21)), False, "Cannot tell why: no single change .* nearest is 70.0%, with a"),
        (made(0.901, a=range(60)), True, "the two agree"),
        (made(0.88, whole=5000, a=range(24)), False, "the two agree, as far as 200 images can tell"),
        (made(n=2000, a=range(201), b=range(200)), True, "For that change, the effect is small"),
        (made(n=1000, a=range(101), b=range(100, 200)), False, "With b, it scores 90.0%. Cannot tell"),
    ],
)
def test_the_finding(found, conclusive, words):
    assert re.search(words, found.finding.text) and found.finding.conclusive == conclusive


def test_the_plot():
    found = made(0.3, **{"<b>$x$": range(60), "better": range(10)})
    [ax] = (figure := robustness.plot_differences(found)).axes
    np.testing.assert_allclose(markers(ax), [[-20, 0], [5, 1]])
    assert ax.get_xlim()[0] < -60 and list(faults(figure)) == []  # the expected accuracy is in view


def test_siglip2s_recorded_table_has_the_stock_librarys_figures_and_is_the_manuals():
    """tests/models/test_real_weights.py measures some of its rows again."""
    found = Differences(vb.recorded("siglip2_differences"), 0.738)
    scores = by_change(found)
    changes = ["punctuation kept", "punctuation kept and capitals kept"]
    assert [found.accuracy, *map(scores.get, changes)] == pytest.approx([0.859, 0.840, 0.738], abs=ONE_IMAGE)

    page = " ".join((Path(__file__).parents[2] / "docs/differences.md").read_text().replace("\n> ", " ").split())
    assert found.finding.text in page
