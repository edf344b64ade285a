"""One look for every figure, with the same colour for the same thing everywhere."""

import warnings
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain, count
from typing import Any, NamedTuple

import matplotlib as mpl
import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.legend import Legend

Handle = Artist | tuple[Artist, ...]

# Okabe and Ito's colour-blind-safe set without its yellow and black, then six of Paul Tol's.
PALETTE = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
PALETTE += ["#332288", "#882255", "#999933", "#44AA99", "#663333", "#117733"]
GREY = "#8C8C8C"
INK = "#222222"
MARKERS = "osD^vP<X>h"

_SKILLS = ["object", "attribute", "relation"]
_SOURCES = ["laion-2b", "openai", "datacomp", "laion-400m", "commonpool", "webli", "dfn", "metaclip", "laion-80m"]
_SOURCES += ["yfcc", "cc12m"]
_FIXED = {name: slot for names in (_SKILLS, [f"{s}s" for s in _SKILLS], _SOURCES) for slot, name in enumerate(names)}
_NEUTRAL = ("supervised", "chance", "other")
_STRONGEST = 4  # a new name starts among this many colours

# For each length of palette, the place in it of every name that has been drawn, the earliest first.
_slots: dict[int, dict[str, int]] = defaultdict(dict)


class Style(NamedTuple):
    color: str
    marker: str


def use() -> None:
    """Set the theme in Matplotlib's rcParams, apart from whatever the user has set there."""
    settings = {
        "font.family": "DejaVu Sans",
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.titley": 1.0,  # a fixed height spares Matplotlib a slow search for one
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": "#555555",
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.prop_cycle": f"cycler(color={PALETTE})",
        "grid.color": "#EBEBEB",
        "grid.linewidth": 0.7,
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "lines.linewidth": 1.5,
        "figure.facecolor": "white",
        "figure.constrained_layout.use": True,
        "pdf.fonttype": 42,  # embedded TrueType, which publishers accept
        "text.parse_math": False,  # a "$" in a model's name is a dollar sign
    }
    warnings.filterwarnings("ignore", "The figure layout has changed to tight")  # as seaborn's grids ask for
    current: dict[str, object] = dict(mpl.rcParams)  # type: ignore[arg-type]
    default: dict[str, object] = dict(mpl.rcParamsDefault)  # type: ignore[arg-type]
    mpl.style.use({key: value for key, value in settings.items() if current[key] == default[key]})


def subplots(*grid: int, **options: Any) -> tuple[Figure, Any]:
    """`plt.subplots` in the theme. A notebook shows the figure when a cell returns it, and only then."""
    from matplotlib import pyplot as plt

    use()
    figure, axes = plt.subplots(*grid, **options)  # type: ignore[call-overload]
    plt.close(figure)
    return figure, axes


def cycle() -> list[str]:
    """The colours in order: those of the user's rcParams, or else the theme's."""
    chosen = mpl.rcParams["axes.prop_cycle"]
    if chosen == mpl.rcParamsDefault["axes.prop_cycle"] or "color" not in chosen.keys:
        return PALETTE
    return [colour if colour in PALETTE else to_hex(colour) for colour in chosen.by_key()["color"]]


def styles(names: Iterable[str]) -> dict[str, Style]:
    """A colour and a marker for each name, no two alike. A name keeps its own when others are filtered out."""
    found, palette = dict.fromkeys(names, Style(GREY, ".")), cycle()
    coloured = [name for name in found if str(name).lower() not in _NEUTRAL]
    for name, slot in _lasting_slots(coloured, len(palette)).items():
        lap, place = divmod(slot, len(palette))
        found[name] = Style(palette[place], MARKERS[(place + lap) % len(MARKERS)])
    return found


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name, which it keeps from figure to figure. It suits seaborn's `palette`."""
    return {name: style.color for name, style in styles(names).items()}


def _lasting_slots(names: list[str], length: int) -> dict[str, int]:
    """A name starts from a place that its letters decide, so that separate notebooks agree.

    It moves only when it first shares a figure with an earlier owner of that place, and then stays where it moved.
    """
    known = _slots[length]
    slots: dict[str, int] = {}
    fixed = [name for name in names if str(name).lower() in _FIXED]
    earlier = [name for name in known if name in names]
    for name in dict.fromkeys([*fixed, *earlier, *names]):
        first_choice = zlib.crc32(ascii(name).encode()) % min(length, _STRONGEST)
        choices = chain([known.get(name, _FIXED.get(str(name).lower(), first_choice))], count())
        slots[name] = next(slot for slot in choices if slot not in slots.values())
    known.update(slots)
    return slots


def legend(on: Axes | Figure, entries: Mapping[str, Handle], **options: object) -> Legend:
    """A legend of {label: handle}. Matplotlib's own drops a label that starts with an underscore."""
    drawn = on.legend(list(entries.values()), ["-"] * len(entries), **options)  # type: ignore[call-overload]
    for text, label in zip(drawn.get_texts(), entries, strict=True):
        text.set(text=label, parse_math=False)
    return drawn
