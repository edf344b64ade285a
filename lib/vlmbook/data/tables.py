"""Read tables as people save them: CSV, TSV, JSON, JSON Lines, Parquet and xlsx."""

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from vlmbook.data import limits, provenance
from vlmbook.data.archives import check_expansion
from vlmbook.data.files import PathLike, existing_file, file_hash
from vlmbook.data.images import is_junk
from vlmbook.data.results import load_table
from vlmbook.errors import InputError

# The number that a spreadsheet shows beside the row, and its cells: tuples, which the garbage collector leaves alone.
Row = tuple[int, tuple[str, ...]]

_UNREAD = (".xls", ".ods", ".numbers")
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", *_UNREAD)
_HEADER_ROWS = 30  # how far down a header may stand
csv.field_size_limit(2**30)


def read_table(
    source: PathLike | pd.DataFrame, columns: Mapping[str, Sequence[str]] | None = None, required: Sequence[str] = ()
) -> pd.DataFrame:
    """A table with plain column names, indexed by the row numbers that the user sees.

    Headers are lower-cased, with `_` for each run of other characters. `columns` maps a name to the other headers
    that may stand for it, best first. Cells of CSV and xlsx files stay text, so "NA" and "007" survive.
    `attrs["headers"]` gives each column's header as it was written.
    """
    schema = _Schema(columns or {}, required)
    if isinstance(source, pd.DataFrame):
        return schema.apply(source.set_axis(range(1, len(source) + 1)), "The table")
    path = existing_file(source)
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        table = load_table(path)
        table = table.reset_index(drop=not any(table.index.names))
        table.index += 1
    elif suffix in (".json", ".jsonl", ".ndjson"):
        table = _json_table(path)
    elif suffix in (".xlsx", ".xlsm"):
        table = _grid_table(_sheet_rows(path, schema), schema, path)
    elif suffix in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV.")
    else:
        table = _grid_table(_delimited_rows(path, schema), schema, path)
    provenance.note_own_file(path, file_hash(path))
    return schema.apply(table, str(path))


def is_table(file: Path) -> bool:
    """Whether a file in a folder of tables is one of them. One that `read_table` refuses is, so that it is named."""
    return file.suffix.lower() in _SUFFIXES and not any(map(is_junk, file.parts))


def plain_name(header: object) -> str:
    return re.sub(r"[\W_]+", "_", str(header).lower()).strip("_")


class _Schema:
    """The columns that a reader wants, and the headers that may stand for them."""

    def __init__(self, columns: Mapping[str, Sequence[str]], required: Sequence[str]) -> None:
        self.required, self.enough = required, max(3, len(required))
        self.spellings = {name: [name, *map(plain_name, columns.get(name, ()))] for name in [*columns, *required]}

    def renames(self, headers: Iterable[object]) -> dict[str, str]:
        present = set(map(plain_name, headers))
        found: dict[str, str] = {}
        for name, spellings in self.spellings.items():
            free = (s for s in spellings if s == name or (s not in found and s not in self.spellings))
            if header := next((s for s in free if s in present), None):
                found[header] = name
        return found

    def fit(self, cells: Sequence[str]) -> tuple[int, int]:
        """How much a row looks like the header: by the columns that it names, else by having several cells.

        Past `enough` columns no row beats another, so the first wins, though a row of votes may read "A, B, left".
        """
        return min(len(self.renames(cells)), self.enough), min(sum(map(bool, cells)), 2)

    def apply(self, table: pd.DataFrame, where: str) -> pd.DataFrame:
        if table.empty:
            raise InputError(f"{where} has no rows. It needs a header and at least one row beneath it.")
        renames = self.renames(table.columns)
        names: list[str] = []
        for position, header in enumerate(table.columns, 1):
            name = renames.get(plain_name(header), plain_name(header))
            if name in names and name in self.spellings:
                raise InputError(f"{where} has two columns called {header!r}. Rename or remove one.")
            names.append(name if name and name not in names else f"{name or 'column'}_{position}")
        if missing := [name for name in self.required if name not in names]:
            raise InputError(
                f"{where} has no column {' or '.join(map(repr, missing))}. Its columns are "
                f"{', '.join(map(str, table.columns[:20]))}. Name the columns {', '.join(self.required)}."
            )
        named = table.set_axis(names, axis="columns")
        named.attrs["headers"] = dict(zip(names, map(str, table.columns), strict=True))
        return named


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text (byte {error.start}). Save it as UTF-8 or .xlsx.") from error


def _delimited_rows(path: Path, schema: _Schema) -> list[Row]:
    text = _text(path)

    def fit(delimiter: str) -> tuple[tuple[int, int], int]:
        top = list(islice(filter(any, csv.reader(io.StringIO(text[: 2**20]), delimiter=delimiter)), _HEADER_ROWS))
        return max(map(schema.fit, top), default=(0, 0)), len(top[0]) if top else 0

    reader = csv.reader(io.StringIO(text), delimiter=max(",\t;|", key=fit), skipinitialspace=True, strict=True)
    rows: list[Row] = []
    try:
        for number, cells in enumerate(reader, 1):
            rows.append((number, tuple(map(str.strip, cells))))
    except csv.Error as error:
        raise InputError(f"{path}, row {len(rows) + 1}: {error}. Look for a stray quotation mark.") from error
    return rows


def _sheet_rows(path: Path, schema: _Schema) -> list[Row]:
    import openpyxl

    try:
        check_expansion(path)
        sheets = openpyxl.load_workbook(path, data_only=True).worksheets
    except (zipfile.BadZipFile, KeyError) as error:
        raise InputError(f"{path} is not a whole xlsx workbook: {error}. Save it again.") from error
    grids = {sheet.title: grid for sheet in sheets if (grid := _sheet_grid(sheet))}
    fits = {name: max(schema.fit(cells)[0] for _, cells in grid[:_HEADER_ROWS]) for name, grid in grids.items()}
    best = [name for name, fit in fits.items() if fit >= min(max(fits.values()), len(schema.required) or schema.enough)]
    if len(best) > 1:
        raise InputError(f"{path}: the sheets {', '.join(map(repr, best))} could each be the table. Keep only one.")
    return grids[best[0]] if best else []


def _sheet_grid(sheet: Any) -> list[Row]:
    """A sheet's rows that are not empty. A cell merged down several rows stands in each of them."""
    grid = [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.iter_rows(values_only=True)]
    for merged in sheet.merged_cells.ranges:
        for row in grid[merged.min_row : merged.max_row]:
            if any(row):
                row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
    return [(number, tuple(cells)) for number, cells in enumerate(grid, 1) if any(cells)]


def _grid_table(rows: list[Row], schema: _Schema, path: Path) -> pd.DataFrame:
    rows = [row for row in rows if any(row[1])]
    if not rows:
        return pd.DataFrame()
    top = max(range(min(len(rows), _HEADER_ROWS)), key=lambda i: schema.fit(rows[i][1]))
    header, body = rows[top][1], rows[top + 1 :]
    width = len(header)
    for number, cells in body:
        if any(cells[width:]):
            raise InputError(
                f"{path}, row {number} has {len(cells)} cells under {width} headers. "
                "Put quotation marks around a cell that holds the separator."
            )
    grid = [cells[:width] + ("",) * (width - len(cells)) for _, cells in body]
    table = pd.DataFrame(grid, index=[number for number, _ in body], columns=list(header), dtype=object)
    return table.loc[:, [bool(name) or any(cells[place] for cells in grid) for place, name in enumerate(header)]]


def read_json(path: PathLike) -> Any:
    path = existing_file(path)
    provenance.note_own_file(path, file_hash(path))
    return _parse(_text(path), str(path))


def _parse(text: str, where: str) -> Any:
    try:
        value = json.loads(text)
    except RecursionError:
        raise too_deep(where) from None
    except ValueError as error:
        raise InputError(f"{where} is not valid JSON: {error}. Mend it there, or save it again.") from error
    if text.count("[") + text.count("{") > limits.MAX_JSON_DEPTH and depth_of(value) > limits.MAX_JSON_DEPTH:
        raise too_deep(where)
    return value


def depth_of(value: Any) -> int:
    """How many levels of lists and objects a JSON value has."""
    depth, level = 0, [value]
    while level := [each.values() if type(each) is dict else each for each in level if type(each) in (dict, list)]:
        depth, level = depth + 1, list(chain.from_iterable(level))
    return depth


def too_deep(where: object) -> InputError:
    return InputError(f"{where} nests deeper than the limit of {limits.MAX_JSON_DEPTH} levels. Flatten it.")


def _json_table(path: Path) -> pd.DataFrame:
    text = _text(path)
    if path.suffix.lower() != ".json" or not text.strip() or re.match(r"\s*\{.*\}[ \t]*\n\s*\{", text):
        lines = enumerate(text.split("\n"), 1)
        records = {n: _parse(line, f"{path}, line {n}") for n, line in lines if line.strip()}
    else:
        value = _parse(text, str(path))
        if isinstance(value, dict) and value and all(isinstance(column, list | dict) for column in value.values()):
            try:  # a column for each key, as pandas writes by default
                value = pd.DataFrame(value, dtype=object).to_dict("records")
            except ValueError as error:
                raise InputError(f"{path} is not a table: {error}. Write a list of objects.") from error
        records = dict(enumerate(value if isinstance(value, list) else [value], 1))
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{path}, row {number} is not a JSON object. Write one object for each row.")
    return pd.DataFrame(list(records.values()), index=list(records), dtype=object)


def texts(column: pd.Series) -> pd.Series:
    """A column as trimmed strings, with "" for a missing cell, and 7 for the 7.0 that a gap in a column makes of it."""

    def cell(value: Any) -> str:
        if isinstance(value, list | dict):
            return json.dumps(value, default=str)
        return str(int(value) if isinstance(value, float) and value.is_integer() else value)

    column = column.astype(object).where(column.notna(), "")
    if pd.api.types.infer_dtype(column) != "string":
        column = column.map(cell)
    return column.astype(str).str.strip()


def numbers(column: pd.Series, where: object = "The table", *, whole: bool = False) -> pd.Series:
    """A column as floats: "0,63", "63.3%" (0.633) and blanks (NaN) are understood.

    With `whole` the column holds counts, so "50,889" and "50.889" are the same number.
    """
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    cells = column.astype(object).where(column.notna(), "").map(str)
    values = _distinct_numbers(cells.drop_duplicates(), where, whole)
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
    blank = text.str.lower().isin(["", "nan", "na", "n/a", "#n/a", "null", "none", "-", "–", "—"])
    values = pd.to_numeric(text.str.replace(",", ".").mask(blank), errors="coerce").astype(float)
    refuse(~blank & ~(values.abs() < float("inf")), "is not a number. Correct it, or leave the cell empty.")
    return values.mask(percent, values / 100)
