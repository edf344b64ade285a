"""Every name that was released and has since moved or been renamed. Programs that use one keep working."""

import sys
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# A released module, and the one that took its place.
MOVED = {
    "arena.answers": "arena.inputs.answers",
    "arena.audits": "arena.analysis.audits",
    "arena.battles": "arena.inputs.battles",
    "arena.bradley_terry": "arena.analysis.bradley_terry",
    "arena.content_plots": "arena.plots.contents",
    "arena.contents": "arena.analysis.contents",
    "arena.datasets": "arena.inputs.public",
    "arena.example": "arena.inputs.example",
    "arena.formats": "arena.inputs.battle_files",
    "arena.human_agreement": "arena.analysis.human_agreement",
    "arena.judge_plots": "arena.plots.judges",
    "arena.judging": "arena.measure.judging",
    "arena.metrics": "arena.measure.text_metrics",
    "arena.online": "arena.analysis.online_elo",
    "arena.prompts": "arena.measure.prompts",
    "arena.ratings": "arena.analysis.ratings",
    "arena.schedules": "arena.measure.schedules",
    "arena.shares": "arena.analysis.wins",
    "arena.tasks": "arena.inputs.tasks",
    "arena.verdicts": "arena.measure.verdicts",
    "arena.views": "arena.explorers",
    "arena.wins": "arena.analysis.wins",
    "composition.audit": "composition.analysis.audit",
    "composition.captions": "composition.inputs.writing.captions",
    "composition.chat_writer": "composition.inputs.writing.chat_writer",
    "composition.datasets": "composition.inputs.datasets",
    "composition.formats": "composition.inputs.graph_files",
    "composition.gap": "composition.analysis.gap",
    "composition.graphs": "composition.inputs.graphs",
    "composition.lexicon": "composition.inputs.writing.lexicon",
    "composition.load": "composition.analysis.skill_load",
    "composition.negatives": "composition.inputs.writing.negatives",
    "composition.panels": "composition.plots.panels",
    "composition.records": "composition.inputs.json_stream",
    "composition.released": "composition.inputs.benchmarks",
    "composition.scoring": "composition.measure.scoring",
    "composition.tables": "composition.inputs.tables",
    "composition.trials": "composition.inputs.writing.trials",
    "composition.walks": "composition.inputs.writing.walks",
    "explore": "display.explore",
    "gallery": "display.gallery",
    "render": "display.render",
    "report": "workbook.report",
    "theme": "display.theme",
}
RENAMED = {
    "arena": {"standing": "describe_rating", "plot_shares": "plot_rates"},
    "engine": {"Shelf": "Partition", "shelves": "partitions"},
    "robustness": {"standing": "rank_among"},
}
RENAMED_METHODS = {"vlmbook.models.runner": [("Runner", "shelf", "partition")]}


def keep_old_names(module: str) -> None:
    """Let a module answer to the names that it had before they were renamed, or moved within its part."""
    names = vars(sys.modules[module])
    names["__getattr__"] = partial(_find, module.removeprefix("vlmbook."))
    for owner, old, new in RENAMED_METHODS.get(module, []):
        setattr(names[owner], old, getattr(names[owner], new))


def _find(module: str, name: str) -> object:
    if f"{module}.{name}" in MOVED:
        return import_module(f"vlmbook.{module}.{name}")
    home = MOVED.get(module, module)
    part = home.partition(".")[0]
    current = RENAMED.get(part, {}).get(name, name)
    places = [import_module(f"vlmbook.{home}")]
    if home != part and not name.startswith("__"):  # a module may have been split since
        places += [each for key, each in list(sys.modules.items()) if key.startswith(f"vlmbook.{part}.")]
    for place in places:
        found = vars(place).get(current, _ABSENT)
        if found is not _ABSENT and not isinstance(found, ModuleType):
            return found
    raise AttributeError(f"module 'vlmbook.{module}' has no attribute {name!r}")


class _MovedModules:
    """Imports a released module as an empty one that looks each name up in its new place."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        moved = name.startswith("vlmbook.") and name.removeprefix("vlmbook.") in MOVED
        return ModuleSpec(name, self) if moved else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Leaves that to Python."""

    def exec_module(self, module: ModuleType) -> None:
        keep_old_names(module.__name__)


_ABSENT = object()
sys.meta_path.append(_MovedModules())
