"""The controlled experiment: probes on one backbone, for each source, size and mixture."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext

import pandas as pd

from vlmbook import data
from vlmbook.datasets.catalogue import PACS
from vlmbook.errors import InputError
from vlmbook.robustness.inputs.experiment import Specs, load_experiment
from vlmbook.robustness.measure.features import Backbone
from vlmbook.robustness.measure.probes import probe_results

BACKBONE = "timm:resnet18.a1_in1k"
SHOTS = (2, 4, 8, 16)
SEEDS = 5


def source_and_size_results(
    datasets: Specs = (),
    backbone: Backbone = BACKBONE,
    *,
    shots: Sequence[int] = SHOTS,
    seeds: int = SEEDS,
    max_images: int | None = None,
    skip_unreadable: bool = False,
    device: str = "auto",
    precision: str = "float32",
    seed: int = 0,
    optional: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> pd.DataFrame:
    """`probe_results` with each dataset as a source and as a test set, and the first mixed with each of the others.

    With no `datasets` they are PACS's four domains, whose results at the default settings are recorded.
    """
    shots = data.as_list(shots)
    settings = (backbone, tuple(shots), seeds, max_images, precision, seed)
    if not datasets and settings == (BACKBONE, SHOTS, SEEDS, None, "float32", 0):
        return data.recorded("source_and_size")
    experiment = load_experiment(
        datasets or PACS,
        train_per_class=2 * max(shots, default=1),
        every_source=True,
        max_images=max_images,
        seed=seed,
        optional=optional,
    )
    if not experiment.train:
        raise InputError(" ".join(experiment.notes))
    first, *others = (source.name for source in experiment.train)
    return probe_results(
        backbone,
        experiment.train,
        experiment.tests,
        shots,
        seeds,
        mixtures=[(first, other) for other in others],
        skip_unreadable=skip_unreadable,
        device=device,
        precision=precision,
        seed=seed,
    )
