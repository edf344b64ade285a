"""Estimates, as sentences."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.data import as_list
from vlmbook.datasets.names import AVERAGE, BLIND, SHIFTS, title
from vlmbook.errors import listed
from vlmbook.robustness.analysis.comparison import Comparison
from vlmbook.robustness.analysis.effects import baseline_fits, effective_robustness
from vlmbook.robustness.analysis.points import are_probes, complete, pairs, rows_on
from vlmbook.robustness.analysis.sizes import FACTORS

STUDY = "robustness"
MATTERS = 0.02  # of accuracy
MATTERS_ON_SCALE = {"logit": 0.1, "probit": 0.06, "linear": MATTERS}  # about that much, at 70%
LOOSE_FIT = 0.5  # R²


def describe_robustness(study: Comparison, effects: pd.DataFrame | None = None) -> list[stats.Finding]:
    """One finding for each of the user's models: its effective robustness, on the shifts' average if it has them all.

    `effects` is `effective_robustness` on the study's tables. Where the models are their own baseline, all of them are
    searched for an effect, so the tests have Holm's correction and the clearest comes first.
    """
    models = study.own[study.own.source != BLIND]
    if effects is None:
        fits = baseline_fits(
            study.baseline, study.with_average, reference=study.reference, same_classes=study.same_classes
        )
        effects = effective_robustness(
            models,
            study.baseline,
            fits["shift"],
            reference=study.reference,
            same_classes=study.same_classes,
            leave_one_out=True,
        )
    found = {}
    if len(effects):
        average_first = effects.sort_values("shift", key=lambda shifts: shifts != AVERAGE, kind="stable")
        headlines = average_first[average_first.source != BLIND].drop_duplicates("model")
        searched = len(headlines) if study.is_own_baseline else 1
        if searched > 1:
            headlines = headlines.sort_values("p", kind="stable").assign(p=lambda rows: stats.holm(rows.p))
        found = {row.model: _height(row, study, searched) for _, row in headlines.iterrows()}
    order = [*found, *models.model] if study.is_own_baseline else models.model
    return [found.get(model) or _without_baseline(model, study) for model in dict.fromkeys(order)]


def _height(row: pd.Series, study: Comparison, searched: int) -> stats.Finding:
    on, reference = _on(row["shift"], study.shifts), title(study.reference)
    counted = pd.notna(row.n)
    n = int(row.n if counted else row.baseline_models)
    found = stats.finding(
        STUDY,
        row.model,
        stats.Estimate(row.effective_robustness, row.lower, row.upper, n, row.p),
        question=f"whether {row.model} is more robust {on} than its accuracy on {reference} predicts",
        above=f"{row.model} is more robust {on} than its accuracy on {reference} predicts,",
        below=f"{row.model} is less robust {on} than its accuracy on {reference} predicts,",
        level=f"{row.model} is as robust {on} as its accuracy on {reference} predicts",
        items="images" if counted else "baseline models",
        matters=MATTERS,
        comparisons=searched,
        remedy=_what_would_tell(row, study),
    )
    places = {f"at the ceiling on {reference}": row.at_ceiling, "outside the baseline's range": row.extrapolated}
    caveats = {
        f"it is {' and '.join(place for place, holds in places.items() if holds)}": any(places.values()),
        f"the baseline is not on a line (R² {row.r_squared:.2f})": row.r_squared < LOOSE_FIT,
        "it was tested on part of the data": row.partial and not study.baseline.partial.all(),
    }
    if reasons := [reason for reason, holds in caveats.items() if holds]:
        return replace(found, text=f"{found.text} The size is rough: {'; '.join(reasons)}.")
    return found


def _what_would_tell(row: pd.Series, study: Comparison) -> str:
    """More images narrow only a part of a prediction interval, so they are named only where that part is large."""
    ways = ["more backbones"] if are_probes(study.baseline) else []
    if pd.notna(row.n):
        lower, upper = stats.exact_interval(row.shifted, row.n)
        ways += ["more images"] if upper - lower > (row.upper - row.lower) / 3 else []
    ways.append("baseline models more like it")
    return f"Ordinary models differ that much; it takes {' or '.join(ways)} to tell."


def _without_baseline(model: str, study: Comparison) -> stats.Finding:
    own = study.own[study.own.model == model]
    measured = [shift for shift in reversed(study.with_average) if len(pairs(own, shift, study.reference))]
    if measured:
        [point] = pairs(own, measured[0], study.reference).itertuples()
        scores = f"{point.reference:.1%} on {title(study.reference)} and {point.shifted:.1%}"
        obstacle = f"it scores {scores} {_on(measured[0], study.shifts)}, but there is no baseline on these test sets"
        remedy = "Linear probes make one, given 4 or more images of each class in the reference. So do 4 models."
    else:
        obstacle = f"it has no accuracy on both {title(study.reference)} and a shift"
        remedy = "Measure it on both."
    return _cannot_tell(model, f"whether {model} is unusually robust", obstacle, remedy)


def _cannot_tell(model: str, question: str, obstacle: str, remedy: str) -> stats.Finding:
    nothing = stats.Estimate(np.nan, np.nan, np.nan)
    return stats.finding(
        STUDY,
        model,
        nothing,
        question=question,
        above="",
        below="",
        items="",
        matters=0,
        obstacle=obstacle,
        remedy=remedy,
    )


def describe_lead(leads: pd.DataFrame, a: str, b: str) -> list[stats.Finding]:
    """For each dataset of `compare_models`, which of the two is more accurate. The tests have Holm's correction."""
    return [
        stats.finding(
            STUDY,
            a,
            stats.Estimate(row.difference, row.lower, row.upper, row.n, row.p),
            question=f"whether {a} or {b} is more accurate {_on(row.dataset)}",
            above=f"{a} beats {b} {_on(row.dataset)}",
            below=f"{b} beats {a} {_on(row.dataset)}",
            level=f"{a} and {b} are level {_on(row.dataset)}",
            items="images",
            matters=MATTERS,
            comparisons=len(leads),
        )
        for _, row in leads.assign(p=stats.holm(leads.p)).iterrows()
    ]


def describe_sources(gaps: pd.DataFrame, subject: str) -> stats.Finding:
    """The clearest gap between two sources in `source_gaps`, on its last shift. `subject` names the models."""
    question = f"whether the source of the training data sets the trend of {subject}"
    if gaps.empty:
        obstacle = "no two sources have trends over the same reference accuracies"
        return _cannot_tell(subject, question, obstacle, "Add models, until two sources' ranges meet.")
    gaps = gaps[gaps["shift"] == gaps["shift"].iloc[-1]]
    row = gaps.loc[gaps.p.idxmin()]
    where = f"The source matters for {subject}: at {row['at']:.0%} on the reference,"
    return stats.finding(
        STUDY,
        subject,
        stats.Estimate(row.gap, row.lower, row.upper, row.models, row.p),
        question=question,
        above=f"{where} {row.source} beats {row.other} {_on(row['shift'])}",
        below=f"{where} {row.other} beats {row.source} {_on(row['shift'])}",
        level=f"For {subject}, {row.source} and {row.other} have the same trend {_on(row['shift'])}",
        items="models",
        matters=MATTERS,
        comparisons=len(gaps),
    )


def describe_size(effects: pd.DataFrame, subject: str, *, scale: str = "logit") -> list[stats.Finding]:
    """For each measure of size in `scale_effects`, on its last shift: the move along the line, and then off it."""
    unit, factor, digits = ("points", 100, 1) if scale == "linear" else (f"{scale}s", 1, 2)
    findings = []
    for _, row in effects.drop_duplicates("factor", keep="last").iterrows():
        more = f"times the {FACTORS[row.factor]}"
        if row.confounded:
            obstacle, remedy = "size and source change together", "Train one source at several sizes."
            findings.append(_cannot_tell(subject, f"what ten {more} does to {subject}", obstacle, remedy))
            continue
        fixed = f"{_on(row['shift'])}, at equal reference accuracy,"
        moves = {
            "along": ("along their line", "up their line", "down their line"),
            "off": (f"off their line {_on(row['shift'])}", f"above their line {fixed}", f"below their line {fixed}"),
        }
        for name, (either, up, down) in moves.items():
            value, lower, upper, p = (row[f"{name}{end}"] for end in ("", "_lower", "_upper", "_p"))
            found = stats.finding(
                STUDY,
                subject,
                stats.Estimate(value, lower, upper, row.models, p),
                question=f"whether ten {more} moves {subject} {either}",
                above=f"Ten {more} moves {subject} {up}",
                below=f"Ten {more} moves {subject} {down}",
                level=f"With ten {more}, {subject} hardly move {either}",
                items="models",
                matters=MATTERS_ON_SCALE[scale],
                obstacle=f"the fit to {row.models} models gives no interval ({row.note})" if pd.isna(lower) else "",
                unit=unit,
                scale=factor,
                digits=digits,
            )
            findings.append(found)
    return findings


def describe_mixing(effects: pd.DataFrame, subject: str, *, given: str = "At equal size") -> list[stats.Finding]:
    """For each row of `mixing_effects`, whether the mixture beats that part or ensemble at equal total size.

    `given` opens each sentence, and says how the sizes were matched.
    """
    findings = []
    for _, row in effects.iterrows():
        rival = "their ensemble" if row.kind == "ensemble" else f"{row.against} alone"
        on = _on(row.dataset)
        found = stats.finding(
            STUDY,
            subject,
            stats.Estimate(row.difference, row.lower, row.upper, row.n, row.p),
            question=f"whether, {given[0].lower()}{given[1:]}, {row.mixture} beats {rival} {on}",
            above=f"{given}, {row.mixture} beats {rival} {on}",
            below=f"{given}, {row.mixture} trails {rival} {on}",
            level=f"{given}, {row.mixture} is level with {rival} {on}",
            items="pairs of models",
            matters=MATTERS,
            comparisons=int((effects.dataset == row.dataset).sum()),
        )
        findings.append(found)
    return findings


def _on(shift: str, shifts: Sequence[str] = ()) -> str:
    if shift != AVERAGE:
        return f"on {title(shift)}"
    return f"across {len(shifts)} shifts" if shifts else "across the shifts"


def what_is_missing(accuracies: pd.DataFrame, shifts: Sequence[str] = SHIFTS, *, reference: str = "imagenet") -> str:
    """A sentence on what these models still need to stand on every panel; empty if nothing."""
    table = complete(accuracies)
    measured = {name: rows_on(table, name).model for name in (reference, *as_list(shifts))}
    lacking = {name: table.model[~table.model.isin(models)] for name, models in measured.items()}
    names = [name for name, models in lacking.items() if len(models)]
    if not names:
        return ""
    models = list(dict.fromkeys(model for name in names for model in lacking[name]))
    who = listed(models, most=4, quote=False)
    sentence = f"To stand on every panel, {who} must also be measured on {', '.join(map(title, names))}."
    if large := ", ".join(name for name in names if name in ("imagenet", "imagenet_a", *SHIFTS)):
        sentence += f" `vlmbook data download NAME` fetches a dataset or says where to get it: {large}."
        sentence += " Then measure with PROFILE=paper."
    return sentence
