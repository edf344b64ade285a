"""Notebooks 10 to 12 on a user's own inputs."""

import pandas as pd
import pytest
import timm
import torch

from tests import tiny
from tests.notebooks import run_notebook
from vlmbook import robustness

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


@pytest.mark.slow
def test_own_folders_end_in_a_finding_for_each_model(domains, classifiers, tiny_spec, tmp_path):
    theirs = [(path, path.parent.name) for domain in domains for path in domain.glob("*/*.png")]
    pd.DataFrame(theirs, columns=["file", "pred"]).to_csv(tmp_path / "perfect.csv", index=False)
    settings = {"backbones": classifiers[0], "fine_tuned": classifiers, "ensembles": [tiny_spec, classifiers[0]]}
    measured = run_notebook(
        10, tmp_path, models=tiny_spec, datasets=domains, prediction_files="perfect.csv", **settings
    )
    probes, predictions, path = map(measured.kept, ["probes", "predictions", "fine_tuning"])
    assert probes.model.nunique() >= 30 and set(probes.n[probes.dataset == "photos"]) == {36}
    assert set(predictions.query("dataset == 'photos'").model.value_counts()) == {36}
    alone = robustness.accuracy(predictions).set_index(["model", "dataset"]).accuracy
    steps = path.set_index(["mixing", "weight", "dataset"]).accuracy.sort_index()
    assert steps["weights", 0].to_dict() == alone["before"].to_dict()
    assert steps["outputs", 1].to_dict() == alone["after"].to_dict()

    shown = run_notebook(11, tmp_path, results="figures")
    assert {item["model"] for item in shown.items if item["kind"] == "finding"} == {
        "tiny",
        "before",
        "after",
        "perfect",
    }
    assert shown.names("figure") == ["paired_test", "effective_robustness", "class_drops", "ensembles"]
    gaps = shown.table("paired_test").query("baseline == 'perfect'").set_index("dataset").estimate
    assert gaps.to_dict() == pytest.approx((alone["tiny"] - 1).to_dict())


@pytest.mark.slow
def test_one_table_of_labels_and_saved_predictions_with_no_image(tmp_path):
    (tmp_path / "pets.csv").write_text("image,label\na.jpg,cat\nb.jpg,dog\nc.jpg,dog\nd.jpg,cat\n")
    (tmp_path / "theirs.csv").write_text("image,prediction\na.jpg,cat\nb.jpg,dog\nc.jpg,cat\nd.jpg,cat\n")
    measured = run_notebook(10, tmp_path, models=[], datasets="pets.csv", prediction_files="theirs.csv")
    assert measured.table("weakest_classes")[["Class", "Right", "Taken for"]].to_numpy().tolist() == [
        ["dog", "50%", "cat"]
    ]
    shown = run_notebook(11, tmp_path, results="figures")
    said = " ".join(measured.names("sentence") + shown.names("sentence") + shown.names("finding"))
    assert (
        shown.names("finding")[0].startswith("theirs gets 75.0%") and "shift" not in said and not shown.names("figure")
    )


@pytest.mark.slow
def test_a_table_of_ones_own_sources_sizes_and_mixtures(tmp_path):
    offsets = {"web": 0, "books": 10, "web+books": 5}
    rows = [
        f"{source},{step},{source},{10**step},{50 + 5 * step},{30 + 5 * step + step % 2 + offset}"
        for source, offset in offsets.items()
        for step in range(6)
    ]
    (tmp_path / "runs.csv").write_text("\n".join(["job,epoch,source,pairs,Day,Night", *rows]))
    shown = run_notebook(11, tmp_path, population="runs.csv", model_columns=["job", "epoch"])
    assert shown.names("figure") == ["effective_robustness", "source_ranking", "scale", "mixtures"]
    heights = shown.table("mixtures").groupby("part").estimate.mean()
    assert heights.to_dict() == pytest.approx({"books": -0.05, "web": 0.05}, abs=0.003)
    assert shown.table("source_tests")["p, offsets"][0] < 1e-6


@pytest.mark.slow
def test_the_controlled_experiment_on_own_folders(domains, classifiers, tmp_path):
    shown = run_notebook(12, tmp_path, datasets=domains[:2], backbone=classifiers[0], shots=[2, 4], seeds=3)
    assert shown.names("figure") == ["sources", "size", "mixtures"]
    means = shown.kept("source_and_size").query("dataset == 'sketches'").groupby("source").accuracy.mean()
    mixing = shown.table("mixing").set_index("baseline").estimate
    assert mixing.to_dict() == pytest.approx((means["photos+sketches"] - means[mixing.index]).to_dict())


@pytest.mark.slow
def test_the_papers_protocol_puts_a_model_on_all_four_panels(tree, tiny_spec, tmp_path, monkeypatch):
    files = [f"{top}/{folder}/{n}.JPEG" for top, folders in LAYOUTS.items() for folder in folders for n in range(2)]
    monkeypatch.setenv("VLMBOOK_MIRROR", str(tree({name: 20 * i for i, name in enumerate(files)})))
    datasets = [top.partition("/")[0] for top in LAYOUTS]
    measured = run_notebook(10, tmp_path, models=tiny_spec, datasets=datasets)
    accuracies = robustness.read_results(measured.folder / "accuracies.parquet").set_index("dataset")
    assert accuracies.n[["imagenet", "imagenet_on_imagenet_r", "objectnet"]].tolist() == [6, 6, 2]
    assert accuracies.partial.all()

    shown = run_notebook(11, tmp_path, results="figures")
    [finding] = shown.names("finding")
    assert finding.count("95% interval") == 4 and "outside the baseline's range" in finding
    assert {"effective_robustness", "source_ranking", "scale", "mixtures"} <= set(shown.names("figure"))
