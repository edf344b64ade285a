"""What this process has read and run, so that each output can say how to make it again."""

import hashlib
import os
import platform
import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

_PACKAGES = ("vlmbook", "numpy", "pandas", "scipy", "statsmodels", "pillow", "torch", "transformers", "open_clip_torch")

_datasets: dict[str, dict[str, str]] = {}
_own_files: dict[str, str] = {}
_models: dict[str, dict[str, str]] = {}


def note_file(dataset: str, name: str, digest: str) -> None:
    _datasets.setdefault(dataset, {})[name] = digest


def note_own_file(path: Path, digest: str) -> None:
    _own_files[digest] = path.name


def note_model(name: str, **facts: str) -> None:
    _models[name] = facts


def current() -> dict[str, Any]:
    """The data hashes, model revisions, hardware and package versions so far."""
    known = {digest for files in _datasets.values() for digest in files.values()}
    return {
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "run": os.environ.get("VLMBOOK_RUN"),
        "data": {name: _summary(files) for name, files in _datasets.items()},
        "files": [{"name": name, "sha256": digest} for digest, name in _own_files.items() if digest not in known],
        "models": dict(_models),
        "hardware": hardware(),
        "versions": _versions(),
    }


def _summary(files: dict[str, str]) -> dict[str, str | int]:
    """A few files by name; many by the SHA-256 of their `sha256sum` listing."""
    if len(files) <= 8:
        return dict(files)
    listing = "".join(f"{digest}  {name}\n" for name, digest in sorted(files.items()))
    return {"files": len(files), "sha256": hashlib.sha256(listing.encode()).hexdigest()}


@cache
def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):  # tables open on machines that cannot measure
            found[package] = version(package)
    return found


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def cpu_description() -> str:
    """What Linux says of the processor, with its instruction sets. Empty elsewhere."""
    path = Path("/proc/cpuinfo")
    return path.read_text() if path.exists() else ""


def hardware() -> str:
    name = re.search(r"^model name\s*: (.*)", cpu_description(), re.MULTILINE)
    return f"{name[1] if name else platform.machine()}, {cores()} cores"
