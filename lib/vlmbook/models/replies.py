"""The reply store: one small file for each request that a chat model has answered.

A file is published whole, by rename, so processes share the store without a lock, and a killed run loses
only the calls in flight.
"""

import hashlib
import json
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from vlmbook import data
from vlmbook.data.cells import REASONING_MARKS, without_reasoning
from vlmbook.data.files import existing_file
from vlmbook.errors import InputError

FORMAT = 1
_PROBES = 3  # that must agree before an endpoint's new words count as new weights


@dataclass(frozen=True)
class Reply:
    """What a model wrote, and how it ended. A stored reply may not say how: its `ending` is then None."""

    raw: str
    ending: Literal["stop", "length", "refusal"] | None

    @property
    def text(self) -> str:
        return without_reasoning(self.raw)

    @property
    def closes_unopened(self) -> bool:
        """Whether it ends reasoning that it did not start, which shows that its prompt did."""
        return any(close in self.raw and opening not in self.raw for opening, close in REASONING_MARKS.items())


def digest(value: object) -> str:
    """A hash of JSON-like data, in which a path stands for its file's content."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_content).encode()).hexdigest()


def load(key: str) -> str | None:
    """A stored reply's text, as the model wrote it."""
    reply = find(key)
    return reply.raw if reply else None


def find(key: str) -> Reply | None:
    """The stored reply, or None where there is none that can be trusted."""
    path = _path(key)
    try:
        record = json.loads(path.read_bytes())
        newer = record["format"] > FORMAT
        if not newer and record["check"] == digest([key, record["reply"]]):
            return Reply(record["reply"], record.get("ending"))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (ValueError, KeyError, TypeError):
        newer = False
    if newer:
        raise InputError(
            f"{path} is a stored reply in format version {record['format']}, and this vlmbook reads up to version "
            f"{FORMAT}. Upgrade vlmbook, or set VLMBOOK_CACHE to another folder."
        )
    warnings.warn(f"The stored reply {path} is damaged, so its request counts as not yet answered.", stacklevel=2)
    return None


def save(key: str, model: str, reply: Reply) -> None:
    check = digest([key, reply.raw])
    record = {"format": FORMAT, "model": model, "reply": reply.raw, "ending": reply.ending, "check": check}
    with data.publishing(_path(key)) as draft:
        draft.write_text(json.dumps(record) + "\n", encoding="ascii")


def checkpoint(endpoint: object, probe: Callable[[], tuple[str, str] | None] | None = None) -> str:
    """Which weights stand behind an endpoint: "" for the first that were met there, and a hash for any others.

    `probe` gives what the server reports and what it says to a fixed question, or None. Without it, they are taken
    to be the last that were met. A server whose words vary from call to call is known by its report alone.
    """
    path = _path(digest(endpoint)).with_suffix(".jsonl")
    try:
        met = [json.loads(line) for line in path.read_text().splitlines()] if path.is_file() else []
        known = {(each["reported"], each["said"]): each["checkpoint"] for each in met}
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{path}, which says whose the stored replies are, is damaged. Delete its bad line.") from None
    last = met[-1]["checkpoint"] if met else ""
    readings: list[tuple[str, str]] = []
    while len(readings) < (_PROBES if met else 1) and not (readings and readings[-1] in known):
        if not (reading := probe and probe()):
            return last
        readings.append(reading)
    reported, said = readings[-1]
    alike = [each["checkpoint"] for each in met if each["reported"] == reported and len(set(readings)) > 1]
    found = known.get((reported, said), alike[-1] if alike else digest([reported, said]) if met else "")
    if found != last or (reported, said) not in known:
        met.append({"reported": reported, "said": said, "checkpoint": found})
        with data.publishing(path) as draft:
            draft.write_text("".join(json.dumps(each) + "\n" for each in met))
    return found


def _path(key: str) -> Path:
    return data.cache_dir() / "replies" / key[:2] / f"{key}.json"


def _content(path: Path) -> str:
    return data.file_hash(existing_file(path))
