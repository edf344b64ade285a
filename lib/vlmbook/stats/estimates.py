"""A number with its interval, the rule that says whether it is beyond noise, and how much data would settle it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

from vlmbook.errors import InputError

ALPHA = 0.05
POWER = 0.8
Z = float(ndtri(1 - ALPHA / 2))
# The smallest effect of interest on each scale. 35 Elo points win 55% of battles; 0.1 logits are 2 points at 70%.
MATTERS = {"share": 0.02, "Elo": 35, "logit": 0.1, "correlation": 0.3}
OWN_COLUMNS = (
    *("estimate", "lower", "upper", "n", "p", "p_holm", "verdict", "missing", "runs", "baseline_runs", "comparisons"),
    *("note", "score", "error_ratio", "overconfidence", "items", "unit", "matters", "higher_is_better"),
)
_SAYS_NOTHING = re.compile(r"yes|no|true|false|\(blank\)|\([-+.\de]+, [-+.\de]+]", re.IGNORECASE)


def t_quantile(dof: ArrayLike) -> np.ndarray:
    """How many standard errors a 95% interval reaches on each side."""
    return stdtrit(dof, 1 - ALPHA / 2)


def beyond_noise(lower: ArrayLike, upper: ArrayLike, p: ArrayLike = math.nan, *, null: float = 0) -> np.ndarray:
    """The one rule for sentences, tables and figures: the interval leaves out `null`, and any `p` is under 0.05.

    Where several estimates are searched for an effect, give the `p` that `holm` has corrected.
    """
    apart = (np.asarray(lower, float) > null) | (np.asarray(upper, float) < null)
    return apart & ~(np.asarray(p, float) >= ALPHA)


def holm(p: ArrayLike) -> np.ndarray:
    """Holm's correction of p-values that were looked at together. A missing one is no test, and stays missing."""
    corrected = np.array(p, float)  # statsmodels has this too, but collects garbage on every call
    order = np.argsort(corrected)[: np.count_nonzero(~np.isnan(corrected))]
    corrected[order] = np.maximum.accumulate(corrected[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def verdicts(lower: ArrayLike, upper: ArrayLike, p: ArrayLike, matters: ArrayLike) -> np.ndarray:
    """`higher` or `lower` if beyond noise, `small` if the interval holds nothing that matters, else `cannot tell`."""
    lower, upper, matters = (np.asarray(values, float) for values in (lower, upper, matters))
    told, small = beyond_noise(lower, upper, p), (-matters < lower) & (upper < matters)
    return np.select([told & (lower > 0), told, small], ["higher", "lower", "small"], "cannot tell")


def with_verdicts(estimates: pd.DataFrame) -> pd.DataFrame:
    """The table with `p_holm` and `verdict` over all of its rows. Call it again after joining or filtering tables."""
    table = _facets_first(estimates).drop(columns=["p_holm", "verdict"], errors="ignore")
    table = table if "p" in table else table.assign(p=np.nan)
    corrected, place = holm(table["p"]), table.columns.get_loc("p") + 1
    table.insert(place, "verdict", verdicts(table["lower"], table["upper"], corrected, units(table)["matters"]))
    table.insert(place, "p_holm", corrected)
    return table


def units(estimates: pd.DataFrame) -> pd.DataFrame:
    """The table with its optional columns filled in, and the `scale` and `digits` with which each row is written."""
    if absent := [name for name in ("estimate", "lower", "upper") if name not in estimates]:
        raise InputError(f"Estimates need the columns {', '.join(absent)}. Make them with `summarize` or `compare`.")
    table = _with_index(estimates)
    for name, default in {"n": 0, "unit": "share", "matters": np.nan, "higher_is_better": True}.items():
        table[name] = table[name].where(table[name].notna(), default) if name in table else default
    matters = table["matters"].astype(float).fillna(table["unit"].map(MATTERS).astype(float))
    scale = np.where(table["unit"] == "share", 100, 1)
    step = (scale * matters).where(matters > 0, 0.1)
    digits = np.ceil(1 - np.log10(step)).clip(0, 9).astype(int)
    digits = digits.where((table["unit"] != "share") | (step < 1), 1)
    return table.assign(matters=matters, scale=scale, digits=digits).astype({"higher_is_better": bool})


def facets_of(estimates: pd.DataFrame) -> list[str]:
    """The columns that say what each row is about: those before `estimate`."""
    columns = _facets_first(_with_index(estimates)).columns
    return list(columns[: columns.get_loc("estimate")])


def _facets_first(table: pd.DataFrame) -> pd.DataFrame:
    """`pd.concat` puts a facet that the first table lacks after all of its columns, with blanks for its rows."""
    if not {"estimate", "higher_is_better"} <= set(table):
        return table
    last = table.columns[table.columns.get_loc("higher_is_better") + 1 :]
    strays = [name for name in last if name not in OWN_COLUMNS and table[name].isna().any()]
    place, rest = table.columns.get_loc("estimate"), table.columns.drop(strays)
    return table[[*rest[:place], *strays, *rest[place:]]]


def facet_values(estimates: pd.DataFrame) -> pd.DataFrame:
    """Those columns, with rows numbered as in `units`."""
    return _with_index(estimates)[facets_of(estimates)]


def _with_index(estimates: pd.DataFrame) -> pd.DataFrame:
    """A named index, such as a leaderboard's, holds facets."""
    return estimates.reset_index(drop=not all(name and name not in estimates for name in estimates.index.names))


def labels(estimates: pd.DataFrame, without: Sequence[str] = ()) -> list[str]:
    """A name for each row from its facets, such as "relation (tri_he)". A value that says nothing alone, as a
    number or "yes", gets its column's name.
    """
    names = [name for name in facets_of(estimates) if name not in without]
    if "facet" in names:
        names.remove("facet")
    rows = _with_index(estimates).to_dict("records")
    sliced = {(row.get("facet"), str(row.get("value"))) for row in rows}
    uses = Counter(value for _, value in sliced)

    def words(row: dict) -> str:
        parts = []
        for name in reversed(names):
            value, column = row[name], row.get("facet", name) if name == "value" else name
            if isinstance(value, str):
                unclear = _SAYS_NOTHING.fullmatch(value) or (name == "value" and uses[value] > 1)
                parts.append(f"{column} {value}" if unclear else value)
            elif isinstance(value, float) and not math.isnan(value):
                parts.append(f"{column} {value:.0f}" if value.is_integer() else f"{column} {value:g}")
            elif isinstance(value, tuple) or pd.notna(value):
                parts.append(f"{column} {value}")
        first, *rest = [part for part in parts if part] or [""]
        return f"{first} ({', '.join(rest)})" if rest else first

    return [words(row) for row in rows]


def signed(value: float, digits: int = 1) -> str:
    """A number with a true minus sign, which a spreadsheet does not take for the start of a formula."""
    return f"{value:z.{digits}f}".replace("-", "−")


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, from `n` independent items, and the p-value against zero if it has one."""

    value: float
    lower: float
    upper: float
    n: int = 0
    p: float = math.nan

    @property
    def known(self) -> bool:
        """Whether the data give a value and an interval at all."""
        return all(map(math.isfinite, (self.value, self.lower, self.upper)))

    @property
    def beyond_noise(self) -> bool:
        """Whether the interval leaves out zero, and any `p` is under 0.05."""
        return bool(beyond_noise(self.lower, self.upper, self.p))

    def columns(self, *, p: bool = True) -> dict[str, float]:
        """As a row of a table of estimates."""
        row = {"estimate": self.value, "lower": self.lower, "upper": self.upper, "n": self.n}
        return row | {"p": self.p} if p else row

    def __neg__(self) -> "Estimate":
        return Estimate(-self.value, -self.upper, -self.lower, self.n, self.p)

    def __sub__(self, other: "Estimate") -> "Estimate":
        """The difference from an independent estimate. Zou's MOVER interval keeps the asymmetry of each."""
        value = self.value - other.value
        down = math.hypot(self.value - self.lower, other.upper - other.value)
        up = math.hypot(self.upper - self.value, other.value - other.lower)
        return Estimate(value, value - down, value + up, self.n + other.n)

    def n_for_margin(self, margin: float) -> int:
        """About how many items in all would give an interval of ± `margin`."""
        return math.ceil(self.n * ((self.upper - self.lower) / 2 / margin) ** 2)

    def n_to_show(self, effect: float, *, comparisons: int = 1) -> int:
        """About how many items in all would show a true `effect` beyond noise, four times in five."""
        reach = ndtri(1 - ALPHA / 2 / comparisons) + ndtri(POWER)
        # A lopsided interval, as of a share near 1, must shrink on the side that faces zero.
        facing = self.value - self.lower if self.value > 0 else self.upper - self.value
        half_width = max(facing, (self.upper - self.lower) / 2)
        return math.ceil(self.n * (half_width * reach / (abs(effect) * Z)) ** 2)

    def stated(self, items: str, *, unit: str = "points", scale: float = 100, digits: int = 1) -> str:
        """For a sentence: "4.2 points (95% interval 1.0 to 7.5; 300 images)"."""
        value, lower, upper = (signed(scale * number, digits) for number in (self.value, self.lower, self.upper))
        size = "no score" if math.isnan(self.value) else f"{value} {unit}".strip().replace(" %", "%")
        interval = f"95% interval {lower} to {upper}" if self.known else "no interval"
        items = re.sub(r"(?<=ss)es\b|(?<!s)s\b", "", items, count=1) if self.n == 1 else items
        return f"{size} ({interval}; {self.n:,} {items})" if self.n else f"{size} ({interval})"

    def text(self, *, scale: float = 100, digits: int = 1) -> str:
        """For a table's cell, in points by default: "4.2 [1.0, 7.5]"."""
        if math.isnan(self.value):
            return "unknown"
        value, lower, upper = (signed(scale * number, digits) for number in (self.value, self.lower, self.upper))
        return f"{value} [{lower}, {upper}]" if self.known else f"{value} [no interval]"


def across_runs(estimate: Estimate, *runs: ArrayLike) -> Estimate:
    """An estimate from the mean of several runs, widened from the noise of its items to that of training too.

    runs: for each model in the estimate, the value that each of its runs gave. Student's margin for them, on Welch's
    degrees of freedom, is added in quadrature.
    """
    from scipy.optimize import brentq

    repeated = [values for values in map(np.asarray, runs) if len(values) > 1]
    parts = np.array([values.var(ddof=1) / len(values) for values in repeated])
    if not estimate.known or parts.sum() <= 1e-24:
        return estimate
    if np.isnan(parts).any():
        return Estimate(estimate.value, np.nan, np.nan, estimate.n)
    dof = parts.sum() ** 2 / (parts**2 / [len(values) - 1 for values in repeated]).sum()
    value, down, up = estimate.value, estimate.value - estimate.lower, estimate.upper - estimate.value

    def margin(of_items: float, alpha: float = ALPHA) -> float:
        return math.hypot(of_items * ndtri(alpha / 2) / Z, stdtrit(dof, alpha / 2) * math.sqrt(parts.sum()))

    def overshoot(log_alpha: float) -> float:
        return margin(down if value > 0 else up, math.exp(log_alpha)) - abs(value)

    # The p-value is the level at which the interval would just reach zero.
    log_p = 0 if overshoot(0) >= 0 else -40 if overshoot(-40) <= 0 else brentq(overshoot, -40, 0)
    p = np.maximum(estimate.p, math.exp(log_p))
    return Estimate(value, value - margin(down), value + margin(up), estimate.n, float(p))
