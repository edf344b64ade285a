"""Trials from files: a user's table of captions and negatives, or a benchmark as it is distributed."""

import ast
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from vlmbook import data
from vlmbook.composition import benchmarks
from vlmbook.composition.pictures import Places, as_paths, unembedded, with_paths
from vlmbook.composition.tables import BOX, COUNTS, MARKS, POOLED, SKILLS, TRIAL_NUMBERS, require_filled, respelt
from vlmbook.data.files import PathLike, existing_file, files_under
from vlmbook.errors import InputError, listed

_HEADERS = {
    "image": ["path", "image_path", "filename", "file_name", "image_file", "image_id"],
    "caption": ["true_caption", "positive_caption", "positive", "pos_caption", "text", "captions", "caption_1"],
    "skill": [],
    "level": [],
}
_FALSE = r"(hard_)?(negative|neg|false|foil|wrong|incorrect|distractor)"
_NEGATIVE = re.compile(rf"{_FALSE}(_caption|_text)?s?(_?\d+)?|(caption|text)_{_FALSE}s?(_?\d+)?|\w+_negatives?")
_TRUE = re.compile(r"((true|pos|positive|second|alt)_)?(caption|positive|paraphrase)s?(_?\d+)?")
# The headers of a group's two images, and of their captions.
_GROUPS = [[f"{kind}{end}" for kind in ("image", "caption") for end in ends.split()] for ends in ("_0 _1", "_1 _2")]
_GROUPS += [["image", "image_2", "caption", "caption_2"], ["image", "negative_image", "caption", "negative_caption"]]
# A column of one of these names would change the score, by a rule that is not known.
_UNKNOWN_RULE = re.compile(rf"{_FALSE}_(image|img)\w*|(image|img)_?\d+|b?box(es)?(_\w+)?|crop|(is_)?valid(ated)?")
_SAVED_NAMES = ["ladder", "adds", "group", "pair", "set", "cluster"]
_RESERVED = [*TRIAL_NUMBERS, *_SAVED_NAMES, "setting", "model", "item", "score", "origin", "run", "seed", "metric"]


def read_trials(path: PathLike | Sequence[PathLike] | pd.DataFrame, images: Places = None) -> pd.DataFrame:
    """Trials from a table with `image`, `caption`, and one or more columns such as `negative` or `negative_2`.

    A cell may hold a list. With several true captions, as in `caption_2`, each must beat every negative. `image` is a
    path from the table's folder, or the name of a picture in `images`, by default images/ beside the table. With
    `skill` there is a recall for each, and with the counts `objects`, `attributes` and `relations` there are slopes.
    A table with `image_0`, `caption_0`, `image_1` and `caption_1` holds groups, for `group_scores`.

    A file or folder of SugarCrepe, SugarCrepe++, Winoground, ColorSwap, ARO, VALSE or What'sUp is read under its own
    rule. `dataset` then names the benchmark, and `level` its subset. "sugarcrepe" fetches a sample of that one.
    """
    sources = [path] if isinstance(path, pd.DataFrame) else _files(path)
    tables, left_out = [], []
    for source in sources:
        where, name = (str(source), source.name) if isinstance(source, Path) else ("The table", "own data")
        table, why = benchmarks.under_its_rule(whole := _table(source), name, where)
        if dropped := len(whole) - len(table):
            left_out.append((f"entry of {name}", why, dropped))
            warnings.warn(f"Left out {dropped:,} of the {len(whole):,} entries of {name}: {why}.", stacklevel=2)
        columns = next((headers for headers in _GROUPS if set(headers) <= set(table)), None)
        tables.append(_groups(table, columns, name, where) if columns else _rows(table, where))
    home = sources[0].parent if isinstance(sources[0], Path) else Path()
    return with_paths(pd.concat(tables), images, home, left_out)


def read_sugarcrepe(path: PathLike | Sequence[PathLike], images: Places = None) -> pd.DataFrame:
    """`read_trials` for SugarCrepe or SugarCrepe++, with COCO's id as the `image`."""
    trials = read_trials(path, images)
    return trials.assign(image=[Path(name).stem for name in trials.image])


def _files(path: PathLike | Sequence[PathLike]) -> list[Path]:
    if path == "sugarcrepe" and not Path("sugarcrepe").exists():
        path = data.fetch_all("sugarcrepe")["swap_att.json"].parent
    files = []
    for given in as_paths(path):
        found = [given / name for name in files_under(given, deep=False)] if given.is_dir() else []
        found = [file for file in found if data.is_table(file) and file.name != MARKS]
        taken = [file for file in found if benchmarks.SUBSET.fullmatch(file.stem)] or found
        if others := [file.name for file in found if file not in taken]:
            warnings.warn(f"{given}: did not read {listed(others)}. To choose, list the files.", stacklevel=3)
        files += taken if given.is_dir() else [existing_file(given)]
    if not files:
        raise InputError(f"{path} holds no table of trials. Give a file such as swap_att.json, or its folder.")
    return files


def _table(source: Path | pd.DataFrame) -> pd.DataFrame:
    """Under this reader's column names. A JSON file may also be a map of entries, or a list of What'sUp's triples."""
    start = ""
    if isinstance(source, Path) and source.suffix.lower() == ".json":
        with source.open(encoding="utf-8-sig", errors="replace") as file:
            start = file.read(1000)
    if isinstance(source, Path) and re.match(r'\s*(\{\s*"(?!image)[^"]*"\s*:\s*\{\s*"[^"\d]|\[\s*\[)', start):
        content = data.read_json(source)
        entries = content if isinstance(content, dict) else dict(enumerate(map(benchmarks.triple, content), 1))
        if odd := [key for key, entry in entries.items() if not isinstance(entry, dict)]:
            raise InputError(f"{source}, entry {odd[0]!r:.40} is unlike the others. Give it an image and its captions.")
        return _table(pd.DataFrame(list(entries.values()), dtype=object)).set_axis(list(map(repr, entries)))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*as caption, and not")  # the others are read as true captions too
        table = data.read_table(source, _HEADERS)
    if "image_1" in table and "caption_1" not in table and "caption" in table:
        table = table.rename(columns={"caption": "caption_1"})
    pictures = [column for column in table if "image" in column and isinstance(table[column].iloc[0], dict)]
    return table.assign(**{column: table[column].map(unembedded) for column in pictures})


def _rows(table: pd.DataFrame, where: str) -> pd.DataFrame:
    """A trial for each row, with its picture still to be found."""
    false, true = ([column for column in table if pattern.fullmatch(column)] for pattern in (_NEGATIVE, _TRUE))
    if missing := [name for name in ("image", "caption") if name not in table] + ["negative"] * (not false):
        raise data.missing_columns(table, where, missing)
    require_filled(table, ["image", "caption"], where)
    truths, negatives = _texts(table, sorted(true, key="caption".__ne__), where), _texts(table, false, where)
    for row, own, others in zip(table.index, truths, negatives, strict=True):
        if not set(own).isdisjoint(others):
            warnings.warn(f"{where}, row {row}: a negative is the caption itself, so it is a sure miss.", stacklevel=3)
    columns = {"image": data.texts(table.image), **_kinds(table, where), "caption": [own[0] for own in truths]}
    columns |= {"negatives": negatives} | {name: data.texts(table[name]) for name in ["path"] if name in table}
    if max(map(len, truths)) > 1:
        columns["paraphrases"] = [own[1:] for own in truths]
    if set(BOX) <= set(table):
        columns |= {name: data.numbers(table[name], where) for name in BOX}
    if "setting" in table:  # a benchmark's trials, or those that were written here and saved
        columns |= {name: data.numbers(table[name], where) for name in TRIAL_NUMBERS if name in table}
        columns |= {name: data.texts(table[name]).replace("", None) for name in _SAVED_NAMES if name in table}
        columns["setting"] = respelt(table.setting)
    return pd.DataFrame(columns | _facets(table, [*columns, *true, *false], where))


def _kinds(table: pd.DataFrame, where: str) -> dict[str, object]:
    """Each row's level, setting, skill and counts, as far as the table gives them."""
    require_filled(table, table.columns.intersection(["skill", "level", *COUNTS]), where)
    skill = respelt(table.skill) if "skill" in table else POOLED
    counts = {count: data.numbers(table[count], where, whole=True) for count in COUNTS if count in table}
    kinds = {"level": POOLED, "setting": "pair", "skill": skill, "part": range(len(table))}
    if counts:
        if "skill" not in table:
            raise data.missing_columns(table, where, ["skill"], "Slopes on the counts need it. Add it, or drop them.")
        found = pd.DataFrame(counts).reindex(columns=COUNTS, fill_value=0)
        letters = np.where(found > 0, [kind[0].upper() for kind in SKILLS], "")
        kinds |= {"level": list(map("".join, letters)), "complexity": found.sum(axis=1), "setting": "skill", **found}
    return kinds | ({"level": respelt(table.level)} if "level" in table else {})


def _facets(table: pd.DataFrame, read: Sequence[str], where: str) -> dict[str, pd.Series]:
    """The columns that were not `read`, to group by. One that would change the score is refused."""
    others = [column for column in table if column not in read]
    if odd := [name for name in others if any(each.fullmatch(name) for each in (_UNKNOWN_RULE, _NEGATIVE, _TRUE))]:
        raise InputError(
            f"{where}: the column {data.header_of(table[odd[0]])!r} would change the score, by a rule that is not "
            "known. Apply it to the rows and drop it, or rename it if it is only a note."
        )
    return {f"own_{name}" if name in _RESERVED else name: data.texts(table[name]) for name in others}


def _texts(table: pd.DataFrame, columns: list[str], where: str) -> list[list[str]]:
    """Each row's distinct texts in some columns."""
    rows = [[text for cell in cells for text in _texts_in(cell)] for cells in table[columns].to_numpy(object)]
    if not all(rows):
        row, headers = table.index[rows.index([])], " or ".join(data.header_of(table[column]) for column in columns)
        raise InputError(f"{where}, row {row}: {headers} is empty. Fill it in, or drop the row.")
    return [list(dict.fromkeys(texts)) for texts in rows]


def _texts_in(cell: object) -> list[str]:
    """One text or a list of them, which a CSV file holds as JSON or as Python prints it."""
    if isinstance(cell, str) and re.fullmatch(r"""\[\s*(["'].*["'],?\s*)?\]""", cell.strip(), re.DOTALL):
        cell = list(map(ast.literal_eval, re.findall(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", cell)))
    items = list(cell) if isinstance(cell, list | tuple | np.ndarray) else [cell]
    return [text for item in items if pd.notna(item) is not False and (text := str(item).strip())]


def _groups(table: pd.DataFrame, columns: list[str], name: str, where: str) -> pd.DataFrame:
    """Two trials for each row: each image with its own caption, and the other's as the negative."""
    require_filled(table, columns, where)
    cells = [data.texts(table[column]) for column in columns]
    group = [f"{Path(name).stem} {number}" for number in range(len(table))]
    shared = _kinds(table, where) | {"group": group, "cluster": group}
    shared |= _facets(table, [*columns, "skill", "level", *COUNTS], where)
    halves = []
    for own in (0, 1):
        texts = {"caption": cells[2 + own], "negatives": [[text] for text in cells[3 - own]]}
        halves.append(pd.DataFrame({"image": cells[own], **shared, "part": own, **texts}).reset_index(drop=True))
    return pd.concat(halves).sort_index(kind="stable")
