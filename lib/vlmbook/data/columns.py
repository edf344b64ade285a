"""What a caller asks of a table: the columns that stand for those it wants, and the rows that hold given values."""

import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar, overload

import pandas as pd

from vlmbook.data.cells import clean_name, plain_name
from vlmbook.errors import InputError, listed, unknown

Item = TypeVar("Item")


class Schema:
    """The columns that a reader wants, the headers that may stand for them, and those that the user named."""

    def __init__(
        self, columns: Mapping[str, Sequence[str]], required: Sequence[str], named: Mapping[str, str | None]
    ) -> None:
        self.required = required
        self.enough = max(3, len(required))
        self.nameable = set(named)
        self.named = {name: header for name, header in named.items() if header is not None}
        self.spellings = {name: list(map(plain_name, columns.get(name, ()))) for name in [*columns, *required, *named]}

    def candidates(self, headers: Iterable[object]) -> dict[str, list[str]]:
        """For each wanted column that is there, the plain headers that could be it. The first is taken."""
        present = set(map(plain_name, headers))
        taken = {*self.spellings, *map(plain_name, self.named.values())}
        found = {}
        for name, spellings in self.spellings.items():
            if name in self.named:
                options = [plain_name(self.named[name])]
            elif name in present:
                options = [name]
            else:
                options = [spelling for spelling in dict.fromkeys(spellings) if spelling not in taken]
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
        found = self.candidates(headers)
        self._require(found, headers, where)
        self._report_choices(found, headers, where)
        places: dict[str, int] = {}
        for place, plain in enumerate(map(plain_name, headers)):
            wanted = [name for name, options in found.items() if options[0] == plain]
            if wanted and wanted[0] in places:
                both = f"columns {places[wanted[0]] + 1} and {place + 1}"
                raise InputError(f"{where} has two columns called {headers[place]!r} ({both}). Rename or remove one.")
            is_free = plain and plain not in places and plain not in found
            for name in wanted or [plain if is_free else f"{plain or 'column'}_{place + 1}"]:
                places[name] = place
        renamed = table.iloc[:, list(places.values())].set_axis(list(places), axis="columns")
        renamed.attrs["headers"] = {name: headers[place] for name, place in places.items()}
        return renamed

    def _require(self, found: Mapping[str, list[str]], headers: list[str], where: str) -> None:
        for name, header in self.named.items():
            if name not in found:
                raise _no_column(where, [header], headers, f"Give one of those as {name}=.")
        if missing := [name for name in self.required if name not in found]:
            remedy = f"Rename the right one, or give it as {missing[0]}=." if missing[0] in self.nameable else None
            raise _no_column(where, missing, headers, remedy)

    def _report_choices(self, found: Mapping[str, list[str]], headers: list[str], where: str) -> None:
        written = {plain_name(header): header for header in headers}
        chosen = {options[0] for options in found.values()}
        for name, (first, *others) in found.items():
            if passed_over := [written[other] for other in others if other not in chosen]:
                remedy = f"give its name as {name}=" if name in self.nameable else f"rename it to {name!r}"
                warnings.warn(
                    f"{where}: took the column {written[first]!r} as {name}, and not {listed(passed_over)}. "
                    f"To choose a column, {remedy}.",
                    stacklevel=4,
                )


def missing_columns(table: pd.DataFrame, where: object, names: Sequence[str], remedy: str | None = None) -> InputError:
    """The error for a table that lacks these columns. It lists those that the table has, as the user wrote them."""
    headers = table.attrs.get("headers", {}).values() or map(str, table.columns)
    return _no_column(where, names, headers, remedy)


def _no_column(where: object, names: Sequence[str], headers: Iterable[str], remedy: str | None) -> InputError:
    absent = " or ".join(map(repr, names))
    present = listed(dict.fromkeys(filter(None, headers)), most=20, quote=False)
    remedy = remedy or (
        "Add it, or rename the right one." if len(names) == 1 else "Add them, or rename the right ones."
    )
    return InputError(f"{where} has no column {absent}. Its columns are {present}. {remedy}")


@overload
def as_list(given: str) -> list[str]: ...
@overload
def as_list(given: Iterable[Item] | None) -> list[Item]: ...
@overload
def as_list(given: Item | Iterable[Item] | None) -> list[Item]: ...
def as_list(given: object) -> list:
    """A list of what was given: one name, path, table or other thing, several of them, or None for none."""
    if given is None:
        return []
    if isinstance(given, str | os.PathLike | pd.DataFrame | Mapping) or not isinstance(given, Iterable):
        return [given]
    return list(given)


def select(table: pd.DataFrame, /, **wanted: object) -> pd.DataFrame:
    """The rows with these values in these columns: `select(results, model="mine", skill=["object", "relation"])`.

    None keeps every row. A value that no row has is an `InputError` that lists those there are.
    """
    so_far: list[str] = []
    for column, given in wanted.items():
        if given is None:
            continue
        if column not in table:
            raise missing_columns(table, "The table", [column], f"Leave out {column}=.")
        present = table[column].dropna().unique()
        kept = []
        for value in as_list(given):
            matches = [each for each in present if _comparable(each) == _comparable(value)]
            if not matches:
                raise unknown(column, value, map(str, present), among=" and ".join(so_far))
            kept += matches
        table = table[table[column].isin(kept)]
        so_far.append(f"{column} {given!r}")
    return table


def _comparable(value: object) -> object:
    return clean_name(value) if isinstance(value, str) else value
