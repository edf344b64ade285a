"""What users write, in a table's cells or as an argument: as text, names, numbers and lists."""

import json
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from vlmbook.errors import InputError

MAX_CAPTION_CHARS = 10_000
_BLANKS = ["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "–", "—"]
_ZERO_WIDTH = dict.fromkeys(map(ord, "\N{ZERO WIDTH SPACE}\N{WORD JOINER}\N{ZERO WIDTH NO-BREAK SPACE}"))
REASONING_MARKS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<seed:think>": "</seed:think>",
    "◁think▷": "◁/think▷",
    "[THINK]": "[/THINK]",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}


def as_list(given: object) -> list[Any]:
    """A list of what was given: one name, path, table or other thing, several of them, or None for none."""
    if isinstance(given, Iterable) and not isinstance(given, str | os.PathLike | pd.DataFrame | Mapping):
        return list(given)
    return [] if given is None else [given]


def clean_name(name: object) -> str:
    """The one spelling of names that differ only in Unicode form or kind of space. Capitals stay as they are."""
    words = str(name).translate(_ZERO_WIDTH).split()
    return unicodedata.normalize("NFC", " ".join(words))


def plain_name(header: object) -> str:
    """A header in lower case, with `_` for each run of anything but letters and digits."""
    return re.sub(r"[\W_]+", "_", clean_name(header).lower()).strip("_")


def names(column: pd.Series) -> pd.Series:
    """A column of models, classes or other names, each as `clean_name` spells it, with "" for a missing cell."""
    cells = texts(column)
    return cells.map({name: clean_name(name) for name in cells.unique()}).astype(str)


def header_of(column: pd.Series) -> str:
    """What the user called a column of a table from `read_table`."""
    return column.attrs.get("headers", {}).get(column.name, str(column.name))


def texts(column: pd.Series) -> pd.Series:
    """A column as trimmed strings, with "" for a missing cell, and 7 for the 7.0 that a gap in a column makes of it."""

    def cell(value: object) -> str:
        if isinstance(value, list | dict):
            return json.dumps(value, default=str)
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    if pd.api.types.infer_dtype(column) != "string":
        column = column.astype(object).map(cell, na_action="ignore")
    return column.astype(str).where(column.notna(), "").str.strip()


def numbers(
    column: pd.Series, where: object = "The table", *, whole: bool = False, header: str | None = None
) -> pd.Series:
    """A column as floats: "0,63", "63.3%" (0.633) and blanks (NaN) are understood.

    With `whole` the column holds counts, so "50,889" and "50.889" are the same number.
    An error calls the column `header`, by default what the user called it.
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    cells = column.astype(object).where(column.notna(), "").map(str)
    values = _distinct_numbers(cells.drop_duplicates().rename(header or header_of(column)), where, whole)
    return values.iloc[cells.factorize()[0]].set_axis(column.index)


def _distinct_numbers(column: pd.Series, where: object, whole: bool) -> pd.Series:
    text = column.map(lambda cell: "".join(cell.split())).astype(object).str.replace("\N{MINUS SIGN}", "-")
    percent = text.str.endswith("%")
    text = text.str.removesuffix("%")
    grouped = text.str.fullmatch(r"[1-9]\d{0,2}([,.'’]\d{3})+" if whole else r"-?[1-9]\d{0,2},\d{3}") & ~percent

    def refuse(rows: pd.Series, problem: str) -> None:
        if rows.any():
            cell = column[rows.to_numpy()].iloc[0]
            raise InputError(f"{where}, row {rows.idxmax()}, column {column.name!r}: {cell!r} {problem}")

    if whole:
        pointed = grouped & text.str.fullmatch(r"\d+\.000")
        refuse(pointed, "could have a decimal point or a thousands separator. Write the count with neither.")
        text = text.mask(grouped, text.str.replace(r"\D", "", regex=True))
    elif not (text.str.contains(",") & ~grouped).any():  # no other cell shows that commas are decimal
        refuse(grouped, "could have a decimal comma or a thousands separator. Write it with a decimal point.")
    blank = text.str.lower().isin(_BLANKS)
    values = pd.to_numeric(text.str.replace(",", ".").mask(blank), errors="coerce").astype(float)
    refuse(~blank & ~(values.abs() < float("inf")), "is not a number. Correct it, or leave the cell empty.")
    return values.mask(percent, values / 100)


def without_reasoning(text: str) -> str:
    """What a model says after it has thought aloud, which is nothing if it never stops.

    Some chat templates write the opening mark themselves, so a closing one is enough.
    """
    *thoughts, said = re.split("|".join(map(re.escape, REASONING_MARKS.values())), text)
    if said.lstrip().startswith(tuple(REASONING_MARKS)):
        return ""
    return said.strip() if thoughts else said
