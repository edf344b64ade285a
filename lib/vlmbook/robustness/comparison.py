"""What a user's models are compared with: a baseline on the same test sets, their peers, and recorded models."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pandas as pd

from vlmbook import data
from vlmbook.datasets.names import BLIND, SHIFTS, is_known, narrowed_name, title
from vlmbook.errors import InputError, listed, unknown
from vlmbook.robustness.effects import baseline_models
from vlmbook.robustness.predictions import accuracy, checked, class_drops
from vlmbook.robustness.published_layouts import PUBLISHED, SUPERVISED
from vlmbook.robustness.results import Paths, excluded, find_dataset, read_accuracies
from vlmbook.robustness.trends import rows_on, usable
from vlmbook.stats.lines import MIN_POINTS

Table = Paths | None
OPEN_CLIP_FLOOR = 0.3  # Its models near chance would tilt the lines of the rest.
EXAMPLE = ["siglip2-base", "siglip-base"]  # recorded on the default run's test sets


@dataclass(frozen=True)
class Comparison:
    """Tables of accuracies on one `reference` and its `shifts`. Any of them may be empty.

    own: the user's models. baseline: the models behind the trend. population: other models, shown by source.
    predictions: image by image: the user's, and then those of recorded models on the same images.
    left_out: the rows that no statistic uses. peers: what to call the population, if models are to be set against it.
    """

    reference: str
    shifts: list[str]
    same_classes: bool
    scale: str
    notes: list[str]
    peers: str
    own: pd.DataFrame = field(repr=False)
    baseline: pd.DataFrame = field(repr=False)
    population: pd.DataFrame = field(repr=False)
    predictions: pd.DataFrame = field(repr=False)
    left_out: pd.DataFrame = field(repr=False)
    published: "Comparison | None" = field(default=None, repr=False)  # on ImageNet, to be shown beside other test sets

    @property
    def axes(self) -> dict[str, Any]:
        """The keywords that `trend_points`, `effective_robustness` and `plot_scatter` share."""
        return {name: getattr(self, name) for name in ("shifts", "reference", "same_classes", "scale")}

    @property
    def tables(self) -> list[pd.DataFrame]:
        """What a figure's footer cites: the rows of `own`, `population` and `baseline` on these test sets."""
        shown = [self.reference, *self.shifts]
        shown += [narrowed_name(self.reference, shift) for shift in self.shifts if self.same_classes]
        tables = self.own, self.population, self.baseline
        return [
            table[table.dataset.str.removesuffix("_taori").isin(shown) | table.dataset.isin(shown)] for table in tables
        ]

    @property
    def models(self) -> pd.DataFrame:
        """The population and the user's models, in one table."""
        return _joined([self.population[~self.population.model.isin(self.own.model)], self.own])

    @property
    def scores(self) -> pd.DataFrame:
        """The predictions on the reference and its shifts, each under its title."""
        rows = self.predictions[self.predictions.dataset.isin([self.reference, *self.shifts])]
        return rows.assign(dataset=rows.dataset.map({name: title(name) for name in rows.dataset.unique()}))

    @property
    def rivals(self) -> list[str]:
        """Who is compared image by image: the user's first model, and then their others or else a recorded one."""
        seeing = list(self.predictions.model[self.predictions.source != BLIND].unique())
        own = [model for model in seeing if model in set(self.own.model)]
        return own if len(own) != 1 else [*own, *(model for model in seeing if model not in own)][:2]

    def reference_for(self, shift: str, table: pd.DataFrame) -> str:
        """The reference, on the shift's own classes where the table has that."""
        narrowed = narrowed_name(self.reference, shift)
        return narrowed if (table.dataset == narrowed).any() else self.reference

    def class_drops(self, model: str | None = None, shift: str | None = None) -> pd.DataFrame:
        """Estimates of what each class loses under a shift, the largest first. The intervals hold for all at once.

        By default they are of the first model on its hardest shift, and there are none without its predictions.
        """
        scored = self.predictions.dropna(subset="score")
        own = scored[scored.model.isin([model] if model else self.rivals[:1])]
        shifted = own[own.dataset.isin([shift] if shift else self.shifts)]
        if shifted.empty:
            return pd.DataFrame()
        hardest = str(shifted.groupby("dataset").score.mean().idxmin())
        drops = class_drops(own[own.dataset == self.reference_for(hardest, own)], own[own.dataset == hardest])
        return drops.assign(shift=title(hardest))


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
    scale: str = "logit",
    model: Sequence[str] | None = None,
    floor: float | None = None,
    published: bool | None = None,
) -> Comparison:
    """Gather measured `predictions` and a table of `yours` with all that they can be compared with.

    population: a published table's name, or a path. By default it is open_clip's, if that has these test sets.
    baseline: the same, or the names or sources of some of the models, with `*` as a wildcard. By default it is the
        `probes`, else the testbed if it has these test sets, else the models themselves.
    reference, shifts: by default ImageNet and its shifts, or else the first test set and the others.
    model: the columns that name a model in the tables. floor: the least reference accuracy of the population.
    published: whether to show published models. By default they are, unless the test sets are the user's own.

    With nothing given, this is the recorded run of SigLIP2 and SigLIP.
    """
    shifts, notes, named = data.as_list(shifts), list[str](), _names_in(baseline)
    if predictions is None and not (yours or population or baseline or reference or shifts or same_classes):
        predictions = _recorded("predictions").loc[lambda rows: rows.model.isin(EXAMPLE)]
    given = {"yours": yours, "population": population, "baseline": None if named else baseline}
    read = {role: _read(spec, reference, shifts, data.as_list(model)) for role, spec in given.items() if spec}
    if model and all(str(spec) in PUBLISHED for spec in given.values() if spec):
        raise InputError("The columns that name a model are given, but no table of yours. Give one, or leave them out.")
    measured = None if predictions is None else accuracy(predictions)
    lead = read.get("yours", read.get("population", read.get("baseline") if measured is None else measured))
    reference, shifts = _test_sets(_published("testbed") if lead is None else lead, reference, shifts, notes)
    if measured is not None and reference not in set(measured.dataset):
        notes.append(f"The measured models are not shown, since they were not tested on {title(reference)}.")
        measured = predictions = None

    def covered(table: pd.DataFrame | None) -> list[str]:
        """The shifts on which some model of the table has a result beside one on the reference."""
        rows = usable(table)
        return [shift for shift in shifts if rows_on(rows, shift).model.isin(rows_on(rows, reference).model).any()]

    if not population and published is not False and shifts and covered(_published("open_clip")) == shifts:
        population, read["population"] = "open_clip", _published("open_clip")
    if population:
        least = (OPEN_CLIP_FLOOR if population == "open_clip" else 0) if floor is None else floor
        read["population"] = _without_weak(read["population"], least, reference)
    for table in (probes, _published("testbed")) if shifts and not baseline else ():
        if table is not None and covered(table) == shifts:
            read.setdefault("baseline", table)

    own, others = _joined([measured, read.get("yours")]), usable(read.get("population"))
    base = baseline_models(read.get("baseline"))
    if baseline and not named and not covered(base):
        raise InputError(f"The baseline has no model with results on {title(reference)} and a shift. Choose another.")
    if shifts and "baseline" not in read:
        base, own = _from_within(own, others, named, reference, notes)
    if same_classes and not base.dataset.str.startswith(narrowed_name(reference, "")).any():
        raise InputError(f"The baseline has no results on some of {title(reference)}'s classes. Unset `same_classes`.")
    by_image, recorded = _with_recorded(predictions)
    if not population and len(recorded):
        others = usable(accuracy(recorded.assign(source=recorded.model)))
    left_out = excluded(pd.concat([own[:0], *read.values()]))
    peers = "published CLIP models" if population in ("open_clip", "scaling_laws") and not baseline else ""
    study = Comparison(reference, shifts, same_classes, scale, notes, peers, own, base, others, by_image, left_out)

    if published is None:
        published = bool(shifts) and not population and all(map(is_known, [reference, *shifts]))
    if published and population != "open_clip":
        return replace(study, published=load_comparison(population="open_clip", floor=floor, scale=scale))
    if floor is not None and not population:
        raise InputError("`floor` leaves out weak models of the population, and there is none. Give one, or no floor.")
    return study


def _names_in(baseline: Table) -> list[str]:
    """The names or patterns of models, if that is what `baseline` holds and not a table."""
    specs = list(map(str, data.as_list(baseline)))
    if any(spec in PUBLISHED or Path(spec).expanduser().exists() for spec in specs):
        return []
    return list(map(data.clean_name, specs[0].split(",") if len(specs) == 1 else specs))


def _read(spec: Table, reference: str | None, shifts: list[str], model: list[str]) -> pd.DataFrame:
    if isinstance(spec, str) and spec in PUBLISHED:
        return _published(spec)
    asked = [reference, *shifts] if reference else shifts
    return read_accuracies(data.as_list(spec), None, asked, model, least=max(len(shifts), 1) + 1)


def _published(name: str) -> pd.DataFrame:
    return data.recorded(f"accuracies_{name}")


def _without_weak(table: pd.DataFrame, floor: float, reference: str) -> pd.DataFrame:
    """Exclude the models under a reference accuracy. Near chance the trend bends, and a few such models tilt a line."""
    if not 0 <= floor < 1:
        raise InputError(f"The floor is {floor}. Give a fraction from 0 to 1.")
    weak = table.model.isin(table.model[(table.dataset == reference) & (table.accuracy < floor)])
    reason = f"under the floor of {floor:.0%} on {title(reference)}"
    return table.assign(excluded=table.excluded.mask(weak & (table.excluded == ""), reason))


def _test_sets(
    table: pd.DataFrame, reference: str | None, shifts: list[str], notes: list[str]
) -> tuple[str, list[str]]:
    present = list(usable(table).dataset.unique())
    offered = [*present, *SHIFTS] if "imagenet" in present else present
    shifts = list(dict.fromkeys(find_dataset(name, offered) for name in shifts))
    rest = [name for name in present if name not in shifts]
    if reference:
        reference = find_dataset(reference, present)
    elif rest:
        reference = "imagenet" if "imagenet" in rest else rest[0]
        if len(present) > 1 and not is_known(reference):
            notes.append(f"The reference is {title(reference)}, the first test set. `reference` names another.")
    if reference is None or reference in shifts:
        raise InputError("The reference is among `shifts`. Leave it out of them.")
    rest = [name for name in rest if name != reference and not name.startswith(narrowed_name(reference, ""))]
    if shifts or reference != "imagenet" or set(rest).isdisjoint(SHIFTS):
        return reference, shifts or rest
    if own := [name for name in rest if not is_known(name)]:
        notes.append(f"{listed(own)} has no published results, and is not shown. To see it, name it in `shifts`.")
    return reference, list(SHIFTS)


def _from_within(
    own: pd.DataFrame, others: pd.DataFrame, named: list[str], reference: str, notes: list[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A baseline of the named models, else of the supervised ones, else of all; and the models to judge by it."""
    table = _joined([own, others])
    table = table[(table.source != BLIND) & table.model.isin(table.model[table.dataset == reference])]
    chosen = pd.Series(False, table.index)
    for name in named:
        matches = (table.source == name) | table.model.map(lambda model, n=name: model == n or fnmatchcase(model, n))
        if not matches.any():
            problem = unknown("baseline", name, [*table.model.unique(), *PUBLISHED])
            raise InputError(f"{problem} A baseline is a table's path, a published table, or some of your models.")
        chosen |= matches
    if not named and table.model[table.source == SUPERVISED].nunique() >= MIN_POINTS:
        chosen = table.source == SUPERVISED
    if 0 < (count := table.model[chosen].nunique()) < MIN_POINTS:
        raise InputError(f"The baseline is {count} models, and a trend needs {MIN_POINTS}. Name more.")
    if chosen.any() and not chosen.all():
        notes.append(f"The baseline is {listed(table.model[chosen].unique(), most=5, quote=False)}.")
        return table[chosen].assign(source="baseline"), own[~own.model.isin(table.model[chosen])]
    if table.model.nunique() <= MIN_POINTS:
        return table[:0], own
    notes.append(
        "These models are their own baseline: each is judged by the trend of the others, so all cannot be above it. "
        "To judge them by some of their number, name those in `baseline`."
    )
    return table.assign(source="baseline"), others if own.empty else own


def _recorded(*names: str) -> pd.DataFrame:
    return pd.concat(map(data.recorded, [*names, "predictions_narrowed"]), ignore_index=True)


def _with_recorded(predictions: pd.DataFrame | None) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The predictions followed by other, recorded models' on the same images; and those alone."""
    recorded = _recorded("predictions", "predictions_pacs")
    if predictions is None:
        return recorded[:0], recorded[:0]
    own = checked(predictions)
    images = own.filter(["dataset", "item", "label", "path"]).drop_duplicates(["dataset", "item"])
    images = images.astype({"dataset": str, "item": str, "label": str})
    recorded = recorded[~recorded.model.isin(own.model)].merge(images, on=["dataset", "item", "label"])
    recorded = recorded.assign(model=recorded.model + " (recorded)")
    return pd.concat([own, recorded], ignore_index=True), recorded


def _joined(parts: Sequence[pd.DataFrame | None]) -> pd.DataFrame:
    present = [usable(part) for part in parts if part is not None and len(part)]
    return pd.concat(present, ignore_index=True) if present else usable(None)
