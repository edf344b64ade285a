"""A figure's footer: which data it rests on, how much of it, and where the numbers come from."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from vlmbook import data
from vlmbook.errors import listed

_NOT_THE_USERS = ("recorded", "published")


@dataclass(frozen=True)
class Source:
    """What a figure rests on: the data, its size, and whether it was measured in this run, recorded or published."""

    data: str
    n: str | int
    origin: str

    @classmethod
    def of(cls, table: pd.DataFrame, name: str | None = None, n: str | int | None = None) -> "Source":
        """A table's source, read from its columns and provenance. `name` and `n` replace what would be read."""
        return cls(name or _title(table), _size(table) if n is None else n, data.origin(table))

    @property
    def is_own(self) -> bool:
        """Whether the user measured or brought these numbers."""
        return not self.origin.startswith(_NOT_THE_USERS)

    def __str__(self) -> str:
        size = self.n if isinstance(self.n, str) else f"{self.n:,}"
        return f"{self.data}, n = {size}, {self.origin}"


def sources_of(given: Iterable[Source | pd.DataFrame | None]) -> list[Source]:
    """Each distinct source once. A table that is None or empty gave the figure nothing, and is passed over."""
    sources = []
    for each in given:
        if isinstance(each, Source):
            sources.append(each)
        elif each is not None and len(each):
            sources.append(Source.of(each))
    return list(dict.fromkeys(sources))


def dataset_title(name: str) -> str:
    """A dataset's name as a reader should see it."""
    from vlmbook import robustness

    title = "drawn scenes" if name == "drawn" else robustness.title(name)
    return data.manifest(name).title if title == name and name in data.datasets() else title


def _title(table: pd.DataFrame) -> str:
    header = table.attrs.get("vlmbook", {})
    if title := table.attrs.get("title") or header.get("title"):
        return str(title)
    if "dataset" in table:
        return listed([dataset_title(str(name)) for name in table["dataset"].unique()], most=6, quote=False)
    return "Battles" if "winner" in table else "A table"


def _size(table: pd.DataFrame) -> str:
    """A count of what the table has rows for. Items that several models saw count once."""
    if "winner" in table:
        by_people = "judge" in table and table["judge"].eq("human").all()
        return _counted(len(table), "vote" if by_people else "battle")
    if "instruction" in table:
        return _counted(table["instruction"].nunique(), "instruction")
    if "image" in table:
        images = _counted(len(table.filter(["dataset", "image"]).astype(str).drop_duplicates()), "image")
        if not {"margin", "negatives", "skill"} & set(table):
            return images
        trials = table["model"].value_counts().max() if "model" in table else len(table)
        return f"{_counted(trials, 'trial')} on {images}"
    if "accuracy" in table and "model" in table:
        excluded = table["excluded"].fillna("").astype(bool) if "excluded" in table else pd.Series(False, table.index)
        return _counted(table["model"][~excluded].nunique(), "model")
    return _counted(len(table), "row")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
