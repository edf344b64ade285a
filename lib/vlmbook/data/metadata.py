"""What the user knows about each item, joined to its scores."""

from pathlib import PurePosixPath

import pandas as pd

from vlmbook.data.files import PathLike
from vlmbook.data.tables import read_table
from vlmbook.errors import InputError, listed

_KEY = {"item": ["id", "image", "image_id", "file_name", "filename", "file", "path", "question_id", "instruction"]}
_NOT_REPLACED = ["model", "score", "origin", "path", "image"]


def join_metadata(scores: pd.DataFrame, metadata: PathLike | pd.DataFrame) -> pd.DataFrame:
    """The scores with the columns of a table that has a row for each item, named in `item`, `image` or `file_name`.

    An image's file name is enough where no two share it. An item that the table lacks gets blanks, which `slices`
    counts as missing.

    >>> vb.slices(vb.join_metadata(scores, "cameras.csv"), "camera")
    """
    table = read_table(metadata, _KEY, ["item"]).drop(columns=_NOT_REPLACED, errors="ignore").drop_duplicates()
    keys = ["dataset", "item"] if "dataset" in table and "dataset" in scores else ["item"]
    ours, table = scores[keys].astype(str), table.astype(dict.fromkeys(keys, str))
    if not ours["item"].isin(table["item"]).all() and _names(ours).nunique() == ours["item"].nunique():
        by_name = _names(ours).isin(_names(table)).sum() > ours["item"].isin(table["item"]).sum()
        ours, table = (rows.assign(item=_names(rows)) if by_name else rows for rows in (ours, table))
    if (twice := table.duplicated(keys)).any():
        raise InputError(
            f"The metadata has rows that differ for {listed(table['item'][twice].unique())}. Keep one each."
        )
    joined = ours.merge(table, on=keys, how="left", indicator=True)
    if not joined.pop("_merge").eq("both").any():
        examples = (listed(rows["item"].unique(), most=2) for rows in (ours, table))
        raise InputError("No item has metadata: the scores name {}, and the metadata {}.".format(*examples))
    added = joined.drop(columns=["dataset", "item"], errors="ignore").replace("", None)
    return scores.assign(**{name: _measures(values).to_numpy() for name, values in added.items()})


def _names(rows: pd.DataFrame) -> pd.Series:
    return rows["item"].map(lambda item: PurePosixPath(item.replace("\\", "/")).name)


def _measures(values: pd.Series) -> pd.Series:
    """A column of fractions as numbers. Whole ones may be ids, such as 007, and stay as they are."""
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers if numbers.count() == values.count() and (numbers.astype(float) % 1).any() else values
