"""The logs of lmms-eval, lm-evaluation-harness, VLMEvalKit and inspect_ai.

Each reader offers every way in which a log might score its items, beside the figure that the harness's own summary
gives. `data.logs` finds which of them reproduce it.
"""

import json
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from vlmbook.data import provenance
from vlmbook.data.cells import plain_name, texts
from vlmbook.data.files import existing_file, file_hash, files_under, zipfile
from vlmbook.data.logs import FACETS, Log, Metric, usually_higher
from vlmbook.data.tables import is_table, read_json, read_table
from vlmbook.errors import InputError

Json = dict[str, Any]

TRUTH = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_GRADES = TRUTH | {"c": 1.0, "p": 0.5, "i": 0.0, "n": 0.0}  # inspect_ai's
_OVERALL = r"overall|average|avg|a?acc|accuracy|score"


def is_bookkeeping(name: Path) -> bool:
    """Whether a file, named from the folder that is read, is a harness's backup, submission or index."""
    pattern = r"(.*/)?((bak_\d+[^/]*|submissions)/.*|(status|logs|eval-set)\.json|.*_summary\.jsonl?)"
    return bool(re.fullmatch(pattern, name.as_posix()))


def may_be_summary(path: Path) -> bool:
    """Whether a file is named as harnesses name their totals. It is one only if a log lies beside it."""
    endings = r"\d_results\.json|\d-\d\dT[\d.-]+\.json|_(acc|score|rating|metrics)(_[a-z]+)?\.(csv|json)"
    return bool(re.fullmatch(f".*({endings})", path.name))


def read(path: Path, table: pd.DataFrame, wanted: list[str]) -> list[Log]:
    """The logs in a file whose table has been read: none, unless a harness wrote it."""
    if {"results", "configs"} <= set(table):
        return [Log(path, "", "", [], (), fault="has no per-item results beside it. Write them with --log_samples")]
    if {"doc_id", "filtered_resps"} <= set(table):
        return [_lm_eval(path, table)]
    if {"index", "question", "prediction"} <= set(table) and "model" not in table:
        return _vlmevalkit(path, table, wanted)
    return []


def _numbers(cells: pd.Series, words: dict[str, float] = TRUTH) -> pd.Series:
    """Cells as floats, with NaN for whatever is no number."""
    cells = texts(cells)
    return cells.str.lower().map(words).astype(float).fillna(pd.to_numeric(cells, errors="coerce").astype(float))


def _figures(value: object) -> list[float]:
    if isinstance(value, dict):
        return [each for key in value if re.fullmatch(_OVERALL, plain_name(key)) for each in _figures(value[key])]
    return _numbers(pd.Series([value]), {}).dropna().tolist()


def _only(cell: object) -> object:
    return _only(cell[0]) if isinstance(cell, list) and len(cell) == 1 else cell


# lmms-eval writes <model>/<date>_samples_<task>.jsonl beside <date>_results.json, and lm-evaluation-harness, from
# which it descends, samples_<task>_<date>.jsonl beside results_<date>.json.


def _lm_eval(path: Path, table: pd.DataFrame) -> Log:
    name = re.fullmatch(r"samples_(?P<task>.+)_(?P<date>\d{4}-.+)", path.stem)
    name = name or re.fullmatch(r"(?:(?P<date>.*?)_)?samples_(?P<task>.+)", path.stem)
    task, date = (name["task"], name["date"] or "") if name else ("", "")
    endings = (f"{date}_results.json", f"_{date}.json")
    beside = [file for file in files_under(path.parent, deep=False) if date and file.name.endswith(endings)]
    summary = read_json(path.parent / beside[0]) if beside else {}
    figures = {key: _figures(value) for key, value in summary.get("results", {}).get(task, {}).items() if "," in key}
    directions = (summary.get("higher_is_better") or {}).get(task) or {}

    rows = pd.DataFrame({"item": table["doc_id"], "answer": table["filtered_resps"].map(_only)})
    rows = rows.assign(reference=table.get("target"), prompt=table.get("input"))
    if "arguments" in table:
        rows["prompt"] = [each["gen_args_0"]["arg_0"] if "gen_args_0" in each else "" for each in table["arguments"]]
    filters = list(dict.fromkeys(key.partition(",")[2] for key in figures)) or ["none"]
    # An item has a row for each filter, and only lm-evaluation-harness says which.
    unnamed = table.groupby("doc_id").cumcount().map(dict(enumerate(filters))).fillna(filters[0])
    metrics, parts = [], table.groupby(table.get("filter", unnamed), sort=False)
    for filter_name, part in parts:
        for column in part.columns.drop(["doc_id", "doc", "target", "arguments", "token_counts"], errors="ignore"):
            header = table.attrs["headers"][column]
            full_name = f"{header},{filter_name}" if parts.ngroups > 1 else header
            reported = figures.get(f"{header},{filter_name}", [])
            higher = usually_higher(header) if directions.get(header) is None else directions[header]
            for own, logged in _readings(part[column], task):
                scored = rows.loc[part.index].assign(**own)
                metrics.append(Metric(full_name, scored, reported, higher, logged))
    counts = summary.get("n-samples", {}).get(task, {})
    whole = counts.get("effective", 0) >= counts.get("original", 0)
    model = path.absolute().parent.name if name else path.stem
    return Log(path, model, task, metrics, (date,), whole, summary.get("model_name") or "")


def _readings(cells: pd.Series, task: str) -> Iterator[tuple[dict[str, pd.Series], bool]]:
    """The columns that a field gives, for each way in which it may hold a score, and whether it plainly does."""
    present = cells.dropna()
    if present.empty:
        return
    if all(isinstance(cell, int | float) for cell in present):
        scores = _numbers(cells)
        yield {"score": scores}, True
        if scores.min() == -1:  # a judge's failure
            yield {"score": scores.mask(scores == -1)}, False
    if not all(isinstance(cell, dict) and cell.keys() & present.iloc[0].keys() for cell in present):
        return
    fields = pd.DataFrame(present.tolist(), present.index, dtype=object).rename(columns=plain_name).reindex(cells.index)
    facets = dict(fields.filter(regex=FACETS).items())
    if task == "mme" and "question_id" in fields:  # the image, which has two questions
        facets["cluster"] = fields["question_id"]
    if task == "naturalbench":  # `score` is the answer, and the truth in each four items is yes, no, no, yes
        group, place = divmod(_numbers(fields["id"]).astype(int), 4)
        right = _numbers(fields["score"]) == place.isin([0, 3])
        yield {"score": right.groupby(group).transform("all").astype(float), "cluster": group}, False
        return
    plain = [key for key in ("score", "is_correct", "correct", "true_false") if key in fields]
    for key in dict.fromkeys([*plain, *fields.filter(regex=r"^(?!(.*_)?(id|idx|index)$)")]):
        if all(isinstance(cell, int | float) for cell in fields[key].dropna()) and fields[key].notna().any():
            yield facets | {"score": _numbers(fields[key])}, key in plain
    said = fields.filter(regex=r"pred|extract|parsed|response")
    truths = fields.drop(columns=said).filter(regex=r"^(answer|target|label|gold|gt|ground_truth)(_.*)?$")
    for prediction, truth in product(said, truths):
        pairs = list(zip(fields[prediction], fields[truth], strict=True))
        hits = pd.Series([_is_among(*pair) for pair in pairs], cells.index, float).where(cells.notna())
        yield facets | {"score": hits}, False
        if "question_type" in fields:  # MMMU. Some versions find an open answer in the reply, and others never do
            chosen = fields["question_type"] == "multiple-choice"
            yield facets | {"score": hits.where(chosen, [float(_is_within(*pair)) for pair in pairs])}, False
            yield facets | {"score": hits.where(chosen, 0.0)}, False


def _flat(value: object) -> list:
    return [leaf for each in value for leaf in _flat(each)] if isinstance(value, list) else [value]


def _is_among(prediction: object, truth: object) -> bool:
    predictions, truths = ({str(each).strip().lower() for each in _flat(side)} for side in (prediction, truth))
    return bool(predictions & truths)


def _is_within(prediction: object, truth: object) -> bool:
    """MMMU's rule for an open question: the same number to two decimals, or the true words within the reply."""
    predictions = _flat(prediction)
    for each in (str(each).strip().lower() for each in _flat(truth)):
        if re.fullmatch(r"-?[\d,]*\.?\d+", each):
            if round(float(each.replace(",", "")), 2) in predictions:
                return True
        elif any(re.search(re.escape(each) if each[1:] else rf"\b{re.escape(each)}\b", str(x)) for x in predictions):
            return True
    return False


# VLMEvalKit writes <model>/T<date>/<model>_<dataset>.xlsx, and beside it a graded copy and a summary, whose names add
# to that one. Its `answer` is the truth.
_RUN = r"T(\d{8}(-\d{6})?)(_G.*)?"
_GRADED = r"(_(openai|exact_matching|(chat)?gpt[^_]*))?(_((detailed_)?results?|auxmatch|score))?$"


def _vlmevalkit_names(path: Path) -> tuple[str, str, tuple, Path | None]:
    """A file's model, dataset, date and summary."""
    folder = path.absolute().parent
    model = folder.parent.name if re.fullmatch(_RUN, folder.name) else folder.name
    beside = {file.stem: file for file in folder.iterdir() if is_table(file) and file.name != path.name}
    stem = re.sub(_GRADED, "", path.stem)
    unjudged = stem.rpartition("_")[0]  # any model may be the judge
    if not {stem, f"{stem}_acc"} & set(beside) and {unjudged, f"{unjudged}_acc"} & set(beside):
        stem = unjudged
    totals = [beside.get(f"{start}_{end}") for start in (path.stem, stem) for end in ("acc", "score")]
    summary = next((file for file in totals if file and may_be_summary(file)), None)
    if not stem.startswith(f"{model}_"):  # taken out of its folder, or a plain table
        is_graded = summary or re.search(r"_(openai|exact_matching|(chat)?gpt[^_]*)_result|_auxmatch", path.stem)
        model = re.sub(r"_[^_]+(_(DEV|TEST|VAL|MINI|EN|CN|IMG|V11))*$", "", stem) if is_graded else stem
    run = re.fullmatch(_RUN, path.resolve().parent.name)
    is_linked = (folder.parent / path.name).resolve() == path.resolve()  # as the day's last run is
    date = run[1] if run else "", is_linked, path.stat().st_mtime
    return model, stem[len(model) + 1 :], date, summary


def _vlmevalkit(path: Path, table: pd.DataFrame, wanted: list[str]) -> list[Log]:
    model, task, date, totals = _vlmevalkit_names(path)
    if not task:
        return []
    summary = read_table(totals) if totals else pd.DataFrame()
    rows = table.rename(columns={"question": "prompt", "answer": "reference", "prediction": "answer"})
    rows = rows.assign(item=rows["index"]).drop(columns=["image", "index"], errors="ignore")
    if "image_path" in rows:
        rows["cluster"] = rows["image_path"]
    columns = [*rows.filter(regex=r"^(hit|correct|(.+_)?score)$"), *rows.columns.intersection(wanted)]
    readings = {name: _numbers(rows[name]) for name in columns}
    if "eval_match" in rows:  # a number for each true answer: a hit, or for DocVQA a distance
        found = texts(rows["eval_match"]).str.findall(r"True|False|(?<![\w.])\d[\d.e-]*").explode()
        matches = _numbers(found).groupby(level=0)
        readings |= {"best_match": matches.max(), "anls": (1 - matches.min()).mask(lambda anls: anls < 0.5, 0.0)}
    splits = texts(rows["split"]) if "split" in rows else pd.Series("", rows.index)
    if splits.nunique() == 1 or not (summary.empty or all(_reported(summary, split) for split in splits.unique())):
        splits = pd.Series("", rows.index)
    logs = []
    for split, part in rows.groupby(splits):
        reported = _reported(summary, str(split))
        metrics = [
            Metric(name, part.assign(score=scores), reported, usually_higher(name), name in ("hit", "score"))
            for name, scores in readings.items()
        ]
        logs.append(Log(path, model, f"{task}/{split}" if split else task, metrics, date))
    return logs


def _reported(summary: pd.DataFrame, split: str) -> list[float]:
    """A summary's figures for a split, or with none given, for everything. A split may be a row or a column."""
    if summary.empty:
        return []
    if plain_name(split) in summary:
        return _figures(summary[plain_name(split)].iloc[0])
    labels = texts(summary.iloc[:, 0])
    rows = summary[labels == split] if split else summary[(labels.str.lower() == "overall") | (len(summary) == 1)]
    return [figure for row in rows.to_dict("records") for figure in _figures(row)]


# inspect_ai writes a .json file, or a .eval file, which is a zip of JSON files.


def is_inspect_log(path: Path) -> bool:
    if path.suffix != ".json":
        return path.suffix == ".eval"
    with existing_file(path).open("rb") as file:
        start = file.read(200)
    return all(key in start for key in (b'"version"', b'"status"', b'"eval"'))


def read_inspect(path: Path) -> Log:
    log = _unzipped(path) if path.suffix == ".eval" else read_json(path)
    about, config = log["eval"], log["eval"].get("config", {})
    arguments = ", ".join(f"{key}={value}" for key, value in sorted((about.get("task_args_passed") or {}).items()))
    task = f"{about['task']}({arguments})" if arguments else about["task"]
    date = (about.get("created", path.name),)
    found = Log(path, about["model"], task, [], date, whole=not (config.get("limit") or config.get("sample_id")))
    if log.get("status") != "success":
        found.fault = f"is of a run that did not finish (its status is {log.get('status', 'started')!r})"
    elif not log.get("samples"):
        found.fault = "holds no samples, as with --no-log-samples"
    else:
        found.metrics = list(_inspect_metrics(log))
    return found


def _inspect_metrics(log: Json) -> Iterator[Metric]:
    rows = pd.DataFrame(map(_sample_row, log["samples"])).drop_duplicates("item").set_index("item", drop=False)
    rows.index.name = None
    results = log.get("results") or {}
    summary = results.get("scores", [])
    reductions = log.get("reductions") or results.get("sample_reductions") or _unreduced(log["samples"])
    reductions.sort(key=lambda each: each["scorer"] != (results.get("headline") or {}).get("scorer"))
    for reduction in reductions:
        scorer, reducer = reduction["scorer"], reduction.get("reducer")
        values = pd.json_normalize([{scorer: each["value"]} for each in reduction["samples"]])
        values.index = [str(each["sample_id"]) for each in reduction["samples"]]
        totals = [each for each in summary if (each["scorer"], each.get("reducer")) == (scorer, reducer)]
        for name in values:
            own = [each for each in totals if name == f"{scorer}.{each['name']}"] or totals
            given = [metric for each in own for metric in each["metrics"].values()]
            figures = [x for each in given if not re.search("std|var", each["name"]) for x in _figures(each["value"])]
            scored = rows.assign(score=_numbers(values[name], _GRADES).groupby(level=0).mean())
            clusters = {plain_name(each.get("params", {}).get("cluster")) for each in given} & set(rows)
            scored = scored.assign(cluster=rows[clusters.pop()]) if clusters else scored
            yield Metric(f"{name},{reducer}" if reducer else name, scored, figures, usually_higher(name))


def _unreduced(samples: list[Json]) -> list[Json]:
    """Every epoch's scores, laid out as the reduced ones are, for a log that has none of those."""
    by_scorer: dict[str, list[Json]] = {}
    for sample in samples:
        for scorer, score in (sample.get("scores") or {}).items():
            by_scorer.setdefault(scorer, []).append({"sample_id": sample["id"], "value": score["value"]})
    return [{"scorer": scorer, "samples": scores} for scorer, scores in by_scorer.items()]


def _unzipped(path: Path) -> Json:
    try:
        with zipfile.ZipFile(existing_file(path)) as archive:
            names = sorted(set(archive.namelist()))
            log = json.loads(archive.read("header.json" if "header.json" in names else "_journal/start.json"))
            log["reductions"] = json.loads(archive.read("reductions.json")) if "reductions.json" in names else []
            samples = (json.loads(archive.read(name)) for name in names if name.startswith("samples/"))
            kept = ("id", "input", "target", "output", "metadata", "scores")  # the rest holds every image
            log["samples"] = [{key: sample.get(key) for key in kept} for sample in samples]
    except InputError:
        raise
    except Exception as error:  # zipfile, its backport, Zstandard and json each have errors of their own
        raise InputError(f"{path} is not a whole inspect_ai log. Copy it again, once its run has ended.") from error
    provenance.note_own_file(path, file_hash(path))
    return log


def _sample_row(sample: Json) -> Json:
    choices = (sample.get("output") or {}).get("choices") or [{"message": {"content": ""}}]
    metadata = (sample.get("metadata") or {}).items()
    facets = {plain_name(key): value for key, value in metadata if isinstance(value, str | int | float)}
    return {key: facets[key] for key in facets if key not in ("model", "dataset", "run", "seed", "instruction")} | {
        "item": str(sample["id"]),
        "prompt": _words(sample["input"]),
        "answer": _words(choices[0]["message"]["content"]),
        "reference": _only(sample.get("target")),
    }


def _words(content: str | list[Json]) -> str:
    """The words of a text, a list of messages, or a message's parts."""
    if isinstance(content, str):
        return content
    return "\n".join(filter(None, (_words(part.get("content") or part.get("text") or "") for part in content)))
