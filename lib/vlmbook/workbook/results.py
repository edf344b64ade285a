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
from vlmbook.data.results import content_hash
from vlmbook.errors import InputError
from vlmbook.models import specs
from vlmbook.workbook.parameters import existing

CONTENTS = "contents.json"  # written by the notebook
PROVENANCE = "provenance.json"
RUN = "run.json"  # written by the runner
FAILED = "failed"  # the folder of failed notebooks
RUN_SUFFIX = re.compile(r" \(run (\d+)\)")  # one training run of a method is measured as "mine (run 2)"

Role = Literal["own", "reference", "detail"]
Record = TypeVar("Record", "Item", "Contents", "Run")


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
    why: str = ""
    study: str = ""
    model: str = ""
    figure: str = ""

    @property
    def is_output(self) -> bool:
        return self.kind in ("figure", "table", "cards")


@dataclass
class Contents:
    """What a notebook gave. `tables` holds each name or pattern that it looked up, with the `digests` that it found."""

    items: list[Item] = field(default_factory=list)
    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    silent_hosts: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> "Contents":
        saved = _read(folder / CONTENTS)
        return _record(cls, saved | {"items": [_record(Item, item) for item in saved.get("items", [])]})


@dataclass(frozen=True)
class Run:
    """A run of one notebook. `library` and `inputs` hold the `state_of` what it was made from."""

    title: str = ""
    finished: str = ""
    command: str = ""
    ended: float = 0
    seconds: float = 0
    library: str = ""
    inputs: dict[str, str] = field(default_factory=dict)
    specs: dict[str, str] = field(default_factory=dict)
    reason: str = ""  # why it failed
    had_parameters: bool = True  # other than its defaults
    files: list[str] = field(default_factory=list)  # that it wrote

    @classmethod
    def read(cls, path: Path) -> "Run | None":
        return _record(cls, saved) if (saved := _read(path)) else None


def is_reference(origin: str) -> bool:
    """Whether numbers of this origin are others', and not measured or brought by the user."""
    return all(part.startswith(("recorded", "published")) for part in origin.split(" and "))


def write(record: Contents | Run, path: Path) -> None:
    with publishing(path) as draft:
        draft.write_text(json.dumps(asdict(record), indent=1), "utf-8")


def failures(output: Path) -> dict[str, Run]:
    """The notebooks whose last run failed."""
    return {path.stem: run for path in sorted((output / FAILED).glob("[!.]*.json")) if (run := Run.read(path))}


def folders(output: Path) -> list[Path]:
    """The folders in which notebooks left their outputs."""
    return sorted({path.parent for name in (CONTENTS, RUN) for path in output.glob(f"[!.]*/{name}")})


def find_tables(pattern: str, results: Path) -> tuple[dict[str, Path], set[str]]:
    """The newest table of each name in `results` and its subfolders, and the notebooks whose tables were passed over.

    Those are the ones whose last run failed, since their tables answer an earlier request.
    """
    inside = list(results.glob(f"[!.]*/{pattern}.parquet"))
    failed = {path.parent.name for path in inside} & failures(results).keys()
    usable = [*results.glob(f"{pattern}.parquet"), *(path for path in inside if path.parent.name not in failed)]
    newest = {path.stem: path for path in sorted(usable, key=lambda path: path.stat().st_mtime_ns)}
    return dict(sorted(newest.items(), key=lambda entry: entry[1])), failed


def digests(tables: Mapping[str, Path]) -> dict[str, str]:
    return {name: content_hash(path) for name, path in tables.items()}


def state_of(top: Path, output: Path) -> str:
    """A hash of the size and times of a file, or of all under a folder but for hidden ones and those in `output`."""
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
            state.update(ascii((str(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)).encode())
    return state.hexdigest()[:32]


def measured_specs(output: Path) -> dict[str, str]:
    """The spec under which each model in an output folder was last measured."""
    found: dict[str, str] = {}
    for run in sorted(filter(None, map(Run.read, output.glob(f"[!.]*/{RUN}"))), key=lambda run: run.ended):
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


def by_method(named_specs: Mapping[str, str]) -> dict[str, str]:
    """The specs of each method's runs, joined by "+". Most have one."""
    methods: dict[str, list[str]] = {}
    for name, spec in named_specs.items():
        methods.setdefault(method_of(name), []).append(spec)
    return {method: "+".join(runs) for method, runs in methods.items()}


def paths_in(parameters: Mapping[str, object]) -> list[Path]:
    """The files and folders that a notebook's parameters name, as paths, as `NAME=PATH` or inside a model's spec."""
    texts = list(_texts_in(list(parameters.values())))
    paths = [*map(specs.local_path, texts), *map(existing, texts), *(existing(t.partition("=")[2]) for t in texts)]
    return sorted(set(filter(None, paths)))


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
