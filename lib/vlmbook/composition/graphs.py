"""Scene graphs in one form, from a record in the layout of Visual Genome, GQA or Tri-HE."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from vlmbook import data
from vlmbook.errors import InputError

Entry = dict[str, object]


class Thing(NamedTuple):
    name: str
    attributes: tuple[str, ...] = ()
    aliases: tuple[str, ...] = ()  # other names that the annotators gave it


class Relation(NamedTuple):
    subject: int  # a place in `SceneGraph.objects`
    predicate: str
    object: int


class Box(NamedTuple):
    """Where an object is, in pixels from the picture's top left."""

    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True, slots=True)
class SceneGraph:
    """What one picture shows. `boxes` has an entry for each object, or none if the format gives no boxes."""

    image: str
    objects: tuple[Thing, ...]
    relations: tuple[Relation, ...]
    path: Path | None = None
    boxes: tuple[Box | None, ...] = ()
    dataset: str = field(default="own data", compare=False)


class SceneGraphs(list[SceneGraph]):
    """A list of graphs. `skipped` names those that could not be used, and says why.

    `dangling` counts, for each image, the relations that were dropped because they refer to an unlisted object.
    """

    def __init__(self, graphs: Iterable[SceneGraph] = (), skipped: Iterable[tuple] = ()) -> None:
        super().__init__(graphs)
        self.dangling: Counter[str] = Counter()
        self.skipped = pd.DataFrame(list(skipped), columns=["image", "reason", "detail"])

    def __repr__(self) -> str:
        objects = sum(len(graph.objects) for graph in self)
        return f"{len(self):,} scene graphs with {objects:,} objects; {len(self.skipped):,} skipped"


def _places(things: Mapping[str, Thing], triples: Iterable[tuple[str, str, str]]) -> dict[str, int]:
    """An order of the objects that follows from their content, so that ids and the order of a file change no trial."""
    links = defaultdict(list)
    for subject, predicate, target in triples:
        links[subject].append((0, predicate, target))
        links[target].append((1, predicate, subject))

    rank = _ranks(things)
    for _ in range(2):  # tell objects of one name apart by their neighbours, then by their neighbours' neighbours
        rank = _ranks({key: (rank[key], *sorted((way, p, rank[k]) for way, p, k in links[key])) for key in things})

    place: dict[str, int] = {}
    pending = sorted(things, key=rank.__getitem__, reverse=True)
    while pending:  # depth first, which keeps each of two identical men beside his own shirt
        key = pending.pop()
        if key not in place:
            place[key] = len(place)
            pending += [k for *_, k in sorted(((way, p, rank[k], k) for way, p, k in links[key]), reverse=True)]
    return place


def _ranks(values: Mapping[str, tuple]) -> dict[str, int]:
    order = {value: rank for rank, value in enumerate(sorted(set(values.values())))}
    return {key: order[value] for key, value in values.items()}


class Unusable(Exception):
    """Why one graph is skipped: a reason to count by, and the detail."""


@dataclass(slots=True)
class Draft:
    """What the files have said of one image so far."""

    names: dict[str, tuple[str, ...]] = field(default_factory=dict)
    attributes: list[tuple[str, str]] = field(default_factory=list)
    triples: list[tuple[str, str, str]] = field(default_factory=list)
    merged: dict[str, str] = field(default_factory=dict)
    boxes: dict[str, Box] = field(default_factory=dict)
    fault: Unusable | None = None
    dangling: int = 0

    def read(self, image: str, record: Entry) -> None:
        if "triplets" in record:
            self._read_tri_he(record, turned=image in map(str, data.manifest("tri_he").facts["turned"]))
            return
        objects = record.get("objects")
        if isinstance(objects, dict):  # GQA
            for key, entry in objects.items():
                self._add(key, _entry(entry, "an object"))
        else:
            for entry in _entries(record, "objects"):
                self._add(_field(entry, "an object", "object_id", "id"), entry)
        for entry in _entries(record, "attributes"):
            self._add(_field(entry, "an object", "object_id", "id"), entry)
        for relation in (*_entries(record, "relationships"), *_entries(record, "relations")):
            subject, target = (self._end(relation, end) for end in ("subject", "object"))
            self._relate(subject, _field(relation, "a relation", "predicate", "name"), target)

    def _add(self, given: object, entry: Entry) -> str:
        key = _id(given)
        known = self.names.get(key, ())
        self.names[key] = tuple(dict.fromkeys((*known, *_words(entry.get("names") or entry.get("name")))))
        self.attributes += [(key, word) for word in _words(entry.get("attributes"))]
        self.merged.update((_id(old), key) for old in _list(entry, "merged_object_ids") if _id(old) != key)
        match entry:
            case {"x": int(x) | float(x), "y": int(y) | float(y), "w": int(w) | float(w), "h": int(h) | float(h)}:
                self.boxes.setdefault(key, Box(x, y, x + w, y + h))
        for relation in _entries(entry, "relations"):
            self._relate(key, _field(relation, "a relation", "name", "predicate"), self._end(relation, "object"))
        return key

    def _end(self, relation: Entry, end: str) -> str:
        """A relation names its subject or object by id, or embeds it."""
        value = _field(relation, "a relation", end, f"{end}_id")
        if isinstance(value, dict):
            return self._add(_field(value, "an object", "object_id", "id"), value)
        return _id(value)

    def _relate(self, subject: str, predicate: object, target: str) -> None:
        self.triples.append((subject, _word(predicate), target))

    def _read_tri_he(self, record: Entry, turned: bool) -> None:
        """Tri-HE's triples name objects without ids, so two that mention "man" may mean different men.

        Where the picture has several of a name, each triple gets an object of its own, and no caption joins two.
        """
        inferred = {str(triple) for question in _entries(record, "instance") for triple in _list(question, "triplet")}
        counts = Counter(_words(_field(record, "the record", "all_object")))

        def mention(name: str) -> str:
            return self._add(name if counts[name] < 2 else f"{name} #{len(self.names)}", {"name": name})

        for triple in dict.fromkeys(map(str, _list(record, "triplets"))):
            if triple in inferred:
                continue
            if triple.count(",") != 2:
                raise _malformed(f"{triple!r:.40} is not a triple")
            first, predicate, last = map(_word, triple.strip("() ").split(","))
            if predicate == "is":
                self.attributes.append((mention(first), last))
            else:
                subject, target = (last, first) if turned else (first, last)
                self._relate(mention(subject), predicate, mention(target))
        for name in counts.keys() - {names[0] for names in self.names.values() if names}:
            mention(name)

    def finish(self, image: str, path: Path | None, dataset: str) -> SceneGraph:
        """The graph. Relations that refer to an object which is not listed are dropped, and counted in `dangling`."""
        if self.fault:
            raise self.fault
        now = self.merged.get
        names: dict[str, tuple[str, ...]] = defaultdict(tuple)
        for key in sorted(self.names, key=self.merged.__contains__):
            names[now(key, key)] += self.names[key]
        if not any(names.values()):
            raise Unusable("no objects", "none is listed with a name")
        triples = {(now(subject, subject), word, now(target, target)) for subject, word, target in self.triples}
        whole = {triple for triple in triples if triple[0] in names and triple[2] in names}
        self.dangling = len(triples) - len(whole)

        attributes = defaultdict(set)
        for key, word in self.attributes:
            attributes[now(key, key)].add(word)
        things = {}
        for key, words in names.items():
            name, *aliases = words or ("",)
            things[key] = Thing(name, tuple(sorted(attributes[key])), tuple(sorted(set(aliases) - {name})))
        place = _places(things, whole)
        relations = tuple(sorted(Relation(place[subject], word, place[target]) for subject, word, target in whole))
        boxes = tuple(map(self.boxes.get, place)) if self.boxes else ()
        return SceneGraph(image, tuple(things[key] for key in place), relations, path, boxes, dataset)


def _malformed(detail: str) -> Unusable:
    return Unusable("a malformed record", detail)


def _field(entry: Entry, what: str, *names: str) -> object:
    for name in names:
        if entry.get(name) is not None:
            return entry[name]
    raise _malformed(f"{what} has no {names[0]!r}")


def _list(entry: Entry, name: str) -> list[object]:
    value = entry.get(name) or []
    if not isinstance(value, list):
        raise _malformed(f"{name!r} is not a list")
    return value


def _entries(entry: Entry, name: str) -> Iterator[Entry]:
    for each in _list(entry, name):
        yield each if isinstance(each, dict) else _entry(each, f"each of {name!r}")


def _entry(value: object, what: str) -> Entry:
    if not isinstance(value, dict):
        raise _malformed(f"{what} is a JSON object, not {value!r:.40}")
    return value


def _id(value: object) -> str:
    if not isinstance(value, str | int):
        raise _malformed(f"an id is a whole number or text, not {value!r:.40}")
    return str(value)


def _words(value: object) -> list[str]:
    return [word for word in map(_word, value if isinstance(value, list) else [value or ""]) if word]


def _word(value: object) -> str:
    if not isinstance(value, str | int):
        raise _malformed(f"a name is text, not {value!r:.40}")
    return _tidy(str(value))


@lru_cache(maxsize=2**18)  # which also makes millions of mentions share one string
def _tidy(text: str) -> str:
    if len(text) > data.MAX_CAPTION_CHARS:
        raise InputError(
            f"a name has {len(text):,} characters, past the limit of {data.MAX_CAPTION_CHARS:,}. Shorten it."
        )
    return data.clean_name(text.lower().replace("_", " ")).strip(" .,")
