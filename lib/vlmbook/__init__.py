"""Find where a vision-language model fails: under shift, in open-ended answers, and as captions grow."""

from importlib import import_module
from typing import TYPE_CHECKING

from vlmbook.errors import InputError, StorageError, Unreachable

if TYPE_CHECKING:
    from vlmbook.data import recorded
    from vlmbook.data.results import stamp
    from vlmbook.data.scores import read_scores
    from vlmbook.display.browser import browse
    from vlmbook.display.estimates import plot_estimates, tabulate
    from vlmbook.display.theme import colours
    from vlmbook.engine.cluster import cluster
    from vlmbook.models import Model, load_model
    from vlmbook.stats.calibration import calibration
    from vlmbook.stats.findings import describe
    from vlmbook.stats.slices import find_slices, slices
    from vlmbook.stats.verbs import compare, slopes, summarize
    from vlmbook.workbook.book import Workbook

__all__ = [
    "InputError",
    "Model",
    "StorageError",
    "Unreachable",
    "Workbook",
    "browse",
    "calibration",
    "cluster",
    "colours",
    "compare",
    "describe",
    "find_slices",
    "load_model",
    "plot_estimates",
    "read_scores",
    "recorded",
    "slices",
    "slopes",
    "stamp",
    "summarize",
    "tabulate",
]

# Loaded on first use, so that `import vlmbook` and the command line start at once.
_HOMES = {
    "browse": "display.browser",
    "plot_estimates": "display.estimates",
    "tabulate": "display.estimates",
    "colours": "display.theme",
    "calibration": "stats.calibration",
    "describe": "stats.findings",
    "find_slices": "stats.slices",
    "slices": "stats.slices",
    "compare": "stats.verbs",
    "slopes": "stats.verbs",
    "summarize": "stats.verbs",
    "recorded": "data",
    "read_scores": "data.scores",
    "stamp": "data.results",
    "cluster": "engine.cluster",
    "Model": "models",
    "load_model": "models",
    "Workbook": "workbook.book",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'vlmbook' has no attribute {name!r}")
    return getattr(import_module(f"vlmbook.{_HOMES[name]}"), name)
