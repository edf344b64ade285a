"""One YAML file for each dataset: where its files are, their hashes, and the terms of use."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import quote

import yaml

from vlmbook.data.files import bundled
from vlmbook.errors import InputError, unknown

MODEL_REGISTRY = "models"


@dataclass(frozen=True)
class File:
    url: str | None
    hash: str | None  # "<sha256>" or "<algorithm>:<digest>"; None where the publisher gives none


@dataclass(frozen=True)
class Manifest:
    name: str
    title: str
    licence: str
    citation: str
    layout: str
    files: dict[str, File] = field(repr=False)
    manual: str | None = None
    facts: dict[str, Any] = field(default_factory=dict, repr=False)


def datasets() -> list[str]:
    return sorted(path.stem for path in bundled("data_manifests").glob("*.yml") if path.stem != MODEL_REGISTRY)


@cache
def manifest(name: str) -> Manifest:
    if name not in datasets():
        raise unknown("dataset", name, datasets())
    fields = read_yaml(path := bundled("data_manifests") / f"{name}.yml")
    base = fields.pop("url", None)
    files = {}
    for file, entry in (fields.pop("files", None) or {}).items():
        if PureWindowsPath(file).anchor or ".." in PureWindowsPath(file).parts:  # on any platform
            raise InputError(f"{path}: the file name {file!r} points outside the cache. Use a plain relative name.")
        entry = entry if isinstance(entry, dict) else {"hash": entry}
        files[file] = File(entry.get("url", base and base + quote(file)), entry.get("hash"))
    return Manifest(name=name, files=files, **fields)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        return yaml.load(path.read_bytes(), yaml.CSafeLoader) or {}
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f" at line {mark.line + 1}, character {mark.column + 1}" if mark else ""
        remedy = "Check its indentation, brackets and quotation marks, and save it as UTF-8."
        raise InputError(f"{path} is not valid YAML{place}. {remedy}") from error
