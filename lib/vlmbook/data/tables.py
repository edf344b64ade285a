"""Read tables as people save them: CSV, TSV, JSON, JSON Lines, Parquet and xlsx."""

import csv
import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vlmbook.data import provenance
from vlmbook.data.archives import within_limits
from vlmbook.data.columns import Schema
from vlmbook.data.files import PathLike, existing_file, file_hash, files_under, is_junk
from vlmbook.data.results import load_table
from vlmbook.errors import InputError, listed

if TYPE_CHECKING:
    from openpyxl.worksheet.worksheet import Worksheet

# The number that a spreadsheet shows beside the row, and its cells: tuples, which the garbage collector leaves alone.
Row = tuple[int, tuple[str, ...]]

_UNREAD = (".xls", ".ods", ".numbers")
_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx", ".xlsm", *_UNREAD)
_HEADER_ROWS = 30  # how far down a header may stand
csv.field_size_limit(2**30)


def read_table(
    source: PathLike | pd.DataFrame,
    columns: Mapping[str, Sequence[str]] | None = None,
    required: Sequence[str] = (),
    *,
    named: Mapping[str, str | None] | None = None,
) -> pd.DataFrame:
    """A table with plain column names, indexed by the row numbers that the user sees.

    Headers are lower-cased, with `_` for each run of other characters. `columns` maps a name to the other headers
    that may stand for it, best first; where a table has several of those, a warning says which was taken.
    `named` holds the caller's own keyword arguments that name a column outright, with None for one not given.
    Cells of CSV and xlsx files stay text, so "NA" and "007" survive.
    `attrs["headers"]` gives each column's header as it was written.
    """
    schema = Schema(columns or {}, required, named or {})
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
    return file.suffix.lower() in _SUFFIXES and not is_junk(file.name)


def tables_under(folder: Path, *, also: str | None = None) -> list[Path]:
    """The tables at any depth, and `also` files with that suffix. A file and the links to it count once."""
    tables = [folder / file for file in files_under(folder) if is_table(file) or file.suffix == also]
    distinct = {table.resolve(): table for table in sorted(tables, key=Path.is_symlink, reverse=True)}
    return sorted(distinct.values())


def refuse(table: pd.DataFrame, bad: np.ndarray | pd.Series, where: object, problem: str) -> None:
    """Raise for the first bad row. `problem` may quote that row's cells as {column}."""
    if len(rows := np.flatnonzero(bad)):
        cells = {name: cell[:80] if isinstance(cell, str) else cell for name, cell in table.iloc[rows[0]].items()}
        others = f" The same holds for row {listed(table.index[rows[1:]], quote=False)}." if len(rows) > 1 else ""
        raise InputError(f"{where}, row {table.index[rows[0]]}: {problem.format_map(cells)}{others}")


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line} is not UTF-8 text. Save the file as UTF-8 or .xlsx.") from error


def _delimited_rows(path: Path, schema: Schema) -> list[Row]:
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
        raise InputError(
            f"{path}, row {len(rows) + 1} has a stray quotation mark. Remove it, or write it twice in a quoted cell."
        ) from error
    return rows


def _sheet_rows(path: Path, schema: Schema) -> list[Row]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as zipped:
            list(within_limits(zipped.infolist(), path))
        sheets = openpyxl.load_workbook(path, data_only=True).worksheets
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"{path} is not a whole xlsx workbook. Save it again, with no password.") from error
    grids = {sheet.title: grid for sheet in sheets if (grid := _sheet_grid(sheet))}
    fits = {name: max(schema.fit(cells)[0] for _, cells in grid[:_HEADER_ROWS]) for name, grid in grids.items()}
    good_fit = min(max(fits.values(), default=0), len(schema.required) or schema.enough)
    best = [name for name, fit in fits.items() if fit >= good_fit]
    if len(best) > 1:
        raise InputError(f"{path}: the sheets {', '.join(map(repr, best))} could each be the table. Keep only one.")
    return grids[best[0]] if best else []


def _sheet_grid(sheet: "Worksheet") -> list[Row]:
    """A sheet's rows that are not empty. A cell merged down several rows stands in each of them."""
    grid = [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.iter_rows(values_only=True)]
    for merged in sheet.merged_cells.ranges:
        for row in grid[merged.min_row : merged.max_row]:
            if any(row):
                row[merged.min_col - 1] = grid[merged.min_row - 1][merged.min_col - 1]
    return [(number, tuple(cells)) for number, cells in enumerate(grid, 1) if any(cells)]


def _grid_table(rows: list[Row], schema: Schema, path: Path) -> pd.DataFrame:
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
    in_use = [bool(name) or any(cells[place] for cells in grid) for place, name in enumerate(header)]
    return table.loc[:, in_use]


def read_json(path: PathLike) -> Any:
    """Whatever a JSON file holds. Its shape is the caller's to check."""
    path = existing_file(path)
    provenance.note_own_file(path, file_hash(path))
    return _parse(_text(path), str(path))


def _parse(text: str, where: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON ({error}). Mend it, or save it again.") from error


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
                raise InputError(f"{path} has columns of different lengths. Write a list of objects.") from error
        records = dict(enumerate(value if isinstance(value, list) else [value], 1))
    for number, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{path}, row {number} is not a JSON object. Write one object for each row.")
    return pd.DataFrame(list(records.values()), index=list(records), dtype=object)
