"""A user's marks on bad trials, kept in a CSV file. A mark holds for as long as the trial's image and text do."""

import re
import shutil
import warnings
from functools import partial
from pathlib import Path

import pandas as pd
from filelock import FileLock

from vlmbook import data
from vlmbook.composition.tables import MARKS, bracketed, checked, with_partners
from vlmbook.data.files import PathLike, existing_file
from vlmbook.data.results import digests
from vlmbook.display.browser import Browser, browse
from vlmbook.display.cards import Card, Text
from vlmbook.errors import InputError, listed

_COLUMNS = ["image", "digest", "caption"]


def review(trials: pd.DataFrame, marks: PathLike = MARKS) -> Browser:
    """Each trial with its photo, and buttons that mark it bad in the CSV file `marks` or take that back."""

    def card(trial: pd.Series) -> Card:
        negatives = [Text(bracketed(trial.caption, negative), "False", "muted") for negative in trial.negatives]
        is_bad = _matches(_read(path), str(trial.image), trial.digest).any()
        return Card(trial.get("path"), [Text(trial.caption, "True", "good"), *negatives], "Marked bad" * bool(is_bad))

    trials, path = checked(trials, ["image", "skill", "caption", "negatives"]), Path(marks).expanduser().absolute()
    buttons = {"Mark bad": partial(set_mark, path, bad=True), "Take back": partial(set_mark, path, bad=False)}
    return browse(trials.assign(digest=digests(trials)), by="skill", card=card, buttons=buttons)


def set_mark(path: Path, trial: pd.Series, bad: bool) -> None:
    """Mark a trial as bad, or take its mark back. Other kernels' marks and the user's own columns stay."""
    path, [digest] = path.resolve(), digests(trial.to_frame().T)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        marks = _read(path)
        headers, same = marks.attrs.get("headers", {}), _matches(marks, str(trial.image), digest)
        if bad and not same.any():
            cells = [re.sub(r"^(?=[-=+@])", "'", str(cell)) for cell in (trial.image, digest, trial.caption)]
            marks = pd.concat([marks, pd.DataFrame([cells], columns=_COLUMNS)])
        with data.publishing(path) as draft:
            (marks if bad else marks[~same]).rename(columns=headers).to_csv(draft, index=False, encoding="utf-8")
            if path.exists():
                shutil.copymode(path, draft)


def unmarked(trials: pd.DataFrame, path: PathLike | None) -> pd.DataFrame:
    """The trials that the file does not mark, with the number that it does as `marked_bad`."""
    if path is None or (str(path) == MARKS and not Path(path).exists()):
        return trials
    marks, texts = _read(existing_file(path)), digests(trials)
    keys, marked = pd.MultiIndex.from_arrays([_ids(trials.image), texts]), _keys(marks)
    # A spreadsheet can turn an id into a date, or round a digest. Such a row fits a trial by its other cell alone.
    captions = pd.MultiIndex.from_arrays([marked.get_level_values(0), marks.get("caption", marks.image)])
    same_text = marked.isin(texts, level=1) & ~marked.isin(keys.levels[0], level=0)
    same_caption = captions.isin(list(zip(keys.get_level_values(0), trials.caption, strict=True)))
    if len(rows := marks.index[~marked.isin(keys) & (same_text | same_caption)]):
        why = "marks no trial, though one has its text. If a spreadsheet changed its image or digest, mark it again"
        warnings.warn(f"{path}, row {listed(rows, quote=False)} {why}.", stacklevel=3)
    bad = with_partners(trials, pd.Series(keys.isin(marked), trials.index))
    if bad.all():
        raise InputError(f"{path} marks every one of these trials as bad. Take some marks back.")
    return trials[~bad].assign(marked_bad=bad.sum()).reset_index(drop=True)


def _read(path: Path) -> pd.DataFrame:
    """Every cell as it was written. A new file has no marks."""
    lines = path.read_bytes().strip().splitlines() if path.exists() else []
    if len(lines) > 1:
        return data.read_table(path, required=_COLUMNS[:2])
    headers = re.split("[,;\t]", lines[0].decode("utf-8-sig").replace('"', "")) if lines else []
    return pd.DataFrame(columns=[*_COLUMNS, *(name for name in headers if name.lower() not in _COLUMNS)])


def _keys(marks: pd.DataFrame) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([_ids(marks.image), data.numbers(marks.digest, "The marks", whole=True)])


def _matches(marks: pd.DataFrame, image: str, digest: int) -> pd.Series:
    return pd.Series(_keys(marks).isin([(_ids(pd.Series([image]))[0], digest)]), marks.index)


def _ids(images: pd.Series) -> pd.Series:
    """Without the apostrophe that guards a formula, or the leading zeros that a spreadsheet drops from a number."""
    return data.names(images).str.removeprefix("'").str.replace(r"^0*(\d+)(\.0+)?$", r"\1", regex=True)
