"""Rank the differences between two evaluations by how far each moves the accuracy, and say which fits a number."""

import html
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.data.results import stamp
from vlmbook.datasets.names import title
from vlmbook.display.render import table_html
from vlmbook.errors import InputError, listed

AS_RUN = "as run"
# How near two numbers from one protocol come, given precision and hardware: one image, within these bounds.
_MATCH = (0.0025, 0.005)
_MATTERS = 0.01


def as_fraction(expected: float | None) -> float | None:
    if expected is None:
        return None
    if not isinstance(expected, Real) or not 0 <= expected <= 100:
        raise InputError(f"expected is {expected!r}. Give an accuracy as a number, such as 0.738 or 73.8.")
    return expected / 100 if expected > 1 else float(expected)


@dataclass(frozen=True, eq=False, repr=False)
class Differences:
    """One model's predictions on one test set, as run and under each `change`, and the accuracy that was expected."""

    predictions: pd.DataFrame
    expected: float | None = None

    @cached_property
    def _hits(self) -> pd.DataFrame:
        return self.predictions.pivot(index="image", columns="change", values="correct").astype(bool)

    @property
    def accuracy(self) -> float:
        """As run."""
        return float(self._hits[AS_RUN].mean())

    @property
    def sampled(self) -> bool:
        """Whether these are only some of the test set's images, so that the expected number is of others too."""
        return len(self._hits) < self.predictions.expected.max()

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each change, the largest first, with its paired interval and Holm's `p`.

        `gained` and `lost` count images, and `matches` says whether the accuracy is the expected one.
        """
        before = self._hits[AS_RUN]
        rows = []
        for topic, change in self.predictions[["topic", "change"]].drop_duplicates().to_numpy():
            if change != AS_RUN:
                after = self._hits[change]
                effect = stats.paired_difference(after, before)
                rows.append(
                    {"topic": topic, "change": change, "accuracy": after.mean(), "difference": effect.value}
                    | {"lower": effect.lower, "upper": effect.upper, "p": effect.p, "n": effect.n}
                    | {"gained": (after & ~before).sum(), "lost": (before & ~after).sum()}
                )
        table = pd.DataFrame(rows).sort_values("difference", key=abs, ascending=False, kind="stable")
        table["p"] = stats.holm(table.p)
        table["beyond_noise"] = stats.beyond_noise(table.lower, table.upper, table.p)
        if self.expected is not None:
            table["matches"] = table.accuracy.map(self._matches)
        return stamp(table.reset_index(drop=True), self.predictions)

    def _matches(self, accuracy: float) -> bool:
        assert self.expected is not None
        n = len(self._hits)
        lower, upper = stats.exact_interval(accuracy, n) if self.sampled else (accuracy, accuracy)
        slack = np.clip(1 / n, *_MATCH)
        return bool(lower - slack <= self.expected <= upper + slack)

    @cached_property
    def finding(self) -> stats.Finding:
        """The change that gives the expected accuracy or, with none expected, the one that matters most."""
        if self.expected is None:
            return self._largest(f"{self._subject} scores {self.accuracy:.1%}.")
        against = f"{self._subject} scores {self.accuracy:.1%}, and you expected {self.expected:.1%}"
        if self._matches(self.accuracy):
            return self._gap(against) if self.sampled else self._largest(f"{against}: the two agree.")

        table = self.table.sort_values("accuracy", key=lambda each: (each - self.expected).abs(), kind="stable")
        nearest = table.iloc[0]
        if not nearest.matches:
            return self._unexplained(against, nearest)
        found = self._effect(nearest, f"{against}. With {nearest.change}, it scores {nearest.accuracy:.1%}.")
        if others := table.change[table.matches].tolist()[1:]:
            doubt = f"The expected number also fits {listed(others, most=3)}, so check which the other run used."
            return replace(found, text=f"{found.text} {doubt}", conclusive=False)
        return found

    @property
    def _model(self) -> str:
        return str(self.predictions.model.iloc[0])

    @property
    def _subject(self) -> str:
        return f"On {title(self.predictions.dataset.iloc[0])}, {self._model}"

    def _effect(self, row: pd.Series, opening: str, *, level: str = "") -> stats.Finding:
        found = stats.finding(
            "robustness",
            self._model,
            stats.Estimate(row.difference, row.lower, row.upper, row.n, row.p),
            question="whether that change would matter on other images",
            above="That change raises accuracy",
            below="That change lowers accuracy",
            level=level or "That change is small",
            items="images",
            matters=_MATTERS,
            comparisons=len(self.table),
        )
        return replace(found, text=f"{opening} {found.text}")

    def _largest(self, opening: str) -> stats.Finding:
        """The largest change beyond noise. Failing that, the one whose interval reaches furthest speaks for all."""
        table = self.table
        if table.beyond_noise.any():
            row = table[table.beyond_noise].iloc[0]
        else:
            row = table.loc[table[["lower", "upper"]].abs().max(axis="columns").idxmax()]
        opening += f" With {row.change}, it scores {row.accuracy:.1%}."
        return self._effect(row, opening, level="Like every other change that was tried, it is small")

    def _gap(self, against: str) -> stats.Finding:
        assert self.expected is not None
        n = len(self._hits)
        lower, upper = (float(end) - self.expected for end in stats.exact_interval(self.accuracy, n))
        found = stats.finding(
            "robustness",
            self._model,
            stats.Estimate(self.accuracy - self.expected, lower, upper, n),
            question="from this sample whether the two differ",
            above="Yours is higher",
            below="Yours is lower",
            level="The two agree",
            items="images",
            matters=_MATTERS,
            remedy=f"Measure all {self.predictions.expected.max():,} images.",
        )
        return replace(found, text=f"{against}. {found.text}")

    def _unexplained(self, against: str, nearest: pd.Series) -> stats.Finding:
        found = stats.finding(
            "robustness",
            self._model,
            stats.Estimate(nearest.difference, nearest.lower, nearest.upper, nearest.n, nearest.p),
            question="why",
            above="",
            below="",
            items="images",
            matters=_MATTERS,
            obstacle=f"no single change gives that; the nearest is {nearest.accuracy:.1%}, with {nearest.change}",
            remedy="Compare the two runs' weights, images and metric, or try their_templates= and their_names=.",
        )
        return replace(found, text=f"{against}. {found.text}")

    def __repr__(self) -> str:
        return f"{self.finding}\n\n{self.table.round(3).to_string(index=False)}"

    def _repr_html_(self) -> str:
        return f"<p>{html.escape(str(self.finding))}</p>{table_html(self.table, most=len(self.table))}"
