"""The reply store: one small file for each request that a chat model has answered.

A file is published by rename and never changed, so processes share the store without a lock, and a killed run loses
only the calls in flight.
"""

import hashlib
import json
import warnings
from pathlib import Path
from typing import Any

from vlmbook import data
from vlmbook.data.files import existing_file
from vlmbook.errors import InputError

FORMAT = 1


def digest(value: Any) -> str:
    """A hash of JSON-like data, in which a path stands for its file's content."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=_content).encode()).hexdigest()


def load(key: str) -> str | None:
    """The stored reply, or None where there is none that can be trusted."""
    path = _path(key)
    try:
        record = json.loads(path.read_bytes())
        newer = record["format"] > FORMAT
        if not newer and record["check"] == digest([key, record["reply"]]):
            return str(record["reply"])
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


def save(key: str, model: str, reply: str) -> None:
    record = {"format": FORMAT, "model": model, "reply": reply, "check": digest([key, reply])}
    with data.publishing(_path(key)) as draft:
        draft.write_text(json.dumps(record) + "\n", encoding="ascii")


def _path(key: str) -> Path:
    return data.cache_dir() / "replies" / key[:2] / f"{key}.json"


def _content(path: Path) -> str:
    return data.file_hash(existing_file(path))
