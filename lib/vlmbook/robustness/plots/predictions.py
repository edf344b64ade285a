"""Figures of one run's predictions: accuracies, the classes that lose most, and the images that a model gets wrong."""

from functools import cache
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vlmbook import data
from vlmbook.datasets import catalogue
from vlmbook.datasets.names import title
from vlmbook.display import canvas, marks, theme
from vlmbook.display.cards import Card, Cards, Text
from vlmbook.display.gallery import Line, gallery
from vlmbook.errors import InputError


def plot_accuracies(accuracies: pd.DataFrame, *, ax: Axes | None = None, palette: theme.Palette = None) -> Figure:
    """Top-1 accuracy with its interval: a row for each dataset and a marker for each model."""
    labels = {name: _sized(rows) for name, rows in accuracies.groupby("dataset", sort=False)}
    ax = canvas.single(ax, (7.5, 0.6 + canvas.rows_height(len(labels), accuracies.model.nunique() + 1)))
    entries = marks.dots(ax, accuracies, "accuracy", "dataset", hue="model", hollow="partial", palette=palette)
    ax.set_yticklabels(labels.values(), parse_math=False)
    marks.percent_axis(ax, "Top-1 accuracy, with 95% interval")
    canvas.legend(ax, entries)
    return canvas.figure_of(ax)


def _sized(rows: pd.DataFrame) -> str:
    notes = [f"n = {rows.n.max():,.0f}"]
    if rows.partial.any():
        notes.append("partial")
    if rows.skipped.any():
        notes.append(f"{rows.skipped.max():,} skipped")
    return f"{marks.short(title(rows.dataset.iloc[0]))}\n{', '.join(notes)}"


def plot_class_drops(
    drops: pd.DataFrame, *, n: int = 12, ax: Axes | None = None, palette: theme.Palette = None
) -> Figure:
    """The first `n` rows of `class_drops`."""
    if drops.empty:
        return canvas.instead(ax, "The reference and the shift share no class.")
    rows = drops.head(n)
    ax = canvas.single(ax, (6.5, canvas.rows_height(len(rows))))
    marks.dots(ax, rows, "drop", "label", palette=palette)
    labels = [f"{marks.short(row.label, 26)} ({row.reference:.0%} to {row.shifted:.0%})" for row in rows.itertuples()]
    marks.label_rows(ax, labels)
    marks.percent_axis(ax, "Accuracy lost under the shift (points), with 95% interval", whole=False, unit="")
    marks.guide(ax, x=0)
    return canvas.figure_of(ax)


def plot_errors(errors: pd.DataFrame, *, axes: canvas.Panels = None, palette: theme.Palette = None) -> Figure:
    """A gallery of rows of predictions, such as those of `confident_errors`, as a figure for a paper."""
    if errors.empty:
        raise InputError("There is no error to show. Choose a model, dataset or class with a wrong prediction.")
    colour = theme.PALETTE[1] if palette is None else marks.single_colour("predicted", palette)
    cards: list[tuple[str, list[Line]]] = [
        (_file_of(row), [(f"predicted: {_said(row)}", colour), f"label: {row.label}"]) for _, row in errors.iterrows()
    ]
    return gallery(cards, axes=axes)


def error_cards(errors: pd.DataFrame) -> Cards:
    """The same rows as photo cards in pages, with their captions as text. A photo that is not here is named."""

    def card(row: pd.Series) -> Card:
        try:
            file = _file_of(row)
        except InputError:
            file = row.image
        lines = [Text(_said(row), "predicted", "bad"), Text(row.label, "label")]
        return Card(file, [*lines, Text(f"{title(row.dataset)}: {row.image}", tone="muted")])

    return Cards(pd.DataFrame(errors), card)


def _said(row: pd.Series) -> str:
    return row.prediction if pd.isna(row.get("confidence")) else f"{row.prediction} ({row.confidence:.0%})"


def _file_of(row: pd.Series) -> str:
    """A table that was recorded, or measured on another machine, names images that lie elsewhere here."""
    if pd.notna(row.get("path")) and Path(row.path).exists():
        return row.path
    dataset = row.dataset.split("_on_")[0]
    if dataset in catalogue.PACS:
        return str(data.fetch("pacs", row.image))
    if catalogue.known_name(dataset) is None or row.image not in _files(dataset, data.cache_dir()):
        raise InputError(f"{row.get('path') or row.image} of {title(dataset)} is not here. Put it back to see it.")
    return _files(dataset, data.cache_dir())[row.image]


@cache
def _files(dataset: str, _cache: Path) -> dict[str, str]:
    return {example.image: example.path for example in catalogue.load_dataset(dataset).examples}
