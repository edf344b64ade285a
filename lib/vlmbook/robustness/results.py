"""Reading accuracies that were measured elsewhere."""

import re
import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from vlmbook import data
from vlmbook.data.files import PathLike
from vlmbook.data.results import stamp
from vlmbook.data.tables import tables_under
from vlmbook.datasets.names import BENCHMARKS, canonical_together, is_known, require_one_spelling, title
from vlmbook.errors import InputError, listed, unknown
from vlmbook.robustness import wide
from vlmbook.robustness.published_layouts import LAYOUTS, with_tags

COLUMNS = {
    "model": ["model_name", "name", "checkpoint", "run_name"],
    "arch": ["architecture"],
    "source": ["pretraining_source", "pre_training_source", "pretraining_data", "pre_training_data", "training_data"],
    "dataset": ["downstream_dataset", "test_set", "benchmark", "shift"],
    "accuracy": ["acc1", "top1", "top_1", "top1_accuracy", "top_1_accuracy", "acc", "accuracy_percent", "accuracy_pct"],
    "n": ["images", "n_images", "num_images"],
}
PUBLISHED = {  # each table's manifest
    "open_clip": "open_clip_results",
    "scaling_laws": "scaling_laws",
    "testbed": "imagenet_testbed",
    "timm": "timm_results",
    "vl_compo": "vl_compo",
}
UNITS = {"fraction": 1, "percent": 100}
_FIRST = ["model", "source", "dataset", "accuracy", "n", "partial", "excluded"]
_NO = ["false", "no", "n", "0", "0.0", "none", "-"]
_YES = ["true", "yes", "y", "1", "1.0"]
_PERCENT = re.compile(r"%|percent|pct", re.I)


def read_results(
    path: PathLike | Sequence[PathLike],
    *,
    unit: str | None = None,
    datasets: Sequence[str] = (),
    model: str | Sequence[str] | None = None,
) -> pd.DataFrame:
    """Accuracies, as fractions, from a file, a list of files or a folder of them.

    Reads open_clip's two, the scaling laws', the ImageNet testbed's, timm's and vl_compo's tables, CLIP_benchmark's
    results, and any table with a row for each `model` and `dataset`, or with a column for each dataset. `datasets`
    names such columns where they are not benchmarks; in a table with no benchmark, every column of accuracies is one.
    `model` names the column, or the columns, that name a model. `unit`, "percent" or "fraction", settles a table that
    could be either. A row that no statistic should use stays in the table, with the reason in `excluded`.
    """
    table = read_accuracies(path, unit, data.as_list(datasets), data.as_list(model))
    for name in data.as_list(datasets):
        find_dataset(name, table.dataset.unique())
    return table


def read_accuracies(
    path: PathLike | Sequence[PathLike],
    unit: str | None,
    datasets: Sequence[str],
    model: Sequence[str],
    *,
    least: int = 1,
) -> pd.DataFrame:
    """`read_results`, but a table may lack some `datasets`. One that names under `least` gives all its columns."""
    if unit is not None and unit not in UNITS:
        raise unknown("unit", unit, UNITS)
    given = [Path(str(each)).expanduser() for each in data.as_list(path)]
    files = [file for each in given for file in (tables_under(each) if each.is_dir() else [each])]
    if not files:
        raise InputError(f"There is no table of results in {path}. Give a CSV, JSON, Parquet or xlsx file.")
    table = pd.concat([_read(file, unit, datasets, model, least) for file in files], keys=map(str, files))

    used = table[table.excluded == ""]
    again = used.duplicated(["model", "dataset"])
    if (clash := again & ~used.duplicated(["model", "dataset", "accuracy"])).any():
        row = used[clash].iloc[0]
        rows = used.index[(used.model == row.model) & (used.dataset == row.dataset)]
        where = " and ".join(f"{file}, row {number}" for file, number in rows[:2])
        raise InputError(
            f"{where} give {row.model} different accuracies on {row.dataset}. Rename or remove one, "
            "or give all the columns that name a model as model=[...]."
        )
    table = table.reset_index(drop=True)
    table.loc[table.index[table.excluded == ""][again.to_numpy()], "excluded"] = "repeats an earlier row"
    _report_lookalikes(list(table.dataset.unique()), files[0])
    return table


def find_dataset(name: str, present: Iterable[str]) -> str:
    """The test set of a table that the user means by `name`, however either spells it."""
    present = list(present)
    ours = canonical_together([name, *present])[name]
    for candidate in present:
        if candidate in (name, ours) or data.plain_name(candidate) == wide.stem(name):
            return candidate
    raise unknown("test set", name, present)


def published(name: str) -> pd.DataFrame:
    """A published table as it ships with vlmbook: "open_clip", "scaling_laws", "testbed", "timm" or "vl_compo"."""
    if name not in PUBLISHED:
        raise unknown("published table", name, PUBLISHED)
    return data.recorded(f"accuracies_{name}")


def excluded(accuracies: pd.DataFrame) -> pd.DataFrame:
    """The rows that every statistic leaves out, as one line for each model and reason."""
    rows = accuracies.reindex(columns=["model", "dataset", "excluded"]).fillna({"excluded": ""})
    by_reason = (
        rows[rows.excluded != ""].rename(columns={"excluded": "reason"}).groupby(["model", "reason"], sort=False)
    )
    return by_reason.dataset.agg(", ".join).rename("datasets").reset_index()


def exclude_below(accuracies: pd.DataFrame, floor: float, *, reference: str = "imagenet") -> pd.DataFrame:
    """Exclude the models under a reference accuracy. Near chance the trend bends, and a few such models tilt a line."""
    if not 0 <= floor < 1:
        raise InputError(f"The floor is {floor}. Give a fraction from 0 to 1.")
    weak = accuracies.model[(accuracies.dataset == reference) & (accuracies.accuracy < floor)]
    reasons = _reasons(accuracies)
    reason = f"under the floor of {floor:.0%} on {title(reference)}"
    return accuracies.assign(excluded=reasons.mask(accuracies.model.isin(weak) & (reasons == ""), reason))


def _read(path: Path, unit: str | None, datasets: Sequence[str], model: Sequence[str], least: int) -> pd.DataFrame:
    table = data.read_table(path, columns=COLUMNS, named={"model": model[0] if model else None})
    if "model" not in table:
        if "arch" not in table:
            raise data.missing_columns(table, path, ["model"], "Give the columns that name a model as model=.")
        table["model"] = table.arch
    names = _joined(table, model, path) if model else None
    headers, table.attrs = table.attrs["headers"], {}
    in_percent = {column for column, header in headers.items() if _PERCENT.search(header)}
    percent: bool | pd.Series = "accuracy" in in_percent
    layout = next((layout for layout in LAYOUTS if layout.marks <= set(table)), None)
    if layout:
        asked = wide.columns_named(headers, datasets) | {name: name for name in datasets if "dataset" in table}
        table, unit = layout.restate(table, path, asked), unit or layout.unit
    elif not {"dataset", "accuracy"} <= set(table):
        found = wide.dataset_columns(table, headers, path, datasets, model, least)
        for column in found:  # so that a fault is named by its own header
            data.numbers(table[column], path, header=headers[column])
        table = wide.lengthen(table, found, [column for column in table if column not in found])
        percent = table.dataset.isin([name for column, name in found.items() if column in in_percent])
    if table.empty:
        raise InputError(f"{path} holds no accuracy. Fill in at least one.")
    for column in ("model", "dataset"):
        if (blank := _text(table, column) == "").any():
            raise InputError(f"{path}, row {blank.idxmax()}: the {column} is empty. Fill it in on every row.")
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
    reasons = _reasons(table).mask(accuracy.isna(), "no top-1 accuracy")
    for column in wide.COUNTS & set(table):
        table[column] = data.numbers(table[column], path, whole=column != "compute", header=headers.get(column))
    table = table.assign(accuracy=accuracy, excluded=reasons, **_sizes(table, path, headers))
    return stamp(table[_FIRST + [column for column in table if column not in _FIRST]].copy(), path)


def _joined(table: pd.DataFrame, wanted: Sequence[str], path: Path) -> pd.Series:
    """Each row's cells in the columns that name its model, joined by "/"."""
    by_header = {data.plain_name(header): column for column, header in table.attrs["headers"].items()}
    if absent := [header for header in wanted if data.plain_name(header) not in by_header]:
        raise data.missing_columns(table, path, absent, "Give some of those as model=.")
    cells = [data.names(table[by_header[data.plain_name(header)]]) for header in wanted]
    return pd.Series(["/".join(filter(None, parts)) for parts in zip(*cells, strict=True)], table.index)


def _report_lookalikes(datasets: list[str], path: Path) -> None:
    """A name for ImageNet that we do not know would keep a table from every published baseline."""
    strays = [name for name in datasets if not is_known(name) and re.search("image.?net|ilsvrc", name, re.I)]
    if strays and "imagenet" not in datasets:
        warnings.warn(
            f"{path} has no test set that vlmbook knows as ImageNet. {listed(strays)} is read as your own. "
            "If it is ImageNet's validation set, call it `imagenet`.",
            stacklevel=4,
        )


def _reasons(table: pd.DataFrame) -> pd.Series:
    """Why each row is excluded. A plain "no" is no reason."""
    stated = _text(table, "excluded")
    return stated.mask(stated.str.lower().isin(_NO), "")


def _sources(table: pd.DataFrame, path: Path) -> pd.Series:
    """Each model's source, which needs to stand on only one of its rows."""
    stated = table[["model"]].assign(source=_text(table, "source")).query("source != ''").drop_duplicates()
    if (second := stated.model.duplicated()).any():
        model, source = stated[second].iloc[0]
        raise InputError(
            f"{path}, row {second.idxmax()}: {model} has a second source, {source!r}. Give it one, or rename the model."
        )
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
        large, small = bare & (values > 1), bare & values.between(0, 1, "right") & (table.dataset != "imagenet_a")
        small &= ~headed
        if large.any() and small.any():
            raise InputError(
                f"{path} may mix percentages and fractions: {first(large)}, and {first(small)}. "
                'Use one unit, write "%" after each percentage, or pass unit="percent".'
            )
        unit = "percent" if large.any() else "fraction"
    values = values.mask(bare, values / UNITS[unit]).mask(headed, values / 100)
    if (wrong := (values < 0) | (values > 1)).any():
        raise InputError(f"{path}: {first(wrong)}, which is no accuracy as a {unit}. Correct it.")
    return values


def _sizes(table: pd.DataFrame, path: Path, headers: dict[str, str]) -> dict[str, pd.Series]:
    """Each row's number of images, by default its benchmark's, and whether that is less than the whole."""
    n, skipped = (
        data.numbers(table.get(column, _text(table, column)), path, whole=True, header=headers.get(column, column))
        for column in ("n", "skipped")
    )
    if (wrong := (n < 1) | (n % 1 > 0)).any():
        raise InputError(f"{path}, row {wrong.idxmax()}: n must be a number of images. Correct it, or leave it empty.")
    whole = table.dataset.map({name: known.images for name, known in BENCHMARKS.items()}).astype(float)
    stated = _text(table, "partial").str.lower()
    partial = stated.isin(_YES) | ((stated == "") & (n + skipped.fillna(0) < whole))
    sizes = {"n": n.where(n.notna(), whole), "partial": partial}
    return sizes | ({"skipped": skipped.fillna(0)} if "skipped" in table else {})


def _text(table: pd.DataFrame, column: str) -> pd.Series:
    return data.names(table[column] if column in table else pd.Series("", table.index))
