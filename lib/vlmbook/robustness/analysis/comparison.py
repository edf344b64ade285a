"""What a user's models are compared with: a baseline on the same test sets, and published models if they have those."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.data.files import PathLike
from vlmbook.data.results import stamp
from vlmbook.datasets.names import AVERAGE, BLIND, SHIFTS, is_known, title
from vlmbook.errors import InputError, listed, unknown
from vlmbook.robustness.analysis.effects import baseline_models
from vlmbook.robustness.analysis.points import complete, pairs, with_average
from vlmbook.robustness.analysis.predictions import accuracy
from vlmbook.robustness.analysis.trends import MIN_MODELS
from vlmbook.robustness.inputs import accuracies as tables
from vlmbook.robustness.inputs.published_layouts import SUPERVISED

Table = PathLike | Sequence[PathLike] | None
OPEN_CLIP_FLOOR = 0.3  # Its models near chance would tilt the lines of the rest.


@dataclass(frozen=True)
class Comparison:
    """Tables of accuracies on one `reference` and its `shifts`. Each holds the shifts' "average" too, and may be empty.

    own: the user's models. baseline: the models behind the trend. population: other models, shown by source.
    predictions: image by image, on these test sets: the user's, and then those of recorded models.
    wider: published models on ImageNet, where they are to be shown although they are not comparable.
    sources: the tables as they were read, for a footer. left_out: their rows that no statistic uses.
    """

    reference: str
    shifts: list[str]
    own: pd.DataFrame = field(repr=False)
    baseline: pd.DataFrame = field(repr=False)
    population: pd.DataFrame = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)
    sources: list[pd.DataFrame] = field(repr=False)
    left_out: pd.DataFrame = field(repr=False)
    notes: list[str]
    is_own_baseline: bool = False
    is_published: bool = False  # whether the population is open_clip's table
    same_classes: bool = False
    has_baseline_table: bool = False
    wider: "Comparison | None" = field(default=None, repr=False)

    @property
    def with_average(self) -> list[str]:
        """The shifts and, if they are several, their average."""
        return [*self.shifts, AVERAGE] if len(self.shifts) > 1 and not self.same_classes else self.shifts

    @property
    def panels(self) -> list[str]:
        """What a scatter shows: the average too, where it fills no row of its own."""
        return self.with_average if len(self.shifts) in (2, 3, 5) else self.shifts

    @property
    def model_sources(self) -> list[pd.DataFrame]:
        """The `sources` but for the baseline's."""
        return self.sources[:-1] if self.has_baseline_table else self.sources

    @property
    def models(self) -> pd.DataFrame:
        """The population and the user's models, in one table."""
        return _joined([self.population[~self.population.model.isin(self.own.model)], self.own])


def load_comparison(
    predictions: pd.DataFrame | None = None,
    probes: pd.DataFrame | None = None,
    *,
    yours: Table = None,
    population: Table = None,
    baseline: Table = None,
    reference: str | None = None,
    shifts: Sequence[str] | None = None,
    same_classes: bool = False,
    model: Sequence[str] | None = None,
    floor: float | None = None,
    published: bool | None = None,
) -> Comparison:
    """Gather measured `predictions` and a table of `yours` with all that they can be compared with.

    population: a published table's name, or a path. By default it is open_clip's, if that has these test sets.
    baseline: the same, or the names or sources of some of the models, with `*` as a wildcard. By default it is the
        `probes`, else the testbed if it has these test sets, else the models themselves.
    reference, shifts: by default ImageNet and its shifts, or else the first test set and the others.
    same_classes: whether the reference is to be taken on each shift's own classes.
    model: the columns that name a model in the tables. floor: the least reference accuracy of the population.
    published: whether to show published models. By default they are, unless the test sets are the user's own.

    With nothing given, this is the recorded run of SigLIP2 on PACS.
    """
    shifts = data.as_list(shifts)
    notes: list[str] = []
    if predictions is None and not (yours or population or baseline or reference or shifts or same_classes):
        predictions, probes = data.recorded("predictions_pacs"), data.recorded("probes_pacs")
    named = _names_in(baseline)
    given = {"yours": yours, "population": population, "baseline": None if named else baseline}
    read = {role: _read(spec, reference, shifts, data.as_list(model)) for role, spec in given.items() if spec}
    if model and all(str(spec) in tables.PUBLISHED for spec in given.values() if spec):
        raise InputError("The columns that name a model are given, but no table of yours. Give one, or leave them out.")
    measured = None if predictions is None else accuracy(predictions)
    lead = read.get("yours", read.get("population", read.get("baseline") if measured is None else measured))
    reference, shifts = _test_sets(tables.published("testbed") if lead is None else lead, reference, shifts, notes)

    def covers(table: pd.DataFrame | None) -> bool:
        return table is not None and bool(shifts) and all(len(pairs(table, shift, reference)) for shift in shifts)

    if measured is not None and reference not in set(measured.dataset):
        notes.append(f"The measured models are not shown, since they were not tested on {title(reference)}.")
        measured = predictions = None
    if not population and published is not False and covers(tables.published("open_clip")):
        population, read["population"] = "open_clip", tables.published("open_clip")
    if "population" in read:
        least = (OPEN_CLIP_FLOOR if population == "open_clip" else 0) if floor is None else floor
        read["population"] = tables.exclude_below(read["population"], least, reference=reference)
    if not baseline and (found := next(filter(covers, [probes, tables.published("testbed")]), None)) is not None:
        read["baseline"] = found

    def averaged(*parts: pd.DataFrame | None) -> pd.DataFrame:
        return with_average(_joined(parts), shifts)[0]

    own, others = averaged(measured, read.get("yours")), averaged(read.get("population"))
    base = baseline_models(averaged(read.get("baseline")))
    if baseline and not named and not any(len(pairs(base, shift, reference)) for shift in shifts):
        raise InputError(f"The baseline has no model with results on {title(reference)} and a shift. Choose another.")
    is_own_baseline = False
    if named or "baseline" not in read:
        base, is_own_baseline = _from_within(_joined([own, others]), named, reference, notes)
        own = own if is_own_baseline else own[~own.model.isin(base.model)]
        own = others if is_own_baseline and own.empty else own
    sources = [table for table in (predictions, read.get("yours"), read.get("population")) if table is not None]
    sources += [baseline_models(read["baseline"])] if "baseline" in read else []
    left_out = tables.excluded(pd.concat([own[:0], *map(pd.DataFrame, read.values())]))
    if same_classes and not base.dataset.str.startswith(f"{reference}_on_").any():
        raise InputError(
            f"The baseline has no results on a part of {title(reference)}'s classes. Unset `same_classes`."
        )
    by_image = _with_recorded(predictions)
    flags = (is_own_baseline, population == "open_clip", same_classes, "baseline" in read)
    comparison = Comparison(reference, shifts, own, base, others, by_image, sources, left_out, notes, *flags)

    if published is None:
        published = others.empty and all(map(is_known, [reference, *shifts]))
    if published and population != "open_clip":
        return replace(comparison, wider=load_comparison(population="open_clip", floor=floor))
    if floor is not None and others.empty:
        raise InputError("`floor` leaves out weak models of the population, and there is none. Give one, or no floor.")
    return comparison


def _names_in(baseline: Table) -> list[str]:
    """The names or patterns of models, if that is what `baseline` holds and not a table."""
    specs = list(map(str, data.as_list(baseline)))
    if any(spec in tables.PUBLISHED or Path(spec).expanduser().exists() for spec in specs):
        return []
    names = specs[0].split(",") if len(specs) == 1 else specs
    return list(map(data.clean_name, names))


def _read(spec: Table, reference: str | None, shifts: list[str], model: list[str]) -> pd.DataFrame:
    if isinstance(spec, str) and spec in tables.PUBLISHED:
        return tables.published(spec)
    asked = [reference, *shifts] if reference else shifts
    return tables.read_accuracies(data.as_list(spec), None, asked, model, least=max(len(shifts), 1) + 1)


def _test_sets(
    table: pd.DataFrame, reference: str | None, shifts: list[str], notes: list[str]
) -> tuple[str, list[str]]:
    present = list(complete(table).dataset.unique())
    offered = [*present, *SHIFTS] if "imagenet" in present else present
    shifts = list(dict.fromkeys(tables.find_dataset(name, offered) for name in shifts))
    rest = [name for name in present if name not in (*shifts, AVERAGE)]
    if reference:
        reference = tables.find_dataset(reference, present)
    elif "imagenet" in rest:
        reference = "imagenet"
    elif rest:
        reference = rest[0]
        if not is_known(reference):
            notes.append(f"The reference is {title(reference)}, the first test set. `reference` names another.")
    if reference is None or reference in shifts:
        raise InputError("The reference is among `shifts`. Leave it out of them.")
    if shifts:
        return reference, shifts
    rest = [name for name in rest if name != reference and not name.startswith(f"{reference}_on_")]
    if reference != "imagenet" or (rest and set(rest).isdisjoint(SHIFTS)):
        return reference, rest
    if own := [name for name in rest if not is_known(name)]:
        notes.append(f"{listed(own)} has no published results, and is not shown. To see it, name it in `shifts`.")
    return reference, list(SHIFTS)


def _from_within(table: pd.DataFrame, named: list[str], reference: str, notes: list[str]) -> tuple[pd.DataFrame, bool]:
    """A baseline of the named models, else of the supervised ones, else of all; and whether it is all."""
    table = table[(table.source != BLIND) & table.model.isin(table.model[table.dataset == reference])]
    chosen = pd.Series(False, table.index)
    for name in named:
        matches = (table.source == name) | table.model.map(lambda model, n=name: model == n or fnmatchcase(model, n))
        if not matches.any():
            problem = unknown("baseline", name, [*table.model.unique(), *tables.PUBLISHED])
            raise InputError(f"{problem} A baseline is a table's path, a published table, or some of your models.")
        chosen |= matches
    if not named and table.model[table.source == SUPERVISED].nunique() >= MIN_MODELS:
        chosen = table.source == SUPERVISED
    if 0 < (count := table.model[chosen].nunique()) < MIN_MODELS:
        raise InputError(f"The baseline is {count} models, and a trend needs {MIN_MODELS}. Name more.")
    if chosen.any() and not chosen.all():
        notes.append(f"The baseline is {listed(table.model[chosen].unique(), most=5, quote=False)}.")
        return table[chosen].assign(source="baseline"), False
    if table.model.nunique() <= MIN_MODELS:
        return table[:0], False
    notes.append(
        "These models are their own baseline: each is judged by the trend of the others, so all cannot be above it. "
        "To judge them by some of their number, name those in `baseline`."
    )
    return table.assign(source="baseline"), True


def _with_recorded(predictions: pd.DataFrame | None) -> pd.DataFrame:
    """Recorded models join a run on the same test sets."""
    recorded = data.recorded("predictions")
    if predictions is None:
        return recorded[:0]
    peers = recorded[recorded.dataset.isin(predictions.dataset) & ~recorded.model.isin(predictions.model)]
    if peers.empty:
        return predictions
    return stamp(pd.concat([pd.DataFrame(predictions), pd.DataFrame(peers)], ignore_index=True), predictions)


def _joined(parts: Sequence[pd.DataFrame | None]) -> pd.DataFrame:
    present = [complete(part) for part in parts if part is not None and len(part)]
    nothing = complete(
        pd.DataFrame({"model": [], "dataset": [], "accuracy": []}).astype({"model": str, "dataset": str})
    )
    return pd.concat(present, ignore_index=True) if present else nothing
