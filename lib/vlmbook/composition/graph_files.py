"""Read files of scene graphs: the user's, or a public dataset's."""

import codecs
import json
import re
import warnings
from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ijson
import pandas as pd

from vlmbook import data
from vlmbook.composition.graphs import Draft, SceneGraph, Unusable
from vlmbook.composition.pictures import Pictures, Places, as_paths, differ, index_images, pictures_beside, pictures_in
from vlmbook.data import drawn, provenance
from vlmbook.data.files import PathLike, existing_file, files_under
from vlmbook.errors import InputError, listed, unknown
from vlmbook.progress import progress

DATASETS = ("drawn", "tri_he", "gqa", "visual_genome")
DRAWN_SCENES = 100
STREAMED_FROM = 2**26  # bytes. Visual Genome's files would take gigabytes to hold, and `json` is faster on small ones.

_ARCHIVES = {
    "gqa": {"sceneGraphs.zip": "val_sceneGraphs.json"},
    "visual_genome": {"scene_graphs.json.zip": "scene_graphs.json", "attributes.json.zip": "attributes.json"},
}
# A file that lists images' objects, and the files of Visual Genome that add to it. The first that is there is read.
_COMPANIONS = {"scene_graphs.json": ["attributes.json"], "objects.json": ["attributes.json", "relationships.json"]}
_GRAPH_FILE = re.compile(r"scene.?graph|objects|attributes|relationships|tri.he", re.IGNORECASE)
_IDS = ("image_id", "imageId", "id")
_GRAPH_FIELDS = ("objects", "triplets", "relationships", "attributes")
_WRAPPERS = ("scene_graphs", "graphs", "scenes", "data")
_ABOUT = ("info", "meta", "metadata")


class SceneGraphs(list[SceneGraph]):
    """A list of graphs. `skipped` names those that could not be used, and says why."""

    skipped: pd.DataFrame

    def __repr__(self) -> str:
        objects = sum(len(graph.objects) for graph in self)
        return f"{len(self):,} scene graphs with {objects:,} objects; {len(self.skipped):,} skipped"


def scene_graphs(dataset: PathLike, n: int | None = None, *, images: PathLike | None = None) -> SceneGraphs:
    """The first `n` graphs of "drawn", "tri_he", "gqa" (its validation split), "visual_genome", or a file or folder.

    A public dataset is downloaded if need be. `images` is a folder of its pictures that you already have.
    """
    if n is not None and n < 1:
        raise InputError(f"Cannot take {n} scene graphs of {dataset}. Ask for one or more, or None for all.")
    if dataset == "drawn":
        if images is not None:
            raise InputError("Drawn scenes come with their own pictures. Leave out images=.")
        folder = drawn.scenes(n or DRAWN_SCENES)
        graphs = _read(_graph_files([folder]), pictures_in(pictures_beside(folder)), "drawn")
    elif dataset == "tri_he":
        files = [data.fetch("tri_he", "tri-he.json")]
        photos = data.list_images(images) if images else data.fetch_all("tri_he", "images/*").values()
        graphs = _read(files, index_images(photos), "tri_he")
    elif isinstance(dataset, str) and (inner := _ARCHIVES.get(dataset)):
        files = [file for name in inner for file in _unzipped(data.fetch(dataset, name)) if file.name == inner[name]]
        places = as_paths(images) or list(data.fetch_all(dataset, "images*.zip").values())
        graphs = _read(files, pictures_in(places), dataset)
    elif not isinstance(dataset, str) or Path(dataset).expanduser().exists() or Path(dataset).suffix:
        graphs = read_scene_graphs(dataset, images)
    else:
        raise InputError(f"{unknown('dataset', dataset, DATASETS)} Or give the path of your own scene graphs.")
    del graphs[n or len(graphs) :]
    return graphs


def read_scene_graphs(path: PathLike | Sequence[PathLike], images: Places = None) -> SceneGraphs:
    """The graphs in a JSON file, a zip, a folder or a list of those, in the layout of Visual Genome, GQA or Tri-HE.

    `images` is one or more folders of pictures named after the image ids; by default, `images/` or Visual Genome's
    own folders beside the graphs. A graph that cannot be used is named in a warning and in the result's `skipped`,
    and the rest go on.
    """
    given = as_paths(path)
    files = _graph_files(given)
    places = as_paths(images) or pictures_beside(given[0] if given[0].is_dir() else given[0].parent)
    with_companions = len(given) == 1 and files[0].name in _COMPANIONS
    return _read(files, pictures_in(places) if places else None, given[0].absolute().name, with_companions)


def _graph_files(given: list[Path]) -> list[Path]:
    files = []
    for each in given:
        files += _chosen(each) if each.is_dir() else [existing_file(each)]
        if len(given) == 1 and (wanted := _COMPANIONS.get(each.name.removesuffix(".zip"))):
            files += [file for name, file in _json_files(each.parent).items() if name in wanted]
    files = [unzipped for file in files for unzipped in _unzipped(file)]
    if not files:
        where = listed(given, quote=False) or "An empty list"
        raise InputError(f"{where} has no JSON file. Give the file or folder that holds the scene graphs.")
    return sorted(files, key=_is_companion)  # names in the list of objects outrank those embedded in other files


def _is_companion(file: Path) -> bool:
    return bool(re.search("attributes|relationships", file.name))


def _json_files(folder: Path) -> dict[str, Path]:
    """By name. A download that has not been unzipped goes by the name of the file in it."""
    files = [folder / name for name in files_under(folder, deep=False)]
    zipped = [file for file in files if file.suffix == ".zip" and _GRAPH_FILE.search(file.name)]
    plain = {file.name: file for file in files if file.suffix.lower() in (".json", ".jsonl", ".ndjson")}
    is_unzipped = any(map(_GRAPH_FILE.search, plain))
    return {file.stem: file for file in zipped if file.stem.endswith(".json") or not is_unzipped} | plain


def _chosen(folder: Path) -> list[Path]:
    files = _json_files(folder)
    named = {name: file for name, file in files.items() if _GRAPH_FILE.search(name)}
    main = next((name for name in _COMPANIONS if name in named), None)
    if main is None:
        return list((named or files).values())
    taken = [named[name] for name in (main, *_COMPANIONS[main]) if name in named]
    if others := [file.name for file in named.values() if file not in taken]:
        names = listed(file.name for file in taken)
        warnings.warn(f"{folder}: read {names}, and not {listed(others)}. To choose, list the files.", stacklevel=4)
    return taken


def _unzipped(file: Path) -> list[Path]:
    if file.suffix.lower() != ".zip":
        return [file]
    folder = data.unpack(file)
    return [folder / name for name in files_under(folder) if name.suffix == ".json"]


def _read(files: Sequence[Path], pictures: Pictures | None, dataset: str, listed_only: bool = False) -> SceneGraphs:
    """With `listed_only`, files of attributes or relationships add to the other files' images and bring no new ones."""
    drafts: dict[str, Draft] = defaultdict(Draft)
    whole: set[str] = set()  # the images whose objects a file has listed
    for file in files:
        provenance.note_own_file(file, data.file_hash(file))
        if _is_companion(file):
            _read_file(file, drafts, set(), only=whole if listed_only else None)
        else:
            _read_file(file, drafts, whole)

    graphs, skipped = SceneGraphs(), []
    for image in list(drafts):
        draft, found = drafts.pop(image), (pictures or {}).get(image, [])
        try:
            graph = draft.finish(image, found[0] if found else None, dataset)
            if pictures is not None and not found:
                raise Unusable("no image", "no picture bears its id")
            if differ(found):
                raise Unusable("several images", " and ".join(map(str, found[:2])))
            graphs.append(graph)
        except Unusable as fault:
            skipped.append((image, *fault.args))
    graphs.skipped = pd.DataFrame(skipped, columns=["image", "reason", "detail"])

    report = listed((f"{image} has {reason} ({detail})" for image, reason, detail in skipped), most=5, quote=False)
    if not graphs:
        raise InputError(
            f"{files[0]} holds no usable scene graph{': ' if skipped else ''}{report}. "
            "Give graphs in the layout of Visual Genome or GQA, and pictures named after their image ids."
        )
    if skipped:
        total = len(skipped) + len(graphs)
        warnings.warn(f"Skipped {len(skipped):,} of {total:,} graphs in {files[0].name}: {report}.", stacklevel=3)
    if dangling := {graph.image: graph.dangling for graph in graphs if graph.dangling}:
        warnings.warn(
            f"Dropped {sum(dangling.values()):,} relations in {files[0].name} that refer to an object which is not "
            f"listed. Their graphs are kept: {listed(dangling, most=5, quote=False)}.",
            stacklevel=3,
        )
    return graphs


def _read_file(file: Path, drafts: dict[str, Draft], seen: set[str], only: set[str] | None = None) -> None:
    for number, (key, record) in enumerate(progress(_records(file), desc=file.name, unit="graph"), 1):
        place = f"record {number} of {file.name}"
        image = place if key is None else data.clean_name(key)
        if only is not None and key is not None and image not in only:
            continue
        try:
            drafts[image].read(image, record)
            if key is None or image in seen:
                raise Unusable("no image id" if key is None else "two records", place)
        except InputError as error:
            raise InputError(f"{file}, image {image}: {error}") from None
        except Unusable as fault:
            drafts[image].fault = fault.with_traceback(None)
        seen.add(image)


def _records(file: Path) -> Iterator[tuple[object, object]]:
    """Each record with its image's id: of a list, a map from ids, a list under one key, or a file of one graph."""
    rest: dict[str, object] = {}  # the members of the outermost object that are not graphs
    try:
        for key, value in _members(file):
            if key is None:
                yield _with_id(value)
            elif isinstance(value, dict) and key not in (*_GRAPH_FIELDS, *_WRAPPERS, *_ABOUT):
                yield key, value
            else:
                rest[key] = value
    except UnicodeError as error:
        raise InputError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, ijson.JSONError, RecursionError) as error:
        raise InputError(f"{file} is not valid JSON: {error}. Mend it, or get it again if it was cut short.") from error
    wrapped = next((rest[key] for key in _WRAPPERS if isinstance(rest.get(key), list | dict)), None)
    if rest.keys() & _GRAPH_FIELDS:
        image, record = _with_id(rest)
        yield file.stem if image is None else image, record
    elif wrapped is not None:
        yield from wrapped.items() if isinstance(wrapped, dict) else map(_with_id, data.as_list(wrapped))
    else:
        yield from ((key, value) for key, value in rest.items() if key not in _ABOUT)


def _members(file: Path) -> Iterator[tuple[str | None, object]]:
    """Each member of the file's outermost object with its key, or each item of its array or line with None."""
    with file.open("rb") as stream:
        start = stream.read(2**22)
        stream.seek(len(codecs.BOM_UTF8) * start.startswith(codecs.BOM_UTF8))
        start = start.removeprefix(codecs.BOM_UTF8).lstrip()
        if file.suffix.lower() in (".jsonl", ".ndjson") or re.match(rb"\{.*\}\s*\n\s*\{", start):
            yield from ((None, json.loads(line)) for line in stream if line.strip())
        elif file.stat().st_size >= STREAMED_FROM:
            items = ((None, item) for item in ijson.items(stream, "item", use_float=True))
            yield from ijson.kvitems(stream, "", use_float=True) if start[:1] == b"{" else items
        elif start[:1] == b"{":
            objects: Any = deque(maxlen=1)  # the outermost comes last, and its list keeps a repeated id
            json.loads(stream.read().decode(), object_pairs_hook=lambda pairs: objects.append(pairs) or dict(pairs))
            yield from objects.pop()
        else:
            yield from ((None, item) for item in data.as_list(json.loads(stream.read().decode())))


def _with_id(record: object) -> tuple[object, object]:
    if not isinstance(record, dict):
        return None, record
    if len(record) == 1 and not record.keys() & {*_GRAPH_FIELDS, *_IDS}:  # a member of GQA's map, on its own line
        [(image, graph)] = record.items()
        return image, graph
    return next((record[name] for name in _IDS if record.get(name) is not None), None), record
