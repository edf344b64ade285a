"""Per-item scores, from plain tables, saved predictions or a harness's logs."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from os.path import commonprefix
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from vlmbook.data import harnesses
from vlmbook.data.cells import as_list, header_of, names, numbers, plain_name, texts, without_reasoning
from vlmbook.data.files import PathLike, unpack
from vlmbook.data.logs import Log, NoScores, latest_runs, scored, state_choice, usually_higher
from vlmbook.data.results import stamp
from vlmbook.data.tables import Schema, missing_columns, read_table, refuse, tables_under
from vlmbook.errors import InputError, listed

Source: TypeAlias = Path | pd.DataFrame
Table = tuple[Path | None, pd.DataFrame]  # a file, if there is one, and its rows

_IDS = ["item", "example_id", "question_id", "sample_id", "item_id", "prompt_id", "id", "uid", "index"]
_IMAGES = ["file_name", "filename", "image_path", "image_id", "media_url", "image_url"]
_COLUMNS = {
    "model": ["model_name", "model_id", "system"],
    "dataset": ["benchmark"],
    "instruction": _IDS,
    "run": ["seed", "repeat"],
    "image": _IMAGES,
    "prediction": ["predicted_class", "predicted_label", "pred"],
    "confidence": ["predicted_probability", "probability", "prob"],
    "answer": ["generation", "response", "output"],
    "reference": ["target", "ground_truth"],
    "family": ["category", "instruction_category"],
}
_PICTURES = ["image", *_IMAGES, "file", "path"]
_ITEM = {"item": [*_IDS, *_PICTURES, "instruction"]}  # of a table that describes the items
_LABELS = _ITEM | {"label": ["class", "true_label", "target", "ground_truth"]}
_MEASURED = ["model", "score", "origin", "path", "image", "correct", "prediction", "confidence"]
_SCORES = ["score", "rating", "grade", "correct", "is_correct", "hit", "accuracy"]
_KEYS = ["model", "dataset", "item", "run"]
_TEXTS = ["model", "dataset", "item", "instruction", "cluster", "family", "prompt", "image", "answer", "reference"]


def read_scores(
    path: PathLike | pd.DataFrame | Iterable[PathLike],
    *,
    score: str | Sequence[str] | None = None,
    instruction: str | None = None,
    model: str | None = None,
    labels: PathLike | pd.DataFrame | None = None,
    metadata: PathLike | pd.DataFrame | None = None,
) -> pd.DataFrame:
    """A row for each `model`, `dataset` and `item`, with its `score`, `metric`, `higher_is_better` and other columns.

    It reads a table, a folder with a file for each model, and the logs of lmms-eval, lm-evaluation-harness, VLMEvalKit
    and inspect_ai, where the score is the one that reproduces the harness's own summary. A blank score stays blank.
    `score`, `instruction` (the item's id) and `model` name those columns; `score` may list one for each task.
    With `labels`, a table of each item's true class, the files hold predictions, and a score is a hit.

    `metadata` is a table whose columns describe each `item` or `image`, and are added to its rows. One that it lacks
    gets blanks, which `slices` counts as missing. Scores that vlmbook made or has read only gain those columns.

    >>> scores = vb.read_scores("logs/", score="exact_match", metadata="cameras.csv")
    """
    as_they_are = not (score or instruction or model) and labels is None
    if as_they_are and isinstance(path, pd.DataFrame) and {"item", "score"} <= set(path) and _has_origin(path):
        scores = path.copy()
    else:
        sources = [source for each in as_list(path) for source in _sources(each, but=[labels, metadata])]
        scores = _scores_in(sources, as_list(score), {"instruction": instruction, "model": model}, labels)
    if not _has_origin(scores):
        scores = scores.rename(columns={"origin": "item_origin"})  # the user's own, such as a country
        if files := [Path(each).absolute().name for each in as_list(path) if not isinstance(each, pd.DataFrame)]:
            stamp(scores, f"read from {listed(files, most=3, quote=False)}")
    return scores if metadata is None else _with_metadata(scores, read_table(metadata, _ITEM, ["item"]))


def _has_origin(scores: pd.DataFrame) -> bool:
    origins = scores["origin"].dropna().unique() if "origin" in scores else []
    return len(origins) > 0 and all(re.match("measured|recorded|published|read from", str(each)) for each in origins)


def _scores_in(
    sources: list[Source], score: list[str], named: dict[str, str | None], labels: PathLike | pd.DataFrame | None
) -> pd.DataFrame:
    wanted = list(map(plain_name, score))
    truth = None if labels is None else read_table(labels, _LABELS, ["item", "label"])
    logs, tables = _read(sources, wanted, may_be_logs=truth is None)
    left_out: list[NoScores] = []
    plain, parts = [], []
    for file, table in tables:
        with _noting(left_out):
            plain.append((file, _plain(table, str(file or "The table"), named, wanted, truth)))
    for runs in latest_runs(logs, left_out):
        with _noting(left_out):
            rows = scored(runs, wanted)
            item = rows.get(plain_name(named["instruction"] or "item"), rows["item"])
            parts.append(rows.assign(item=item, family=rows.get("category")))
    if not plain and not parts:
        raise InputError(str(left_out[-1]) if left_out else "No file of scores was given. Give a table or a folder.")
    for reason in left_out:
        warnings.warn(f"Left out: {reason}", stacklevel=2)
    return _tidied(pd.concat(_named_by_file(plain) + parts, ignore_index=True))


@contextmanager
def _noting(left_out: list[NoScores]) -> Iterator[None]:
    try:
        yield
    except NoScores as reason:
        left_out.append(reason)


def _sources(given: PathLike | pd.DataFrame, *, but: list[object]) -> Sequence[Source]:
    if isinstance(given, pd.DataFrame):
        return [given]
    path = Path(given).expanduser()
    folder = unpack(path) if path.suffix.lower() == ".zip" else path
    if not folder.is_dir():
        return [path]
    others = {Path(each).expanduser().resolve() for each in but if isinstance(each, str | Path)}
    files = [file for file in tables_under(folder, also=".eval") if file.resolve() not in others]
    if not (files := [file for file in files if not harnesses.is_bookkeeping(file.relative_to(folder))]):
        raise InputError(f"{path} holds no per-item results. Give a folder of tables, or of a harness's logs.")
    return files


def _read(sources: list[Source], wanted: list[str], may_be_logs: bool) -> tuple[list[Log], list[Table]]:
    """The harnesses' logs, and the other tables."""
    logs: list[Log] = []
    tables: list[Table] = [(None, read_table(each)) for each in sources if isinstance(each, pd.DataFrame)]
    for file in sorted((each for each in sources if isinstance(each, Path)), key=harnesses.may_be_summary):
        if harnesses.is_inspect_log(file):
            logs.append(harnesses.read_inspect(file))
        elif not (harnesses.may_be_summary(file) and any(log.path.parent == file.parent for log in logs)):
            table = read_table(file, dict.fromkeys([*_SCORES, *_COLUMNS, *_IDS, *_IMAGES], ()))
            found = harnesses.read(file, table, wanted) if may_be_logs else []
            logs += found
            tables += [] if found else [(file, table)]
    return logs, tables


def _plain(
    table: pd.DataFrame, where: str, named: dict[str, str | None], wanted: list[str], truth: pd.DataFrame | None
) -> pd.DataFrame:
    """A table's rows, with `item`, `score`, `metric` and `higher_is_better`."""
    rows = Schema(_COLUMNS, (), named).apply(table.rename(columns=table.attrs["headers"]), where)
    item = _item_column(rows, where, named=bool(named["instruction"]))
    rows["item"] = texts(rows[item]).str.normalize("NFC")
    columns = [name for name in wanted or _SCORES if name in rows]
    if "prediction" in rows and (truth is not None or ("label" in rows and not columns and not wanted)):
        rows = _with_hits(rows if truth is None else _labelled(rows, truth, where), where)
    elif truth is not None:
        raise NoScores(missing_columns(rows, where, ["prediction"]))
    elif columns:
        rows = _with_score(rows, columns[:1] if wanted or columns[0] == "score" else columns, where)
    else:
        remedy = "Name the column of scores with score=, or for predictions, give the true classes as labels=."
        raise NoScores(missing_columns(rows, where, wanted or ["score"], remedy))
    refuse(rows, rows["item"] == "", where, "the instruction is missing. Fill it in, or remove the row.")
    is_total = rows["item"].str.fullmatch("(?i)total|average|mean|overall") & (rows.index == rows.index[-1])
    refuse(rows, is_total, where, "{item!r} is a summary and no item. Remove the row.")
    if "model" in rows:
        refuse(rows, names(rows["model"]) == "", where, "the model's name is missing. Fill it in, or remove the row.")
    if {"model", "judgment", "turn"} <= set(rows):  # MT-Bench, where -1 is a failed grade and a second grade counts too
        again = rows.groupby(["model", "item", "turn"]).cumcount().map(lambda count: f"/{count + 1}" if count else "")
        rows = rows.assign(cluster=rows["item"], item=rows["item"] + "/" + texts(rows["turn"]) + again)
        rows["score"] = rows["score"].mask(rows["score"] == -1)
    elif item != "image" and "image" in rows and rows.duplicated(rows.columns.intersection(_KEYS)).any():
        rows["item"] = texts(rows["image"]) + "/" + rows["item"]  # one instruction, asked of several images
    if {"confidence", "label"} <= set(rows):
        rows["confidence"] = numbers(rows["confidence"], where)
    rows = rows.rename(columns={} if "prompt" in rows else {"question": "prompt"})
    return rows.drop(columns="instruction") if item == "instruction" else rows


def _with_score(rows: pd.DataFrame, columns: list[str], where: str) -> pd.DataFrame:
    """The rows with the first of these columns as their score."""
    header, *others = (header_of(rows[name]) for name in columns)
    state_choice(where, header, others)
    cells = texts(rows[columns[0]])
    words = cells.str.lower().map(harnesses.TRUTH).astype(float)
    scores = words.fillna(numbers(cells.mask(words.notna(), ""), where, header=header))
    rows = rows.assign(score=scores, metric=rows.get("metric", columns[0]))
    stated = texts(rows.get("higher_is_better", pd.Series("", rows.index))).str.lower()
    usual = rows["metric"].map({name: usually_higher(name) for name in rows["metric"].unique()})
    rows["higher_is_better"] = stated.map(harnesses.TRUTH | {"1": 1, "0": 0}).fillna(usual.astype(float)).astype(bool)
    if {"question", "answer", "prediction"} <= set(rows) and "reference" not in rows:  # so `answer` is the truth
        rows = rows.rename(columns={"answer": "reference"})
    return rows.rename(columns={} if "answer" in rows or "label" in rows else {"prediction": "answer"})


def _item_column(rows: pd.DataFrame, where: str, *, named: bool) -> str:
    """The column that pairs models. An id that only numbers several models' rows gives way to a prompt that repeats."""
    if named:
        return "instruction"
    present = [name for name in ("item", "instruction", "prompt", "question", "image", "path") if name in rows]
    if not present:
        raise NoScores(missing_columns(rows, where, ["instruction"], "Name the column of ids with instruction=."))
    several_models = "model" in rows and rows["model"].nunique() > 1
    if present[1:] and several_models and texts(rows[present[0]]).is_unique and not texts(rows[present[1]]).is_unique:
        taken, other = header_of(rows[present[1]]), header_of(rows[present[0]])
        warnings.warn(
            f"{where}: took {taken!r} as the item, and not {other!r}. To choose, use instruction=.", stacklevel=4
        )
        return present[1]
    return present[0]


def _described(rows: pd.DataFrame, table: pd.DataFrame, what: str) -> pd.DataFrame:
    """For each row, that of `table` for its item or image, or blanks. A file's name is enough if no two share it."""
    by_image = "image" in rows and plain_name(header_of(table["item"])) in _PICTURES
    table = table.drop(columns=["run", "seed", *rows.columns.intersection(_MEASURED)], errors="ignore")
    table = table.assign(item=names(table["item"])).query("item != ''")
    table = table[~table.astype(str).duplicated()]
    ours, theirs = names(rows["image" if by_image else "item"]), table["item"]
    our_files, their_files = (ids.str.replace(r".*[/\\]", "", regex=True) for ids in (ours, theirs))
    if our_files.nunique() == ours.nunique() and our_files.isin(their_files).sum() > ours.isin(theirs).sum():
        ours, theirs = our_files, their_files
    if "dataset" in table and "dataset" in rows and any(rows["dataset"]):
        ours, theirs = names(rows["dataset"]) + "/" + ours, names(table["dataset"]) + "/" + theirs
    if (twice := theirs.duplicated()).any():
        raise InputError(f"The {what} has rows that differ for {listed(theirs[twice].unique())}. Keep one each.")
    if not ours.isin(theirs).any():
        examples = (listed(ids.unique(), most=2) for ids in (ours, theirs))
        raise InputError("No item is in the {}: the scores name {}, and it names {}.".format(what, *examples))
    return table.set_axis(theirs).reindex(ours).set_axis(rows.index)


def _with_metadata(scores: pd.DataFrame, table: pd.DataFrame) -> pd.DataFrame:
    found = _described(scores, table.rename(columns={"origin": "item_origin"}), "metadata")
    found = found.drop(columns=["dataset", "item"], errors="ignore")
    added = {name: _typed(values.mask(texts(values) == "")) for name, values in found.items()}
    for name in scores.columns.intersection(found.columns):  # a blank erases nothing
        added[name] = added[name].astype(object).where(added[name].notna(), scores[name].to_numpy()).infer_objects()
    return scores.assign(**added)


def _labelled(rows: pd.DataFrame, truth: pd.DataFrame, where: str) -> pd.DataFrame:
    found = _described(rows, truth, "table of labels")
    refuse(rows, found["item"].isna(), where, "{item!r} is not among the labels. Add it there, or remove the row.")
    return rows.assign(**{name: found[name] for name in found if name == "label" or name not in rows})


def _with_hits(rows: pd.DataFrame, where: str) -> pd.DataFrame:
    """A prediction that is no label is taken for the one that differs only in capitals, underscores or zeros."""
    label, prediction = (names(rows[name]).str.removesuffix(".0") for name in ("label", "prediction"))
    known = set(label) - {""}
    spelt = {_loosely(each): each for each in sorted(known)}
    meant = {each: each if each in known else spelt.get(_loosely(each), each) for each in prediction.unique()}
    prediction = prediction.map(meant)
    predicted = set(prediction) - {""}
    offset = pd.to_numeric(prediction, errors="coerce") - pd.to_numeric(label, errors="coerce")
    off_by_one = max(offset.eq(1).mean(), offset.eq(-1).mean()) > offset.eq(0).mean() + 0.3  # counted from 0 and from 1
    if not known & predicted or (off_by_one and len(known) > 2 and predicted - known):
        raise InputError(
            f"{where}: its predictions ({listed(sorted(predicted), most=3)}) do not name the classes as the labels do "
            f"({listed(sorted(known), most=3)}). Use the same names or numbers in both."
        )
    hits = (label == prediction).astype(float).mask((label == "") | (prediction == ""))
    return rows.assign(label=label, prediction=prediction, score=hits, metric="accuracy", higher_is_better=True)


def _loosely(name: str) -> str:
    return re.sub(r"^0+(?=\d)", "", name.casefold().replace("_", " "))


def _named_by_file(tables: list[Table]) -> list[pd.DataFrame]:
    """The tables, in which one that names no model takes the part of its path that the others do not share."""
    paths = [(file or Path("model")).absolute().with_suffix("") for file, rows in tables if "model" not in rows]
    models = [path.name for path in paths]
    if len(set(models)) < len(set(paths)):
        shared = len(commonprefix([path.parts[:-1] for path in paths]))
        end = -1 if len(set(models)) == 1 else None
        models = ["/".join(path.parts[shared:end]) or path.name for path in paths]
    if len(set(models)) > 1 and (ending := commonprefix([name.split("_")[:0:-1] for name in models])):
        models = ["_".join(name.split("_")[: -len(ending)]) for name in models]
    unused = iter(models)
    return [rows if "model" in rows else rows.assign(model=next(unused)) for _, rows in tables]


def _tidied(scores: pd.DataFrame) -> pd.DataFrame:
    scores.attrs = {}
    scores = scores.loc[:, scores.notna().any() | (scores.columns == "score")].copy()
    for name in scores:
        if name in _TEXTS:
            scores[name] = texts(scores[name])
        elif not pd.api.types.is_numeric_dtype(scores[name]):
            scores[name] = _typed(scores[name])
    for name in scores.columns.intersection(["model", "dataset", "family"]):
        scores[name] = names(scores[name])
    if "answer" in scores:
        scores["answer"] = scores["answer"].map(without_reasoning)
    if "cluster" in scores:
        scores["cluster"] = scores["cluster"].mask(scores["cluster"] == "", scores["item"])
    scores["dataset"] = scores.get("dataset", "")
    scores["instruction"] = scores.get("instruction", scores["item"]).mask(lambda cell: cell == "", scores["item"])
    if scores["dataset"].nunique() > 1:  # the arena pairs battles by instruction, and groups them by family
        scores = scores.rename(columns={} if "category" in scores else {"family": "category"})
        scores = scores.assign(instruction=scores["dataset"] + "/" + scores["item"], family=scores["dataset"])
    if "run" in scores and scores.groupby("model")["run"].nunique().max() > 1:
        is_repeat = scores.duplicated(["model", "dataset", "item"]).any()  # and not a seed for each item
        scores = scores.rename(columns={} if is_repeat else {"run": "run_id"})
    _check_items(scores)
    first = [name for name in [*_KEYS, "score", "metric", "higher_is_better"] if name in scores]
    return scores[[*first, *scores.columns.drop(first)]]


def _typed(column: pd.Series) -> pd.Series:
    """Numbers as numbers, so that they go into a formula, unless that would lose a digit, as with the id 007."""
    cells = texts(column)
    distinct = pd.Series(cells[cells != ""].unique(), dtype=object)
    if distinct.empty or not distinct.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?(e[-+]\d+)?").all():
        return cells if pd.api.types.infer_dtype(column).startswith("mixed-") else column.infer_objects()
    return pd.to_numeric(cells.mask(cells == ""))


def _check_items(scores: pd.DataFrame) -> None:
    if (repeated := scores.duplicated(scores.columns.intersection(_KEYS))).any():
        model, item = scores.loc[repeated.idxmax(), ["model", "item"]]
        raise InputError(
            f"{repeated.sum():,} scores repeat a model and an item, first {model!r} on {item[:60]!r}. If they are "
            "different items, name the column of ids with instruction=, or add a column `dataset`. If they are "
            "repeats, number them in a column `run`. If a file is a copy, remove it."
        )
    everyone = set(scores["item"].unique().tolist())
    doubtful = sorted(item for item in everyone if re.fullmatch(r"0\d+", item) and str(int(item)) in everyone)
    items = [set(own) for _, own in scores.groupby("model")["item"]] if doubtful else []
    for padded in doubtful:
        if not any({padded, str(int(padded))} <= own for own in items):
            raise InputError(
                f"One model has the item {padded!r} where another has '{int(padded)}'. A spreadsheet may have dropped "
                "the zeros. Write the ids alike, so that they pair."
            )
