"""Record the robustness study's tables: `python data_manifests/recipes/robustness.py [STEP ...]`."""

import sys

import pandas as pd

import vlmbook as vb
from vlmbook import data, robustness
from vlmbook.datasets.corruptions import STRENGTHS
from vlmbook.datasets.dataset import Dataset
from vlmbook.models import Model
from vlmbook.robustness.comparison import EXAMPLE
from vlmbook.robustness.published_layouts import PUBLISHED

CLASSIFIERS = ["timm:resnet18.a1_in1k", "timm:resnet50.a1_in1k", "hf:google/vit-base-patch16-224"]
DEFAULT = ["imagenet_samples", "geirhos_edges", "geirhos_silhouettes", "geirhos_cue_conflict"]
PACS = {"pacs_photo": 140, "pacs_art_painting": 70, "pacs_cartoon": 70, "pacs_sketch": 70}  # images to test on
TEMPLATE = "a photo of a {}"
CORRUPTED_PHOTOS, SEVERITIES = 64, (1, 3, 5)


def load(spec: str) -> Model:
    return vb.load_model(spec, precision="float32")


def predict(specs: list[str], datasets: list[Dataset]) -> pd.DataFrame:
    tables = [robustness.zero_shot(model, dataset, TEMPLATE) for model in map(load, specs) for dataset in datasets]
    return robustness.join_runs(tables)


def record_predictions(predictions: pd.DataFrame, name: str) -> None:
    predictions = predictions.drop(columns="path").round({"confidence": 4})
    data.record(predictions, name, kind="predictions", templates=[TEMPLATE])


def published() -> None:
    for name, dataset in PUBLISHED.items():
        files = [file for name, file in data.fetch_all(dataset).items() if "retrieval" not in name]
        about = data.manifest(dataset)
        credit = {"citation": about.citation, "licence": about.licence}
        data.record(
            robustness.read_results(files), f"accuracies_{name}", kind="accuracies", origin="published", **credit
        )


def measured() -> None:
    """All of the default run's test sets, so that any sample of them has recorded peers."""
    experiment = robustness.load_experiment(DEFAULT, templates=TEMPLATE)
    record_predictions(predict(EXAMPLE + CLASSIFIERS, experiment.tests), "predictions")
    record_predictions(predict(EXAMPLE + CLASSIFIERS, experiment.narrowed), "predictions_narrowed")
    paths = experiment.mix([[EXAMPLE[0], classifier] for classifier in CLASSIFIERS], "outputs", load)
    data.record(paths, "ensembles", kind="ensembles", templates=[TEMPLATE])


def corruptions() -> None:
    """Severity 0 is the photo as it is."""
    photos, tables = robustness.load_dataset(DEFAULT[0]).sample(CORRUPTED_PHOTOS), []
    model = load(CLASSIFIERS[0])
    for kind in STRENGTHS:
        for severity in (0, *SEVERITIES):
            dataset = robustness.corrupt(photos, kind, severity) if severity else photos
            about = {"dataset": f"{photos.name}_{kind}_{severity}", "corruption": kind, "severity": severity}
            tables.append(robustness.zero_shot(model, dataset).assign(**about))
    record_predictions(robustness.join_runs(tables), "predictions_corrupted")


def pacs() -> None:
    """What 10_zero_shot measures on a sample of PACS, and 12_source_and_size at its default settings."""
    experiment = robustness.load_experiment(PACS, train_per_class=20)
    record_predictions(predict(EXAMPLE[:1], experiment.tests), "predictions_pacs")
    variety = {"shots": [1, 3, 10], "seeds": 2, "layers": 5, "dimensions": [32, 256]}
    probes = robustness.probe_results(list(map(load, CLASSIFIERS[:2])), experiment.train, experiment.tests, **variety)
    data.record(probes, "probes_pacs", kind="probes")

    experiment = robustness.load_experiment(list(PACS), train_per_class=32, every_source=True)
    first, *others = PACS
    mixtures = [(first, other) for other in others]
    probes = robustness.probe_results(
        load(CLASSIFIERS[0]), experiment.train, experiment.tests, [2, 4, 8, 16], 5, mixtures=mixtures
    )
    data.record(probes, "source_and_size", kind="source_and_size")


if __name__ == "__main__":
    steps = {step.__name__: step for step in (published, measured, corruptions, pacs)}
    for name in sys.argv[1:] or steps:
        steps[name]()
