"""A results folder: what each notebook gave, what that was made from, and which models its tables hold."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, TypeVar

from vlmbook.data.files import publishing
from vlmbook.errors import InputError
from vlmbook.models import specs

CONTENTS = "contents.json"  # written by the notebook
PROVENANCE = "provenance.json"
RUN = "run.json"  # written by the runner
FAILED = "failed"  # the folder of failed notebooks
RUN_SUFFIX = re.compile(r" \(run (\d+)\)")  # one training run of a method is measured as "mine (run 2)"

Role = Literal["own", "reference", "detail"]
Record = TypeVar("Record", "Item", "Run", "Failure")


@dataclass(frozen=True)
class Item:
    """One thing that a notebook gave. `name` is a file's stem, or the text of a sentence, finding or warning."""

    kind: str  # figure, table, cards, finding, sentence, heading, warning, left_out, measured or page
    name: str
    title: str = ""
    footer: str = ""
    how: str = ""
    role: Role = "own"
    origin: str = ""
    html: str = ""
    inches: float = 0
    rows: int = 0
    why: str = ""
    study: str = ""
    model: str = ""
    figure: str = ""

    @property
    def is_output(self) -> bool:
        return self.kind in ("figure", "table", "cards")


@dataclass
class Contents:
    """`lookups` holds each measured table that was asked for: its `file`, the `results` folder and its `digest`."""

    items: list[Item] = field(default_factory=list)
    lookups: list[dict[str, Any]] = field(default_factory=list)
    silent_hosts: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "Contents":
        saved = _read(folder / CONTENTS)
        items = [_record(Item, item) for item in saved.get("items", [])]
        return cls(items, saved.get("lookups", []), saved.get("silent_hosts", []))

    def of_kind(self, kind: str) -> list[Item]:
        return [item for item in self.items if item.kind == kind]


@dataclass(frozen=True)
class Run:
    """A notebook's last good run. `library` and `inputs` hold the `state_of` what it was made from."""

    title: str
    finished: str
    run: str = ""
    command: str = ""
    ended: float = 0
    library: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    specs: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> "Run | None":
        return _record(Run, saved) if (saved := _read(folder / RUN)) else None


@dataclass(frozen=True)
class Failure:
    """A notebook's last run failed. This stays on disk until a run of it succeeds."""

    notebook: str
    reason: str
    command: str = ""


def write(record: Contents | Run | Failure, path: Path) -> None:
    with publishing(path) as draft:
        draft.write_text(json.dumps(asdict(record), indent=1), "utf-8")


def failures(output: Path) -> dict[str, Failure]:
    paths = sorted((output / FAILED).glob("[!.]*.json"))
    return {path.stem: _record(Failure, saved) for path in paths if (saved := _read(path))}


def folders(output: Path) -> list[Path]:
    """The folders in which notebooks left their outputs."""
    return sorted({path.parent for name in (CONTENTS, RUN) for path in output.glob(f"[!.]*/{name}")})


def find_table(file: str, results: Path) -> tuple[Path | None, list[str]]:
    """The newest file of that name in `results` or its subfolders, and the notebooks whose copy was passed over.

    A notebook's tables are passed over if its last run failed, since they answer an earlier request.
    """
    failed, inside = failures(results), sorted(results.glob(f"[!.]*/{file}"))
    usable = [*results.glob(file), *(path for path in inside if path.parent.name not in failed)]
    newest = max(usable, key=lambda path: path.stat().st_mtime_ns, default=None)
    return newest, [path.parent.name for path in inside if path not in usable]


def state_of(top: Path, output: Path) -> str:
    """A hash of the size and time of a file, or of all under a folder but for hidden ones and those in `output`."""
    paths, visited = [] if top.is_dir() else [top], {output.resolve()}
    for parent, subfolders, names in os.walk(top, followlinks=True):
        if (real := Path(parent).resolve()) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders[:] = sorted(name for name in subfolders if not name.startswith((".", "__pycache__")))
        paths += [Path(parent, name) for name in sorted(names) if not name.startswith(".")]
    state = hashlib.sha256()
    for path in paths:
        with suppress(OSError):
            stat = path.stat()
            state.update(ascii((str(path), stat.st_size, stat.st_mtime_ns)).encode())
    return state.hexdigest()[:32]


def measured_specs(output: Path) -> dict[str, str]:
    """The spec under which each model in an output folder was last measured."""
    found: dict[str, str] = {}
    for run in sorted(filter(None, map(Run.read, folders(output))), key=lambda run: run.ended):
        again = by_method(run.specs)
        found = {name: spec for name, spec in found.items() if method_of(name) not in again} | run.specs
    return found


def specs_in(parameters: Mapping[str, object]) -> dict[str, str]:
    """The models that a notebook's parameters name: for each one's name, a spec that holds from any folder."""
    found: dict[str, str] = {}
    for text in filter(specs.is_spec, _texts_in(list(parameters.values()))):
        with suppress(InputError):  # loading the model reports that
            found |= {specs.name_of(spec): specs.absolute(spec) for spec in specs.expand(text)}
    return found


def method_of(name: str) -> str:
    """A model's name without the number of its run."""
    return RUN_SUFFIX.sub("", name)


def by_method(named_specs: Mapping[str, str]) -> dict[str, list[str]]:
    """The specs of each method's runs. Most have one."""
    methods: dict[str, list[str]] = {}
    for name, spec in named_specs.items():
        methods.setdefault(method_of(name), []).append(spec)
    return methods


def paths_in(parameters: Mapping[str, object]) -> list[Path]:
    """The files and folders that a notebook's parameters name, as paths, as `NAME=PATH` or inside a model's spec."""
    texts = list(_texts_in(list(parameters.values())))
    paths = [*map(specs.local_path, texts), *map(existing, texts), *(existing(t.partition("=")[2]) for t in texts)]
    return sorted(set(filter(None, paths)))


def existing(text: str) -> Path | None:
    """The file or folder that a text names, if it names one."""
    with suppress(OSError, ValueError, RuntimeError):  # a prompt is too long for a path, and "~5" is nobody's home
        if text.strip() and (path := Path(text).expanduser().absolute()).exists():
            return path
    return None


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping):
        yield from _texts_in([*value.keys(), *value.values()])
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _texts_in(item)


def _record(kind: type[Record], saved: Mapping[str, Any]) -> Record:
    """Other releases wrote other fields beside these."""
    return kind(**{each.name: saved[each.name] for each in fields(kind) if each.name in saved})


def _read(path: Path) -> dict[str, Any]:
    try:
        return json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError):  # what a damaged file described is made again
        return {}
