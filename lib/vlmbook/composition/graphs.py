"""Scene graphs in one form, from a record in the layout of Visual Genome, GQA or Tri-HE."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from vlmbook import data
from vlmbook.errors import InputError

Entry = dict[str, object]
_MALFORMED = "a malformed record"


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
    dangling: int = field(default=0, compare=False)  # relations that were dropped, for an object that is not listed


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

    def read(self, image: str, given: object) -> None:
        record = _checked(given, dict, "a graph")
        if "triplets" in record:
            self._read_tri_he(record, turned=image in map(str, data.manifest("tri_he").facts["turned"]))
            return
        if isinstance(objects := record.get("objects"), dict):  # GQA
            for key, entry in objects.items():
                self._add(_checked(entry, dict, "an object"), key)
        else:
            for entry in _entries(record, "objects"):
                self._add(entry)
        for entry in _entries(record, "attributes"):
            self._add(entry)
        for relation in (*_entries(record, "relationships"), *_entries(record, "relations")):
            subject, target = self._end(relation, "subject"), self._end(relation, "object")
            self.triples.append((subject, _word(_field(relation, "predicate", "name")), target))

    def _add(self, entry: Entry, key: str | None = None) -> str:
        key = _id(_field(entry, "object_id", "id")) if key is None else key
        known = self.names.get(key, ())
        self.names[key] = tuple(dict.fromkeys((*known, *_words(entry.get("names") or entry.get("name")))))
        self.attributes += [(key, word) for word in _words(entry.get("attributes"))]
        self.merged.update((_id(old), key) for old in _list(entry, "merged_object_ids") if _id(old) != key)
        match entry:
            case {"x": int(x) | float(x), "y": int(y) | float(y), "w": int(w) | float(w), "h": int(h) | float(h)}:
                self.boxes.setdefault(key, Box(x, y, x + w, y + h))
        for relation in _entries(entry, "relations"):
            self.triples.append((key, _word(_field(relation, "name", "predicate")), self._end(relation, "object")))
        return key

    def _end(self, relation: Entry, end: str) -> str:
        """A relation names its subject or object by id, or embeds it."""
        value = _field(relation, end, f"{end}_id")
        return self._add(value) if isinstance(value, dict) else _id(value)

    def _read_tri_he(self, record: Entry, turned: bool) -> None:
        """Tri-HE's triples name objects without ids, so two that mention "man" may mean different men.

        Where the picture has several of a name, each triple gets an object of its own, and no caption joins two.
        """
        inferred = {str(triple) for question in _entries(record, "instance") for triple in _list(question, "triplet")}
        counts = Counter(_words(_field(record, "all_object")))

        def mention(name: str) -> str:
            return self._add({"name": name}, name if counts[name] < 2 else f"{name} #{len(self.names)}")

        for triple in dict.fromkeys(map(str, _list(record, "triplets"))):
            if triple in inferred:
                continue
            if triple.count(",") != 2:
                raise Unusable(_MALFORMED, f"{triple!r:.40} is not a triple")
            first, predicate, last = map(_word, triple.strip("() ").split(","))
            if predicate == "is":
                self.attributes.append((mention(first), last))
            else:
                subject, target = (last, first) if turned else (first, last)
                self.triples.append((mention(subject), predicate, mention(target)))
        for name in counts.keys() - {names[0] for names in self.names.values() if names}:
            mention(name)

    def finish(self, image: str, path: Path | None, dataset: str) -> SceneGraph:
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
        objects = tuple(things[key] for key in place)
        return SceneGraph(image, objects, relations, path, boxes, dataset, len(triples) - len(whole))


def _field(entry: Entry, *names: str) -> object:
    for name in names:
        if entry.get(name) is not None:
            return entry[name]
    raise Unusable(_MALFORMED, f"{entry!r:.60} has no {names[0]!r}")


def _checked(value: object, kind: type | tuple[type, ...], what: str) -> Any:
    if not isinstance(value, kind):
        raise Unusable(_MALFORMED, f"{value!r:.40} is not {what}")
    return value


def _list(entry: Entry, name: str) -> list[object]:
    return _checked(entry.get(name) or [], list, "a list")


def _entries(entry: Entry, name: str) -> list[Entry]:
    return [_checked(each, dict, "a JSON object") for each in _list(entry, name)]


def _id(value: object) -> str:
    return str(_checked(value, (str, int), "an id"))


def _words(value: object) -> list[str]:
    return [word for word in map(_word, value if isinstance(value, list) else [value or ""]) if word]


def _word(value: object) -> str:
    return _tidy(str(_checked(value, (str, int), "a name")))


@lru_cache(maxsize=2**18)  # which also makes millions of mentions share one string
def _tidy(text: str) -> str:
    if len(text) > (limit := data.MAX_CAPTION_CHARS):
        raise InputError(f"a name has {len(text):,} characters, past the limit of {limit:,}. Shorten it.")
    return data.clean_name(text.lower().replace("_", " ")).strip(" .,")
