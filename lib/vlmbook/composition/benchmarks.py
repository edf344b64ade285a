"""Each benchmark's layout and rule, as its authors distribute it."""

import re
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.composition.pictures import Places, with_paths
from vlmbook.composition.tables import COLUMNS, POOLED, SKILLS
from vlmbook.data.files import PathLike, files_under
from vlmbook.errors import InputError

_SUGARCREPE = re.compile(r"(?:add|replace|swap)_(obj|att|rel)\w*")
_WHATSUP = {"controlled_images": "WhatsUp_A", "controlled_clevr": "WhatsUp_B"}
# The files to take from a folder that holds any of them.
SUBSET = re.compile(rf"{_SUGARCREPE.pattern}|test([-_].*)?|examples|controlled_\w+_dataset|(coco|vg)_qa_\w+")
_COMPASS_LEVELS = {"l2-OA": "OA", "l2-OR": "OR", "l3": "OAR"}


def under_its_rule(table: pd.DataFrame, file: str, where: str) -> tuple[pd.DataFrame, str]:
    """The entries of a file that count, with their `dataset`, and why any others do not."""
    stem, columns = Path(file).stem, set(table)
    if columns & {"mturk", "mturk_caption"}:
        return _valse(table, stem, where), "fewer than two of VALSE's three annotators chose the caption alone"
    if {"bbox_x", "false_caption"} <= columns and columns & {"relation_name", "attributes"}:
        return _aro(table, where), "ARO's average leaves out symmetric or rare relations, and rare attribute pairs"
    if "caption_options" in columns:
        return _whatsup(table, file, where), ""
    if kind := _SUGARCREPE.fullmatch(stem):
        skill = next(skill for skill in SKILLS if skill.startswith(kind[1]))
        named = {"dataset": "sugarcrepe_pp" if "caption2" in columns else "sugarcrepe", "level": stem, "skill": skill}
    elif {"collapsed_tag", "image_0"} <= columns:
        named = {"dataset": "winoground", "skill": table.collapsed_tag}
    elif {"caption_source", "image_source", "image_2"} <= columns:
        named = {"dataset": "colorswap", "level": stem, "skill": "attribute"}
    else:
        named = {"dataset": file}
    return table.assign(**{name: value for name, value in named.items() if name not in columns}), ""


def _valse(table: pd.DataFrame, stem: str, where: str) -> pd.DataFrame:
    column = table["mturk" if "mturk" in table else "mturk_caption"]
    votes = data.texts(column).str.extract(r"""(?:^|caption["']:[\s"']*)(\d+)""")[0].astype(float)
    if votes.isna().any() or votes.max() < 2:
        raise InputError(f"{where}: each entry needs its votes under mturk, and some entry two for its caption.")
    valid = table[votes >= 2].rename(columns={"dataset": "source", "linguistic_phenomena": "skill"})
    return valid.assign(dataset="valse", level=stem)


def _aro(table: pd.DataFrame, where: str) -> pd.DataFrame:
    """ARO averages over relations, or over pairs of attributes, so each of those gets the same weight in all."""
    facts = data.manifest("aro").facts
    if "relation_name" in table:
        table = table.assign(level="VG_Relation", skill="relation", kind=data.texts(table.relation_name))
        counted = ~table.kind.isin(facts["relations_left_out"])
    else:
        table = table.assign(level="VG_Attribute", skill="attribute", kind=data.texts(table.attributes.map(list)))
        counted = table.groupby("kind").kind.transform("size") >= facts["least_cases_of_a_pair"]
    if not counted.any():
        warnings.warn(f"{where} is too small a part of ARO for its rule, so every entry counts alike.", stacklevel=4)
    weight = 1 / table.groupby("kind").kind.transform("size") if counted.any() else 1
    table = table.drop(columns="attributes", errors="ignore")
    table = table.assign(dataset="aro", setting="pair", sample_weight=weight)
    return table[counted] if counted.any() else table


def triple(entry: object) -> dict[str, object] | None:
    """An entry of What'sUp's COCO and GQA files: an image's id, its caption and a negative."""
    return {"image": entry[0], "caption_options": entry[1:]} if isinstance(entry, list) and len(entry) > 2 else None


def _whatsup(table: pd.DataFrame, file: str, where: str) -> pd.DataFrame:
    """The first option is the true one. A controlled photo's name gives its `set` of four, and its `pair` in that."""
    options = table.pop("caption_options")
    if "image" not in table or not options.map(pd.api.types.is_list_like).all():
        raise InputError(f"{where}: each entry needs an image and a list of caption_options, the true one first.")
    for column in table.columns.intersection(["label", "answer", "target", "correct", "correct_index"]):
        if (data.texts(table[column]) != "0").any():
            raise InputError(f"{where}: {column!r} may name the true option. Put that option first, and drop it.")
    table, image = table.assign(caption=options.str[0], negatives=options.str[1:]), data.texts(table.image)
    about = {"dataset": "whatsup", "skill": "relation", "setting": "pair"}
    if subset := re.match(r"(coco|vg)_qa_(one|two)", file):
        image = "val2017/" + image.str.zfill(12) if subset[1] == "coco" else "vg_images/" + image
        return table.assign(**about, level=subset[0].upper(), image=image + ".jpg")
    named = image.str.extract(rf"(({'|'.join(_WHATSUP)})/([^_/]+)_([^_/]+)_(?:[^/]*_)?([^_/]+)\.\w+)$")
    if named[0].isna().any():
        return table.assign(dataset=file)
    objects = named[1] + " " + named[2] + " " + named[4]
    pair = objects + named[3].isin(["left", "right"]).map({True: " across", False: " along"})
    return table.assign(**about, level=named[1].map(_WHATSUP), image=named[0], pair=pair, set=objects, cluster=objects)


def read_compass(folder: PathLike, images: Places = None) -> pd.DataFrame:
    """COMPASS's integration trials, laid out as those of `write_trials`. `images` holds the photos.

    A caption may have more or fewer negatives or `parts` than its complexity. Its chance is then its own, and its
    counts are unknown unless it has a part for each primitive.
    """
    folder, rows, lacking = Path(folder).expanduser(), list[tuple](), 0
    for name, level in _COMPASS_LEVELS.items():
        captions, negatives = folder / "gt-caption" / name, folder / "compositional-integration" / name
        files = files_under(captions, deep=False) if captions.is_dir() else []
        for file in (file for file in files if file.suffix == ".json"):
            composed, decomposed = negatives / "composed" / file, negatives / "decomposed" / file
            wholes, parts = _by_complexity(composed, list), _by_complexity(decomposed, list)
            for size, caption in _by_complexity(captions / file, str).items():
                if size in wholes and size in parts:
                    its_parts = [_compass_part(part, decomposed) for part in parts[size]]
                    rows += _compass_rows((file.stem, level, size), caption, wholes[size], its_parts)
                else:
                    lacking += 1
    if not rows:
        raise InputError(f"{folder} holds no COMPASS trials. Its layout: {data.manifest('compass').layout}")
    trials = pd.DataFrame(rows, columns=[*COLUMNS[:-1], "parts"]).assign(dataset="compass")
    whole = trials[trials.setting == "composed"]
    if uneven := ((whole.negatives.map(len) != whole.complexity) | (whole.parts != whole.complexity)).sum():
        warnings.warn(
            f"{uneven:,} of {len(whole):,} captions have more or fewer negatives or parts than their complexity. They "
            "are kept, each with its own chance. The authors' script skips one with another number of negatives.",
            stacklevel=2,
        )
    return with_paths(trials, images, folder, [("caption", "it lacks composed or decomposed negatives", lacking)])


def _by_complexity(file: Path, kind: type) -> dict:
    content = data.read_json(file) if file.is_file() else {}
    if not isinstance(content, dict) or not all(n.isdecimal() and isinstance(content[n], kind | None) for n in content):
        raise InputError(f"{file} is not in COMPASS's layout, which is keyed by complexity. Download it again.")
    return {int(key): value for key, value in content.items() if value}


def _compass_part(part: object, file: Path) -> tuple[str, str, list[str]]:
    """Its skill, caption and negatives."""
    entry = part if isinstance(part, dict) else {}
    captions = [key for key, value in entry.items() if isinstance(value, list) and value]
    if len(captions) != 1 or entry.get("replaced") not in SKILLS:
        raise InputError(f"{file}: {part!r:.60} is not a caption with its negatives and what was 'replaced'. Mend it.")
    return entry["replaced"], captions[0], entry[captions[0]]


def _compass_rows(key: tuple[str, str, int], caption: str, negatives: list[str], parts: list[tuple]) -> Iterator[tuple]:
    skills = [skill for skill, *_ in parts]
    counts = [skills.count(skill) if len(parts) == key[-1] else None for skill in SKILLS]
    yield *key, "composed", POOLED, 0, *counts, caption, negatives, len(parts)
    for number, (skill, *texts) in enumerate(parts, 1):
        yield *key, "decomposed", skill, number, *counts, *texts, len(parts)
