"""Reads a drawn figure: its markers, and faults such as labels that overprint."""

from itertools import combinations

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import PathCollection
from matplotlib.text import Text


def markers(ax):
    """Where every marker stands, in the data's units."""
    places = [np.asarray(each.get_offsets(), float) for each in ax.collections if isinstance(each, PathCollection)]
    places += [line.get_xydata() for line in ax.lines if line.get_marker() not in ("", "None", "none", None)]
    places = np.concatenate([np.empty((0, 2)), *places])
    return places[np.isfinite(places).all(axis=1)]


def faults(figure):
    """Points off their axes, empty panels, and labels that overprint."""
    FigureCanvasAgg(figure)
    texts, draw = [], Text.draw

    def note(text, renderer):
        draw(text, renderer)
        if text.get_visible() and text.get_text().strip() and text.get_rotation() % 90 == 0:
            texts.append((text.get_text(), text.get_window_extent(renderer).padded(-1.5)))

    Text.draw = note
    try:
        figure.draw_without_rendering()
    finally:
        Text.draw = draw
    for ax in figure.axes:
        if ax.axison and not ax.has_data():
            yield f"the panel {ax.get_title()!r} is empty"
        inside = ax.transAxes.inverted().transform(ax.transData.transform(markers(ax)))
        if ((inside < -1e-6) | (inside > 1 + 1e-6)).any():
            yield f"a point is off the axes of {ax.get_title()!r}"
    for (one, box), (other, other_box) in combinations(texts, 2):
        if box.overlaps(other_box):
            yield f"{one!r} overprints {other!r}"
