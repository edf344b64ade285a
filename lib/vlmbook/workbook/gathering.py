"""All that has been measured of some models, in any study, for a report on them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pandas as pd

from vlmbook import arena, data, robustness
from vlmbook.data.files import PathLike
from vlmbook.errors import InputError, unknown
from vlmbook.models.specs import expand, name_of
from vlmbook.workbook.book import Workbook

CHECKPOINT = re.compile(r"(?P<run>.+) (?P<unit>step|epoch) (?P<step>\d+)")  # as `models.expand` names them
NEEDS_A_JUDGE = "Add `SET='judge_model=NAME judge_url=URL send=true'`, or give your own votes with `SET=votes=FILE`."
NO_IMAGE = ", no image"
ON_PHOTOS = {"composition_results": "composition_photos", "composition_blind": "composition_photos_blind"}
_TABLES = ("predictions", "probes", "composition_results", "composition_blind")
_HOW = {
    "robustness": "make report MODELS=SPEC measures it, for a model that embeds, classifies or describes images.",
    "composition": "make report MODELS=SPEC measures it, for a model that scores captions.",
    "arena": "The arena is for models that write answers, and needs a judge or votes.",
}


@dataclass(frozen=True)
class Gathered:
    """The rows of the models in `names`. A table that has none is None.

    predictions, probes: zero-shot results, with a generative model's blind ones, and the baseline on the same images.
    trials, blind: caption trials, and their blind baselines'.
    arenas: by name, each table of battles in which one of the models has fought.
    """

    names: list[str]
    predictions: pd.DataFrame | None = field(repr=False)
    probes: pd.DataFrame | None = field(repr=False)
    trials: pd.DataFrame | None = field(repr=False)
    blind: pd.DataFrame | None = field(repr=False)
    arenas: dict[str, pd.DataFrame] = field(repr=False)

    @property
    def featured(self) -> list[str]:
        """The models to describe in full: of a run's checkpoints, only the last."""
        return featured(self.names)

    @property
    def studied(self) -> dict[str, set[str]]:
        """The models that each study holds."""
        return {
            "robustness": _models_in(self.predictions),
            "composition": _models_in(self.trials),
            "arena": _models_in(*self.arenas.values()),
        }

    @property
    def unjudged(self) -> list[str]:
        """The generative models that have fought no battle. Only such a model is also scored with no image."""
        scored = _models_in(self.predictions, self.blind)
        return [name for name in self.featured if name + NO_IMAGE in scored and name not in self.studied["arena"]]

    def fighting_in(self, battles: pd.DataFrame) -> list[str]:
        """The featured models that have fought in these battles."""
        return [name for name in self.featured if name in _models_in(battles)]


def gather(
    book: Workbook, models: str | Sequence[str], *, votes: PathLike | None = None, arenas: str | Sequence[str] = ()
) -> Gathered:
    """These models' rows in the workbook's `results` or, if it has none, in the recorded tables.

    They are also looked for in `votes`, a file of battles, and in the public `arenas`.
    """

    names = names_of(models)
    if not names:
        raise InputError("A report needs a model. Name one in `models`, or with MODELS=.")
    predictions, probes, trials, blind = map(book.measured, _TABLES) if book.results else _recorded(names)
    fought = {"judged": book.measured("battles"), "votes": arena.read_battles(votes) if votes else None}
    fought |= {name: arena.public_battles(name) for name in data.as_list(arenas)}

    known = _models_in(predictions, trials, *fought.values())
    strangers = {name: unknown("model, with no results here:", name, known) for name in names if name not in known}
    if len(strangers) == len(names):
        raise strangers[names[0]]
    for name, error in strangers.items():
        book.leave_out(name, str(error))
    if votes and _models_in(fought["votes"]).isdisjoint(names):
        book.leave_out(f"the votes in {votes}", "None of them is on a model of this report.")

    predictions = of_models(predictions, names, blind=True)
    if predictions is not None:
        reference, shifts = robustness.reference_and_shifts(predictions)
        predictions = predictions[predictions.dataset.isin([reference, *shifts])]
    own = {name: rows for name, rows in fought.items() if rows is not None and _models_in(rows).intersection(names)}
    return Gathered(names, predictions, probes, of_models(trials, names), blind, own)


def _recorded(names: Sequence[str]) -> list[pd.DataFrame | None]:
    """The run on PACS has a baseline, and the one on ImageNet's samples has more models."""
    on_samples, on_pacs = data.recorded("predictions"), data.recorded("predictions_pacs")
    of_captions = map(data.recorded, ON_PHOTOS.values())
    if len(_models_in(on_samples).intersection(names)) > len(_models_in(on_pacs).intersection(names)):
        return [on_samples, None, *of_captions]
    return [on_pacs, data.recorded("probes_pacs"), *of_captions]


def _models_in(*tables: pd.DataFrame | None) -> set[str]:
    columns = [table.filter(["model", "model_a", "model_b"]) for table in tables if table is not None]
    return {name for table in columns for _, column in table.items() for name in column.unique()}


def of_models(table: pd.DataFrame | None, names: Collection[str], *, blind: bool = False) -> pd.DataFrame | None:
    """A table's rows for these models, or None if it has none. With `blind`, also those scored with no image."""
    wanted = data.as_list(names)
    wanted += [name + NO_IMAGE for name in wanted if blind]
    rows = None if table is None else table[table.model.isin(wanted)]
    return rows if rows is not None and len(rows) else None


def not_measured(names: Sequence[str], **studied: Collection[str]) -> pd.DataFrame:
    """For each study, given as the models that it holds, those that it lacks and how to measure them."""
    names = data.as_list(names)
    lacking = {study: [name for name in names if name not in models] for study, models in studied.items()}
    rows = [(study, ", ".join(models), _HOW[study]) for study, models in lacking.items() if models]
    return pd.DataFrame(rows, columns=["study", "not measured", "how to measure it"])


def names_of(models: str | Sequence[str]) -> list[str]:
    """What these specs' models are called in tables. A folder of checkpoints gives a name for each."""
    return [name_of(each) for spec in data.as_list(models) for each in expand(spec)]


def featured(names: Sequence[str]) -> list[str]:
    """The models to describe in full: of a run's checkpoints, only the last."""
    last = [checkpoints[-1] for checkpoints in _runs(names)]
    return [name for name in data.as_list(names) if name in last]


def pairs(names: Sequence[str]) -> list[tuple[str, str]]:
    """What to compare: each run's last checkpoint with its first, and every two of the featured models."""
    over_training = [(checkpoints[-1], checkpoints[0]) for checkpoints in _runs(names) if len(checkpoints) > 1]
    return over_training + list(combinations(featured(names), 2))


def _runs(names: Sequence[str]) -> list[list[str]]:
    """Each run's checkpoints in the order of training. Any other model is a run of one."""
    runs: dict[tuple[str, bool], dict[int, str]] = {}
    for name in data.as_list(names):
        match = CHECKPOINT.fullmatch(name)
        run, step = (match["run"], int(match["step"])) if match else (name, 0)
        runs.setdefault((run, bool(match)), {})[step] = name
    return [[steps[step] for step in sorted(steps)] for steps in runs.values()]
