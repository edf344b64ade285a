"""The notebooks as `make figures` runs them, but in this process and with no pixels drawn."""

import json

import pandas as pd
import pytest
import timm
import torch

import vlmbook as vb
from tests import tiny
from tests.datasets.test_layouts import write_export
from tests.workbook.toys import InProcess
from vlmbook import robustness
from vlmbook.cli import main
from vlmbook.data.files import bundled
from vlmbook.display import render
from vlmbook.workbook import kernel, run

from .conftest import CLASSES

GOLDFISH, HAMMER, STINGRAY = "n01443537", "n03481172", "n01498041"
LAYOUTS = {
    "imagenet/val": [GOLDFISH, HAMMER, STINGRAY],
    "imagenet_v2/imagenetv2-matched-frequency-format-val": ["1", "10", "587"],
    "imagenet_r/imagenet-r": [GOLDFISH, HAMMER],
    "imagenet_sketch/sketch": [GOLDFISH, HAMMER],
    "imagenet_a/imagenet-a": [STINGRAY],
    "objectnet/objectnet-1.0/images": ["hammer", "squeegee"],
}


class CodeCells(InProcess):
    def __call__(self, notebook, executed, *rest):
        cells = json.loads(notebook.read_text())["cells"]
        code = [cell for cell in cells if cell["cell_type"] == "code"]
        executed.write_text(json.dumps({"cells": [cells[0], *code]}))
        return super().__call__(executed, executed, *rest)


@pytest.fixture
def figures(tmp_path, monkeypatch):
    """Runs `vlmbook figures`, and returns a function that lists one kind of output of one notebook."""
    monkeypatch.setattr(kernel, "execute", CodeCells(monkeypatch))
    monkeypatch.setattr(run, "_MOST_AT_ONCE", 1)
    monkeypatch.setattr(render, "settle", lambda figure, *_, **__: figure.bbox_inches)
    monkeypatch.setattr(render, "drawn", lambda *_, **__: b"")
    monkeypatch.chdir(bundled("notebooks"))

    def outputs(notebook, kind, field="name"):
        [contents] = (tmp_path / "figures").glob(f"{notebook}*/contents.json")
        return [item[field] for item in json.loads(contents.read_text())["items"] if item["kind"] == kind]

    def figures(*arguments):
        assert main(["figures", "--strict", "--output", str(tmp_path / "figures"), *map(str, arguments)]) == 0
        return outputs

    return figures


@pytest.fixture(scope="module")
def classifiers(tmp_path_factory):
    """The specs of two small classifiers of the domains' classes."""
    folder = tmp_path_factory.mktemp("classifiers")
    (folder / "classes.txt").write_text("\n".join(CLASSES))
    (folder / "args.yaml").write_text("{model: test_resnet, img_size: 32}")
    for seed, name in enumerate(["before", "after"]):
        torch.manual_seed(0)
        torch.save(
            tiny.shaken(timm.create_model("test_resnet", num_classes=3), seed).state_dict(), folder / f"{name}.pth"
        )
    return [f"{name}=timm:test_resnet/{folder}/{name}.pth" for name in ("before", "after")]


def test_own_folders_end_in_a_finding_for_each_model(figures, domains, classifiers, tiny_spec, tmp_path):
    theirs = [(path, path.parent.name) for domain in domains for path in domain.glob("*/*.png")]
    pd.DataFrame(theirs, columns=["file", "pred"]).to_csv(tmp_path / "perfect.csv", index=False)
    settings = [f"datasets={','.join(map(str, domains))}", f"backbones={classifiers[0]}"]
    settings += [f"fine_tuned={','.join(classifiers)}", f"prediction_files={tmp_path / 'perfect.csv'}"]
    outputs = figures("--only", "1", "--models", tiny_spec, "--set", *settings)

    names = ["tiny", "before", "after", "0.5 before + 0.5 after (weights)", "perfect"]
    assert outputs("11", "finding", "model") == names
    assert all("across 2 shifts" in text and "95% interval" in text for text in outputs("11", "finding"))
    assert outputs("11", "figure") == ["effective_robustness", "class_drops"]
    assert not [footer for footer in outputs("11", "figure", "footer") if "recorded" in footer or "published" in footer]
    measured = tmp_path / "figures/10_zero_shot"
    probes, predictions, path = (
        pd.read_parquet(measured / f"{n}.parquet") for n in ("probes", "predictions", "fine_tuning")
    )
    assert probes.model.nunique() >= 30
    assert (
        set(probes.n[probes.dataset == "photos"])
        == set(predictions.query("dataset == 'photos'").model.value_counts())
        == {36}
    )

    assert "fine_tuning" in outputs("10", "figure")
    alone = robustness.accuracy(predictions).set_index(["model", "dataset"]).accuracy
    steps = path.set_index(["mixing", "weight", "dataset"]).accuracy.sort_index()
    for step, model in {("weights", 0): "before", ("outputs", 1): "after", ("weights", 0.5): names[3]}.items():
        assert steps[step].to_dict() == alone[model].to_dict()


def test_a_wide_table_of_ones_own_shifts(figures, tmp_path):
    rows = [f"run,{step},{50 + 5 * step},{30 + 5 * step + step % 2}" for step in range(6)]
    (tmp_path / "runs.csv").write_text("\n".join(["job,epoch,Day,Night", *rows]))
    outputs = figures("--only", "11", "--set", f"yours={tmp_path / 'runs.csv'}", "model_columns=job,epoch")
    assert sorted(outputs("11", "finding", "model")) == [f"run/{step}" for step in range(6)]
    assert outputs("11", "figure") == ["effective_robustness"]
    assert any("their own baseline" in sentence for sentence in outputs("11", "sentence"))


def test_the_controlled_experiment_on_own_folders(figures, domains, classifiers):
    settings = [f"datasets={domains[0]},{domains[1]}", f"backbone={classifiers[0]}", "shots=2,4", "seeds=3"]
    outputs = figures("--only", "12", "--set", *settings)
    assert outputs("12", "figure") == ["sources", "size", "mixtures"]
    assert len(outputs("12", "finding")) == 1 + 2 + 3


@pytest.mark.parametrize(
    ("templates", "own", "other"),
    [([], ("{}",), ("a photo of a {}",)), (None, ("{}",), None), ("my {}", ("my {}",), ("my {}",))],
)
def test_a_datasets_own_templates_win_unless_the_user_sets_some(tree, tmp_path, templates, own, other):
    export = write_export(tmp_path / "pets", ["cat", "dog"], [0, 1], tree({"a.png": 1}) / "a.png")
    experiment = robustness.load_experiment([export, "shapes_filled"], templates=templates)
    assert [test.templates for test in experiment.tests] == [own, other]
    assert ("`templates` replaces them" if templates else "they are used") in experiment.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sources": {"other": "LAION"}}, "`sources` names 'other'"),
        ({"ensembles": [["a", "b", "c"]]}, "not a pair"),
        ({"fine_tuned": "a"}, "`fine_tuned` holds"),
    ],
)
def test_a_setting_for_no_model_is_refused(options, message):
    with pytest.raises(vb.InputError, match=message):
        robustness.load_lineup([], **options)


def test_the_paper_profile_puts_a_model_on_all_four_panels(figures, tree, tiny_spec, tmp_path, monkeypatch):
    files = [f"{top}/{folder}/{n}.JPEG" for top, folders in LAYOUTS.items() for folder in folders for n in range(2)]
    monkeypatch.setenv("VLMBOOK_MIRROR", str(tree({name: 20 * i for i, name in enumerate(files)})))
    output = tmp_path / "figures"
    outputs = figures("--profile", "paper", "--only", "10,11", "--models", tiny_spec)
    assert "it was tested on part of the data" in outputs("11", "finding")[0]

    accuracies = robustness.read_results(output / "10_zero_shot/accuracies.csv").set_index("dataset")
    assert accuracies.n[["imagenet", "imagenet_on_imagenet_r", "objectnet"]].tolist() == [6, 6, 2]
    assert accuracies.partial.all()
    assert json.loads((output / "10_zero_shot/provenance.json").read_text())["parameters"]["templates"] is None

    effects = pd.read_csv(output / "11_effective_robustness/effective_robustness.csv")
    assert effects[["model", "shift"]].to_numpy().tolist() == [
        ["tiny", shift] for shift in (*robustness.SHIFTS, "average")
    ]
    assert effects.partial.all()
    assert effects.extrapolated.all()
    assert effects[["effective_robustness", "lower", "upper"]].abs().max(axis=None) <= 1
