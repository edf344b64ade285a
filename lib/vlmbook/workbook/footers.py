"""A figure's footer: which data it rests on, how much of it, and where the numbers come from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from vlmbook import data
from vlmbook.datasets import names
from vlmbook.errors import listed

_NOT_THE_USERS = ("recorded", "published")


@dataclass(frozen=True)
class Source:
    """What a figure rests on: the data, its size, and whether it was measured in this run, recorded or published."""

    data: str
    n: str
    origin: str

    @property
    def is_own(self) -> bool:
        """Whether the user measured or brought these numbers."""
        return not self.origin.startswith(_NOT_THE_USERS)

    def __str__(self) -> str:
        return f"{self.data}, n = {self.n}, {self.origin}"


def sources_of(tables: Iterable[pd.DataFrame | None]) -> list[Source]:
    """A source for each origin in each table. One that is None or empty gave the figure nothing."""
    sources = []
    for table in (table for table in tables if table is not None):
        origins = table["origin"].astype(object).fillna("").to_numpy() if "origin" in table else np.zeros(len(table))
        for _, rows in table.groupby(origins, sort=False):
            sources.append(Source(_title(rows), _size(rows), data.origin(rows)))
    return list(dict.fromkeys(sources))


def dataset_title(name: str) -> str:
    """A dataset's name as a reader should see it."""
    title = "drawn scenes" if name == "drawn" else names.title(name)
    return data.manifest(name).title if title == name and name in data.datasets() else title


def _title(table: pd.DataFrame) -> str:
    if datasets := [str(name) for name in table.get("dataset", pd.Series()).dropna().unique() if name != ""]:
        return listed(map(dataset_title, datasets), most=6, quote=False)
    title = table.attrs.get("title") or table.attrs.get("vlmbook", {}).get("title")
    return str(title or ("Battles" if "winner" in table else "A table"))


def _size(table: pd.DataFrame) -> str:
    """A count of what the table has rows for. An item that several models saw counts once."""

    def counted(column: str, noun: str) -> str:
        return _counted(len(table.filter(["dataset", column]).astype(str).drop_duplicates()), noun)

    if "winner" in table:
        by_people = "judge" in table and table["judge"].eq("human").all()
        return _counted(len(table), "vote" if by_people else "battle")
    if "instruction" in table and table["instruction"].notna().all():
        return counted("instruction", "instruction")
    if "image" in table and table["image"].notna().all():
        images = counted("image", "image")
        if "item" not in table or counted("item", "image") == images:
            return images
        are_trials = "setting" in table and table["setting"].notna().all()
        return f"{counted('item', 'trial' if are_trials else 'item')} on {images}"
    if "item" in table:
        return counted("item", "item")
    if "accuracy" in table and "model" in table:
        excluded = table["excluded"].fillna("").astype(bool) if "excluded" in table else pd.Series(False, table.index)
        return _counted(table["model"][~excluded].nunique(), "model")
    return _counted(len(table), "row")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
