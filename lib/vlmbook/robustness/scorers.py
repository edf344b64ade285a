"""How each kind of model gives an image a logit for each class of a test set."""

import warnings
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from vlmbook import stats
from vlmbook.datasets import imagenet
from vlmbook.datasets.dataset import Category, Dataset
from vlmbook.datasets.names import spelling_key, title
from vlmbook.engine.cluster import worker_count
from vlmbook.errors import InputError, listed
from vlmbook.models import Model
from vlmbook.models.generative import GenerativeModel
from vlmbook.models.multiple_choice import CLASSES, MultipleChoice

PROMPT_CHUNK = 80_000  # prompts whose rows are in memory at once, for each worker

Templates = str | Sequence[str] | None
Groups = Sequence[tuple[int, ...]]  # for each class, its columns among a model's outputs


class Scorer(NamedTuple):
    logits: Callable[[list[str]], np.ndarray]  # image paths -> a logit for each class
    protocol: str


def scorer(model: Model, dataset: Dataset, templates: Templates) -> Scorer:
    if model.kind == "classifier":
        groups = _output_groups(model, dataset)
        return Scorer(
            lambda paths: _pool(model.classify(paths, border=dataset.border), groups, dataset.pooling), "classifier"
        )
    if model.kind == "encoder":
        raise InputError(f"{model.name} is an image encoder and knows no class. Measure it with Experiment.classify.")

    # A name that stands twice is scored once, so that its classes tie exactly and the first wins on every machine.
    names = list(dict.fromkeys(name for category in dataset.classes for name in category.names))
    column = {name: index for index, name in enumerate(names)}
    groups = [tuple(column[name] for name in category.names) for category in dataset.classes]
    if isinstance(model, MultipleChoice):
        return _multiple_choice(model, dataset, names, groups, templates)
    if isinstance(model, GenerativeModel):
        return _generative(model, dataset, names, groups, templates)
    templates = checked_templates((dataset.templates or imagenet.templates()) if templates is None else templates)
    prompts = np.ascontiguousarray(_class_vectors(model, names, templates).T * model.logit_scale)
    return Scorer(
        lambda paths: _pool(model.embed_images(paths, border=dataset.border) @ prompts, groups, "max"), "zero-shot"
    )


def knows_classes(model: Model, dataset: Dataset) -> bool:
    """Whether `zero_shot` can measure a model on these classes. If not, a probe can be its head."""
    if model.kind != "classifier":
        return model.kind != "encoder"
    try:
        with warnings.catch_warnings(action="ignore"):
            _output_groups(model, dataset)
    except _OtherClasses:
        return False
    return True


def checked_templates(templates: str | Sequence[str]) -> list[str]:
    templates = [templates] if isinstance(templates, str) else list(templates)
    wrong = [template for template in templates if not isinstance(template, str) or "{}" not in template]
    if wrong or not templates:
        raise InputError(
            f'Each template needs "{{}}" for the class name, as in "a photo of a {{}}"; got {wrong or templates}.'
        )
    return templates


def _generative(
    model: GenerativeModel, dataset: Dataset, names: list[str], groups: Groups, templates: Templates
) -> Scorer:
    """Each template costs a whole pass, so by default the name alone is the answer."""
    sentences: Sequence[str | None] = [None] if templates is None else checked_templates(templates)

    def logits(paths: list[str]) -> np.ndarray:
        each = [model.score_names(paths, names, border=dataset.border, template=sentence) for sentence in sentences]
        return _pool(np.mean(each, axis=0), groups, "max")

    return Scorer(logits, "likelihood of each name")


def _multiple_choice(
    model: MultipleChoice, dataset: Dataset, names: list[str], groups: Groups, templates: Templates
) -> Scorer:
    """A class's share of the picks serves as its probability. An image with no answer is an error, not a miss."""
    if templates is not None or dataset.border:
        raise InputError(f"{model.name} picks among bare class names for whole images. Give no templates or border.")

    def logits(paths: list[str]) -> np.ndarray:
        choices = model.choose(paths, [names] * len(paths), CLASSES)
        if not choices.answered.all():
            problem = choices.answers.problem.mode()[0]
            raise InputError(
                f"{model.name} gave no answer for {(~choices.answered).sum():,} images of {title(dataset.name)}: "
                f"{problem}. Run it again; the other replies are stored."
            )
        for bias in choices.position_bias().itertuples():
            if stats.beyond_noise(bias.lower, bias.upper, null=bias.fair):
                warnings.warn(
                    f"{model.name} picks the {bias.place} option {bias.picked:.0%} of the time, and {bias.fair:.0%} "
                    "would be fair. Rotating the options spreads that bias over the classes.",
                    stacklevel=5,
                )
        return _pool(np.log(np.array(choices.scores) + 1e-9), groups, "max")

    return Scorer(logits, model.protocol)


def _class_vectors(model: Model, names: list[str], templates: Sequence[str]) -> np.ndarray:
    """For each name, the mean of its prompts' unit vectors, made a unit vector again."""
    step = max(1, PROMPT_CHUNK * worker_count() // len(templates))
    means = []
    for start in range(0, len(names), step):
        prompts = [template.replace("{}", name) for name in names[start : start + step] for template in templates]
        vectors = model.embed_texts(prompts)
        means.append(vectors.reshape(-1, len(templates), vectors.shape[1]).mean(axis=1))
    vectors = np.concatenate(means)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class _OtherClasses(InputError):
    """A classifier has no output for some class of a test set."""


def _output_groups(model: Model, dataset: Dataset) -> Groups:
    """Each class's outputs: by the names that a classifier gives them, else as ImageNet's, else in the same order."""
    names = getattr(model, "classes", None)
    width = len(names) if names else _width(model, dataset)
    if width == len(imagenet.wnids()) and (not names or names[0].lower().startswith(("tench", imagenet.wnids()[0]))):
        if dataset.in_imagenet:
            return [category.imagenet for category in dataset.classes]
        raise _OtherClasses(
            f"{model.name} knows only ImageNet's classes, and those of {dataset.name} are not mapped to them. "
            "Map them to wnids with `classes`, or measure it with Experiment.classify."
        )
    if names:
        return _by_name(model.name, names, dataset)
    if width != len(dataset.classes):
        raise _OtherClasses(
            f"{model.name} has {width:,} outputs, which are neither ImageNet's 1,000 classes nor the "
            f"{len(dataset.classes):,} of {title(dataset.name)}. Name them: load_model(..., classes=[...])."
        )
    order = listed((category.label for category in dataset.classes), most=4)
    warnings.warn(
        f"{model.name} does not name its outputs, so they are read in the order of the classes: {order}. "
        "If that is wrong, name them in its config.json, or with load_model(..., classes=[...]).",
        stacklevel=5,
    )
    return [(index,) for index in range(width)]


def _width(model: Model, dataset: Dataset) -> int:
    """An object that did not come from `load_model`, and names no classes, is taken for a classifier of ImageNet."""
    if isinstance(model, Model):
        return model.runner.facts.width
    return model.classify(dataset.paths[:1], border=0).shape[1] if dataset.in_imagenet else len(imagenet.wnids())


def _by_name(model: str, names: Sequence[str], dataset: Dataset) -> Groups:
    outputs = {spelling_key(name): index for index, name in enumerate(names)}

    def outputs_for(category: Category) -> tuple[int, ...]:
        wnids = [imagenet.wnids()[index] for index in category.imagenet]
        spellings = dict.fromkeys(map(spelling_key, [category.label, *category.names, *wnids]))
        return tuple(outputs[spelling] for spelling in spellings if spelling in outputs)

    groups = list(map(outputs_for, dataset.classes))
    if lacking := [category.label for category, group in zip(dataset.classes, groups, strict=True) if not group]:
        raise _OtherClasses(
            f"{model} has no output for {listed(lacking)} of {title(dataset.name)}. Its classes are {listed(names)}. "
            "Name them alike."
        )
    return groups


def _pool(logits: np.ndarray, groups: Groups, how: str) -> np.ndarray:
    """A logit for each group of columns: of its likeliest member, or of its members' mean probability."""
    if list(groups) == [(column,) for column in range(logits.shape[1])]:
        return logits
    pooled = logits.take([group[0] for group in groups], axis=1)
    for column, group in enumerate(groups):
        if len(group) > 1:
            members = logits[:, group]
            pooled[:, column] = members.max(axis=1) if how == "max" else logsumexp(members, axis=1, b=1 / len(group))
    return pooled
