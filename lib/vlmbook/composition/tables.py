"""The columns of trials and of their scores, and the checks that a user's table goes through."""

from collections.abc import Iterable, Sequence
from os.path import commonprefix
from pathlib import Path

import numpy as np
import pandas as pd

from vlmbook import data
from vlmbook.data.files import PathLike
from vlmbook.data.results import as_scores, stamp
from vlmbook.errors import InputError

SKILLS = ["object", "attribute", "relation"]
COUNTS = ["objects", "attributes", "relations"]
LEVELS = {name: tuple(skill for skill in SKILLS if skill[0].upper() in name) for name in ("O", "OA", "OR", "OAR")}
CAPTION = ["image", "level", "complexity"]  # together, these name one caption
KEYS = [*CAPTION, "setting", "skill", "part"]  # and these, one trial
COLUMNS = [*KEYS, *COUNTS, "caption", "negatives", "path"]
TRIAL_NUMBERS = ["complexity", "part", "parts", "position", "version", "sample_weight"]
RUN = ["model", "dataset", "run", "seed"]  # these name one pass over the trials
BOX = ["bbox_x", "bbox_y", "bbox_w", "bbox_h"]  # the part of the picture that a trial is about
NEGATIVES = 4  # in a skill trial
POOLED = "all"  # the level or skill that spans every other
TIE = 1e-6  # Scores closer than this differ only by rounding, as when a model's context cuts off the changed word.
TITLES = {"tri_he": "Tri-HE photos", "drawn": "drawn scenes", "gqa": "GQA", "visual_genome": "Visual Genome"}
MARKS = "bad_trials.csv"
# Each design's `version`. Its trials never change, since results that were stored without text are matched to them.
DESIGNS = {"paper": 1, "natural": 2}

_SETTINGS = ["skill", "ladder", "composed", "decomposed", "pair"]
_ORDER = {name: place for place, name in enumerate([*LEVELS, *SKILLS, *COUNTS, POOLED])}
_NUMBERS = [*TRIAL_NUMBERS, *COUNTS, "choices", "chance", "digest", "score", "similarity", "margin", "beaten", "rival"]
_NUMBERS += ["perplexity", "hardest"]
_TRUTHS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0, "1": 1.0, "0": 0.0, "1.0": 1.0, "0.0": 0.0}


def read_results(path: PathLike | pd.DataFrame, *, model: str | None = None) -> pd.DataFrame:
    """Scores from a table of trial results, such as one exported from here or scored by another program.

    `model` names the column of models' names, if it is not called that.
    """
    needed = ["model", "image", "level", "skill", *COUNTS, "correct"]
    where = "The table" if isinstance(path, pd.DataFrame) else path
    table = data.read_table(path, required=needed, named={"model": model})
    require_filled(table, needed, where)
    table["model"] = data.names(table["model"])
    for column in table.columns.intersection(_NUMBERS):
        table[column] = data.numbers(table[column], where=where)
    for column in table.columns.intersection(["correct", "truncated"]):
        truths = data.texts(table[column]).str.lower().map(_TRUTHS)
        if truths.isna().any():
            row, header = truths.isna().idxmax(), data.header_of(table[column])
            raise InputError(f"{where}, row {row}: {header} is {table[column][row]!r}. Write true or false.")
        table[column] = truths.astype(bool)
    for column in table.columns.intersection(["level", "skill", "setting"]):
        table[column] = respelt(table[column])
    scores = scored(table)
    return scores if isinstance(path, pd.DataFrame) or "origin" in table else stamp(scores, Path(path))


def require_filled(table: pd.DataFrame, columns: Iterable[str], where: object) -> None:
    """Refuse a table from `read_table` in which one of these columns has an empty cell."""
    for column in columns:
        if (empty := data.texts(table[column]) == "").any():
            header = data.header_of(table[column])
            raise InputError(f"{where}, row {empty.idxmax()}: {header} is empty. Fill it in, or drop the row.")


def respelt(column: pd.Series) -> pd.Series:
    """Levels, skills or settings as they are spelt here, whatever their capitals. Other names stay as they are."""
    known = {name.lower(): name for name in [*LEVELS, *SKILLS, POOLED, *_SETTINGS]}
    names = data.names(column)
    return names.str.lower().map(known | dict(zip(COUNTS, SKILLS, strict=True))).fillna(names)


def checked(table: pd.DataFrame, needed: Sequence[str], settings: Sequence[str] = ()) -> pd.DataFrame:
    """The rows of trials or results that belong to `settings`, once they have the columns and values needed."""
    remedy = "Pass trials from write_trials or read_trials to score, and its results to the rest."
    if not isinstance(table, pd.DataFrame):
        raise InputError(f"Expected a table, not a {type(table).__name__}. {remedy}")
    table = table.copy(deep=False)
    table.attrs = {}  # pandas copies them into every slice
    for column in table.columns.intersection(["dataset", "setting", "choices"]):  # grouping would drop such rows
        if (blank := table[column].isna()).any():
            raise InputError(f"Row {blank.idxmax()} has no {column!r}, though others do. Give every row one.")
    if settings and "setting" in table:
        table = table[table.setting.isin(settings)]
    if table.empty:
        raise InputError(f"The table has no {' or '.join(settings) + ' ' if settings else ''}trials. {remedy}")
    if missing := [column for column in needed if column not in table]:
        raise InputError(f"The table has no column {', '.join(map(repr, missing))}. {remedy}")
    for column in needed:
        if (blank := table[column].isna()).any():
            raise InputError(f"Row {blank.idxmax()} has no value for {column!r}. Fill it in, or drop the row.")
        if column in (*COUNTS, "correct") and table[column].infer_objects().dtype.kind not in "biuf":
            raise InputError(f"The column {column!r} holds text. Read the file with composition.read_results.")
    return table.reset_index(drop=True)


def scored(results: pd.DataFrame, needed: Sequence[str] = (), settings: Sequence[str] = ()) -> pd.DataFrame:
    """`checked` results as a scores table, with a guesser's `chance`. `score` follows `correct`."""
    results = checked(results, ["model", "image", "correct", *needed], settings)
    if "complexity" not in results and set(COUNTS) <= set(results):
        results["complexity"] = results[COUNTS].sum(axis="columns")
    if not results.correct.astype(float).between(0, 1).all():
        raise InputError("The column 'correct' has values outside 0 to 1. Write true or false, or 1 or 0.")
    if "item" not in results:
        results = as_scores(results.assign(setting=results.get("setting", "skill")), "own data")
        repeat = results.groupby([*results.columns.intersection(RUN), "item"], sort=False, dropna=False).cumcount()
        results["item"] = results["item"].mask(repeat > 0, results["item"] + "/" + repeat.astype(str))
    chance = 1 / results.get("choices", pd.Series(NEGATIVES + 1, results.index))
    return results.assign(score=results.correct.astype(float), chance=results.get("chance", chance).fillna(chance))


def with_partners(trials: pd.DataFrame, chosen: pd.Series) -> pd.Series:
    """The chosen trials, and those that mean nothing without them: of the same integration caption, ladder or group."""
    if {"setting", *CAPTION} <= set(trials):
        integration = trials.setting.isin(["composed", "decomposed"])
        keys = [trials[key] for key in trials.columns.intersection(["dataset", *CAPTION])]
        chosen = chosen | (integration & (chosen & integration).groupby(keys, dropna=False).transform("any"))
    for series in trials.columns.intersection(["ladder", "group"]):
        chosen = chosen | trials[series].isin(trials[series][chosen].dropna())
    return chosen


def flattened(trials: pd.DataFrame) -> tuple[list[str], np.ndarray]:
    """Every candidate, each caption before its negatives, and the row number of the trial that each belongs to."""
    pairs = zip(trials.caption.tolist(), trials.negatives.tolist(), strict=True)
    texts = [text for caption, negatives in pairs for text in (caption, *negatives)]
    return texts, np.repeat(np.arange(len(trials)), trials.negatives.map(len).to_numpy() + 1)


def bracketed(caption: str, negative: str) -> str:
    """A negative with brackets around the words in which it differs from the caption."""
    true, false = caption.split(), negative.split()
    start = len(commonprefix([true, false]))
    end = len(false) - len(commonprefix([true[start:][::-1], false[start:][::-1]]))
    return " ".join([*false[:start], f"[{' '.join(false[start:end])}]", *false[end:]])


def with_chosen(results: pd.DataFrame) -> pd.DataFrame:
    """Results with the text that won. A negative has its changed words in brackets."""
    rows = zip(*(results[name].tolist() for name in ("caption", "negatives", "rival", "correct")), strict=True)
    return results.assign(chosen=[true if hit else bracketed(true, false[int(at)]) for true, false, at, hit in rows])


def in_order(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """Rows sorted by `columns`: levels, skills and counts in the paper's order, other names as they first appear."""

    def rank(column: pd.Series) -> pd.Series:
        values = sorted(column.unique(), key=lambda value: _ORDER.get(value, len(_ORDER)))
        return column if column.dtype.kind in "biuf" else column.astype(object).map(values.index)

    return table.sort_values(list(columns), key=rank, kind="stable", ignore_index=True)
