"""Sentences: an estimate with its interval, or "cannot tell" with what would tell."""

import math
from functools import partial
from typing import NamedTuple, Self

import pandas as pd

from vlmbook.stats.estimates import Estimate, beyond_noise, labels, signed, units, verdicts

_NAMED = 3  # rows in one sentence
_OF_A_KIND = ("baseline", "outcome", "term", "facet", "verdict")
_PREPOSITIONS = (" on", " at", " with", " for", " in", " than", " of", " to")


class Finding(str):
    """A sentence about a model. One that is not `conclusive` says what would tell."""

    study: str
    model: str
    conclusive: bool

    def __new__(cls, study: str, model: str, text: str, conclusive: bool) -> Self:
        self = super().__new__(cls, text)
        self.study, self.model, self.conclusive = study, model, conclusive
        return self

    def __getnewargs__(self) -> tuple[str, str, str, bool]:  # type: ignore[override]
        return self.study, self.model, self.text, self.conclusive

    @property
    def text(self) -> str:
        """The sentence alone."""
        return str(self)


def describe(
    estimates: pd.DataFrame,
    *,
    items: str = "items",
    higher: str | None = None,
    lower: str | None = None,
    measure: str = "scores",
    study: str = "",
) -> list[Finding]:
    """Sentences on any estimates, the most important first. A model gets three at most: higher, lower, and the rest.

    items: what `n` counts, as in "photos".
    higher, lower: what follows the model's name where the verdict is that, if the usual words do not fit.
    measure: what stands between the name and a plain value, as in "has a recall of".

    >>> print(*vb.describe(vb.compare(scores, "mine", "base")), sep="\\n")
    """
    table = units(estimates)
    table["model"] = table.get("model", "The model")
    subjects = list(table.columns.intersection(["model", "baseline", *(["outcome"] if "term" in table else [])]))
    table["where"] = labels(estimates, without=[*subjects, *([] if "verdict" in table else ["metric"])])
    table["size"] = table["estimate"].abs() / table["matters"].where(table["matters"] > 0, 1)
    ranked = []
    kinds = [table[name].isna() for name in table.columns.intersection(["term", "facet"])]  # of tables that were joined
    for _, rows in table.groupby([*subjects, *kinds], sort=False, observed=True, dropna=False):
        rows = rows.drop(columns=[name for name in _OF_A_KIND if name in rows and rows[name].isna().all()])
        say = partial(Finding, study, str(rows["model"].iloc[0]))
        if "verdict" not in rows:
            ranked.append((0.0, say(_values(rows, items, measure), True)))
            continue
        rows = rows.sort_values("size", ascending=False, kind="stable")
        better = (rows["verdict"] == "higher") == rows["higher_is_better"]
        if higher or lower or "term" in rows:
            better = rows["verdict"] == "higher"
        told = rows["verdict"].isin(["higher", "lower"])
        claims = _claims(rows, higher, lower)
        for claim, part in [(claims.up, rows[told & better]), (claims.down, rows[told & ~better])]:
            if len(part):
                sizes = [f"{row['where']} by {_stated(row, items, size=True)}".strip() for row in _first(part)]
                ranked.append((part["size"].max(), say(f"{claim} {_joined(sizes, part)}.", True)))
        if not told.all():
            searched = rows["comparisons"].max() if "comparisons" in rows else table["estimate"].count()
            text = _undecided(rows[~told], claims, items, int(searched))
            ranked.append((0.0, say(text, bool(rows["verdict"][~told].eq("small").all()))))
    return [sentence for _, sentence in sorted(ranked, key=lambda pair: -pair[0])]


class _Claims(NamedTuple):
    """The starts of sentences. Each is followed by the names of rows."""

    up: str
    down: str
    level: str
    question: str


def _claims(rows: pd.DataFrame, higher: str | None, lower: str | None) -> _Claims:
    who, on = str(rows["model"].iloc[0]), " on" if rows["where"].ne("").any() else ""
    if higher or lower:
        words = (higher or "is higher", lower or "is lower")
        up, down = (f"{who} {claim}" + ("" if claim.endswith(_PREPOSITIONS) else on) for claim in words)
        return _Claims(up, down, f"For {who}, the effect is small{on}", up)
    if "term" in rows:
        outcome = rows["outcome"].iloc[0] if "outcome" in rows else "score"
        score, question = f"The {outcome} of {who}", f"the {outcome} of {who} changes with"
        return _Claims(f"{score} rises with", f"{score} falls with", f"{score} changes little with", question)
    if "facet" in rows:
        up, down, level = (f"{who} is {word} elsewhere on" for word in ("stronger than", "weaker than", "much as"))
        return _Claims(up, down, level, f"{who} is unusually weak or strong on")
    other = str(rows["baseline"].iloc[0]) if "baseline" in rows else "the baseline"
    runs, other_runs = (rows[name].max() if name in rows else 0 for name in ("runs", "baseline_runs"))
    asked = who
    if runs > 1:
        asked = who = f"{who} (over {runs:.0f} runs)"
        other = f"{other} (over {other_runs:.0f} runs)" if other_runs > 1 else f"this checkpoint of {other}"
    elif runs == 1:
        who, asked = f"This checkpoint of {who}", f"this checkpoint of {who}"
    up, down, level = (f"{who} is {word} {other}{on}" for word in ("better than", "worse than", "level with"))
    return _Claims(up, down, level, f"{asked} differs from {other}{on}")


def _values(rows: pd.DataFrame, items: str, measure: str) -> str:
    first = rows.iloc[0]
    named = "metric" in rows and rows["metric"].nunique(dropna=False) == 1 and pd.notna(first["metric"])
    if "metric" in rows and rows["metric"].nunique() > 1:
        rows = rows.assign(where=labels(rows[["metric", "where", "estimate"]]))
    who = f"The {first['metric']} of {first['model']} is" if named else f"{first['model']} {measure}"
    values = [f"{_stated(row, items, level=True)} on {row['where']}".removesuffix(" on ") for row in _first(rows, 8)]
    return f"{who} {_joined(values, rows)}."


def _undecided(rows: pd.DataFrame, claims: _Claims, items: str, comparisons: int) -> str:
    small, unsure = rows[rows["verdict"] == "small"], rows[rows["verdict"] != "small"]
    if unsure.empty:
        each = [f"{row['where']}: {_stated(row, items)}".lstrip() for row in _first(small)]
        return f"{claims.level} {_joined(each, small)}.".replace(" :", ":")
    known = unsure.dropna(subset=["lower", "upper"])
    known = known.sort_values("p", kind="stable") if "p" in known else known
    if known.empty:
        note = unsure["note"].fillna("").iloc[0] if "note" in unsure else ""
        names = _joined([row["where"] for row in _first(unsure)], unsure)
        text = f"Cannot tell whether {claims.question} {names}: {note or f'too few {items} give an estimate'}"
    else:
        unsure = pd.concat([known, unsure.drop(known.index)])
        names, row = _joined([row["where"] for row in _first(unsure)], unsure), _first(known)[0]
        which = f"for {row['where']}, " if len(unsure) > 1 else ""
        text = f"Cannot tell whether {claims.question} {names}: {which}the estimate is {_stated(row, items)}"
        if beyond_noise(row["lower"], row["upper"]):
            text += f", which one of {comparisons} comparisons can reach by luck"
        if row.get("runs", 1) > 1 or row.get("baseline_runs", 1) > 1:
            text += f", and more runs or {items} would narrow that"
        elif row["n"] and (effect := max(abs(row["estimate"]), row["matters"])) > 0:
            text += f", and about {_needed(_estimate(row), effect, comparisons):,} {items} would tell"
    if len(small):
        text += f"; the effect is small for {_joined([row['where'] for row in _first(small)], small)}"
    return f"{text}.".replace(" :", ":")


def _first(rows: pd.DataFrame, most: int = _NAMED) -> list[dict]:
    """The rows that a sentence names. One left over is named too."""
    return (rows if len(rows) == most + 1 else rows.head(most)).to_dict("records")


def _joined(parts: list[str], rows: pd.DataFrame) -> str:
    parts = parts + ([f"{len(rows) - len(parts):,} more"] if len(rows) > len(parts) else [])
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def _estimate(row: dict) -> Estimate:
    return Estimate(row["estimate"], row["lower"], row["upper"], int(row["n"]))


def _stated(row: dict, items: str, *, size: bool = False, level: bool = False) -> str:
    estimate = -_estimate(row) if size and row["estimate"] < 0 else _estimate(row)
    unit = {"share": "%" if level else "points", "score": ""}.get(row["unit"], row["unit"])
    if level and row.get("missing", 0) > 0:
        items += f", with {row['missing']:,.0f} missing"
    return estimate.stated(items, unit=unit, scale=row["scale"], digits=row["digits"])


def finding(
    study: str,
    model: str,
    estimate: Estimate,
    *,
    question: str,
    above: str,
    below: str,
    items: str,
    matters: float,
    level: str = "",
    unit: str = "points",
    scale: float = 100,
    digits: int = 1,
    comparisons: int = 1,
    obstacle: str = "",
    remedy: str = "",
) -> Finding:
    """A sentence in your own words on one estimate whose zero means no effect.

    question: what is asked, as in "whether A beats B on sketches".
    above, below: what holds if the estimate is beyond noise, as in "A beats B on sketches". Its size follows.
    items: what `estimate.n` counts, as in "images".
    matters: the least effect of interest, on the estimate's own scale. It sizes the data that would tell.
    level: what holds if the whole interval is nearer zero than `matters`, as in "A and B are level on sketches".
    unit, scale, digits: how numbers are written. By default a fraction is written in points.
    comparisons: how many estimates were searched. `estimate.p` must then be corrected by `holm`.
    obstacle: why nothing can be told whatever the interval, as in "the model is at the ceiling".
    remedy: a sentence on what would tell, where more items would not.
    """
    stated = partial(Estimate.stated, items=items, unit=unit, scale=scale, digits=digits)
    if obstacle or not estimate.known:
        why = obstacle or f"{estimate.n:,} {items} give no estimate"
        text = f"Cannot tell {question}: {why}. {remedy or f'More {items} are needed.'}"
        return Finding(study, model, text, conclusive=False)
    verdict = verdicts(estimate.lower, estimate.upper, estimate.p, matters)
    if verdict in ("higher", "lower"):
        claim, size = (above, estimate) if verdict == "higher" else (below, -estimate)
        return Finding(study, model, f"{claim} by {stated(size)}.", conclusive=True)
    if verdict == "small":
        claim = level or f"As to {question}, any effect is small"
        return Finding(study, model, f"{claim}: {stated(estimate)}.", conclusive=True)

    text = f"Cannot tell {question}: the estimate is {stated(estimate)}"
    if comparisons > 1 and beyond_noise(estimate.lower, estimate.upper):
        text += f", which one of {comparisons} comparisons can reach by luck"
    if not remedy:
        effect = max(abs(estimate.value), matters)
        needed = _needed(estimate, effect, comparisons)
        remedy = f"About {needed:,} {items} would show an effect of {signed(scale * effect, digits)} {unit}."
    return Finding(study, model, f"{text}. {remedy}", conclusive=False)


def _needed(estimate: Estimate, effect: float, comparisons: int) -> int:
    """To two figures, since it is a forecast."""
    count = max(estimate.n_to_show(effect, comparisons=comparisons), estimate.n + 1)
    step = 10 ** max(0, len(str(count)) - 2)
    return math.ceil(count / step) * step
