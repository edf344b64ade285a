"""Classifying a test set: how each kind of model gives an image a logit for each class, and the table of scores."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from vlmbook import data, stats
from vlmbook.data.results import as_scores, stamp
from vlmbook.datasets import imagenet
from vlmbook.datasets.dataset import Category, Dataset
from vlmbook.datasets.names import BLIND, spelling_key, title
from vlmbook.engine.cluster import worker_count
from vlmbook.errors import InputError, listed
from vlmbook.models import GenerativeModel, Model, as_model
from vlmbook.models.model import unit_rows
from vlmbook.models.multiple_choice import CLASSES, MultipleChoice

CHUNK = 16_384  # images whose rows are in memory at once, for each worker, so that a large cluster gets large shards
PROMPT_CHUNK = 80_000  # and prompts
_CELLS_IN_CACHE = 100_000

Templates = str | Sequence[str] | None
Scorer = Callable[[list[str]], np.ndarray]  # image paths -> a row of logits for each
Groups = list[tuple[int, ...]]  # for each class, its columns among a model's outputs
Result = TypeVar("Result")


class UnknownClasses(InputError):
    """A model has no output for some class of a test set."""


def zero_shot(
    model: Model, dataset: Dataset, templates: Templates = None, *, skip_unreadable: bool = False
) -> pd.DataFrame:
    """Scores with a row for each image: its `label`, the `prediction`, its `confidence`, and the `rank` of the label.

    `templates` hold "{}" for the class name; the default is the dataset's own, or else OpenAI's 80. A classifier needs
    none: it must have ImageNet's classes or the dataset's. A generative model ranks the class names as answers, and
    `model.blind` does so with no image. A chat model answers multiple choice. `protocol` says which of these was done.
    An unreadable image is an error unless `skip_unreadable`; then `skipped` counts them.
    Any object with `name`, `embed_images(paths)` and `embed_texts(texts)` serves as a model, here and in ensembles.
    """
    model = as_model(model)
    score, protocol = scorer(model, dataset, templates)
    source = model.source if getattr(model, "sees", True) else BLIND
    table = predict(score, dataset, skip_unreadable, model=model.name, source=source, protocol=protocol)
    return table.assign(published_prompts=dataset.is_prompted_as_published(data.as_list(templates)))


def join_runs(runs: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """Tables of predictions as one."""
    if not (tables := [table for table in data.as_list(runs) if len(table)]):
        raise InputError("Nothing was measured. Give a model that knows these classes, or a table of predictions.")
    return pd.concat(tables, ignore_index=True)


def predict(score: Scorer, dataset: Dataset, skip_unreadable: bool, **about: str) -> pd.DataFrame:
    """`zero_shot`'s table from any scorer. `about` names the `model`, its `source` and the `protocol`."""

    def in_chunks(images: Dataset) -> pd.DataFrame:
        paths, targets, step = images.paths, images.targets, CHUNK * worker_count()
        return pd.concat(ranked(score(paths[i : i + step]), targets[i : i + step]) for i in range(0, len(paths), step))

    readable, ranks = on_readable(in_chunks, dataset, skip_unreadable)
    return as_table(dataset, readable, ranks, **about)


def on_readable(work: Callable[[Dataset], Result], dataset: Dataset, skip_unreadable: bool) -> tuple[Dataset, Result]:
    """The dataset without its unreadable images, and what `work` makes of it.

    They are looked for only once it has failed, to spare a sound dataset a second decoding.
    """
    try:
        return dataset, work(dataset)
    except InputError as error:
        if not (faults := data.unreadable_images(map(Path, dataset.paths))):
            raise
        named = " ".join(list(faults.values())[:10]) + " There are more." * (len(faults) > 10)
        if not skip_unreadable:
            remedy = f"To measure {dataset.name} without unreadable images, set skip_unreadable=True."
            raise InputError(f"{named} {remedy}") from error
    readable = replace(dataset, examples=tuple(each for each in dataset.examples if Path(each.path) not in faults))
    if not readable.examples:
        raise InputError(f"No image of {dataset.name} can be read. Download or copy it again.")
    warnings.warn(f"Skipped {len(faults)} unreadable images of {dataset.name}. {named}", stacklevel=4)
    return readable, work(readable)


def ranked(logits: np.ndarray, targets: np.ndarray) -> pd.DataFrame:
    """Each row's `best` class, the rank of its target, and the best's probability. In a tie, the first wins."""
    step = max(1, _CELLS_IN_CACHE // logits.shape[1])
    blocks = [_ranked_block(logits[i : i + step], targets[i : i + step]) for i in range(0, len(targets), step)]
    best, rank, confidence = map(np.concatenate, zip(*blocks, strict=True))
    if np.isnan(confidence).any():
        raise InputError('The model gave NaN. Check its weights, or use "float32".')
    return pd.DataFrame({"best": best, "rank": rank, "confidence": confidence})


@np.errstate(invalid="ignore")
def _ranked_block(logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    best, rank = logits.argmax(axis=1), np.ones(len(targets), int)
    wrong = np.flatnonzero(best != targets)
    rivals, own = logits[wrong], logits[wrong, targets[wrong], None]
    earlier = np.arange(logits.shape[1], dtype=np.int32) < targets[wrong, None].astype(np.int32)
    rank[wrong] += ((rivals > own) | ((rivals == own) & earlier)).sum(axis=1, dtype=np.int32)
    behind = logits - logits[np.arange(len(best)), best, None]
    return best, rank, 1 / np.exp(behind, out=behind).sum(axis=1)


def as_table(
    dataset: Dataset, readable: Dataset, ranks: pd.DataFrame, *, model: str, source: str, protocol: str
) -> pd.DataFrame:
    labels = np.array([category.label for category in dataset.classes], dtype=object)
    best, targets = ranks["best"].to_numpy(), readable.targets
    columns = {"model": model, "source": source, "dataset": dataset.name}
    images = [example.image for example in readable.examples]
    table = pd.DataFrame(columns | {"image": images, "label": labels[targets], "prediction": labels[best]})
    table = table.assign(correct=best == targets, rank=ranks["rank"].array, confidence=ranks["confidence"].array)
    table = table.assign(path=readable.paths, skipped=len(dataset) - len(readable), expected=dataset.expected)
    return stamp(as_scores(table.assign(protocol=protocol)))


def scorer(model: Model, dataset: Dataset, templates: Templates) -> tuple[Scorer, str]:
    """A logit for each of the dataset's classes, and the name of the protocol."""
    if model.kind == "encoder":
        raise UnknownClasses(f"{model.name} is an encoder and knows no class. Measure it with Experiment.classify.")
    if model.kind == "classifier":
        outputs = _output_groups(model, dataset)
        return lambda paths: _pool(model.classify(paths, border=dataset.border), outputs, dataset.pooling), "classifier"

    # A name that stands twice is scored once, so that its classes tie exactly and the first wins on every machine.
    names = list(dict.fromkeys(name for category in dataset.classes for name in category.names))
    column = {name: index for index, name in enumerate(names)}
    groups = [tuple(column[name] for name in category.names) for category in dataset.classes]
    score: Scorer
    if isinstance(model, MultipleChoice):
        if templates is not None or dataset.border:
            raise InputError(f"{model.name} picks among bare names for whole images. Give no templates or border.")
        score, protocol = partial(_picks, model, dataset, names), model.protocol
    elif isinstance(model, GenerativeModel):
        score, protocol = _likelihoods(model, dataset, names, templates), "likelihood of each name"
    else:
        score, protocol = _cosines(model, dataset, names, templates), "zero-shot"
    return lambda paths: _pool(score(paths), groups, "max"), protocol


def _checked(templates: str | Sequence[str]) -> list[str]:
    templates = data.as_list(templates)
    if not templates or not all(isinstance(template, str) and "{}" in template for template in templates):
        raise InputError(f'Each template needs "{{}}" for the class name, as in "a photo of a {{}}"; got {templates}.')
    return templates


def _cosines(model: Model, dataset: Dataset, names: list[str], templates: Templates) -> Scorer:
    """A name is the mean of its prompts' unit vectors, made a unit vector again."""
    templates = _checked((dataset.templates or imagenet.templates()) if templates is None else templates)
    step, means = max(1, PROMPT_CHUNK * worker_count() // len(templates)), []
    for start in range(0, len(names), step):
        prompts = [template.replace("{}", name) for name in names[start : start + step] for template in templates]
        vectors = model.embed_texts(prompts)
        means.append(vectors.reshape(-1, len(templates), vectors.shape[1]).mean(axis=1))
    weights = np.ascontiguousarray(unit_rows(np.concatenate(means)).T * model.logit_scale)
    return lambda paths: model.embed_images(paths, border=dataset.border) @ weights


def _likelihoods(model: GenerativeModel, dataset: Dataset, names: list[str], templates: Templates) -> Scorer:
    """Each template costs a whole pass, so by default the name alone is the answer."""
    sentences: Sequence[str | None] = [None] if templates is None else _checked(templates)
    score = partial(model.score_names, border=dataset.border)
    return lambda paths: np.mean([score(paths, names, template=sentence) for sentence in sentences], axis=0)


def _picks(model: MultipleChoice, dataset: Dataset, names: list[str], paths: list[str]) -> np.ndarray:
    """A name's share of the picks serves as its probability. An image with no answer is an error, not a miss."""
    choices = model.choose(paths, [names] * len(paths), CLASSES)
    if not choices.answered.all():
        raise InputError(
            f"{model.name} gave no answer for {(~choices.answered).sum():,} images of {title(dataset.name)}: "
            f"{choices.answers.problem.mode()[0]}. Run it again; the other replies are stored."
        )
    for bias in choices.position_bias().itertuples():
        if stats.beyond_noise(bias.lower, bias.upper, null=bias.fair):
            warnings.warn(
                f"{model.name} picks the {bias.place} option {bias.picked:.0%} of the time, and {bias.fair:.0%} "
                "would be fair. Rotating the options spreads that bias over the classes.",
                stacklevel=2,
            )
    return np.log(np.array(choices.scores) + 1e-9)


def _output_groups(model: Model, dataset: Dataset) -> Groups:
    """Each class's outputs: by the names that a classifier gives them, else as ImageNet's, else in the same order."""
    names = getattr(model, "classes", None)
    if isinstance(model, Model) or names:
        width = len(names) if names else model.runner.facts.width
    else:
        width = model.classify(dataset.paths[:1], border=0).shape[1]
    if width == len(imagenet.wnids()) and (not names or names[0].lower().startswith(("tench", imagenet.wnids()[0]))):
        if dataset.in_imagenet:
            return [category.imagenet for category in dataset.classes]
        raise UnknownClasses(
            f"{model.name} knows only ImageNet's classes, and those of {dataset.name} are not mapped to them. "
            "Map them to wnids with `classes`, or measure it with Experiment.classify."
        )
    if names:
        return _by_name(model.name, names, dataset)
    if width != len(dataset.classes):
        raise UnknownClasses(
            f"{model.name} has {width:,} outputs, which are neither ImageNet's 1,000 classes nor the "
            f"{len(dataset.classes):,} of {title(dataset.name)}. Name them: load_model(..., classes=[...])."
        )
    order = listed((category.label for category in dataset.classes), most=4)
    warnings.warn(
        f"{model.name} does not name its outputs, so they are read in the order of the classes: {order}. "
        "If that is wrong, name them in its config.json, or with load_model(..., classes=[...]).",
        stacklevel=4,
    )
    return [(index,) for index in range(width)]


def _by_name(model: str, names: Sequence[str], dataset: Dataset) -> Groups:
    outputs = {spelling_key(name): index for index, name in enumerate(names)}

    def outputs_for(category: Category) -> tuple[int, ...]:
        wnids = [imagenet.wnids()[index] for index in category.imagenet]
        spellings = dict.fromkeys(map(spelling_key, [category.label, *category.names, *wnids]))
        return tuple(outputs[spelling] for spelling in spellings if spelling in outputs)

    groups = list(map(outputs_for, dataset.classes))
    if lacking := [category.label for category, group in zip(dataset.classes, groups, strict=True) if not group]:
        raise UnknownClasses(
            f"{model} has no output for {listed(lacking)} of {title(dataset.name)}. Its classes are {listed(names)}. "
            "Name them alike."
        )
    return groups


def _pool(logits: np.ndarray, groups: Groups, how: str) -> np.ndarray:
    """A logit for each group of columns: of its likeliest member, or of its members' mean probability."""
    if groups == [(column,) for column in range(logits.shape[1])]:
        return logits
    pooled = logits.take([group[0] for group in groups], axis=1)
    for column, group in enumerate(groups):
        if len(group) > 1:
            members = logits[:, group]
            pooled[:, column] = members.max(axis=1) if how == "max" else logsumexp(members, axis=1, b=1 / len(group))
    return pooled
