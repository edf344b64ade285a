"""Tables with a row for each model and a column for each test set."""

import re
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.datasets.names import BENCHMARKS, canonical_together, title
from vlmbook.errors import InputError, listed

COUNTS = {"step", "pairs", "samples_seen", "compute", "shots"}
_READ_OTHERWISE = {"model", "source", "n", "partial", "excluded", "skipped", "arch", "pretrained", "features", *COUNTS}
# Words in the header of a column of numbers that are no accuracy on one test set.
_NO_TEST_SET = re.compile(
    r"(^|_)(id|index|column|unnamed|seeds?|epochs?|steps?|lr|wd|rate|decay|batch|size|params|parameters|g?flops|loss"
    r"|alpha|weight|rank|shots|year|time|avg|average|mean|std|stderr|gap|drop|top_?5|err|error)(_|$)"
)


def stem(header: str) -> str:
    """A header without its metric or unit."""
    return re.sub(r"(_top_?1|_acc|_accuracy|_percent|_pct)+$", "", data.plain_name(header))


def columns_named(headers: Mapping[str, str], datasets: Sequence[str]) -> dict[str, str]:
    """The columns that the user's names for test sets stand for."""
    return {
        column: name
        for name in datasets
        for column, header in headers.items()
        if data.plain_name(name) in (data.plain_name(header), stem(header))
    }


def dataset_columns(
    table: pd.DataFrame,
    headers: Mapping[str, str],
    path: Path,
    datasets: Sequence[str],
    naming: Sequence[str],
    least: int,
) -> dict[str, str]:
    """The test set of each column that holds accuracies. The columns in `naming` name the models."""
    stems = {column: stem(header) for column, header in headers.items()}
    names = canonical_together(stems.values())
    found = {column: names[stem] for column, stem in stems.items() if names[stem] in BENCHMARKS}
    letters = [column for column in found if stems[column] in ("r", "a")]
    if len(letters) == 1 and len(set(found.values())) == 2:  # Alone, "r" may be a rank or a correlation.
        del found[letters[0]]
    found |= columns_named(headers, datasets)

    taken = {*found, *_READ_OTHERWISE, *columns_named(headers, naming)}
    unread = [column for column in table if column not in taken and _holds_numbers(table[column])]
    if len(found) < least:
        own = [column for column in unread if not _NO_TEST_SET.search(column)]
        found |= {column: _without_metric(headers[column]) for column in own}
        unread = [column for column in unread if column not in own]
    if not found or {"dataset", "accuracy"} & set(table):
        raise InputError(
            f"{path} has the columns {listed(headers.values(), most=20, quote=False)}. It needs `dataset` and "
            "`accuracy`, or else a column of accuracies for each test set, such as `imagenet` and `imagenet_r`."
        )
    _require_one_column_each(found, headers, path)
    if unread:
        warnings.warn(
            f"{path}: the columns {listed(headers[column] for column in unread)} hold numbers but name no known test "
            "set, so they are not read as accuracies. If they are, name them with datasets=[...], or in a notebook's "
            "`shifts`.",
            stacklevel=5,
        )
    return found


def lengthen(table: pd.DataFrame, datasets: dict[str, str], keep: list[str]) -> pd.DataFrame:
    """A column for each dataset becomes a row for each model and dataset. An empty cell was not measured."""
    long = table.melt(keep, list(datasets), "dataset", "accuracy", ignore_index=False)
    measured = long.accuracy.notna() & (long.accuracy != "")
    return long[measured].assign(dataset=lambda rows: rows.dataset.map(datasets)).sort_index(kind="stable")


def _holds_numbers(column: pd.Series) -> bool:
    return bool(data.texts(column).str.fullmatch(r"\+?[.,]?\d[\d.,]*([eE][+-]?\d+)?\s*%?").any())


def _without_metric(header: str) -> str:
    """A header as the name of a test set: "Night top-1 (%)" is "Night"."""
    metric = r"([\W_]+(top.?1|acc|accuracy|percent|pct)\b\)?|\s*\(?%\)?)+$"
    return re.sub(metric, "", data.clean_name(header), flags=re.I) or header


def _require_one_column_each(found: Mapping[str, str], headers: Mapping[str, str], path: Path) -> None:
    first: dict[str, str] = {}
    for column, name in found.items():
        if first.setdefault(name, column) != column:
            raise InputError(
                f"{path} has two columns for {title(name)}, {headers[first[name]]!r} and {headers[column]!r}. "
                "Keep one, or give each setting its own row and model name."
            )
