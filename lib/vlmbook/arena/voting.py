"""Collect people's votes in a file: which pair a rater sees next, and each vote on disk before that.

The file is JSON Lines, with a battle on each line, and `read_battles` reads it. Raters share it under a lock.
A vote belongs to the two answers that were seen, so one file can hold the votes of several studies.
"""

import errno
import io
import json
import os
import re
import warnings
import zlib
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from filelock import FileLock

from vlmbook import data
from vlmbook.arena.battle_files import read_battles
from vlmbook.arena.battles import ANSWERS, PAIR, by_pair
from vlmbook.arena.schedules import most_telling_pair
from vlmbook.data.files import PathLike
from vlmbook.data.results import stamp
from vlmbook.data.tables import refuse
from vlmbook.errors import InputError, StorageError, unknown

CHOICES = ("a", "b", "tie", "skip")
KEPT = ["instruction", "prompt", "image", "family"]
_SIDES = ["model_a", "model_b", "answer_a", "answer_b"]
_START = b'{"instruction"'  # of every line
_SEEN = [*PAIR, *ANSWERS]


@dataclass(frozen=True)
class Ballot:
    """Two answers in the order in which they are shown. `selection` is "random", "active" or "repeat"."""

    battle: dict[str, str]
    selection: str


class BallotBox:
    """One rater's turn at a file of votes on these `pairs`, a table of battles with both answers.

    A share `random_share` of the ballots are drawn at random, which is what corrects a judge in `leaderboard`, and
    `repeat_share` repeat another rater's pair. The rest go to the two models whose battle narrows the ratings most.
    """

    def __init__(
        self,
        pairs: pd.DataFrame,
        path: PathLike,
        rater: str,
        *,
        random_share: float = 0.5,
        repeat_share: float = 0.1,
        seed: int = 0,
    ) -> None:
        self.path, self.rater = Path(path).expanduser().resolve(), data.clean_name(rater or "")
        if not self.rater:
            raise InputError("Give the rater a name, so that each person's votes can be told apart.")
        if Path(path).suffix != ".jsonl":
            raise InputError(f"Votes are written as JSON Lines, so end {Path(path).name!r} in .jsonl.")
        if min(random_share, repeat_share) < 0 or random_share + repeat_share > 1:
            raise InputError("random_share and repeat_share are shares of the ballots, and add up to at most 1.")
        self.shares = {"random": random_share, "repeat": repeat_share}
        self.shares["active"] = max(0, 1 - random_share - repeat_share)
        self.pairs = _pool(pairs)
        self._rng = np.random.default_rng([seed, zlib.crc32(self.rater.encode()), len(self._read())])
        self._lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))

    def next(self) -> Ballot | None:
        """A pair that this rater has not seen, or None when there is none."""
        votes = self._records()
        mine = self._among(votes[votes["rater"] == self.rater])
        voted = self._among(votes[votes["winner"] != ""])
        fresh, seen_by_others = self.pairs[~mine & ~voted], self.pairs[~mine & voted]
        selection = str(self._rng.choice(list(self.shares), p=list(self.shares.values())))
        if fresh.empty or (selection == "repeat" and len(seen_by_others)):
            selection, offered = "repeat", seen_by_others
        elif selection == "active":
            offered = self._most_telling(fresh, votes[votes["winner"] != ""])
        else:
            selection, offered = "random", fresh
        if offered.empty:
            return None
        row = offered.iloc[self._rng.integers(len(offered))]
        sides = _SIDES if self._rng.random() < 0.5 else ["model_b", "model_a", "answer_b", "answer_a"]
        return Ballot(row.filter(KEPT).to_dict() | dict(zip(_SIDES, row[sides], strict=True)), selection)

    def cast(self, ballot: Ballot, choice: str) -> None:
        """Write "a", "b", "tie" or "skip" to disk."""
        if choice not in CHOICES:
            raise unknown("choice", choice, CHOICES)
        result = {"winner": "", "failure": "the rater skipped it"} if choice == "skip" else {"winner": choice}
        about = {"judge": "human", "rater": self.rater, "selection": ballot.selection}
        line = json.dumps(ballot.battle | result | about | {"time": datetime.now(UTC).isoformat(timespec="seconds")})
        try:
            with self._lock, self.path.open("a+b", buffering=0) as file:
                _end_last_line(file)
                size = file.tell()
                if file.write(f"{line}\n".encode()) <= len(line):
                    file.truncate(size)
                    raise OSError(errno.ENOSPC)
                os.fsync(file.fileno())
        except OSError as error:
            problem = f"The vote could not be written to {self.path}"
            raise StorageError(f"{problem}. Free some space, or allow writing, and vote again.") from error

    def undo(self) -> Ballot | None:
        """Take back this rater's last vote or skip on these pairs, and return its ballot."""
        with self._lock:
            votes = self._records()
            own = votes[votes["rater"] == self.rater]
            if own.empty:
                return None
            line = own.index[-1]
            with self.path.open("r+b", buffering=0) as file:  # blanked in place, so links and the owner stay
                file.seek(line.left)
                file.write(b" " * line.length)
                os.fsync(file.fileno())
        return Ballot(own.iloc[-1].filter([*KEPT, *_SIDES]).dropna().to_dict(), own["selection"].iloc[-1])

    def progress(self) -> tuple[int, int]:
        """How many votes on these pairs this rater has cast, and how many everyone has."""
        raters = self._records().query("winner != ''")["rater"]
        return int((raters == self.rater).sum()), len(raters)

    def votes(self) -> pd.DataFrame | None:
        """Everyone's votes on these pairs as `read_battles` gives them, or None before the first."""
        votes = self._records().query("winner != ''").drop(columns=["one", "other", *ANSWERS])
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the pairs have given theirs
            return stamp(read_battles(votes), self.path) if len(votes) else None

    def _read(self) -> dict[pd.Interval, dict[str, str]]:
        """Each vote in the file, by the span of its bytes."""
        lines = list(re.finditer(rb"\S[^\r\n]*", self.path.read_bytes() if self.path.exists() else b""))
        if lines and lines[-1].end() == lines[-1].endpos and not _is_whole(lines[-1][0]):
            lines.pop()
        with suppress(ValueError):
            records = {pd.Interval(*line.span()): json.loads(line[0]) for line in lines}
            if all(isinstance(each, dict) and {"rater", "selection"} <= each.keys() for each in records.values()):
                return records
        raise InputError(f"{self.path} holds something other than collected votes. Choose another file.")

    def _records(self) -> pd.DataFrame:
        """The votes and skips on these pairs' own answers."""
        records = self._read()
        votes = pd.DataFrame(list(records.values()), list(records), dtype=object)
        if votes.empty:
            return pd.DataFrame(columns=[*_SEEN, *_SIDES, "winner", "rater"], dtype=object)
        votes = votes.assign(**by_pair(votes.filter([*KEPT, *_SIDES]).assign(winner="tie"))[_SEEN])
        ours = self.pairs.reindex(pd.MultiIndex.from_frame(votes[_SEEN])).set_axis(votes.index)
        shown, asked = (data.texts(table.reindex(columns=["prompt"])["prompt"]) for table in (votes, ours))
        return votes[ours["model_a"].notna() & ((shown == asked) | (shown == "") | (asked == ""))]

    def _among(self, votes: pd.DataFrame) -> np.ndarray:
        return self.pairs.index.isin(pd.MultiIndex.from_frame(votes[_SEEN]))

    def _most_telling(self, fresh: pd.DataFrame, votes: pd.DataFrame) -> pd.DataFrame:
        """The fresh pairs of the two most telling models, on the instructions with fewest votes."""
        meetings = fresh.index.droplevel(["instruction", "image", *ANSWERS])
        theirs = fresh[meetings.isin([most_telling_pair(votes.reset_index(drop=True), meetings.unique())])]
        cast = votes.groupby(["instruction", "image"]).size()
        uses = cast.reindex(theirs.index.droplevel(["one", "other", *ANSWERS]), fill_value=0).to_numpy()
        return theirs[uses == uses.min()]


def _is_whole(last_line: bytes) -> bool:
    """Whether a line with no line end is more than the start of a vote, which a power cut can leave."""
    try:
        json.loads(last_line)
    except ValueError:
        return not (last_line and _START.startswith(last_line[: len(_START)]))
    return True


def _end_last_line(file: io.FileIO) -> None:
    file.seek(0)
    last_line = file.readall().rpartition(b"\n")[2]
    if not _is_whole(last_line):
        file.seek(file.truncate(file.tell() - len(last_line)))
    elif last_line:
        file.write(b"\n")


def _pool(pairs: pd.DataFrame) -> pd.DataFrame:
    """Each distinct pair once, indexed by its task, its models and their answers."""
    if absent := [column for column in ["instruction", *_SIDES] if column not in pairs]:
        raise data.missing_columns(pairs, "The table of pairs", absent, "Raters need both answers to read.")
    refuse(pairs, pairs["answer_a"].isna() | pairs["answer_b"].isna(), "The pairs", "an answer is missing.")
    if "prompt" not in pairs:
        pairs = pairs.rename(columns={"question": "prompt"})
    pool = by_pair(pairs.filter([*KEPT, *_SIDES]).assign(winner="tie")).drop_duplicates(_SEEN)
    index = pd.MultiIndex.from_frame(pool[_SEEN].astype(str))
    return pool.filter([*KEPT, *_SIDES]).astype(object).fillna("").map(str).set_axis(index)
