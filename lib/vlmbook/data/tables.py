"""Read tables as people save them: CSV, TSV, JSON, JSON Lines, Parquet and xlsx.

Cells come from `csv` and openpyxl. pandas' readers would join the rows that follow a stray quotation mark, and leave
a merged cell's other rows blank.
"""

import csv
import io
import json
import re
import warnings
import zlib
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vlmbook.data import provenance
from vlmbook.data.cells import plain_name
from vlmbook.data.files import PathLike, existing_file, file_hash, files_under, is_junk, within_limits, zipfile
from vlmbook.data.results import load_table
from vlmbook.errors import InputError, listed

# Each row that is not empty, by the number that a spreadsheet shows: tuples, which the garbage collector leaves alone.
Grid = dict[int, tuple[str, ...]]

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
    provenance.note_own_file(path, file_hash(path))
    if (suffix := path.suffix.lower()) in _UNREAD:
        raise InputError(f"{path}: {suffix} files are not read. Save it as .xlsx or CSV.")
    if suffix == ".parquet":
        table = load_table(path)
        table = table.reset_index(drop=not any(table.index.names))
        table.index += 1
    elif suffix in (".json", ".jsonl", ".ndjson"):
        table = _json_table(path)
    else:
        grid = _best_sheet(path, schema) if suffix in (".xlsx", ".xlsm") else _delimited(path, schema)
        table = _under_header(grid, schema, path)
    table = schema.apply(table, str(path))
    if "origin" in table and "vlmbook" not in table.attrs and (undated := table["origin"].isin(["measured"])).any():
        table["origin"] = table["origin"].astype(object).mask(undated, f"read from {path.name}")
    return table


class Schema:
    """The columns that a reader wants, the headers that may stand for them, and those that the user named."""

    def __init__(
        self, columns: Mapping[str, Sequence[str]], required: Sequence[str], named: Mapping[str, str | None]
    ) -> None:
        self.required, self.named = required, named
        self.enough = max(3, len(required))
        self.spellings = {name: list(map(plain_name, columns.get(name, ()))) for name in [*columns, *required, *named]}

    def candidates(self, headers: Iterable[object]) -> dict[str, list[str]]:
        """For each wanted column that is there, the plain headers that could be it. The first is taken."""
        present, found = set(map(plain_name, headers)), {}
        taken = {*self.spellings, *map(plain_name, filter(None, self.named.values()))}
        for name, spellings in self.spellings.items():
            options = [spelling for spelling in dict.fromkeys(spellings) if spelling not in taken]
            if self.named.get(name) or name in present:
                options = [plain_name(self.named.get(name) or name)]
            if options := [option for option in options if option in present]:
                found[name] = options
                taken.add(options[0])
        return found

    def fit(self, cells: Sequence[str]) -> tuple[int, int]:
        """How much a row looks like the header: by the columns that it names, else by having several cells.

        Past `enough` columns no row beats another, so the first wins, though a row of votes may read "A, B, left".
        """
        return min(len(self.candidates(cells)), self.enough), min(sum(map(bool, cells)), 2)

    def apply(self, table: pd.DataFrame, where: str) -> pd.DataFrame:
        """The table under the reader's names, with the user's own in `attrs["headers"]`."""
        if table.empty:
            raise InputError(f"{where} has no rows. It needs a header and at least one row beneath it.")
        headers = list(map(str, table.columns))
        chosen = self._chosen(table, where)
        places: dict[str, int] = {}
        for place, plain in enumerate(map(plain_name, headers)):
            wanted = [name for name in chosen if chosen[name] == plain]
            if wanted and wanted[0] in places:
                both = f"columns {places[wanted[0]] + 1} and {place + 1}"
                raise InputError(f"{where} has two columns called {headers[place]!r} ({both}). Rename or remove one.")
            is_free = plain and plain not in places and plain not in chosen
            places |= dict.fromkeys(wanted or [plain if is_free else f"{plain or 'column'}_{place + 1}"], place)
        renamed = table.iloc[:, list(places.values())].set_axis(list(places), axis="columns")
        renamed.attrs["headers"] = {name: headers[place] for name, place in places.items()}
        return renamed

    def _chosen(self, table: pd.DataFrame, where: str) -> dict[str, str]:
        """Each wanted column's plain header. A missing one is an error, and a choice among several is said."""
        found, written = self.candidates(table.columns), {plain_name(header): header for header in table.columns}
        for name, header in self.named.items():
            if header and name not in found:
                raise missing_columns(table, where, [header], f"Give one of those as {name}=.")
        if missing := [name for name in self.required if name not in found]:
            remedy = f"Rename the right one, or give it as {missing[0]}=." if missing[0] in self.named else None
            raise missing_columns(table, where, missing, remedy)
        chosen = {name: options[0] for name, options in found.items()}
        for name, (first, *others) in found.items():
            if passed_over := [written[other] for other in others if other not in chosen.values()]:
                choice = f"took the column {written[first]!r} as {name}, and not {listed(passed_over)}"
                remedy = f"give its name as {name}=" if name in self.named else f"rename it to {name!r}"
                warnings.warn(f"{where}: {choice}. To choose a column, {remedy}.", stacklevel=4)
        return chosen


def missing_columns(table: pd.DataFrame, where: object, names: Sequence[str], remedy: str | None = None) -> InputError:
    """The error for a table that lacks these columns. It lists those that the table has, as the user wrote them."""
    headers = (table.attrs.get("headers", {}).get(name, str(name)) for name in table.columns)
    present = listed(dict.fromkeys(filter(None, headers)), most=20, quote=False)
    remedy = remedy or ("Add them, or rename the right ones." if names[1:] else "Add it, or rename the right one.")
    return InputError(f"{where} has no column {' or '.join(map(repr, names))}. Its columns are {present}. {remedy}")


def refuse(table: pd.DataFrame, bad: np.ndarray | pd.Series, where: object, problem: str) -> None:
    """Raise for the first bad row. `problem` may quote that row's cells as {column}."""
    if len(rows := np.flatnonzero(bad)):
        cells = {name: cell[:80] if isinstance(cell, str) else cell for name, cell in table.iloc[rows[0]].items()}
        others = f" The same holds for row {listed(table.index[rows[1:]], quote=False)}." if len(rows) > 1 else ""
        raise InputError(f"{where}, row {table.index[rows[0]]}: {problem.format_map(cells)}{others}")


def is_table(file: Path) -> bool:
    """Whether a file in a folder of tables is one of them. One that `read_table` refuses is, so that it is named."""
    return file.suffix.lower() in _SUFFIXES and not is_junk(file.name)


def tables_under(folder: Path, *, also: str | None = None) -> list[Path]:
    """The tables at any depth, and `also` files with that suffix. A file and the links to it count once."""
    tables = [folder / file for file in files_under(folder) if is_table(file) or file.suffix == also]
    distinct = {table.resolve(): table for table in sorted(tables, key=Path.is_symlink, reverse=True)}
    return sorted(distinct.values())


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line} is not UTF-8 text. Save the file as UTF-8 or .xlsx.") from error


def _delimited(path: Path, schema: Schema) -> Grid:
    text = _text(path)

    def fit(delimiter: str) -> tuple[tuple[int, int], int]:
        top = list(islice(filter(any, csv.reader(io.StringIO(text[: 2**20]), delimiter=delimiter)), _HEADER_ROWS))
        return max(map(schema.fit, top), default=(0, 0)), len(top[0]) if top else 0

    reader = csv.reader(io.StringIO(text), delimiter=max(",\t;|", key=fit), skipinitialspace=True, strict=True)
    rows: list[tuple[str, ...]] = []
    try:
        rows.extend(tuple(map(str.strip, cells)) for cells in reader)
    except csv.Error as error:
        raise InputError(
            f"{path}, row {len(rows) + 1} has a stray quotation mark. Remove it, or write it twice in a quoted cell."
        ) from error
    return {number: cells for number, cells in enumerate(rows, 1) if any(cells)}


def _best_sheet(path: Path, schema: Schema) -> Grid:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as zipped:
            list(within_limits(zipped.infolist(), path))
        sheets = openpyxl.load_workbook(path, data_only=True).worksheets
    except (zipfile.BadZipFile, zlib.error, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"{path} is not a whole xlsx workbook. Save it again, with no password.") from error
    grids = {sheet.title: grid for sheet in sheets if (grid := _sheet_grid(sheet))}
    fits = {name: max(map(schema.fit, islice(grid.values(), _HEADER_ROWS)))[0] for name, grid in grids.items()}
    good_fit = min(max(fits.values(), default=0), len(schema.required) or schema.enough)
    best = [name for name, fit in fits.items() if fit >= good_fit]
    if len(best) > 1:
        raise InputError(f"{path}: the sheets {listed(best)} could each be the table. Keep only one.")
    return grids[best[0]] if best else {}


def _sheet_grid(sheet: Any) -> Grid:
    """A cell that is merged down several rows stands in each of them."""
    rows = [["" if cell is None else str(cell).strip() for cell in row] for row in sheet.values]
    for merged in sheet.merged_cells.ranges:
        for row in filter(any, rows[merged.min_row : merged.max_row]):
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return {number: tuple(cells) for number, cells in enumerate(rows, 1) if any(cells)}


def _under_header(grid: Grid, schema: Schema, path: Path) -> pd.DataFrame:
    top = max(islice(grid, _HEADER_ROWS), key=lambda number: schema.fit(grid[number]), default=0)
    header = grid.get(top, ())
    width, body = len(header), {number: cells for number, cells in grid.items() if number > top}
    for number, cells in body.items():
        if len(cells) != width:
            if any(cells[width:]):
                remedy = "Put quotation marks around a cell that holds the separator."
                raise InputError(f"{path}, row {number} has {len(cells)} cells under {width} headers. {remedy}")
            body[number] = cells[:width] + ("",) * (width - len(cells))
    table = pd.DataFrame(list(body.values()), np.fromiter(body, int), list(header), dtype=object)
    return table.loc[:, [bool(name) or any(table.iloc[:, place]) for place, name in enumerate(header)]]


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
