"""Collect people's votes: which pair a rater sees next, and each vote on disk before that.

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
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from filelock import FileLock

from vlmbook import data
from vlmbook.arena.battle_files import read_battles
from vlmbook.arena.battles import by_pair
from vlmbook.arena.schedules import most_telling_pair
from vlmbook.data.files import PathLike
from vlmbook.data.results import stamp
from vlmbook.data.tables import refuse
from vlmbook.errors import InputError, StorageError, unknown

CHOICES = ("a", "b", "tie", "skip")
_SIDES = ["model_a", "model_b", "answer_a", "answer_b"]
_SHOWN = ["instruction", "prompt", "image", "family", *_SIDES]
_RECORDED = {"instruction", *_SIDES, "winner", "rater", "selection"}
_START = b'{"instruction"'  # of every line


class Ballot(NamedTuple):
    """Two answers in the order in which they are shown. `selection` is "random", "active" or "repeat"."""

    battle: dict[str, str]
    selection: str


class _Pair(NamedTuple):
    """What makes two ballots the same, whichever answer came first."""

    task: tuple[str, str]
    models: tuple[str, str]
    answers: tuple[str, str]


def _pair(battle: dict[str, str]) -> _Pair:
    (one, said), (other, reply) = sorted((battle[f"model_{side}"], battle[f"answer_{side}"].strip()) for side in "ab")
    return _Pair((battle["instruction"], battle.get("image", "")), (one, other), (said, reply))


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
        self._study = f"pairs {zlib.crc32(json.dumps(sorted(self.pairs)).encode()):08x}"
        self._rng = np.random.default_rng([seed, zlib.crc32(self.rater.encode()), len(self._read())])
        self._lock = FileLock(self.path.with_name(f".{self.path.name}.lock"))

    def next(self) -> Ballot | None:
        """A pair that this rater has not seen, or None when there is none."""
        records = self._records().values()
        votes = [record for record in records if record["winner"]]
        mine = {_pair(record) for record in records if record["rater"] == self.rater}
        voted, unseen = set(map(_pair, votes)), [pair for pair in self.pairs if pair not in mine]
        fresh, repeats = [pair for pair in unseen if pair not in voted], [pair for pair in unseen if pair in voted]
        selection = str(self._rng.choice(list(self.shares), p=list(self.shares.values())))
        if not fresh or (selection == "repeat" and repeats):
            selection, offered = "repeat", repeats
        elif selection == "active":
            offered = _most_telling(fresh, votes)
        else:
            selection, offered = "random", fresh
        if not offered:
            return None
        battle = self.pairs[offered[self._rng.integers(len(offered))]]
        sides = _SIDES if self._rng.random() < 0.5 else ["model_b", "model_a", "answer_b", "answer_a"]
        return Ballot(battle | {name: battle[side] for name, side in zip(_SIDES, sides, strict=True)}, selection)

    def cast(self, ballot: Ballot, choice: str) -> None:
        """Write "a", "b", "tie" or "skip" to disk."""
        if choice not in CHOICES:
            raise unknown("choice", choice, CHOICES)
        result = {"winner": "", "failure": "the rater skipped it"} if choice == "skip" else {"winner": choice}
        about = {"judge": "human", "rater": self.rater, "selection": ballot.selection, "study": self._study}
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
            own = [(span, record) for span, record in self._records().items() if record["rater"] == self.rater]
            if not own:
                return None
            (start, end), last = own[-1]
            with self.path.open("r+b", buffering=0) as file:  # blanked in place, so links and the owner stay
                file.seek(start)
                file.write(b" " * (end - start))
                os.fsync(file.fileno())
        return Ballot({name: last[name] for name in _SHOWN if name in last}, last["selection"])

    def progress(self) -> tuple[int, int]:
        """How many votes on these pairs this rater has cast, and how many everyone has."""
        raters = [record["rater"] for record in self._records().values() if record["winner"]]
        return raters.count(self.rater), len(raters)

    def votes(self) -> pd.DataFrame | None:
        """Everyone's votes on these pairs as `read_battles` gives them, or None before the first."""
        votes = pd.DataFrame([record for record in self._records().values() if record["winner"]])
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # the pairs have given theirs
            return stamp(read_battles(votes.assign(study=self._study)), self.path) if len(votes) else None

    def _read(self) -> dict[tuple[int, int], dict[str, str]]:
        """Each vote in the file, by the span of its bytes."""
        lines = list(re.finditer(rb"\S[^\r\n]*", self.path.read_bytes() if self.path.exists() else b""))
        if lines and lines[-1].end() == lines[-1].endpos and not _is_whole(lines[-1][0]):
            lines.pop()
        with suppress(ValueError):
            records = {line.span(): json.loads(line[0]) for line in lines}
            if all(isinstance(each, dict) and each.keys() >= _RECORDED for each in records.values()):
                return {span: _as_text(record) for span, record in records.items()}
        raise InputError(f"{self.path} holds something other than collected votes. Choose another file.")

    def _records(self) -> dict[tuple[int, int], dict[str, str]]:
        """The votes and skips on these pairs' own questions and answers."""

        def is_ours(record: dict[str, str]) -> bool:
            battle = self.pairs.get(_pair(record))
            return battle is not None and len({record.get("prompt"), battle.get("prompt")} - {None, ""}) < 2

        return {span: record for span, record in self._read().items() if is_ours(record)}


def _as_text(record: dict[str, object]) -> dict[str, str]:
    """A file that went through pandas holds numbers and nulls."""
    return {name: "" if value is None else str(value) for name, value in record.items()}


def _most_telling(fresh: list[_Pair], votes: list[dict[str, str]]) -> list[_Pair]:
    """The fresh pairs of the two most telling models, on the instructions with fewest votes."""
    models = most_telling_pair(pd.DataFrame(votes), list(dict.fromkeys(pair.models for pair in fresh)))
    theirs, uses = [pair for pair in fresh if pair.models == models], Counter(_pair(vote).task for vote in votes)
    fewest = min(uses[pair.task] for pair in theirs)
    return [pair for pair in theirs if uses[pair.task] == fewest]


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


def _pool(pairs: pd.DataFrame) -> dict[_Pair, dict[str, str]]:
    """Each distinct pair once, with what a vote records of it."""
    if absent := [column for column in ["instruction", *_SIDES] if column not in pairs]:
        raise data.missing_columns(pairs, "The table of pairs", absent, "Raters need both answers to read.")
    refuse(pairs, pairs["answer_a"].isna() | pairs["answer_b"].isna(), "The pairs", "an answer is missing.")
    if "prompt" not in pairs:
        pairs = pairs.rename(columns={"question": "prompt"})
    checked = by_pair(pairs.filter(_SHOWN).assign(winner="tie")).filter(_SHOWN)
    return {_pair(battle): battle for battle in checked.astype(object).fillna("").map(str).to_dict("records")}
