"""Figures and tables as PNG, HTML, CSV and LaTeX. Users' text stays text in each."""

import html
import io
from collections.abc import Mapping
from typing import Any

import pandas as pd
from IPython import get_ipython
from IPython.display import display
from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

SHOWN_ROWS = 70
_NO_LAYOUT: Any = {"figure.constrained_layout.use": False, "figure.autolayout": False}
# These classes keep MathJax, in both of its versions, from reading "$" as the start of a formula.
NO_MATH = "tex2jax_ignore mathjax_ignore"
# pdflatex stops at a Greek letter in text. Those that look like Latin ones have no command.
_GREEK = "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
_GREEK_NAMES = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon phi
chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega"""
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "[": "{[}", "]": "{]}", "*": "{*}", "\n": " "}
    | {"\N{MINUS SIGN}": "$-$", "≥": r"$\geq$", "≤": r"$\leq$", "≈": r"$\approx$", "≠": r"$\neq$"}
    | {"✓": r"$\surd$", "✗": r"$\times$", "★": r"$\star$", "∞": r"$\infty$"}
    | {letter: rf"$\{name}$" for letter, name in zip(_GREEK, _GREEK_NAMES.split(), strict=True)}
)


class Bold(str):
    """A cell to set in bold. Only a column of dtype `object` keeps it."""


def show(bundle: Mapping[str, object], metadata: Mapping[str, object] | None = None) -> None:
    """Show a MIME bundle in a notebook, or print its plain text in a script."""
    if get_ipython():
        display(bundle, metadata=metadata, raw=True)
    else:
        print(bundle["text/plain"])


def settle(figure: Figure, dpi: int) -> Bbox:
    """Lay a figure out once and for all, and return the box around it, so that each format takes a single draw."""
    figure.set_dpi(dpi)  # the width of hinted text depends on it
    if layout := figure.get_layout_engine():
        layout.execute(figure)
    with rc_context(_NO_LAYOUT):
        figure.set_layout_engine(None)  # "none" would leave a placeholder, for which savefig draws twice
    for legend in figure.legends:
        if legend.get_bbox_to_anchor() is figure.bbox:  # which would follow the box down, onto a footer
            legend.set_bbox_to_anchor((0, 0, 1, 1), figure.transFigure)
    return figure.get_tightbbox().padded(0.1)


def drawn(figure: Figure, box: Bbox, **options: Any) -> bytes:
    """A settled figure as a file's bytes."""
    buffer = io.BytesIO()
    with rc_context(_NO_LAYOUT):
        figure.savefig(buffer, bbox_inches=box, **options)
    return buffer.getvalue()


def text_html(text: str) -> str:
    return f'<div class="{NO_MATH}" style="white-space:pre-wrap">{html.escape(text)}</div>'


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """A table with one row of headers, and with its index as columns unless that only counts the rows."""
    counts_rows = not any(table.index.names) and pd.api.types.is_integer_dtype(table.index)
    headers = [" ".join(filter(None, map(str, c))) if isinstance(c, tuple) else str(c) for c in table.columns]
    return table.set_axis(headers, axis="columns").reset_index(drop=counts_rows, allow_duplicates=True)


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """Cells as text, each float column with as many decimals, up to four, as its values need."""

    def column(values: pd.Series) -> pd.Series:
        present = values.dropna()
        if not pd.api.types.is_float_dtype(values):
            texts = [cell if isinstance(cell, str) else str(cell) for cell in values.astype(object).fillna("")]
            return pd.Series(texts, values.index, object, values.name)
        places = next((n for n in range(4) if ((present - present.round(n)).abs() < 1e-6).all()), 4)
        tiny = 0.5 * 10**-places
        return values.map(lambda x: f"{x:.0e}" if 0 < abs(x) < tiny else f"{x + 0:.{places}f}", na_action="ignore")

    table = flat(table)
    return pd.concat([column(values).astype(object).fillna("") for _, values in table.items()], axis="columns")


def table_html(table: pd.DataFrame, *, most: int = SHOWN_ROWS) -> str:
    """A table's first rows."""
    cells = _readable(table.head(most))
    head = "".join(f"<th>{html.escape(str(name))}</th>" for name in cells.columns)
    rows = ["".join(map(_cell_html, row)) for row in cells.to_numpy()]
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    more = f"<p>The first {most} of {len(table):,} rows.</p>" if len(table) > most else ""
    return f'<table class="dataframe {NO_MATH}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>{more}'


def _cell_html(cell: str) -> str:
    return f"<td><b>{html.escape(cell)}</b></td>" if isinstance(cell, Bold) else f"<td>{html.escape(cell)}</td>"


def _cell_latex(cell: object) -> str:
    text = str(cell).translate(_LATEX)
    return rf"\textbf{{{text}}}" if isinstance(cell, Bold) else text


def table_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no cell for a formula: such a cell gets a leading apostrophe."""

    def inert(cell: object) -> object:
        risky = isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r"))
        return f"'{cell}" if risky and pd.isna(pd.to_numeric(cell, errors="coerce")) else cell

    return flat(table).astype(object).map(inert).rename(columns=inert).to_csv(index=False, lineterminator="\n")


def table_latex(table: pd.DataFrame) -> str:
    """A booktabs `tabular`."""
    cells = _readable(table)
    align = "".join("r" if pd.api.types.is_numeric_dtype(dtype) else "l" for dtype in flat(table).dtypes)
    head, *body = (" & ".join(map(_cell_latex, row)) + r" \\" for row in [cells.columns, *cells.to_numpy()])
    lines = [rf"\begin{{tabular}}{{{align}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule", r"\end{tabular}"]
    return "\n".join(lines) + "\n"
