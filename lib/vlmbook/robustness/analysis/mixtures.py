"""Where a model trained on several sources lands, and whether an ensemble of single-source models predicts it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.data import as_list
from vlmbook.datasets.names import SHIFTS
from vlmbook.robustness.analysis.effects import above_trend
from vlmbook.robustness.analysis.points import MIN_FAMILY, complete, families, pairs, rows_on, trend_of
from vlmbook.robustness.analysis.sizes import FACTORS


def place_mixtures(
    accuracies: pd.DataFrame,
    shifts: Sequence[str] = SHIFTS,
    *,
    reference: str = "imagenet",
    scale: str = "logit",
    min_models: int = MIN_FAMILY,
    seed: int = 0,
) -> pd.DataFrame:
    """Each model whose source joins several with "+", against the trend of each part.

    `gap` is its shifted accuracy minus that trend's prediction. `verdict` says whether the gap's 95% prediction
    interval is "above" zero, "below" it or "level", or that the part has "no trend".
    """
    tables = []
    for shift in as_list(shifts):
        points = pairs(accuracies, shift, reference)
        mixed = points.assign(part=points.source.map(parts_of))
        mixed = mixed[mixed.part.map(len) > 1].explode("part", ignore_index=True)
        alone = families(points, scale, min_models)
        for part, models in mixed.groupby("part", sort=False):
            table = models[["model", "source", "part", "reference", "shifted"]].assign(shift=shift, verdict="no trend")
            if part in alone:
                heights = above_trend(models, trend_of(alone[part], scale, seed=seed), alone[part])
                table = table.join(heights).rename(columns={"effective_robustness": "gap"})
                off_the_line = stats.beyond_noise(table.lower, table.upper)
                table["verdict"] = np.select([~off_the_line, table.gap > 0], ["level", "above"], "below")
            tables.append(table)
    columns = ["model", "source", "shift", "part", "reference", "shifted", "gap", "lower", "upper", "extrapolated"]
    return pd.concat(tables or [pd.DataFrame()], ignore_index=True).reindex(columns=[*columns, "verdict"])


def mixing_effects(accuracies: pd.DataFrame, datasets: Sequence[str]) -> pd.DataFrame:
    """Each mixture's accuracy less that of each of its parts, and of their ensemble, at equal total size.

    Models are paired by size (`shots` or `pairs`) and by any `seed` and `features`; `n` counts those pairs.
    `p` has Holm's correction over the comparisons on one dataset.
    """
    table = complete(accuracies)
    sizes = [factor for factor in FACTORS if factor in table and table[factor].notna().any()][:1]
    keys = sizes + [column for column in ("seed", "features", "dimensions") if column in table]
    rows = []
    for dataset in as_list(datasets) if sizes else ():
        sized = rows_on(table, dataset).dropna(subset=sizes)
        by_source = sized.groupby([*keys, "source"], dropna=False).accuracy.mean().unstack()
        for mixture in [source for source in by_source if len(parts_of(source)) > 1]:
            rivals = dict.fromkeys(parts_of(mixture), "part") | {ensemble_of(parts_of(mixture)): "ensemble"}
            for rival in filter(by_source.__contains__, rivals):
                both = by_source[[mixture, rival]].dropna()
                lead = stats.paired_difference(both[mixture], both[rival])
                rows.append(
                    (dataset, mixture, rival, rivals[rival], lead.n, lead.value, lead.lower, lead.upper, lead.p)
                )
    columns = ["dataset", "mixture", "against", "kind", "n", "difference", "lower", "upper", "p"]
    effects = pd.DataFrame(rows, columns=columns)
    return effects.assign(p=effects.groupby("dataset").p.transform(stats.holm))


def parts_of(source: str) -> list[str]:
    return [part.strip() for part in source.split("+") if part.strip()]


def ensemble_of(parts: Sequence[str]) -> str:
    """The source of a model that averages the outputs of one model for each part."""
    return f"ensemble of {' and '.join(parts)}"
