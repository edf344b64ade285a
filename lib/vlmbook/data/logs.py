"""Which run and which per-item score of a harness's logs give the harness's own number."""

import re
import warnings
from collections import Counter
from dataclasses import dataclass, field
from functools import reduce
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from vlmbook.data.cells import plain_name, texts
from vlmbook.errors import InputError, listed

FACETS = r"categor|domain|subject|task|type|split"
# Metrics in which less is better, and others whose meaning is known without a summary.
_LOWER = r"(?!no_)(.*_)?(mae|r?mse|[wcmt]er|loss|nll|error|perplexity|ppl|distance|brier|latency)(_rate|_score)?"
_FAMILIAR = r"hit|score|match|acc(_norm)?|(.*_)?accuracy|exact_match|anls|relaxed_overall|f1|average|mme_.*_score"
# Tasks whose total is no mean of their items, but points for pairs of questions, a count or an F1.
_OTHERWISE = ("mme", "ocrbench", "MME", "OCRBench", "POPE", "AMBER")


class NoScores(InputError):
    """Why a file gives no scores. It is left out with a warning, unless no other file gives any."""


@dataclass
class Metric:
    """One way to score a log's items."""

    name: str  # with any filter or reducer after a comma
    rows: pd.DataFrame  # with `item` and `score`
    reported: list[float] = field(default_factory=list)  # the summary's figure, or those that may be it
    higher_is_better: bool = True
    logged: bool = True  # and not a guess, which only a summary can confirm

    def miss(self, mean: float | None = None) -> float:
        """How far the mean is from the summary's figure, or infinity if percent and rounding do not explain it."""
        mean = self.rows["score"].mean() if mean is None else mean
        misses = [np.inf]
        for figure, scale in product(self.reported, [1, 100, 10, 0.01] if self.rows["score"].max() > 1 else [1, 100]):
            decimals = max(len(np.format_float_positional(figure).partition(".")[2]), 2 - int(np.log10(scale)))
            if abs(mean * scale - figure) <= 0.5 * 10**-decimals + 1e-6 * abs(figure):
                misses.append(round(abs(mean - figure / scale), 6))
        return min(misses)

    def adds_up_otherwise(self, dataset: str) -> bool:
        """Whether the summary is a mean of categories' means, or the task is known to be no mean at all."""
        facets = (texts(self.rows[name]) for name in self.rows.filter(regex=FACETS))
        means = (self.rows["score"].groupby(facet).mean().mean() for facet in facets)
        return (self.logged and dataset in _OTHERWISE) or any(self.miss(mean) < np.inf for mean in means)


@dataclass
class Log:
    """One run of one model on one dataset."""

    path: Path
    model: str
    dataset: str
    metrics: list[Metric]
    date: tuple  # the time that the harness gave the run, then whatever breaks a tie
    whole: bool = True  # and not a trial on the first few items
    declared_model: str = ""  # the summary's name for the model
    fault: str = "holds no score for each item"  # why it has no metrics, if so


def usually_higher(metric: str) -> bool:
    """Whether more of a metric is better, by its name."""
    return not re.fullmatch(_LOWER, plain_name(metric))


def state_choice(where: object, taken: str, others: list[str]) -> None:
    if others:
        choice = f"took {taken!r} as the score, and not {listed(others)}"
        warnings.warn(f"{where}: {choice}. To choose, give its name as score=.", stacklevel=4)


def latest_runs(logs: list[Log], left_out: list[NoScores]) -> list[list[Log]]:
    """For each dataset, each model's latest whole run. The other logs are added to `left_out`."""
    latest: dict[str, dict[str, Log]] = {}
    declared = Counter(folder for folder, name in {(log.path.parent, log.declared_model) for log in logs} if name)
    for log in sorted(logs, key=lambda log: (log.whole, log.date), reverse=True):
        if declared[log.path.parent] > 1:  # so the folder's name is no model's
            log.model = log.declared_model or log.model
        if not log.metrics:
            graded = (each for each in logs if each.metrics and each.path.stem.startswith(f"{log.path.stem}_"))
            if not any(each.date[:1] >= log.date[:1] for each in graded):
                left_out.append(NoScores(f"{log.path} {log.fault}."))
        elif (kept := latest.setdefault(log.dataset, {}).setdefault(log.model, log)) is not log:
            reason = f"for the {'later' if kept.whole == log.whole else 'whole'} run in {kept.path}"
            left_out.append(NoScores(f"{log.path}, {reason}. To compare runs, give each a model's name of its own."))
    return [[runs[model] for model in sorted(runs)] for _, runs in sorted(latest.items())]


def scored(runs: list[Log], wanted: list[str]) -> pd.DataFrame:
    """The rows of several models' runs on one dataset, under the first metric that every summary confirms."""
    dataset, usable = runs[0].dataset, [_usable(log, wanted) for log in runs]
    shared = [metric for name, metric in usable[0].items() if all(name in own for own in usable)]
    if not shared:
        offered = "; ".join(f"{log.path} has {listed(own)}" for log, own in zip(runs, usable, strict=True))
        raise InputError(f"The runs on {dataset} share no metric: {offered}. Score them alike.")
    first, *others = sorted(shared, key=lambda metric: (-metric.rows["score"].count(), not metric.higher_is_better))
    taken, rivals = {first.name: first}, []
    for other in others:
        items = pd.concat([metric.rows.dropna(subset="score")["item"] for metric in [*taken.values(), other]])
        if items.is_unique and other.higher_is_better == first.higher_is_better:  # as with MME's two halves
            taken[other.name] = other
        elif (other.rows["score"] - first.rows["score"]).abs().max() != 0:
            rivals.append(other.name)
    headline = [metric.name for metric in _asked_for(runs[0], wanted) if metric.reported and metric.logged][:1]
    state_choice(dataset, first.name, [name for name in headline if name not in usable[0]] + rivals)
    if any(own[name].reported and own[name].miss() == np.inf for own in usable for name in taken):
        warnings.warn(f"The harness's total for {dataset} is not the mean of its items, as used here.", stacklevel=3)
    parts = [
        reduce(pd.DataFrame.combine_first, [own[name].rows for name in taken]).assign(model=log.model)
        for log, own in zip(runs, usable, strict=True)
    ]
    return pd.concat(parts).assign(dataset=dataset, metric="+".join(taken), higher_is_better=first.higher_is_better)


def _asked_for(log: Log, wanted: list[str]) -> list[Metric]:
    """The log's metrics under the first wanted name that it has. A filter's or reducer's name is enough."""
    for name in (name.removeprefix("scores_") for name in wanted):
        if found := [each for each in log.metrics if name in map(plain_name, [each.name, *each.name.split(",")])]:
            return found
    if wanted:
        offered = listed(dict.fromkeys(metric.name for metric in log.metrics))
        raise NoScores(f"{log.path} has no metric {listed(wanted)}. Give one of {offered} as score=.")
    return log.metrics


def _usable(log: Log, wanted: list[str]) -> dict[str, Metric]:
    """For each metric that the summary confirms, the reading of it that comes closest."""
    metrics = _asked_for(log, wanted)
    if not (checked := [metric for metric in metrics if metric.reported]):
        return _unchecked(log, metrics, named=bool(wanted))
    fitting = [metric for metric in checked if metric.miss() < np.inf or metric.adds_up_otherwise(log.dataset)]
    if not fitting:
        metric = max(checked, key=lambda metric: metric.logged)
        raise (InputError if metric.logged else NoScores)(
            f"{log.path}: no score for each item reproduces the harness's summary, which gives "
            f"{metric.reported[0]:.6g} where the items' {metric.name!r} averages {metric.rows['score'].mean():.6g}. "
            "If the file is cut short or of another run, replace it. If the task is not scored by item, move it away."
        )
    return {each.name: min((m for m in fitting if m.name == each.name), key=Metric.miss) for each in fitting}


def _unchecked(log: Log, metrics: list[Metric], *, named: bool) -> dict[str, Metric]:
    """Where there is no summary, the metric that was named, or those whose names say what they are."""
    plain = [metric for metric in metrics if metric.logged or (named and len(metrics) == 1)]
    familiar = f"{_FAMILIAR}|{_LOWER}"
    if known := [each for each in plain if named or re.fullmatch(familiar, plain_name(each.name.partition(",")[0]))]:
        return {metric.name: metric for metric in known}
    remedy = f", or give the one of {listed(each.name for each in plain)} that is the score as score=" if plain else ""
    raise NoScores(f"{log.path} has no summary beside it with a figure to check. Put the harness's there{remedy}.")
