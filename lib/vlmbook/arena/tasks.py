"""A benchmark's tasks: an instruction, its images, a caption written for that instruction, and a reference answer."""

import hashlib
import json
import os
import re
import unicodedata
from collections import Counter, defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import pandas as pd

from vlmbook import data
from vlmbook.arena.battle_files import flags
from vlmbook.data.files import PathLike
from vlmbook.data.tables import refuse
from vlmbook.errors import InputError, Unreachable, unknown

SPLITS = {"single": "single_image_full_dataset.csv", "multi": "visit_bench_multi_images.csv"}
_VISIT_BENCH_HOST = "visit-instruction-tuning.s3.amazonaws.com"
COLUMNS = {
    "instruction": ["prompt", "question"],
    "image": ["images", "image_url", "image_urls", "image_id"],
    "family": ["instruction_category", "category"],
    "caption": ["image_dense_captions", "images_dense_captions", "image_dense_caption", "description"],
    "short_caption": ["images_blip2_captions"],
    "reference": ["gpt4_prediction"],  # not reference_output, which is the source dataset's own label
    "correct": ["human_ratings_gpt4_correct"],
    "caption_problem": ["human_ratings_problem_in_caption"],
}


def visit_bench(split: str = "single") -> pd.DataFrame:
    """Every row of VisIT-Bench's "single" or "multi" image set. `judgeable` picks those that battles are fought on."""
    if split not in SPLITS:
        raise unknown("split", split, SPLITS)
    return read_tasks(data.fetch("visit_bench", SPLITS[split]))


def read_tasks(path: PathLike | pd.DataFrame) -> pd.DataFrame:
    """Tasks from a table with `instruction`, `image` and `caption`, and perhaps `reference` and `family`.

    For several images, `image` and `caption` hold JSON lists. The result adds `task`, an id, and `images`, a list.
    """
    where = "The tasks" if isinstance(path, pd.DataFrame) else path
    table = data.read_table(path, COLUMNS, required=["instruction", "image", "caption"])
    tasks = pd.DataFrame({name: data.texts(table[name]) if name in table else "" for name in list(COLUMNS)[:6]})
    refuse(tasks, tasks["instruction"] == "", where, "the instruction is empty. Fill it in, or remove the row.")
    for column in ("caption", "short_caption"):
        tasks[column] = tasks[column].map(_numbered)
    too_long = tasks["caption"].str.len() > data.MAX_CAPTION_CHARS * tasks["image"].map(items).str.len().clip(1)
    refuse(tasks, too_long, where, f"the caption is past the limit of {data.MAX_CAPTION_CHARS:,} characters.")
    tasks = tasks.assign(
        family=data.names(tasks["family"]),
        images=tasks["image"].map(items),
        correct=flags(table, "correct", where) if "correct" in table else True,
        caption_problem=flags(table, "caption_problem", where) if "caption_problem" in table else False,
    )
    tasks.insert(0, "task", list(map(task_id, tasks["image"], tasks["instruction"])))
    return tasks


def judgeable(tasks: pd.DataFrame) -> pd.DataFrame:
    """The distinct tasks whose reference was rated correct, with no problem in the caption."""
    return tasks[tasks["correct"] & ~tasks["caption_problem"]].drop_duplicates("task")


def with_image_files(tasks: pd.DataFrame, folder: PathLike | None = None) -> pd.DataFrame:
    """The tasks, or any table with `image`, with `files`, the paths of their images, or None if one cannot be had.

    Images are looked for in `folder`, by relative path and then by name, if no other image has that name.
    VisIT-Bench's are otherwise downloaded.
    """
    if "images" not in tasks:
        tasks = tasks.assign(
            images=[items(cell) for cell in data.texts(tasks.get("image", pd.Series("", tasks.index)))]
        )
    root = Path(folder or ".").expanduser()
    if not root.is_dir():
        raise InputError(f"{root} is not a folder. Give the one that holds the images.")
    pinned, public = data.manifest("visit_bench").files, data.manifest("visit_bench_images").files
    namesakes = Counter(path[-1:] for path in {image_path(image) for images in tasks["images"] for image in images})

    @cache
    def find(image: str) -> Path | None:
        name = file_name(image) if namesakes[image_path(image)[-1:]] == 1 else image
        if local := next(filter(os.path.isfile, [root / image, root / name]), None):  # which allows for a long URL
            return local.absolute()
        with suppress(Unreachable):
            if f"images/{name}" in pinned:
                return data.fetch("visit_bench", f"images/{name}")
            if name in public:
                return data.fetch("visit_bench_images", name)
        return None

    found = [[find(image) for image in images] for images in tasks["images"]]
    return tasks.assign(files=pd.Series([files if all(files) else None for files in found], tasks.index, dtype=object))


def match_tasks(images: pd.Series, instructions: pd.Series, tasks: pd.DataFrame) -> pd.Series:
    """Each row's task: the exact one, or else the only one that fits with fewer folders or a damaged encoding."""
    ids = set(tasks["task"])
    by_name = defaultdict(list)
    for task in tasks.itertuples():
        by_name[tuple(map(file_name, items(task.image)))].append(task)

    def match(image: str, instruction: str) -> str:
        if (exact := task_id(image, instruction)) in ids:
            return exact
        given = items(image)
        close = {
            task.task
            for task in by_name[tuple(map(file_name, given))]
            if all(map(_same_image, given, items(task.image))) and _same_words(instruction, task.instruction)
        }
        return close.pop() if len(close) == 1 else ""

    return pd.Series(list(map(match, images, instructions)), images.index)


def _same_image(one: str, other: str) -> bool:
    """Whether one path ends with the other."""
    backwards = (reversed(image_path(image)) for image in (one, other))
    return all(a == b for a, b in zip(*backwards, strict=False))


def _same_words(written: str, instruction: str) -> bool:
    """A wrong encoding garbles the characters outside ASCII, or puts marks in place of a few and eats the next."""
    written, instruction = (" ".join(unicodedata.normalize("NFC", each).split()) for each in (written, instruction))
    garbled = (instruction.encode().decode(encoding, "replace") for encoding in ("utf-8", "cp1252", "latin-1"))
    if any(written.split() == each.split() for each in garbled):
        return True
    lost = sum(not character.isascii() for character in instruction)
    if not 0 < lost < min(12, len(instruction) / 4):
        return False
    first, *rest = re.split(r"[^\x00-\x7f]+", instruction)
    marks = r"""[_?'"\ufffd-]{1,6}"""
    pattern = re.escape(first) + "".join(f"{marks}(?:{re.escape(kept[:1])})?{re.escape(kept[1:])}" for kept in rest)
    return bool(re.fullmatch(pattern, written))


def task_id(image: str, instruction: str) -> str:
    """A hash of the images' paths and the instruction, however its spaces and accents are encoded."""
    key = [["/".join(image_path(each)) for each in items(image)], unicodedata.normalize("NFC", instruction).split()]
    return hashlib.sha256(json.dumps(key).encode()).hexdigest()[:12]


def image_path(image: str) -> tuple[str, ...]:
    """An image's folders and name. VisIT-Bench's own are known by name alone, with or without their URL."""
    parts = PurePosixPath(image.replace("\\", "/")).parts
    return parts[-1:] if _VISIT_BENCH_HOST in parts else parts


def file_name(image: str) -> str:
    return image.replace("\\", "/").rpartition("/")[2]


def items(cell: str) -> list[str]:
    """The strings in a JSON list, which VisIT-Bench pads with NaN. Any other cell is a list of one."""
    return list(_by_position(cell).values())


def _numbered(cell: str) -> str:
    captions = _by_position(cell)
    several = max(captions, default=1) > 1
    return "\n".join(f"Image {position}: " * several + caption for position, caption in captions.items())


def _by_position(cell: str) -> dict[int, str]:
    parsed = [cell]
    with suppress(ValueError, RecursionError):
        parsed = json.loads(cell) if cell.startswith("[") else parsed
    return {position: item for position, item in enumerate(parsed, 1) if isinstance(item, str) and item}
