"""Per-item scores, from plain tables, saved predictions or a harness's logs."""

import re
import warnings
from collections.abc import Iterable, Sequence
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from vlmbook.data import harnesses
from vlmbook.data.archives import unpack
from vlmbook.data.cells import header_of, names, numbers, plain_name, texts, without_reasoning
from vlmbook.data.columns import Schema, missing_columns
from vlmbook.data.files import PathLike
from vlmbook.data.harnesses import Log, Metric
from vlmbook.data.results import stamp
from vlmbook.data.selection import as_list
from vlmbook.data.tables import read_table, refuse, tables_under
from vlmbook.errors import InputError, listed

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
_LABELS = {"item": [*_IDS, "image", *_IMAGES, "path"], "label": ["class", "true_label", "target", "ground_truth"]}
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
) -> pd.DataFrame:
    """A row for each `model`, `dataset` and `item`, with its `score`, `metric`, `higher_is_better` and other columns.

    It reads a table, a folder with a file for each model, and the logs of lmms-eval, lm-evaluation-harness, VLMEvalKit
    and inspect_ai, where the score is the one that reproduces the harness's own summary. A blank score stays blank.
    `score`, `instruction` (the item's id) and `model` name those columns; `score` may list one for each task.
    With `labels`, a table of each item's true class, the files hold predictions, and a score is a hit.

    >>> scores = vb.read_scores("logs/", score="exact_match")
    """
    given, wanted = as_list(path), list(map(plain_name, as_list(score)))
    truth = None if labels is None else _labels(labels)
    labels_file = Path(labels).expanduser().resolve() if isinstance(labels, str | Path) else None
    logs: list[Log] = []
    tables: list[tuple[Path | None, pd.DataFrame]] = []
    left_out: list[InputError] = []
    for source in (source for each in given for source in _sources(each)):
        file = source if isinstance(source, Path) else None
        if file and harnesses.is_inspect_log(file):
            logs.append(harnesses.read_inspect(file))
        elif not (file and file.resolve() == labels_file):
            table = read_table(source, dict.fromkeys([*_SCORES, *_COLUMNS, *_IDS, *_IMAGES], ()))
            logs += (found := harnesses.read(file, table, wanted) if file and truth is None else [])
            if not found:
                rows = _plain(
                    table, str(file or "The table"), {"instruction": instruction, "model": model}, wanted, truth
                )
                left_out.append(rows) if isinstance(rows, InputError) else tables.append((file, rows))
    parts = _named_by_file(tables) + _from_logs(logs, wanted, instruction, left_out)
    if not parts:
        raise left_out[0] if left_out else InputError("No file of scores was given. Give a table, or a folder of them.")
    for reason in left_out:
        warnings.warn(f"Left out: {reason}", stacklevel=2)
    scores = _tidied(pd.concat(parts, ignore_index=True))
    files = [Path(each).absolute().name for each in given if not isinstance(each, pd.DataFrame)]
    return stamp(scores, f"read from {listed(files, most=3, quote=False)}") if files else scores


def _sources(given: PathLike | pd.DataFrame) -> list[Path] | list[pd.DataFrame]:
    if isinstance(given, pd.DataFrame):
        return [given]
    path = Path(given).expanduser()
    folder = unpack(path) if path.suffix.lower() == ".zip" else path
    if not folder.is_dir():
        return [path]
    files = [file for file in tables_under(folder, also=".eval") if not harnesses.is_bookkeeping(file, folder)]
    if not files:
        raise InputError(f"{path} holds no per-item results. With lmms-eval, write them with --log_samples.")
    return files


# Plain tables


def _plain(
    table: pd.DataFrame, where: str, named: dict[str, str | None], wanted: list[str], truth: pd.DataFrame | None
) -> pd.DataFrame | InputError:
    """A table's rows with `item`, `score` and `metric`, or else why it has none."""
    rows = Schema(_COLUMNS, (), named).apply(table.rename(columns=table.attrs["headers"]), where)
    if (item := _item_column(rows, where, named=bool(named["instruction"]))) is None:
        return missing_columns(rows, where, ["instruction"], "Name the column of the items' ids with instruction=.")
    rows["item"] = texts(rows[item]).str.normalize("NFC")
    refuse(rows, rows["item"] == "", where, "the instruction is missing. Fill it in, or remove the row.")
    if "model" in rows:
        refuse(rows, names(rows["model"]) == "", where, "the model's name is missing. Fill it in, or remove the row.")
    columns = [name for name in wanted or _SCORES if name in rows]
    if truth is not None or (not columns and not wanted and {"prediction", "label"} <= set(rows)):
        if "prediction" not in rows:
            return missing_columns(rows, where, ["prediction"])
        rows = _with_hits(rows if truth is None else _labelled(rows, truth, where), where)
    elif not columns:
        remedy = "Name the column of scores with score=, or for predictions, give the true classes as labels=."
        return missing_columns(rows, where, wanted or ["score"], remedy)
    else:
        if columns[1:] and not wanted and columns[0] != "score":
            _state_choice(where, header_of(rows[columns[0]]), [header_of(rows[name]) for name in columns[1:]])
        cells = texts(rows[columns[0]])
        words = cells.str.lower().map(harnesses.TRUTH).astype(float)
        scores = words.fillna(numbers(cells.mask(words.notna(), ""), where, header=header_of(rows[columns[0]])))
        rows = rows.assign(score=scores, metric=rows.get("metric", columns[0]))
        rows = rows.rename(columns={} if "answer" in rows or "label" in rows else {"prediction": "answer"})
    if {"judgment", "turn"} <= set(rows):  # MT-Bench, which adds to its file when it grades again
        again = rows.groupby(["model", "item", "turn"]).cumcount().map(lambda count: f"/{count + 1}" if count else "")
        rows = rows.assign(cluster=rows["item"], item=rows["item"] + "/" + texts(rows["turn"]) + again)
        rows["score"] = rows["score"].mask(rows["score"] == -1)
    elif item != "image" and "image" in rows and rows.duplicated(rows.columns.intersection(_KEYS)).any():
        rows["item"] = texts(rows["image"]) + "/" + rows["item"]  # one instruction, asked of several images
    if "confidence" in rows:
        rows["confidence"] = numbers(rows["confidence"], where)
    stated = texts(rows.get("higher_is_better", pd.Series("", rows.index))).str.lower()
    usual = {name: Metric(str(name), rows).higher_is_better for name in rows["metric"].unique()}
    rows["higher_is_better"] = (
        stated.map(harnesses.TRUTH | {"1": 1, "0": 0}).fillna(rows["metric"].map(usual)).astype(bool)
    )
    rows = rows.rename(columns={} if "prompt" in rows else {"question": "prompt"})
    rows.attrs = {}
    return rows.drop(columns="instruction") if item == "instruction" else rows


def _item_column(rows: pd.DataFrame, where: str, *, named: bool) -> str | None:
    """The column that pairs models. An id that only numbers several models' rows gives way to a prompt that repeats."""
    if named:
        return "instruction"
    present = [name for name in ("item", "instruction", "prompt", "question", "image", "path") if name in rows]
    several_models = "model" in rows and rows["model"].nunique() > 1
    if present[1:] and several_models and texts(rows[present[0]]).is_unique and not texts(rows[present[1]]).is_unique:
        taken, other = header_of(rows[present[1]]), header_of(rows[present[0]])
        warnings.warn(
            f"{where}: took {taken!r} as the item, and not {other!r}. To choose, use instruction=.", stacklevel=4
        )
        return present[1]
    return next(iter(present), None)


def _state_choice(where: object, taken: str, others: Iterable[str]) -> None:
    choice = f"took {taken!r} as the score, and not {listed(others)}"
    warnings.warn(f"{where}: {choice}. To choose, give its name as score=.", stacklevel=4)


def _labels(source: PathLike | pd.DataFrame) -> pd.DataFrame:
    table = read_table(source, _LABELS, ["item", "label"])
    table = table.assign(item=texts(table["item"]).str.normalize("NFC")).drop_duplicates(["item", "label"])
    where = "The labels" if isinstance(source, pd.DataFrame) else source
    refuse(table, table.duplicated("item"), where, "{item!r} has a second label. Keep one.")
    return table.set_index("item")


def _labelled(rows: pd.DataFrame, truth: pd.DataFrame, where: str) -> pd.DataFrame:
    """The rows with the labels' columns, found by the item's name, or by its image's file name without the folder."""
    keys = rows["item"]
    if not keys.isin(truth.index).any():
        keys = texts(rows.get("image", keys)).str.replace(r".*[/\\]", "", regex=True)
        short = truth.index.str.replace(r".*[/\\]", "", regex=True)
        truth = truth.set_axis(short) if short.is_unique else truth
    refuse(rows, ~keys.isin(truth.index), where, "{item!r} is not among the labels. Add it there, or remove the row.")
    joined = truth.loc[keys].set_axis(rows.index)
    return rows.assign(**{name: joined[name] for name in joined if name == "label" or name not in rows})


def _with_hits(rows: pd.DataFrame, where: str) -> pd.DataFrame:
    label, prediction = (
        names(rows[name]).str.replace(r"^(\d+)\.0$", r"\1", regex=True) for name in ("label", "prediction")
    )
    known, predicted = set(label) - {""}, set(prediction) - {""}
    counted_apart = (
        len(known) > 2 and all(map(str.isdecimal, known)) and predicted == {str(int(each) - 1) for each in known}
    )
    if not known & predicted or counted_apart:
        raise InputError(
            f"{where}: its predictions ({listed(sorted(predicted), most=3)}) do not name the classes as the labels do "
            f"({listed(sorted(known), most=3)}). Use the same names or numbers in both."
        )
    hits = (label == prediction).astype(float).mask((label == "") | (prediction == ""))
    return rows.assign(label=label, prediction=prediction, score=hits, metric="accuracy")


def _named_by_file(tables: list[tuple[Path | None, pd.DataFrame]]) -> list[pd.DataFrame]:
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


# Harnesses' logs


def _from_logs(logs: list[Log], wanted: list[str], item: str | None, left_out: list[InputError]) -> list[pd.DataFrame]:
    """The rows of each model's latest run on each dataset. Logs that give none are added to `left_out`."""
    in_folder = {log.path.parent: set[str]() for log in logs}
    for log in logs:
        in_folder[log.path.parent].add(log.declared_model)
    latest: dict[str, dict[str, Log]] = {}
    for log in sorted(logs, key=lambda log: (bool(log.metrics), log.whole, log.date), reverse=True):
        if len(in_folder[log.path.parent] - {""}) > 1:  # several models' logs in one folder
            log.model = log.declared_model or log.model
        kept = latest.setdefault(log.dataset, {}).setdefault(log.model, log)
        is_ungraded_copy = any(each.metrics and each.path.stem.startswith(f"{log.path.stem}_") for each in logs)
        if not log.metrics and not is_ungraded_copy:
            left_out.append(InputError(f"{log.path} {log.fault}."))
        elif kept is not log and log.metrics:
            why = "later" if kept.whole == log.whole else "whole"
            remedy = "To compare runs, put each under a model's name of its own."
            left_out.append(InputError(f"{log.path}, for the {why} run in {kept.path}. {remedy}"))
    parts = []
    for _, by_model in sorted(latest.items()):
        runs = [log for _, log in sorted(by_model.items()) if log.metrics]
        for log, metrics in zip(runs, _chosen(runs, wanted, left_out), strict=False):
            rows = metrics[0].rows
            for other in metrics[1:]:
                rows = rows.combine_first(other.rows)
            rows = rows.assign(model=log.model, dataset=log.dataset)
            rows = rows.assign(item=rows.get(plain_name(item), rows["item"]), family=rows.get("category"))
            rows.attrs = {}
            name = "+".join(sorted(metric.name for metric in metrics))
            parts.append(rows.assign(metric=name, higher_is_better=metrics[0].higher_is_better))
    return parts


def _chosen(logs: list[Log], wanted: list[str], left_out: list[InputError]) -> list[list[Metric]]:
    """For each model's log of one dataset, the same metric. Or several, if each item is under one, as in MME."""
    usable = [_usable(log, wanted) for log in logs]
    for log, own in zip(logs, usable, strict=True):
        if not own:
            left_out.append(_why_unusable(log, wanted))
    if not logs or not all(usable):
        return []
    shared = [metric for name, metric in usable[0].items() if all(name in own for own in usable)]
    if not shared:
        offered = "; ".join(f"{log.path} has {listed(own)}" for log, own in zip(logs, usable, strict=True))
        raise InputError(f"The runs on {logs[0].dataset} share no metric: {offered}. Score them alike.")
    first, *others = sorted(shared, key=lambda metric: (-metric.rows["score"].count(), not metric.higher_is_better))
    taken = [first]
    for other in others:
        scored = pd.concat([metric.rows.dropna(subset="score")["item"] for metric in [*taken, other]])
        taken += [other] if scored.is_unique and other.higher_is_better == first.higher_is_better else []
    agreeing = {each.name for each in others if (each.rows["score"] - first.rows["score"]).abs().max() == 0}
    if rivals := [each.name for each in others if each.name not in agreeing | {metric.name for metric in taken}]:
        _state_choice(logs[0].dataset, first.name, rivals)
    if any((own[each.name].fit(logs[0].dataset) or [""])[0] == "otherwise" for own in usable for each in taken):
        warnings.warn(
            f"The harness's total for {logs[0].dataset} is not the mean of its items, which is what is used here.",
            stacklevel=4,
        )
    return [[own[metric.name] for metric in taken] for own in usable]


def _asked_for(log: Log, wanted: list[str]) -> list[Metric]:
    """The log's metrics under the first wanted name that it has. A filter's or reducer's name is enough."""
    for name in (name.removeprefix("scores_") for name in wanted):
        if found := [each for each in log.metrics if name in map(plain_name, [each.name, *each.name.split(",")])]:
            return found
    return [] if wanted else log.metrics


def _usable(log: Log, wanted: list[str]) -> dict[str, Metric]:
    """The metrics that reproduce the summary. One that it lacks must be asked for or, with no summary, familiar."""
    has_summary = any(metric.reported for metric in log.metrics)
    best: dict[str, tuple[tuple[str, float], Metric]] = {}
    for metric in _asked_for(log, wanted):
        if metric.reported:
            fit: tuple[str, float] | None = metric.fit(log.dataset)
        else:
            fit = ("unchecked", 0) if wanted or (metric.logged and metric.familiar and not has_summary) else None
            fit = fit if metric.logged or len(_asked_for(log, wanted)) == 1 else None
        if fit and (metric.name not in best or fit < best[metric.name][0]):
            best[metric.name] = fit, metric
    return {name: metric for name, (_, metric) in best.items()}


def _why_unusable(log: Log, wanted: list[str]) -> InputError:
    """The reason to leave a task out. Scores that contradict their summary are an error outright."""
    offered = listed(dict.fromkeys(metric.name for metric in log.metrics))
    if not (metrics := _asked_for(log, wanted)):
        return InputError(f"{log.path} has no metric {listed(wanted)}. Give one of {offered} as score=.")
    if not (checked := [metric for metric in metrics if metric.reported]):
        return InputError(
            f"{log.path} has no summary beside it to say what its scores mean. Put the harness's file of results "
            f"there, or give the one of {offered} that is each item's score as score=."
        )
    metric = max(checked, key=lambda metric: metric.logged)
    error = InputError(
        f"{log.path}: no score for each item reproduces the harness's summary, which gives {metric.reported[0]:.6g} "
        f"where the items' {metric.name!r} averages {metric.rows['score'].mean():.6g}. If the file is cut short or "
        "of another run, replace it. If the task is not scored item by item, leave it out."
    )
    if metric.logged:
        raise error
    return error


# The whole table


def _tidied(scores: pd.DataFrame) -> pd.DataFrame:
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
    if scores["dataset"].nunique() > 1:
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
    items = {model: set(own) for model, own in scores.groupby("model")["item"]}
    everyone = set().union(*items.values())
    for padded in sorted(item for item in everyone if re.fullmatch(r"0\d+", item) and str(int(item)) in everyone):
        if not any({padded, str(int(padded))} <= own for own in items.values()):
            raise InputError(
                f"One model has the item {padded!r} where another has '{int(padded)}'. A spreadsheet may have dropped "
                "the zeros. Write the ids alike, so that they pair."
            )
