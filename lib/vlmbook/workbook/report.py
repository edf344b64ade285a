"""What a model report says across the studies: every measure, progress over training, and what is missing."""

import math

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from vlmbook import composition, robustness
from vlmbook.display import canvas, marks, theme
from vlmbook.workbook.comparisons import (
    accuracy_measure,
    describe_differences,
    difference_findings,
    differences,
    plot_differences,
    recall_measure,
)
from vlmbook.workbook.footers import Source
from vlmbook.workbook.gathering import CHECKPOINT, NEEDS_A_JUDGE, featured, gather, not_measured, of_models, pairs

__all__ = [
    "NEEDS_A_JUDGE",
    "at_a_glance",
    "by_step",
    "describe_differences",
    "difference_findings",
    "differences",
    "featured",
    "gather",
    "measures",
    "not_measured",
    "of_models",
    "pairs",
    "plot_differences",
    "plot_steps",
    "source",
]

_PANELS_ABREAST = 4


def source(table: pd.DataFrame) -> Source:
    """The footer for a table with a row for each image or trial."""
    return Source.of(table)


def measures(predictions: pd.DataFrame | None, skill_results: pd.DataFrame | None) -> pd.DataFrame:
    """Each model's accuracies and recalls in one table: model, measure, value, lower, upper."""
    parts = []
    if predictions is not None:
        table = robustness.accuracy(predictions)
        parts.append(table.assign(measure=accuracy_measure(table), value=table.accuracy))
    if skill_results is not None:
        table = composition.recall(skill_results)
        parts.append(table.assign(measure=recall_measure(table), value=table.recall))
    columns = ["model", "measure", "value", "lower", "upper"]
    return pd.concat([part[columns] for part in parts] or [pd.DataFrame(columns=columns)], ignore_index=True)


def at_a_glance(measures: pd.DataFrame) -> pd.DataFrame:
    """`measures` as text in percent, with a row for each measure and a column for each model."""
    cells = [f"{row.value:.1%} ({row.lower:.1%} to {row.upper:.1%})" for row in measures.itertuples()]
    return measures.assign(cell=cells).pivot_table("cell", "measure", "model", aggfunc="first", sort=False)


def by_step(measures: pd.DataFrame) -> pd.DataFrame:
    """The rows of `measures` that belong to training checkpoints, with their run and step."""
    parts = measures.model.astype(str).str.extract(f"^{CHECKPOINT.pattern}$")
    return measures.join(parts).dropna(subset="step").astype({"step": int}).sort_values("step", kind="stable")


def plot_steps(steps: pd.DataFrame, *, axes: canvas.Panels = None, palette: theme.Palette = None) -> Figure:
    """A panel for each measure against the training step, with a line and a 95% band for each run."""
    if steps.empty:
        only = None if axes is None else canvas.panels(axes, 1, (0, 0))[0]
        return canvas.instead(only, "No model is a checkpoint of a training run.")
    by_measure, styles = steps.groupby("measure", sort=False), theme.styles(steps.run, palette)
    columns = min(_PANELS_ABREAST, by_measure.ngroups)
    size = (0.6 + 2.6 * columns, 0.5 + 2.2 * math.ceil(by_measure.ngroups / columns))
    panels = canvas.panels(axes, by_measure.ngroups, size, columns=columns)

    entries: dict[str, theme.Handle] = {}
    for place, (ax, (measure, rows)) in enumerate(zip(panels, by_measure, strict=True)):
        for run, line in rows.groupby("run", sort=False):
            colour, marker = styles[str(run)]
            entries[str(run)] = marks.band(ax, line.step, line.value, (line.lower, line.upper), colour, marker=marker)
        ax.set_title(marks.short(measure, 32), parse_math=False)
        ax.set_xlabel(f"Training {' or '.join(steps.unit.unique())}")
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
        marks.percent_axis(ax, "" if place % columns else "Accuracy or recall", which="y", whole=False)
    canvas.legend(panels, entries)
    return canvas.figure_of(panels)
