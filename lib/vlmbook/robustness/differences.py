"""Why does my number differ? Each usual difference between two evaluations is tried in turn, and they are ranked."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from numbers import Real

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vlmbook import stats
from vlmbook.data import as_list
from vlmbook.datasets import imagenet
from vlmbook.datasets.dataset import Dataset, imagenet_classes, named_classes
from vlmbook.datasets.names import spelling_key, title
from vlmbook.display.estimates import plot_estimates
from vlmbook.errors import InputError, listed, unknown
from vlmbook.models import Model, as_model, variants
from vlmbook.progress import progress
from vlmbook.robustness.scoring import Templates, zero_shot
from vlmbook.stats.findings import describe
from vlmbook.stats.verbs import compare

TOPICS = ("templates", "class names", "text", "image", "activation", "precision", "class subset", "border")
AS_RUN = "as run"
_OBJECTNET_BORDER = 2  # pixels
_MATCH = (0.0025, 0.005)  # Two numbers from one protocol differ by one image, within these bounds.

Change = tuple[str, str, dict]  # its topic, a label that completes "With ...", and the arguments of `zero_shot` it sets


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
        scores = self.predictions.assign(model=self.predictions.change)
        topics = scores[scores.change != AS_RUN].groupby("change", sort=False).topic.first()
        gaps = pd.concat([compare(scores, change, AS_RUN) for change in topics.index], ignore_index=True)
        table = stats.with_verdicts(topics.reset_index().join(gaps[["estimate", "lower", "upper", "n", "p"]]))
        after, before = self._hits[topics.index].to_numpy(), self._hits[[AS_RUN]].to_numpy()
        table = table.assign(accuracy=after.mean(axis=0), difference=table.estimate)
        table = table.assign(gained=(after & ~before).sum(axis=0), lost=(before & ~after).sum(axis=0))
        table["beyond_noise"] = table.verdict.isin(["higher", "lower"])
        if self.expected is not None:
            table["matches"] = table.accuracy.map(self._matches)
        return table.sort_values("estimate", key=abs, ascending=False, kind="stable", ignore_index=True)

    def _matches(self, accuracy: float) -> bool:
        """On a sample of the test set, the expected number is of other images too, so its interval is added."""
        n, whole = len(self._hits), self.predictions.expected.max()
        lower, upper = stats.exact_interval(accuracy, n) if n < whole else (accuracy, accuracy)
        return bool(lower - np.clip(1 / n, *_MATCH) <= self.expected <= upper + np.clip(1 / n, *_MATCH))

    @cached_property
    def finding(self) -> stats.Finding:
        """The change that gives the expected accuracy or, with none expected, the one that matters most."""
        table, first = self.table, self.predictions.iloc[0]
        say = partial(stats.Finding, "robustness", first.model)
        opening, doubt = f"On {title(first.dataset)}, {first.model} scores {self.accuracy:.1%}", ""
        # The largest change beyond noise. Failing that, the one whose interval reaches furthest speaks for all.
        furthest = table[["lower", "upper"]].abs().max(axis="columns").idxmax()
        row = table.loc[table.beyond_noise.idxmax() if table.beyond_noise.any() else furthest]
        if self.expected is not None:
            opening += f", and you expected {self.expected:.1%}"
            if self._matches(self.accuracy):
                opening += f": the two agree, as far as {len(self._hits):,} images can tell"
            elif not (row := table.loc[(table.accuracy - self.expected).abs().idxmin()]).matches:
                nearest = f"no single change gives that; the nearest is {row.accuracy:.1%}, with {row.change}"
                remedy = "Compare the two runs' weights, images and metric, or try their_templates= and their_names=."
                return say(f"{opening}. Cannot tell why: {nearest}. {remedy}", False)
            elif others := table.change[table.matches & (table.change != row.change)].tolist():
                doubt = f" The expected number also fits {listed(others, most=3)}, so check which the other run used."
        estimate = table.loc[[row.name], ["estimate", "lower", "upper", "n", "p", "verdict"]]
        estimate = estimate.assign(model="that change", comparisons=len(table))
        [effect] = describe(estimate, items="images", higher="raises accuracy", lower="lowers accuracy")
        text = f"{opening}. With {row.change}, it scores {row.accuracy:.1%}. {effect[0].upper()}{effect[1:]}{doubt}"
        return say(text, effect.conclusive and not doubt)

    def __repr__(self) -> str:
        return f"{self.finding}\n\n{self.table.round(3).to_string(index=False)}"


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
    templates: Templates = None,
    their_templates: Templates = None,
    their_names: Mapping[str, str] | None = None,
    only: str | Sequence[str] = TOPICS,
    skip_unreadable: bool = False,
) -> Differences:
    """How a model's accuracy moves under each usual difference between two evaluations, and which gives `expected`.

    `expected` is a fraction or a percentage, and `templates` are those of your own run. `their_templates`, and
    `their_names` (a name for each class label that differs), are tried beside the usual ones. `only` picks topics, or
    single changes by their labels. Whatever a change leaves alone comes from the store.

    >>> found = robustness.why_different(model, dataset, expected=73.8)
    >>> found.finding, found.table, robustness.plot_differences(found)
    """
    if expected is not None and not (isinstance(expected, Real) and 0 <= expected <= 100):
        raise InputError(f"expected is {expected!r}. Give an accuracy as a number, such as 0.738 or 73.8.")
    model, target = as_model(model), expected / 100 if expected is not None and expected > 1 else expected
    if model.kind == "classifier" and (templates, their_templates, their_names) != (None, None, None):
        raise InputError(f"{model.name} is a classifier and reads no prompts. Leave out the templates and names.")
    changes = [*_of_prompts(model, dataset, templates, their_templates, their_names)]
    if isinstance(model, Model):
        changes += [(topic, label, {"model": varied}) for topic, label, varied in variants(model)]
    changes += [(topic, label, {"dataset": varied}) for topic, label, varied in _of_protocol(model, dataset)]

    own: dict = {"model": model, "dataset": dataset, "templates": templates, "skip_unreadable": skip_unreadable}
    tables = [
        zero_shot(**own | arguments).assign(model=model.name, topic=topic, change=label)
        for topic, label, arguments in progress([("", AS_RUN, {}), *_chosen(changes, only)], unit="change")
    ]
    return Differences(pd.concat(tables, ignore_index=True), target)


def _chosen(changes: list[Change], only: str | Sequence[str]) -> list[Change]:
    labels, wanted = [label for _, label, _ in changes], as_list(only) or TOPICS
    if absent := set(wanted) - {*TOPICS, *labels}:
        raise unknown("topic or change", absent.pop(), [*TOPICS, *labels])
    wanted = [*wanted, "their templates", "their class names"]
    if not (chosen := [change for change in changes if change[0] in wanted or change[1] in wanted]):
        raise InputError(f"Nothing under {listed(as_list(only))} applies here. What does: {listed(labels, most=30)}.")
    return chosen


def _of_prompts(
    model: Model, dataset: Dataset, own: Templates, their_templates: Templates, their_names: Mapping[str, str] | None
) -> Iterator[Change]:
    if model.kind == "classifier":
        return
    if model.kind in ("dual", "pair"):  # each template costs a generative model a whole pass
        usual = {imagenet.templates(): "OpenAI's 80 templates", ("{}",): "the class name alone"}
        usual[("a photo of a {}.",)] = 'one template, "a photo of a {}."'
        usual.setdefault(dataset.templates or imagenet.templates(), "the dataset's own templates")
        usual.pop(tuple(as_list(own)) or dataset.templates or imagenet.templates(), None)
        yield from (("templates", label, {"templates": templates}) for templates, label in usual.items())
    if their_templates is not None:
        yield "templates", "their templates", {"templates": their_templates}

    classes, choices = dataset.classes, dict[str, list[tuple[str, ...]]]()
    if their_names is not None:
        if absent := their_names.keys() - {category.label for category in classes}:
            raise unknown("class", absent.pop(), [category.label for category in classes], among="their_names")
        choices["their class names"] = [tuple(as_list(their_names.get(c.label, c.names))) for c in classes]
    if dataset.in_imagenet:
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
            yield "class names", label, {"dataset": replace(dataset, classes=renamed)}


def _of_protocol(model: Model, dataset: Dataset) -> Iterator[tuple[str, str, Dataset]]:
    """The same images, among more or fewer classes, and with or without their border."""
    outputs, rivals = getattr(model, "classes", None), named_classes([])
    if not dataset.in_imagenet:
        known = {spelling_key(name) for category in dataset.classes for name in (category.label, *category.names)}
        rivals = named_classes([name for name in outputs or () if spelling_key(name) not in known])
    elif outputs is None or len(outputs) == len(imagenet.wnids()):
        covered = {index for category in dataset.classes for index in category.imagenet}
        rivals = imagenet_classes(index for index in range(len(imagenet.wnids())) if index not in covered)
    if rivals:
        wider = replace(dataset, classes=dataset.classes + rivals)
        yield "class subset", f"{len(rivals):,} more classes to choose from", wider

    shown, targets = np.unique(dataset.targets, return_inverse=True)
    if 1 < len(shown) < len(dataset.classes) and dataset.sampled_from is None:
        examples = tuple(each._replace(target=new) for each, new in zip(dataset.examples, targets, strict=True))
        narrower = replace(dataset, classes=tuple(dataset.classes[i] for i in shown), examples=examples)
        yield "class subset", f"only the {len(shown):,} classes that have images", narrower

    if dataset.border:
        yield "border", "the border kept", replace(dataset, border=0)
    elif dataset.name.startswith("objectnet") and isinstance(model, Model):
        yield "border", "the red border cropped", replace(dataset, border=_OBJECTNET_BORDER)
