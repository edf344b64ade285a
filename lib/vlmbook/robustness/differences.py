"""Why does my number differ? Each usual difference between two evaluations is tried in turn, and they are ranked."""

import html
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vlmbook import stats
from vlmbook.data import as_list
from vlmbook.datasets import imagenet
from vlmbook.datasets.dataset import Category, Dataset, imagenet_classes, named_classes
from vlmbook.datasets.names import spelling_key, title
from vlmbook.display.estimates import plot_estimates
from vlmbook.display.render import table_html
from vlmbook.errors import InputError, listed, unknown
from vlmbook.models import Model, as_model, variants
from vlmbook.progress import progress
from vlmbook.robustness.predictions import checked
from vlmbook.robustness.scoring import zero_shot
from vlmbook.stats.estimates import MATTERS
from vlmbook.stats.verbs import compare

TOPICS = ("templates", "class names", "text", "image", "activation", "precision", "class subset", "border")

AS_RUN = "as run"
_OBJECTNET_BORDER = 2  # pixels
_MATCH = (0.0025, 0.005)  # Two numbers from one protocol differ by one image, within these bounds.

Names = tuple[str, ...]


class _Setup(NamedTuple):
    model: Model
    dataset: Dataset
    templates: tuple[str, ...] | None


class _Change(NamedTuple):
    topic: str
    label: str  # completes "With ..."
    setup: _Setup


@dataclass(frozen=True, eq=False, repr=False)
class Differences:
    """One model's predictions on one test set, as run and under each `change`, and the accuracy that was expected."""

    predictions: pd.DataFrame
    expected: float | None = None

    @cached_property
    def _hits(self) -> pd.DataFrame:
        return self.predictions.pivot(index="image", columns="change", values="correct").astype(bool)

    @property
    def accuracy(self) -> float:
        """As run."""
        return float(self._hits[AS_RUN].mean())

    @cached_property
    def table(self) -> pd.DataFrame:
        """Estimates of each change, the largest first. `gained` and `lost` count images."""
        scores, hits = checked(self.predictions.assign(model=self.predictions.change)), self._hits
        topics = scores[scores.change != AS_RUN].groupby("change", sort=False).topic.first()
        gaps = pd.concat([compare(scores, change, AS_RUN) for change in topics.index], ignore_index=True)
        table = stats.with_verdicts(topics.reset_index().join(gaps[["estimate", "lower", "upper", "n", "p"]]))
        after, before = hits[topics.index].to_numpy(), hits[[AS_RUN]].to_numpy()
        table = table.assign(accuracy=after.mean(axis=0), difference=table.estimate)
        table = table.assign(gained=(after & ~before).sum(axis=0), lost=(before & ~after).sum(axis=0))
        table["beyond_noise"] = table.verdict.isin(["higher", "lower"])
        if self.expected is not None:
            table["matches"] = table.accuracy.map(self._matches)
        return table.sort_values("estimate", key=abs, ascending=False, kind="stable", ignore_index=True)

    def _matches(self, accuracy: float) -> bool:
        """On a sample of the test set, the expected number is of other images too, so its interval is added."""
        n = len(self._hits)
        lower, upper = (
            stats.exact_interval(accuracy, n) if n < self.predictions.expected.max() else (accuracy, accuracy)
        )
        return bool(lower - np.clip(1 / n, *_MATCH) <= self.expected <= upper + np.clip(1 / n, *_MATCH))

    @cached_property
    def finding(self) -> stats.Finding:
        """The change that gives the expected accuracy or, with none expected, the one that matters most."""
        table, first = self.table, self.predictions.iloc[0]
        opening, doubt = f"On {title(first.dataset)}, {first.model} scores {self.accuracy:.1%}", ""
        opening += "" if self.expected is None else f", and you expected {self.expected:.1%}"
        if self.expected is None or self._matches(self.accuracy):
            # The largest change beyond noise. Failing that, the one whose interval reaches furthest speaks for all.
            furthest = table[["lower", "upper"]].abs().max(axis="columns").idxmax()
            row = table.loc[table.beyond_noise.idxmax() if table.beyond_noise.any() else furthest]
            opening += (
                "" if self.expected is None else f": the two agree, as far as {len(self._hits):,} images can tell"
            )
        else:
            row = table.loc[(table.accuracy - self.expected).abs().idxmin()]
            if not row.matches:
                text = (
                    f"{opening}. Cannot tell why: no single change gives that; the nearest is {row.accuracy:.1%}, with "
                    f"{row.change}. Compare the two runs' weights, images and metric, or try their_templates= and "
                    "their_names=."
                )
                return stats.Finding("robustness", first.model, text, conclusive=False)
            if others := table.change[table.matches & (table.change != row.change)].tolist():
                doubt = f" The expected number also fits {listed(others, most=3)}, so check which the other run used."
        effect = stats.finding(
            "robustness",
            first.model,
            stats.Estimate(row.estimate, row.lower, row.upper, row.n, row.p_holm),
            question="whether that change would matter on other images",
            above="That change raises accuracy",
            below="That change lowers accuracy",
            level="That change is small",
            items="images",
            matters=MATTERS["share"],
            comparisons=len(table),
        )
        text = f"{opening}. With {row.change}, it scores {row.accuracy:.1%}. {effect}{doubt}"
        return stats.Finding("robustness", first.model, text, effect.conclusive and not doubt)

    def __repr__(self) -> str:
        return f"{self.finding}\n\n{self.table.round(3).to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(self.finding)}</p>{table_html(self.table, most=len(self.table))}"


def plot_differences(found: Differences, *, ax: Axes | None = None) -> Figure:
    """A row for each change of `why_different`, with its paired interval. A dashed line marks the expected accuracy."""
    label = f"Change from {found.accuracy:.1%}" + ("" if found.expected is None else f"; dashed: {found.expected:.1%}")
    figure = plot_estimates(found.table.drop(columns="topic"), ax, label=label)
    if found.expected is not None:
        (ax or figure.axes[0]).axvline(100 * (found.expected - found.accuracy), color="C1", linestyle="--")
    return figure


def why_different(
    model: Model,
    dataset: Dataset,
    expected: float | None = None,
    *,
    templates: str | Sequence[str] | None = None,
    their_templates: str | Sequence[str] | None = None,
    their_names: Mapping[str, str] | None = None,
    only: str | Sequence[str] | None = None,
    skip_unreadable: bool = False,
) -> Differences:
    """How a model's accuracy moves under each usual difference between two evaluations, and which gives `expected`.

    `expected` is a fraction or a percentage, and `templates` are those of your own run. `their_templates`, and
    `their_names` (a name for each class label that differs), are tried beside the usual ones. `only` picks topics
    ("templates", "class names", "text", "image", "activation", "precision", "class subset", "border") or single
    changes by their labels. Whatever a change leaves alone comes from the store.

    >>> found = robustness.why_different(model, dataset, expected=73.8)
    >>> found.finding, found.table, robustness.plot_differences(found)
    """
    if expected is not None and not (isinstance(expected, Real) and 0 <= expected <= 100):
        raise InputError(f"expected is {expected!r}. Give an accuracy as a number, such as 0.738 or 73.8.")
    model, target = as_model(model), expected / 100 if expected is not None and expected > 1 else expected
    if model.kind == "classifier" and (templates, their_templates, their_names) != (None, None, None):
        raise InputError(f"{model.name} is a classifier and reads no prompts. Leave out the templates and names.")
    own = _Setup(model, dataset, _templates(model, dataset, templates))
    changes = [
        *_of_templates(own, their_templates),
        *_of_names(own, their_names),
        *_of_model(own),
        *_of_classes(own),
        *_of_border(own),
    ]
    tables = []
    for topic, label, setup in progress([_Change("", AS_RUN, own), *_chosen(changes, only)], unit="change"):
        predictions = zero_shot(*setup, skip_unreadable=skip_unreadable)
        tables.append(predictions.assign(model=model.name, topic=topic, change=label))
    return Differences(pd.concat(tables, ignore_index=True), target)


def _templates(model: Model, dataset: Dataset, given: str | Sequence[str] | None) -> tuple[str, ...] | None:
    if given is not None:
        return tuple(as_list(given))
    return (dataset.templates or imagenet.templates()) if model.kind in ("dual", "pair") else None


def _chosen(changes: list[_Change], only: str | Sequence[str] | None) -> list[_Change]:
    labels = [change.label for change in changes]
    wanted = TOPICS if only is None else as_list(only)
    for name in wanted:
        if name not in (*TOPICS, *labels):
            raise unknown("topic or change", name, [*TOPICS, *labels])
    chosen = [c for c in changes if c.topic in wanted or c.label in wanted or c.label.startswith("their ")]
    if not chosen:
        raise InputError(f"Nothing under {listed(wanted)} applies here. What does: {listed(labels, most=30)}.")
    return chosen


def _of_templates(own: _Setup, theirs: str | Sequence[str] | None) -> Iterator[_Change]:
    choices = {}
    if own.model.kind in ("dual", "pair"):  # each template costs a generative model a whole pass
        choices = {
            imagenet.templates(): "OpenAI's 80 templates",
            ("a photo of a {}.",): 'one template, "a photo of a {}."',
            ("{}",): "the class name alone",
        }
        if own.dataset.templates:
            choices.setdefault(own.dataset.templates, "the dataset's own templates")
    if theirs is not None:
        choices[tuple(as_list(theirs))] = "their templates"
    for templates, label in choices.items():
        if templates != own.templates or label == "their templates":
            yield _Change("templates", label, own._replace(templates=templates))


def _of_names(own: _Setup, theirs: Mapping[str, str] | None) -> Iterator[_Change]:
    if own.model.kind == "classifier":
        return
    classes = own.dataset.classes
    choices: dict[str, list[Names]] = {}
    if theirs is not None:
        for label in theirs.keys() - {category.label for category in classes}:
            raise unknown("class", label, [category.label for category in classes], among="their_names")
        choices["their class names"] = [tuple(as_list(theirs.get(c.label, c.names))) for c in classes]
    if own.dataset.in_imagenet:
        sources = {
            "OpenAI's class names": imagenet.class_names(),
            "WordNet's first names": [names.partition(",")[0] for names in imagenet.lemmas()],
            "all of WordNet's names": imagenet.lemmas(),
        }
        choices |= {label: [tuple(names[i] for i in c.imagenet) for c in classes] for label, names in sources.items()}
    choices["underscores in class names"] = [tuple(name.replace(" ", "_") for name in c.names) for c in classes]

    seen = [[category.names for category in classes]]
    for label, names in choices.items():
        if names not in seen or label == "their class names":
            seen.append(names)
            renamed = tuple(category._replace(names=new) for category, new in zip(classes, names, strict=True))
            yield _Change("class names", label, own._replace(dataset=replace(own.dataset, classes=renamed)))


def _of_model(own: _Setup) -> Iterator[_Change]:
    for topic, label, model in variants(own.model) if isinstance(own.model, Model) else []:
        yield _Change(topic, label, own._replace(model=model))


def _of_classes(own: _Setup) -> Iterator[_Change]:
    """The images stay the same, and the classes to predict among do not."""
    dataset = own.dataset
    if rivals := _other_classes(own.model, dataset):
        wider = replace(dataset, classes=dataset.classes + rivals)
        yield _Change("class subset", f"{len(rivals):,} more classes to choose from", own._replace(dataset=wider))
    shown = sorted({example.target for example in dataset.examples})
    if 1 < len(shown) < len(dataset.classes) and dataset.sampled_from is None:
        place = {target: index for index, target in enumerate(shown)}
        examples = tuple(example._replace(target=place[example.target]) for example in dataset.examples)
        narrower = replace(dataset, classes=tuple(dataset.classes[i] for i in shown), examples=examples)
        yield _Change(
            "class subset", f"only the {len(shown):,} classes that have images", own._replace(dataset=narrower)
        )


def _other_classes(model: Model, dataset: Dataset) -> tuple[Category, ...]:
    """The rest of ImageNet's classes, or of a classifier's own."""
    outputs = getattr(model, "classes", None)
    if dataset.in_imagenet and (outputs is None or len(outputs) == len(imagenet.wnids())):
        covered = {index for category in dataset.classes for index in category.imagenet}
        return imagenet_classes(index for index in range(len(imagenet.wnids())) if index not in covered)
    known = {spelling_key(name) for category in dataset.classes for name in (category.label, *category.names)}
    return (
        ()
        if dataset.in_imagenet
        else named_classes([name for name in outputs or () if spelling_key(name) not in known])
    )


def _of_border(own: _Setup) -> Iterator[_Change]:
    if own.dataset.border:
        yield _Change("border", "the border kept", own._replace(dataset=replace(own.dataset, border=0)))
    elif own.dataset.name.startswith("objectnet") and isinstance(own.model, Model):
        cropped = replace(own.dataset, border=_OBJECTNET_BORDER)
        yield _Change("border", "the red border cropped", own._replace(dataset=cropped))
