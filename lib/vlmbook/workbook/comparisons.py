"""What differs between two models, or between a run's first and last checkpoints, on the items that both saw."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vlmbook import stats
from vlmbook.composition.tables import POOLED, SKILLS
from vlmbook.display import canvas, marks, theme
from vlmbook.workbook.footers import dataset_title

_MATTERS = 0.03  # the least difference of interest, in accuracy or recall
_TRIALS = {skill: f"{skill}s" for skill in SKILLS} | {POOLED: "whole captions"}
_COLUMNS = ["a", "b", "measure", "difference", "p", "lower", "upper", "n"]


def accuracy_measure(rows: pd.DataFrame) -> pd.Series:
    return rows["dataset"].astype(str).map(dataset_title)


def recall_measure(rows: pd.DataFrame) -> pd.Series:
    return rows["skill"].astype(str).replace(_TRIALS) + " in " + rows["dataset"].astype(str).map(dataset_title)


def differences(
    predictions: pd.DataFrame | None,
    skill_results: pd.DataFrame | None,
    *,
    pairs: Sequence[tuple[str, str]] | None = None,
) -> pd.DataFrame:
    """For each pair of models, or those in `pairs`, and each measure: a, b, measure, difference, its interval, and p.

    Each row is `stats.paired_difference` with images as clusters, and `n` counts them. `p_holm` corrects for all rows.
    """
    rows = []
    for hits in _hits(predictions, skill_results):
        for a, b in combinations(hits.columns, 2) if pairs is None else pairs:
            shared = hits.reindex(columns=[a, b]).dropna()
            for measure, both in shared.groupby("measure", sort=False):
                gap = stats.paired_difference(both[a], both[b], both.index.get_level_values("image"))
                rows.append((a, b, measure, gap.value, gap.p, gap.lower, gap.upper, gap.n))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    table.insert(5, "p_holm", stats.holm(table["p"]))
    return table


def _hits(predictions: pd.DataFrame | None, skill_results: pd.DataFrame | None) -> Iterator[pd.DataFrame]:
    """For each study, a row for each item and a column for each model."""
    for table, measure in ((predictions, accuracy_measure), (skill_results, recall_measure)):
        if table is None:
            continue
        rows = table.assign(measure=measure(table), correct=table["correct"].astype(float))
        keys = ["measure", "image", *rows.columns.intersection(["digest", "caption", "part"])]
        rows["repeat"] = rows.groupby(["model", *keys], dropna=False).cumcount()
        wide = rows.pivot(index=[*keys, "repeat"], columns="model", values="correct")
        yield wide[rows["model"].unique()].loc[rows["measure"].unique()]


def difference_findings(table: pd.DataFrame) -> list[stats.Finding]:
    """For each pair in `differences`, each model's largest lead beyond noise, or else what would tell."""
    findings = []
    for (a, b), rows in table.groupby(["a", "b"], sort=False):
        clear = rows[stats.beyond_noise(rows["lower"], rows["upper"], rows["p_holm"])]
        clear = clear.sort_values("difference", key=abs, ascending=False)
        a_leads = clear["difference"] > 0
        stated = clear[~a_leads.duplicated()] if len(clear) else rows.nsmallest(1, "p")
        first, *others = (_finding(row, len(table)) for _, row in stated.iterrows())
        sentences = [first.text, *(other.text for other in others)]
        if len(rows) > 1 and len(clear):
            leads = f"{a} leads on {a_leads.sum()} of {len(rows)} measures, and {b} on {(~a_leads).sum()}"
            sentences.append(f"Beyond noise, {leads}.")
        elif len(rows) > 1:
            sentences.insert(0, f"None of {len(rows)} measures differs beyond noise.")
        findings.append(replace(first, text=" ".join(sentences)))
    return findings


def describe_differences(table: pd.DataFrame) -> list[str]:
    """The text of `difference_findings`."""
    return [finding.text for finding in difference_findings(table)]


def _finding(row: pd.Series, comparisons: int) -> stats.Finding:
    a, b, measure = row["a"], row["b"], row["measure"]
    return stats.finding(
        "comparison",
        f"{a} against {b}",
        stats.Estimate(row["difference"], row["lower"], row["upper"], row["n"], row["p_holm"]),
        question=f"whether {a} or {b} is better on {measure}",
        above=f"{a} beats {b} on {measure}",
        below=f"{b} beats {a} on {measure}",
        level=f"{a} and {b} are level on {measure}",
        items="images",
        matters=_MATTERS,
        comparisons=comparisons,
    )


def plot_differences(table: pd.DataFrame, *, ax: Axes | None = None, palette: theme.Palette = None) -> Figure:
    """A row for each measure in `differences`, with each pair's difference. One within noise is hollow."""
    if table.empty:
        return canvas.instead(ax, "No two models were measured on the same items.")
    within_noise = ~stats.beyond_noise(table["lower"], table["upper"], table["p_holm"])
    rows = table.assign(pair=table["a"].map(marks.short) + " less " + table["b"].map(marks.short), hollow=within_noise)
    ax = canvas.single(ax, (7, 0.2 + canvas.rows_height(rows["measure"].nunique(), rows["pair"].nunique())))
    entries = marks.dots(ax, rows, "difference", "measure", hue="pair", hollow="hollow", palette=palette)
    marks.guide(ax, x=0)
    marks.percent_axis(ax, "Difference in accuracy or recall, in points", whole=False, unit="")
    canvas.legend(ax, entries)
    return canvas.figure_of(ax)
