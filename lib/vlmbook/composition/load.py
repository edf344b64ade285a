"""Skill load: how each skill's recall changes as a caption gains primitives, as slopes and sentences."""

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.composition.recalls import STUDY
from vlmbook.composition.tables import COUNTS, DESIGNS, LEVELS, POOLED, RUN, SKILLS, TITLES, in_order, scored
from vlmbook.stats.verbs import slopes as fit_slopes

LADDER, BLIND = "ladder", "blind"  # the `level` of a slope within ladders, and of the baseline's
SLOPES = 18  # of each skill on each count, in the regression and within ladders
STARS = {0.001: "**", 0.005: "*"}  # the paper's thresholds
DAGGER = "†"
TOLD = ["higher", "lower"]
_WITHIN_LADDERS = {"higher": "it rises", "lower": "it falls", "small": "it hardly changes"}
_CELL = ["model", "dataset", "level", "skill"]


def regression_load(results: pd.DataFrame, outcome: str = "correct", *, pool: bool = False) -> pd.DataFrame:
    """The paper's fit for each model, level and skill or, with `pool`, for all levels with an intercept for each."""
    rows = _outcome(scored(results, ["level", "skill", *COUNTS, outcome], ["skill"]), outcome)
    rows = rows.assign(own_level=rows.level, level=POOLED if pool else rows.level)
    formula = "score ~ objects + attributes + relations" + " + C(own_level)" * pool
    return _judged(fit_slopes(rows, formula, by=["level", "skill"]), rows)


def ladder_load(results: pd.DataFrame, *, outcome: str = "correct") -> pd.DataFrame:
    """Estimates of `outcome ~ count + position` for each model, skill and added count, within ladders.

    The photo and the swap stay fixed along a ladder, so only the added words can cause a change.
    """
    rows = _outcome(scored(results, ["skill", "ladder", "adds", "position", *COUNTS, outcome], [LADDER]), outcome)
    rows = rows.assign(level=LADDER, added=np.select([rows.adds == count for count in COUNTS], rows[COUNTS].T.values))
    fits = fit_slopes(rows, "score ~ added + position", by=["level", "skill", "adds"], within="ladder")
    return _judged(fits[fits.term == "added"].drop(columns="term").rename(columns={"adds": "term"}), rows)


def _outcome(rows: pd.DataFrame, outcome: str) -> pd.DataFrame:
    kept = [*RUN, "level", "skill", "item", "image", "cluster", *COUNTS, "ladder", "adds", "position"]
    return rows.filter(kept).assign(score=rows[outcome].astype(float))


def _judged(fits: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Each model's slopes, corrected together. One whose doubt spans all of 0 to 100% over its counts is blank."""
    fits = in_order(fits[fits.term.isin(COUNTS)], [*_CELL, "term"])
    fits = pd.concat(stats.with_verdicts(own) for _, own in fits.groupby(["model", "dataset"], sort=False))
    cells = rows.groupby(_CELL, observed=True)[COUNTS]
    spans = (cells.max() - cells.min()).stack().reindex(pd.MultiIndex.from_frame(fits[[*_CELL, "term"]])).to_numpy()
    vague = ((fits.upper - fits.lower) * spans >= 1) & (fits.unit == "share") & ~fits.verdict.isin(TOLD)
    fits.loc[vague, ["estimate", "lower", "upper", "note"]] = np.nan, np.nan, np.nan, stats.regression.TOO_FEW
    return _with_load(fits)


def _with_load(slopes: pd.DataFrame) -> pd.DataFrame:
    return slopes.assign(load=np.where(slopes.term == slopes.skill.astype(str) + "s", "self", "cross"))


def fair_outcome(results: pd.DataFrame) -> str:
    """Recall, unless a trial's negatives may be spread over its primitives, which alone makes recall fall."""
    is_natural = "version" in results and results.version.eq(DESIGNS["natural"]).all()
    return "correct" if is_natural or "beaten" not in results or results.beaten.isna().any() else "beaten"


def both_loads(results: pd.DataFrame, outcome: str, level: str = POOLED) -> pd.DataFrame:
    """One model's slopes from the regression and from any ladders, corrected together.

    The correction is for all 18 even without ladders. For nine, a model with no load gets a finding in 6% of runs.
    """
    fits = [regression_load(results, outcome, pool=level == POOLED)]
    fits += [ladder_load(results, outcome=outcome)] if results.setting.eq(LADDER).any() else []
    slopes = pd.concat(fits, ignore_index=True)
    untested = slopes.iloc[[0] * (SLOPES - slopes.p.count())].assign(p=1.0)
    return stats.with_verdicts(pd.concat([slopes, untested], ignore_index=True))[: len(slopes)]


def length_findings(results: pd.DataFrame) -> list[stats.Finding]:
    """For each model, whether longer captions cost it: each slope of the pooled regression, checked on its ladders.

    In the paper's design the outcome is the share of negatives beaten, and not recall.
    """
    scored(results, COUNTS, ["skill"])
    findings = []
    for _, own in scored(results, [], ["skill", LADDER]).groupby(["dataset", "model"], sort=False):
        if not own.setting.eq("skill").any():
            continue
        outcome = fair_outcome(own[own.setting == "skill"])
        slopes = both_loads(own, outcome)
        slopes = slopes.assign(blank=slopes.estimate.isna()).sort_values(["blank", "load", "p"], ascending=[1, 0, 1])
        within, told = slopes[slopes.level == LADDER], slopes[slopes.verdict.isin(TOLD)]
        for _, slope in (told if len(told) else (within if len(within) else slopes).head(1)).iterrows():
            finding = _finding(slope, outcome)
            if len(told) and slope.level != LADDER:
                check = _on_ladders(within[(within.skill == slope.skill) & (within.term == slope.term)])
                text = f"{finding} That compares different photos and words, so length may not be the cause. {check}"
                finding = stats.Finding(STUDY, finding.model, text, conclusive=True)
            findings.append(finding)
    return findings


def _finding(slope: pd.Series, outcome: str) -> stats.Finding:
    measure = f"{slope.skill} recall" if outcome == "correct" else f"share of {slope.skill} negatives beaten"
    where = TITLES.get(slope.dataset, slope.dataset) + " within ladders" * (slope.level == LADDER)
    subject, added = f"{slope.model}'s {measure} on {where}", f"each added {slope.term[:-1]} ({slope.load}-load)"
    return stats.finding(
        STUDY,
        slope.model,
        stats.Estimate(slope.estimate, slope.lower, slope.upper, slope.n, slope.p_holm),
        question=f"whether {subject} changes with {added}",
        above=f"With {added}, {subject} rises",
        below=f"With {added}, {subject} falls",
        level=f"With {added}, {subject} hardly changes",
        items="images",
        matters=slope.matters,
        comparisons=SLOPES,
    )


def _on_ladders(slopes: pd.DataFrame) -> str:
    if slopes.estimate.isna().all():
        return "Ladders, which hold both fixed, would tell."
    row = slopes.iloc[0]
    verdict = _WITHIN_LADDERS.get(row.verdict, "no change shows")
    slope = stats.Estimate(row.estimate, row.lower, row.upper, row.n).stated("images")
    return f"Within ladders, which hold both fixed, {verdict}: {slope}."


def slope_table(slopes: pd.DataFrame, *, stars: bool = True) -> pd.DataFrame:
    """Slopes laid out as the paper's Table 3, a column for each model: "2.1 ± 0.8*", with the 95% interval.

    `slopes` come from `ladder_load`, or from `vb.slopes` of the counts by `skill` and perhaps `level`.
    The stars are the paper's: one for `p` under 0.005 and two under 0.001. With `stars=False`, a dagger marks the
    slopes that are beyond noise after Holm's correction. Counts that a level does not have are left out.
    """
    slopes = _with_load(slopes.assign(level=slopes.get("level", POOLED)))
    slopes = slopes[[term[:-1] in LEVELS.get(level, SKILLS) for level, term in slopes[["level", "term"]].to_numpy()]]
    rows = ["dataset", "level", "skill", "term", "load"]
    long = in_order(slopes.assign(cell=[slope_text(slope, stars) for _, slope in slopes.iterrows()]), rows)
    wide = long.pivot(index=rows, columns="model", values="cell")[slopes.model.unique()]
    key = "The paper's stars: * p < 0.005, ** p < 0.001" if stars else f"{DAGGER} beyond noise"
    order = pd.MultiIndex.from_frame(long[rows].drop_duplicates())
    return wide.loc[order].fillna("not measured").rename_axis(index={"term": "count"}, columns=key)


def slope_text(slope: pd.Series, stars: bool = False) -> str:
    """One slope in points or log odds, with a dagger if it is beyond noise or else with the paper's stars."""
    if np.isnan(slope.estimate):
        return slope.note if slope.note == stats.regression.TOO_FEW else "not estimable"
    starred = next((mark for limit, mark in STARS.items() if slope.p < limit), "")
    scale, digits = (100, 1) if slope.unit == "share" else (1, 2)
    size = f"{stats.signed(scale * slope.estimate, digits)} ± {scale * (slope.upper - slope.estimate):.{digits}f}"
    return size + (starred if stars else DAGGER * (slope.verdict in TOLD))
