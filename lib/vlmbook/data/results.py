"""The tables that vlmbook writes: Parquet, with a format version and their provenance in the metadata."""

import hashlib
import json
import os
import uuid
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from vlmbook.data import provenance
from vlmbook.data.files import PathLike, bundled, existing_file, file_hash, publishing
from vlmbook.errors import InputError, unknown

FORMAT = 1
MEASURED_NOW = "measured in this run"
UNKNOWN_ORIGIN = "of unknown origin"
_KEY = "vlmbook"
_PROCESS = uuid.uuid4().hex  # marks the tables of this run in `attrs`, which pandas may write to a file and read back
_TRIAL = ["image", "level", "complexity", "setting", "skill", "part"]


def stamp(table: pd.DataFrame, origin: str | Path = "measured") -> pd.DataFrame:
    """Set the column `origin`, from which footers are written, and return the table.

    `origin` is "measured", "published", or the `Path` of the user's file.
    """
    table["origin"] = f"read from {origin.absolute().name}" if isinstance(origin, Path) else origin
    table.attrs.pop(_KEY, None)
    table.attrs["measured_by"] = _PROCESS
    return table


def origin(table: pd.DataFrame) -> str:
    """Where a table's numbers come from, in the words of a figure's footer.

    The column decides. Only "in this run" comes from `attrs`, and is left unsaid once pandas drops them.
    """
    return _origins(table, MEASURED_NOW if table.attrs.get("measured_by") == _PROCESS else "measured")


def _origins(table: pd.DataFrame, measured: str = "measured") -> str:
    given = table["origin"].unique() if "origin" in table else []
    named = (UNKNOWN_ORIGIN if pd.isna(each) else measured if each == "measured" else str(each) for each in given)
    return " and ".join(named) or UNKNOWN_ORIGIN


def as_scores(table: pd.DataFrame, dataset: str = "") -> pd.DataFrame:
    """Predictions, trial results or instructions' scores, with the columns of a scores table that they lack."""
    columns = set(table)
    if {"model", "image", "correct", "setting"} <= columns and "item" not in columns:
        if "group" in columns:  # format 1 first kept the similarity as `score`
            table = table.rename(columns={"score": "similarity"})
        keys = table.filter(_TRIAL).astype("string").fillna("")
        keys["digest"] = digests(table) if {"caption", "negatives"} <= columns else table.get("digest", "")
        item = list(map("/".join, zip(*(keys[name].astype(str).tolist() for name in keys), strict=True)))
        added = {"item": item, "score": table["correct"].astype(float), "cluster": table["image"]}
        added |= {"chance": 1 / table["choices"]} if "choices" in columns else {}
    elif {"model", "image", "correct"} <= columns:
        added = {"item": table["image"], "score": table["correct"].astype(float)}
    elif {"model", "instruction", "score"} <= columns:
        added = {"item": table["instruction"]}
    else:
        return table
    added = {"dataset": dataset} | added
    return table.assign(**{name: values for name, values in added.items() if name not in table})


def digests(trials: pd.DataFrame) -> np.ndarray:
    """A number for each trial that changes with its caption or negatives. A row without its text keeps its own."""
    rows = zip(trials["caption"], trials["negatives"], trials.get("digest", [0] * len(trials)), strict=True)
    found = [
        zlib.crc32("\n".join([caption, *negatives]).encode()) if isinstance(caption, str) else digest
        for caption, negatives, digest in rows
    ]
    return np.array(found, np.uint32)


def save_table(table: pd.DataFrame, path: PathLike, *, kind: str, **about: object) -> Path:
    """Write a table whole or not at all. `about` adds to its provenance."""
    path = Path(path).expanduser()
    bare = table.copy(deep=False)
    bare.attrs = {}
    if "origin" in about and "origin" in bare:
        bare["origin"] = about["origin"]
    for name, values in bare.loc[:, bare.dtypes.eq("object")].items():
        if values.dropna().map(lambda value: isinstance(value, str)).nunique() > 1:  # a Parquet column has one type
            bare[name] = values.map(str, na_action="ignore")
    arrow = pa.Table.from_pandas(bare, preserve_index=any(table.index.names))
    inherited = {"origin": _origins(table)} | ({"title": table.attrs["title"]} if "title" in table.attrs else {})
    header = {**provenance.current(), **inherited, **about, "format": FORMAT, "kind": kind}
    metadata = arrow.schema.metadata | {_KEY.encode(): json.dumps(header, default=str).encode()}
    with publishing(path) as draft:
        pq.write_table(arrow.replace_schema_metadata(metadata), draft, compression="zstd", write_page_checksum=True)
    return path


def load_table(path: PathLike) -> pd.DataFrame:
    """Read a Parquet table. If vlmbook wrote it, `attrs["vlmbook"]` holds its provenance.

    A table of per-item results gains the columns of a scores table that it lacks. Rows that an earlier run measured
    say so in `origin`, as in "measured on 2026-03-01", and keep that date wherever they go.
    """
    path = existing_file(path)
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            header = json.loads((file.schema_arrow.metadata or {}).get(_KEY.encode(), b"{}"))
            arrow = file.read()
    except (OSError, ValueError) as error:
        raise InputError(f"{path} is not a whole Parquet file. Write or copy it again.") from error
    if header.get("format", FORMAT) > FORMAT:
        raise InputError(f"{path} has table format {header['format']}; this vlmbook reads up to {FORMAT}. Upgrade it.")
    table = arrow.to_pandas()
    for field in arrow.schema:
        if pa.types.is_list(field.type):  # as written, not as NumPy arrays
            table[field.name] = pd.Series(arrow[field.name].to_pylist(), index=table.index, dtype=object)
    if header:
        table = as_scores(table, header.get("title", ""))
        if "origin" not in table and header["origin"] != UNKNOWN_ORIGIN:
            table["origin"] = header["origin"]
        if header["run"] and header["run"] == os.environ.get("VLMBOOK_RUN"):
            table.attrs["measured_by"] = _PROCESS
        elif "origin" in table and (undated := table["origin"].isin(["measured"])).any():
            table["origin"] = table["origin"].astype(object).mask(undated, f"measured on {header['created'][:10]}")
        table.attrs[_KEY] = header
    provenance.note_own_file(path, file_hash(path))
    return table


def content_hash(path: Path) -> str:
    """A hash of a saved table's rows, models and parameters. Measuring the same again leaves it unchanged."""
    try:
        arrow = pq.read_table(path)
    except (OSError, ValueError):  # whoever reads the table reports that
        return file_hash(path)
    header = json.loads((arrow.schema.metadata or {}).get(_KEY.encode(), b"{}"))
    rows = pa.BufferOutputStream()
    pq.write_table(arrow.replace_schema_metadata(), rows, compression="none")
    about = json.dumps([header.get(key) for key in ("origin", "title", "models", "specs", "parameters")])
    return hashlib.sha256(rows.getvalue().to_pybytes() + about.encode()).hexdigest()


def recorded(name: str) -> pd.DataFrame:
    """A table that ships with vlmbook: measured by this project, or restated from a publication."""
    known = {path.stem: path for path in (bundled("data_manifests") / "recorded").glob("*.parquet")}
    if name not in known:
        raise unknown("recorded table", name, known)
    return load_table(known[name])


def record(table: pd.DataFrame, name: str, *, kind: str, origin: str = "recorded", **about: object) -> Path:
    """Replace one of the tables that ship with vlmbook."""
    about = {"command": "make record", "run": None} | about
    return save_table(
        table, bundled("data_manifests") / "recorded" / f"{name}.parquet", kind=kind, origin=origin, **about
    )
