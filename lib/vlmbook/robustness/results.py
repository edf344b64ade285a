"""Reading accuracies that were measured elsewhere: a row for each model and test set, or a column for each test set."""

import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.data.files import PathLike
from vlmbook.data.results import stamp
from vlmbook.data.tables import refuse, tables_under
from vlmbook.datasets.names import BENCHMARKS, canonical_together, is_known, require_one_spelling, title
from vlmbook.errors import InputError, listed, unknown
from vlmbook.robustness.published_layouts import LAYOUTS, lengthen, with_tags

COLUMNS = {
    "model": ["model_name", "name", "checkpoint", "run_name"],
    "arch": ["architecture"],
    "source": ["pretraining_source", "pre_training_source", "pretraining_data", "pre_training_data", "training_data"],
    "dataset": ["downstream_dataset", "test_set", "benchmark", "shift"],
    "accuracy": ["acc1", "top1", "top_1", "top1_accuracy", "top_1_accuracy", "acc", "accuracy_percent", "accuracy_pct"],
    "n": ["images", "n_images", "num_images"],
}
UNITS = {"fraction": 1, "percent": 100}
_FIRST = ["model", "source", "dataset", "accuracy", "n", "partial", "excluded"]
_COUNTS = {"step", "pairs", "samples_seen", "compute", "shots"}
_READ_OTHERWISE = {*_FIRST, *_COUNTS, "skipped", "arch", "pretrained", "features"}
_NO = ["false", "no", "n", "0", "0.0", "none", "-"]
_YES = ["true", "yes", "y", "1", "1.0"]
_NUMBER = r"\+?[.,]?\d[\d.,]*([eE][+-]?\d+)?\s*%?"
_METRIC = re.compile(r"([\W_]+(top.?1|acc|accuracy|percent|pct)\b\)?|\s*\(?%\)?)+$", re.I)  # as in "Night top-1 (%)"
# Words in the header of a column of numbers that are no accuracy on one test set.
_NO_TEST_SET = re.compile(
    r"(^|_)(id|index|column|unnamed|seeds?|epochs?|steps?|lr|wd|rate|decay|batch|size|params|parameters|g?flops|loss"
    r"|alpha|weight|rank|shots|year|time|avg|average|mean|std|stderr|gap|drop|top_?5|err|error)(_|$)"
)

Paths = PathLike | Sequence[PathLike]
Headers = Mapping[str, str]  # each column's, as the user wrote it


def read_results(
    path: Paths, *, unit: str | None = None, datasets: Sequence[str] = (), model: str | Sequence[str] | None = None
) -> pd.DataFrame:
    """Accuracies, as fractions, from a file, a list of files or a folder of them.

    Reads open_clip's two, the scaling laws', the ImageNet testbed's, timm's and vl_compo's tables, CLIP_benchmark's
    results, and any table with a row for each `model` and `dataset`, or with a column for each dataset. `datasets`
    names such columns where they are not benchmarks; in a table with no benchmark, every column of accuracies is one.
    `V2`, `R`, `A` and `Sketch` mean ImageNet's shifts only beside ImageNet.
    `model` names the column, or the columns, that name a model. `unit`, "percent" or "fraction", settles a table that
    could be either. A row that no statistic should use stays in the table, with the reason in `excluded`.
    """
    table = read_accuracies(path, unit, data.as_list(datasets), data.as_list(model), least=1)
    for name in data.as_list(datasets):
        find_dataset(name, table.dataset.unique())
    return table


def read_accuracies(path: Paths, unit: str | None, datasets: list[str], model: list[str], least: int) -> pd.DataFrame:
    """`read_results`, but a table may lack some `datasets`. One that names under `least` gives all its columns."""
    if unit is not None and unit not in UNITS:
        raise unknown("unit", unit, UNITS)
    given = [Path(str(each)).expanduser() for each in data.as_list(path)]
    files = [file for each in given for file in (tables_under(each) if each.is_dir() else [each])]
    if not files:
        raise InputError(f"There is no table of results in {path}. Give a CSV, JSON, Parquet or xlsx file.")
    table = pd.concat([_read(file, unit, datasets, model, least) for file in files], keys=map(str, files))

    again = table.duplicated(["model", "dataset", "excluded"]) & (table.excluded == "")
    if (clash := again & ~table.duplicated(["model", "dataset", "excluded", "accuracy"])).any():
        row = table[clash].iloc[0]
        rows = table.index[(table.model == row.model) & (table.dataset == row.dataset) & (table.excluded == "")]
        where = " and ".join(f"{file}, row {number}" for file, number in rows[:2])
        raise InputError(
            f"{where} give {row.model} different accuracies on {row.dataset}. Rename or remove one, "
            "or give all the columns that name a model as model=[...]."
        )
    names = list(table.dataset.unique())
    strays = [name for name in names if not is_known(name) and re.search("image.?net|ilsvrc", name, re.I)]
    if strays and "imagenet" not in names:  # which would keep the table from every published baseline
        remedy = "If it is ImageNet's validation set, call it `imagenet`."
        warnings.warn(f"{files[0]}: the test set {listed(strays)} is read as your own. {remedy}", stacklevel=3)
    table = table.reset_index(drop=True)
    return table.assign(excluded=table.excluded.mask(again.to_numpy(), "repeats an earlier row"))


def find_dataset(name: str, present: Iterable[str]) -> str:
    """The test set of a table that the user means by `name`, however either spells it."""
    present = list(present)
    ours = canonical_together([name, *present])[name]
    for candidate in present:
        if candidate in (name, ours) or data.plain_name(candidate) == _stem(name):
            return candidate
    raise unknown("test set", name, present)


def excluded(accuracies: pd.DataFrame) -> pd.DataFrame:
    """The rows that every statistic leaves out, as one line for each model and reason."""
    rows = accuracies.assign(reason=_text(accuracies, "excluded")).query("reason != ''")
    return rows.groupby(["model", "reason"], sort=False).dataset.agg(", ".join).reset_index(name="datasets")


def _read(path: Path, unit: str | None, datasets: list[str], model: list[str], least: int) -> pd.DataFrame:
    table = data.read_table(path, columns=COLUMNS, named={"model": model[0] if model else None})
    if "model" not in table:
        if "arch" not in table:
            raise data.missing_columns(table, path, ["model"], "Give the columns that name a model as model=.")
        table = table.rename(columns={"arch": "model"})
    names = _joined(table, model, path) if model else None
    headers, table.attrs = table.attrs["headers"], {}
    in_percent = {column for column, header in headers.items() if re.search("%|percent|pct", header, re.I)}
    percent: bool | pd.Series = "accuracy" in in_percent
    for marks, restate, its_unit in LAYOUTS:
        if marks <= set(table):
            asked = _columns_named(headers, datasets) | {name: name for name in datasets if "dataset" in table}
            table, unit = restate(table, path, asked), unit or its_unit
            break
    if not {"dataset", "accuracy"} <= set(table):
        found = _dataset_columns(table, headers, path, datasets, model, least)
        table = lengthen(table, found, [column for column in table if column not in found])
        percent = table.dataset.isin([name for column, name in found.items() if column in in_percent])
    if table.empty:
        raise InputError(f"{path} holds no accuracy. Fill in at least one.")
    for column in ("model", "dataset"):
        blank = (_text(table, column) == "") & ~table.index.duplicated()  # a wide table's row stands several times
        refuse(table, blank, path, f"the {column} is empty. Fill it in on every row.")
    if "pretrained" in table:
        table = with_tags(table)

    language, dataset = _text(table, "language"), _text(table, "dataset")
    language_mark = (" [" + language + "]").mask(language.isin(["", "en"]), "")
    table["model"] = _text(table, "model") + language_mark if names is None else names[table.index].to_numpy()
    table["dataset"] = dataset.map(canonical_together(dataset))
    table["source"] = _sources(table, path)
    for column in ("source", "dataset"):
        require_one_spelling(table[column].unique(), column, path)
    accuracy = _as_fractions(table, path, unit, percent, headers.get("accuracy", "accuracy"))
    reasons = _text(table, "excluded")
    reasons = reasons.mask(reasons.str.lower().isin(_NO), "").mask(accuracy.isna(), "no top-1 accuracy")
    for column in {*_COUNTS, "n", "skipped"} & set(table):
        table[column] = data.numbers(table[column], path, whole=column != "compute", header=headers.get(column))
    table = table.assign(accuracy=accuracy, excluded=reasons, **_sizes(table, path))
    return stamp(table[_FIRST + [column for column in table if column not in _FIRST]].copy(), path)


def _joined(table: pd.DataFrame, wanted: list[str], path: Path) -> pd.Series:
    """Each row's cells in the columns that name its model, joined by "/"."""
    by_header = {data.plain_name(header): column for column, header in table.attrs["headers"].items()}
    if absent := [header for header in wanted if data.plain_name(header) not in by_header]:
        raise data.missing_columns(table, path, absent, "Give some of those as model=.")
    cells = [data.names(table[by_header[data.plain_name(header)]]) for header in wanted]
    return pd.Series(["/".join(filter(None, parts)) for parts in zip(*cells, strict=True)], table.index)


def _stem(header: str) -> str:
    """A header without its metric or unit."""
    return re.sub(r"(_top_?1|_acc|_accuracy|_percent|_pct)+$", "", data.plain_name(header))


def _columns_named(headers: Headers, names: list[str]) -> dict[str, str]:
    """The columns that the user's names stand for."""
    spellings = {column: (data.plain_name(header), _stem(header)) for column, header in headers.items()}
    return {column: name for name in names for column in headers if data.plain_name(name) in spellings[column]}


def _dataset_columns(
    table: pd.DataFrame, headers: Headers, path: Path, datasets: list[str], naming: list[str], least: int
) -> dict[str, str]:
    """In a wide table, the test set of each column that holds accuracies. The columns in `naming` name the models."""
    stems = {column: _stem(header) for column, header in headers.items()}
    names = canonical_together(stems.values())
    found = {column: names[stem] for column, stem in stems.items() if names[stem] in BENCHMARKS}
    letters = [column for column in found if stems[column] in ("r", "a")]
    if len(letters) == 1 and len(set(found.values())) == 2:  # Alone, "r" may be a rank or a correlation.
        del found[letters[0]]
    found |= _columns_named(headers, datasets)

    taken = {*found, *_READ_OTHERWISE, *_columns_named(headers, naming)}
    others = [column for column in table if column not in taken and _text(table, column).str.fullmatch(_NUMBER).any()]
    if len(found) < least:
        own = [column for column in others if not _NO_TEST_SET.search(column)]
        found |= {column: _METRIC.sub("", data.clean_name(headers[column])) or headers[column] for column in own}
    if not found or {"dataset", "accuracy"} & set(table):
        raise InputError(
            f"{path} has the columns {listed(headers.values(), most=20, quote=False)}. It needs `dataset` and "
            "`accuracy`, or else a column of accuracies for each test set, such as `imagenet` and `imagenet_r`."
        )
    first: dict[str, str] = {}
    for column, name in found.items():
        if first.setdefault(name, column) != column:
            raise InputError(
                f"{path} has two columns for {title(name)}, {headers[first[name]]!r} and {headers[column]!r}. "
                "Keep one, or give each setting its own row and model name."
            )
        data.numbers(table[column], path, header=headers[column])  # so that a fault is named by its own header
    if unread := [headers[column] for column in others if column not in found]:
        warnings.warn(
            f"{path}: the columns {listed(unread)} hold numbers but name no known test set, so they are not read as "
            "accuracies. If they are, name them with datasets=[...], or in a notebook's `shifts`.",
            stacklevel=5,
        )
    return found


def _sources(table: pd.DataFrame, path: Path) -> pd.Series:
    """Each model's source, which needs to stand on only one of its rows."""
    stated = table[["model"]].assign(source=_text(table, "source")).query("source != ''").drop_duplicates()
    problem = "{model} has a second source, {source!r}. Give it one, or rename the model."
    refuse(stated, stated.model.duplicated(), path, problem)
    return table.model.map(stated.set_index("model").source).astype(object).fillna("unknown").astype(str)


def _as_fractions(
    table: pd.DataFrame, path: Path, unit: str | None, percent: bool | pd.Series, header: str
) -> pd.Series:
    """`percent` marks the rows whose header says so. A `unit` overrules it."""
    values = data.numbers(table.accuracy, path, header=header)
    bare = ~_text(table, "accuracy").str.endswith("%")

    def first(rows: pd.Series) -> str:
        return f"row {rows.idxmax()} has {table.accuracy[rows].iloc[0]} on {table.dataset[rows].iloc[0]}"

    headed = bare & percent & (unit is None)
    if unit is None:
        # Under 1% is rare, except on ImageNet-A, which was filtered so that ResNet-50 scores nothing.
        small = bare & ~headed & values.between(0, 1, "right") & (table.dataset != "imagenet_a")
        if (large := bare & (values > 1)).any() and small.any():
            raise InputError(
                f"{path} may mix percentages and fractions: {first(large)}, and {first(small)}. "
                'Use one unit, write "%" after each percentage, or pass unit="percent".'
            )
        unit = "percent" if large.any() else "fraction"
    values = values.mask(bare, values / UNITS[unit]).mask(headed, values / 100)
    if (wrong := (values < 0) | (values > 1)).any():
        raise InputError(f"{path}: {first(wrong)}, which is no accuracy as a {unit}. Correct it.")
    return values


def _sizes(table: pd.DataFrame, path: Path) -> dict[str, pd.Series]:
    """Each row's number of images, by default its benchmark's, and whether that is less than the whole."""
    n, skipped = (table.reindex(columns=[column])[column].astype(float) for column in ("n", "skipped"))
    refuse(table, (n < 1) | (n % 1 > 0), path, "n must be a number of images. Correct it, or leave it empty.")
    whole = table.dataset.map({name: known.images for name, known in BENCHMARKS.items()}).astype(float)
    stated = _text(table, "partial").str.lower()
    partial = stated.isin(_YES) | ((stated == "") & (n + skipped.fillna(0) < whole))
    return {"n": n.where(n.notna(), whole), "partial": partial}


def _text(table: pd.DataFrame, column: str) -> pd.Series:
    return data.names(table[column] if column in table else pd.Series("", table.index))
