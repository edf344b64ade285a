"""Estimates as dots with intervals, and as a table for a paper."""

import textwrap

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from vlmbook.display import theme
from vlmbook.errors import InputError, unknown
from vlmbook.stats.estimates import Estimate, facet_values, labels, units

_MOST_ROWS = 80


def plot_estimates(
    estimates: pd.DataFrame, ax: Axes | None = None, *, label: str | None = None, reference: float | None = None
) -> Figure:
    """Dots and 95% intervals: a row for each value of the facets, and a colour for each model.

    A hollow dot is within noise. Estimates on different scales get separate panels.

    label: the name of the axis.
    reference: where to draw a line, on the estimates' scale. Differences and slopes have one at zero.

    >>> vb.plot_estimates(vb.compare(scores, "mine", "base", by="skill"))
    """
    table = units(estimates)
    if table.empty:
        raise InputError("There are no estimates to plot.")
    facets = facet_values(estimates)
    alike = [name for name in facets if facets[name].nunique(dropna=False) == 1]
    series = [name for name in ("model", "baseline") if name in facets and name not in alike]
    if len(table) == 1:
        alike = [name for name in ("model", "baseline") if set(facets) - {"model", "baseline"}]
    elif set(facets) <= {*alike, *series}:
        series = []
    table["row"] = labels(estimates, without=[*alike, *series])
    table["series"] = _joined(facets[series], " less ")
    if table["row"].nunique() > _MOST_ROWS:
        raise InputError(f"{table['row'].nunique():,} rows cannot be read in one plot. Take some, as with .head(20).")

    own_scale = _joined(table.filter(["dataset", "metric", "outcome", "unit"]), " ")
    panels = [rows for _, rows in table.groupby(own_scale.where(table["unit"] == "score", table["unit"]), sort=False)]
    if ax is not None and len(panels) > 1:
        raise InputError("These estimates are on different scales. Plot one dataset on your axes, or leave out `ax`.")
    styles = theme.styles(table["series"]) if series else {"": theme.Style(theme.PALETTE[0], "o")}
    heights = [0.7 + rows["row"].nunique() * (0.16 + 0.1 * len(styles)) for rows in panels]
    size = (7, sum(heights) + 0.3 + 0.2 * len(styles) // 3)
    axes = [ax] if ax else theme.subplots(len(panels), figsize=size, height_ratios=heights, squeeze=False)[1][:, 0]
    for panel, rows in zip(axes, panels, strict=True):
        _draw(panel, rows, styles)
        panel.set_xlabel(label or _axis_name(rows))
        if reference is not None or "verdict" in rows:
            panel.axvline((reference or 0) * rows["scale"].iloc[0], color=theme.GREY, linewidth=1, zorder=1)
    if series:
        entries = {name: Line2D([], [], color=color, marker=marker) for name, (color, marker) in styles.items()}
        place = {"loc": "best"} if ax else {"loc": "outside lower center", "ncols": min(3, len(entries))}
        theme.legend(ax or axes[0].figure.figure, entries, **place)
    return axes[0].figure.figure


def _joined(columns: pd.DataFrame, separator: str) -> pd.Series:
    return pd.Series([separator.join(map(str, row[pd.notna(row)])) for row in columns.to_numpy(object)])


def _draw(ax: Axes, table: pd.DataFrame, styles: dict[str, theme.Style]) -> None:
    names = list(table["row"].unique())
    offsets = np.linspace(-0.35, 0.35, len(styles) + 2)[1:-1] * 1.3
    for offset, (series, (color, marker)) in zip(offsets, styles.items(), strict=True):
        rows = table[table["series"] == series]
        y = rows["row"].map(names.index).to_numpy(float) + offset
        value, lower, upper = ((rows[name] * rows["scale"]).to_numpy(float) for name in ("estimate", "lower", "upper"))
        told = rows["verdict"].isin(["higher", "lower"]) if "verdict" in rows else np.ones(len(rows), bool)
        ax.hlines(y, lower, upper, color=color)
        ax.scatter(value, y, 28, np.where(told, color, "white"), marker=marker, edgecolors=color, zorder=3)
        for height in y[np.isnan(value)]:
            ax.text(0.01, height, "no estimate", color=color, size=7, va="center", transform=ax.get_yaxis_transform())
    ax.set_yticks(range(len(names)), [textwrap.fill(name, 48) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.grid(visible=False, axis="y")


def _axis_name(rows: pd.DataFrame) -> str:
    def only(column: str, otherwise: str) -> str:
        return str(rows[column].iloc[0]) if column in rows and rows[column].nunique() == 1 else otherwise

    if "term" in rows:
        name = f"Change in {only('outcome', 'score')} for each step"
    elif "facet" in rows:
        name = "Score less that of the other items"
    elif "baseline" in rows:
        name = f"{only('model', 'Model')} less {only('baseline', 'baseline')}"
    else:
        name = "Estimate" if "verdict" in rows else only("metric", "Score")
    unit = rows["unit"].iloc[0]
    notes = [{"share": "points" if "verdict" in rows else "%", "score": only("dataset", "")}.get(unit, unit)]
    notes.append("" if rows["higher_is_better"].any() else "lower is better")
    return f"{name} ({'; '.join(filter(None, notes))})" if any(notes) else name


def tabulate(estimates: pd.DataFrame, columns: str | None = None) -> pd.DataFrame:
    """Estimates as a paper prints them: plain headers, shares in percent, and each interval beside its estimate.

    columns: a facet to spread across the top, such as "dataset".

    >>> vb.tabulate(vb.summarize(scores), columns="dataset")
    """
    table, facets = units(estimates), facet_values(estimates)
    cells = [
        Estimate(row.estimate, row.lower, row.upper).text(scale=row.scale, digits=row.digits)
        for row in table.itertuples()
    ]
    if "note" in table:  # why there is no estimate
        cells = list(table["note"].where(table["estimate"].isna() & table["note"].fillna("").ne(""), cells))
    shown = facets[[name for name in facets if facets[name].ne("").any()]].astype(object).fillna("")
    if columns is not None:
        if columns not in shown:
            raise unknown("facet", columns, shown.columns)
        rest = [name for name in shown if name != columns]
        rows = [shown[name] for name in rest] or [pd.Series("", shown.index)]
        grid = pd.Series(cells).groupby([*rows, shown[columns]], sort=False).agg("; ".join)
        # `unstack(sort=False)` puts cells in the wrong rows, so the order is restored afterwards.
        grid = grid.unstack().reindex(index=grid.index.droplevel(-1).unique(), columns=shown[columns].unique())
        grid = grid.fillna("").rename_axis(columns=None).reset_index(drop=not rest)
        return grid.rename(columns={name: _header(name) for name in rest})
    kind = "Slope" if "term" in table else "Difference" if "verdict" in table else "Estimate"
    if len(table) and table["unit"].eq("share").all():
        kind += ", points" if "verdict" in table else ", %"
    extras = {
        "error_ratio": table["error_ratio"].astype(float).round(2) if "error_ratio" in table else None,
        "n": table["n"].astype(int) if table["n"].any() else None,
        "missing": table["missing"] if "missing" in table and table["missing"].any() else None,
        "verdict": table.get("verdict"),
    }
    shown = shown.rename(columns=_header).assign(**{f"{kind} [95% interval]": cells})
    return shown.assign(**{_header(name): values for name, values in extras.items() if values is not None})


def _header(column: object) -> str:
    return "n" if column == "n" else str(column).replace("_", " ").capitalize()
