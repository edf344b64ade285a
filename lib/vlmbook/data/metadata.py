"""What the user knows about each item, joined to its scores."""

from pathlib import PurePosixPath

import pandas as pd

from vlmbook.data.files import PathLike
from vlmbook.data.tables import read_table
from vlmbook.errors import InputError, listed

_KEY = {"item": ["id", "image", "image_id", "file_name", "filename", "file", "path", "question_id", "instruction"]}
_NOT_REPLACED = ["model", "score", "origin", "path", "image", "correct", "prediction", "confidence", "run", "seed"]


def join_metadata(scores: pd.DataFrame, metadata: PathLike | pd.DataFrame) -> pd.DataFrame:
    """The scores with the columns of a table that has a row for each item, named in `item`, `image` or `file_name`.

    An image's file name is enough where no two share it. An item that the table lacks gets blanks, which `slices`
    counts as missing.

    >>> vb.slices(vb.join_metadata(scores, "cameras.csv"), "camera")
    """
    table = read_table(metadata, _KEY, ["item"])
    table = table.drop(
        columns=[name for name in _NOT_REPLACED if name in scores or name in ("run", "seed")], errors="ignore"
    )
    table = table[table["item"].notna() & ~table.astype(str).duplicated()]
    keys = ["dataset", "item"] if "dataset" in table and "dataset" in scores else ["item"]
    ours = (scores if "item" in scores else scores.rename(columns={"image": "item"}))[keys].map(_key)
    table = table.assign(**table[keys].map(_key))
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
    added = added.apply(_measures).set_axis(scores.index) if len(added.columns) else added
    for name in added.columns.intersection(scores.columns):  # a blank erases nothing
        added[name] = added[name].astype(object).where(added[name].notna(), scores[name].to_numpy()).infer_objects()
    return scores.assign(**added)


def _key(value: object) -> str:
    """A column of ids with a blank in it holds 7 as 7.0."""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _names(rows: pd.DataFrame) -> pd.Series:
    return rows["item"].map(lambda item: PurePosixPath(item.replace("\\", "/")).name)


def _measures(values: pd.Series) -> pd.Series:
    """A column of text as numbers, unless it holds ids such as 007, which would not survive."""
    given = values.dropna()
    if pd.api.types.infer_dtype(given) != "string" or given.str.contains(r"^0\d|^\d{16}").any():
        return values
    numbers = pd.to_numeric(values, errors="coerce")
    return numbers if numbers.count() == len(given) else values
