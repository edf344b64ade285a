"""A notebook's outputs: shown in its cells and, given a folder, written there with their provenance."""

import base64
import hashlib
import json
import logging
import re
import sys
import textwrap
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, TypeAlias, get_args

import numpy as np
import pandas as pd
from IPython import get_ipython
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vlmbook import data
from vlmbook.data import downloads, provenance
from vlmbook.data.files import PathLike, switch
from vlmbook.datasets import names
from vlmbook.display import render, theme
from vlmbook.display.estimates import tabulate
from vlmbook.errors import InputError, Unreachable, listed, unknown
from vlmbook.models import Model, load_model, specs
from vlmbook.stats import Finding
from vlmbook.workbook import page
from vlmbook.workbook import results as saved
from vlmbook.workbook.parameters import notebook_parameters
from vlmbook.workbook.results import Contents, Item, Role

PRINT_DPI = 200
_BASELINES = ("probes", "source_and_size", "composition_blind")  # tables of models that nobody asked about
_ASKED_AGAIN = ("ladder", "composed", "decomposed")  # settings of trials that repeat the questions of the others

Table: TypeAlias = pd.DataFrame | None


class Html(Protocol):
    def _repr_html_(self) -> str: ...


class Workbook:
    """Shows figures, tables and findings. With an `output_dir` it also saves them, for the page and for papers.

    `results` is a folder that the measure notebooks wrote to, from which `measured` takes its tables.

    Every output takes the tables that it rests on, and its footer is read from them. `how` says how to read it.
    `role` places it on the page: "own" results come first, and "reference" and "detail" are folded away.
    By default an output is the user's own unless all of its tables are recorded or published.
    """

    def __init__(self, output_dir: PathLike | None = None, results: PathLike | None = None) -> None:
        theme.use()
        self.folder = None if output_dir is None else Path(output_dir).expanduser().absolute()
        self.results = Path(results).expanduser().absolute() if results else None
        self.parameters = notebook_parameters()
        self._items: dict[tuple[str, str], Item] = {}
        self._lookups: dict[str, dict[str, str]] = {}
        self._headers: dict[str, dict[str, Any]] = {}
        self._models: dict[str, Model] = {}
        self._role: Role = "own"  # a sentence stands with the output before it
        if get_ipython():
            _warnings.send_to(self)

    def measured(self, name: str) -> Table:
        """The newest table of that name in `results`, or None if there is none."""
        return next(iter(self._read(file_name(name)).values()), None)

    def scores(self) -> dict[str, pd.DataFrame]:
        """The measured scores that a report should compare, by their table's name.

        Baselines are left out, and so are rows that repeat others: a test set narrowed to another's classes, and
        ladders and decomposed trials. Two tables may follow two protocols, so a dataset that an earlier one has gets
        its table's name, as in "pets (standard_scores)".
        """
        found: dict[str, pd.DataFrame] = {}
        for name, table in self._read("[!.]*").items():
            if name in _BASELINES or not {"model", "dataset", "item", "score"} <= set(table):
                continue
            rows = table[~table["setting"].isin(_ASKED_AGAIN)] if "setting" in table else table
            rows = names.without_narrowed(rows)
            taken = {each: f"{each} ({name})" for other in found.values() for each in other["dataset"].unique()}
            found[name] = rows.assign(dataset=rows["dataset"].astype(object).replace(taken))
        return found

    @staticmethod
    def names(models: str | Iterable[str]) -> list[str]:
        """What these specs' models are called in measured tables. A folder of checkpoints gives a name for each."""
        expanded = [each for spec in data.as_list(models) for each in specs.expand(spec)]
        return list(dict.fromkeys(saved.method_of(specs.name_of(spec)) for spec in expanded))

    @staticmethod
    def title(dataset: str) -> str:
        """A dataset's name as a reader should see it."""
        title = "drawn scenes" if dataset == "drawn" else names.title(dataset)
        return data.manifest(dataset).title if title == dataset and dataset in data.datasets() else title

    def model(self, name: str) -> Model:
        """The model that goes by this name in the tables read so far, as it was measured: of several runs, the first.

        A spec works too.
        """
        if name not in self._models:
            runs = [(run, spec, header) for header in self._headers.values() for run, spec in _specs_of(header).items()]
            matching = [each for each in runs if saved.method_of(each[0]) == name]
            run, spec, header = matching[0] if matching else (None, name, {})
            then = header.get("models", {}).get(run, {})
            self._models[name] = load_model(spec, precision=then.get("precision", "auto"), name=run and name)
            if then and provenance.current()["models"][name]["revision"] != then["revision"]:
                warnings.warn(f"The weights of {name} have changed since its results were measured.", stacklevel=2)
        return self._models[name]

    def keep(self, table: pd.DataFrame, name: str) -> None:
        """Save a measured table, for the figure notebooks to read. "mine (run 2)" becomes "mine", with a `run`."""
        if not self.folder:
            return
        if "model" in table and (runs := table["model"].astype(str).str.extract(saved.RUN_SUFFIX)[0]).notna().any():
            methods = table["model"].astype(str).map(saved.method_of)
            table = table.assign(model=methods, run=runs.fillna("1").astype(int))
        about = {"parameters": self.parameters, "specs": saved.specs_in(self.parameters)}
        data.save_table(table, self.folder / f"{file_name(name)}.parquet", kind=name, **about)
        self._add(Item("measured", file_name(name), origin="measured"))

    def figure(
        self,
        figure: Figure | Axes | Iterable[Axes],
        name: str,
        title: str,
        *tables: Table,
        how: str = "",
        role: Role | None = None,
    ) -> None:
        """Add the footer, show the figure (or the one that holds the axes), and save it as PNG and PDF."""
        whole = np.ravel(np.array(figure, dtype=object))[0].figure.figure  # a subfigure's `figure` is the whole one
        item, dpi = _output("figure", name, title, tables, how, role), PRINT_DPI if self.folder else 90
        wrapped = textwrap.fill(item.footer, int(whole.get_figwidth() * 18))
        whole.text(0.005, -0.005, wrapped, size=7, color="#666666", va="top", parse_math=False)
        plt.close(whole)
        box = render.settle(whole, dpi)
        picture = render.drawn(whole, box, format="png", dpi=dpi)
        bundle = {"image/png": base64.b64encode(picture).decode(), "text/plain": f"{title}. {item.footer}"}
        render.show(bundle, {"image/png": {"width": round(whole.get_figwidth() * 90)}})
        if how:
            render.show({"text/html": render.text_html(how), "text/plain": how})
        if self.folder:
            metadata = {"Title": title, "Subject": item.footer, "Keywords": json.dumps(self.provenance())}
            self._write(f"{item.name}.png", picture)
            self._write(f"{item.name}.pdf", render.drawn(whole, box, format="pdf", dpi=dpi, metadata=metadata))
        self._add(replace(item, inches=float(whole.get_figwidth())))

    def table(
        self, table: pd.DataFrame, name: str, title: str, *tables: Table, how: str = "", role: Role | None = None
    ) -> None:
        """Show a table, and save it as CSV and LaTeX. One that rests on no other is a detail.

        Estimates are shown and typeset as `tabulate` gives them, and the CSV keeps their full numbers.
        A table with no rows is left out.
        """
        if len(table) == 0:
            return
        item = _output("table", name, title, tables, how, role or (None if tables else "detail"))
        shown = tabulate(table) if {"estimate", "lower", "upper"} <= set(table) else table
        self._show_html(item, render.table_html(shown))
        if self.folder:
            self._write(f"{item.name}.csv", render.table_csv(table).encode())
            self._write(f"{item.name}.tex", f"% {' '.join(item.footer.split())}\n{render.table_latex(shown)}".encode())

    def cards(
        self, cards: Html, name: str, title: str, *tables: Table, how: str = "", role: Role | None = None
    ) -> None:
        """Show photo cards, or anything else with `_repr_html_`. On the page, a "detail" folds under its title."""
        self._show_html(_output("cards", name, title, tables, how, role), cards._repr_html_())

    def finding(self, findings: Finding | Iterable[Finding], figure: str | None = None) -> None:
        """State a finding, or several, and put it on the page's first screen beside the figure of that name.

        That screen holds the first finding for each model and study, so give the headline first.
        """
        for each in [findings] if isinstance(findings, Finding) else findings:
            render.show({"text/html": f"<b>{render.text_html(each.text)}</b>", "text/plain": each.text})
            beside = file_name(figure) if figure else ""
            self._add(Item("finding", each.text, role=self._role, study=each.study, model=each.model, figure=beside))

    def say(self, sentences: str | Iterable[str]) -> None:
        """State a computed sentence, or several, that is no headline."""
        for text in map(str, [sentences] if isinstance(sentences, str) else sentences):
            render.show({"text/html": render.text_html(text), "text/plain": text})
            self._add(Item("sentence", text, role=self._role))

    def heading(self, text: str) -> None:
        """Start a part of the page. The notebook itself has its own headings."""
        self._role = "own"
        self._add(Item("heading", text))

    def save_page(self, name: str, title: str) -> None:
        """Save all that has been shown so far as one self-contained HTML file."""
        if self.folder:
            item = Item("page", f"{file_name(name)}.html", title=title)
            self._add(item)
            page.Page([page.Section(self.folder, list(self._items.values()))]).write_alone(item)

    def leave_out(self, what: str, why: str) -> None:
        """Say that something was not done. With `STRICT=1` that is an error."""
        if switch("VLMBOOK_STRICT"):
            raise Unreachable(f"{what} would be left out, and the run is strict. {why}")
        if ("left_out", what) not in self._items:
            print(f"Left out: {what}. {why}")
        self._add(Item("left_out", what, why=why))

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """Skip the rest of the block if it needs a dataset or model that cannot be had."""
        try:
            yield
        except Unreachable as error:
            self.leave_out(what, str(error))

    def provenance(self) -> dict[str, object]:
        """The parameters, data hashes, model revisions and package versions behind this notebook's outputs."""
        return {**provenance.current(), "parameters": self.parameters, "tables": self._headers}

    def _read(self, pattern: str) -> dict[str, pd.DataFrame]:
        """The measured tables whose names match. What was found is noted, so that the runner can tell if it changes."""
        if self.results is None:
            return {}
        if not self.results.is_dir():
            raise InputError(f"results={str(self.results)!r} is not a folder. Give one that a notebook measured into.")
        paths, failed = saved.find_tables(pattern, self.results)
        if self.folder and self.folder.parent == self.results:
            self._lookups[pattern] = saved.digests(paths)
            self._save_contents()
        for notebook in sorted(failed):
            self.leave_out(f"the results of {notebook}", "Its last run failed, so its older tables are not used.")
        tables = {name: self._load(path) for name, path in paths.items()}
        return {name: table for name, table in tables.items() if table is not None}

    def _load(self, path: Path) -> Table:
        """A table, less the rows of any model that was measured under a name which now stands for other weights."""
        table = data.load_table(path)
        header = self._headers[path.stem] = table.attrs.get("vlmbook", {})
        then = saved.by_method(_specs_of(header))
        for model, now in saved.by_method(saved.specs_in(self.parameters)).items():
            theirs = table.filter(["model", "model_a", "model_b"]).eq(model).any(axis="columns")
            if then.get(model, now) != now and theirs.any():
                why = f"They are of {then[model]}, and it is now {now}. Measure it again."
                self.leave_out(f"the results of {model} in {path.parent.name}", why)
                if (table := table[~theirs]).empty:
                    return None
        return table

    def _show_html(self, item: Item, html: str) -> None:
        title, small = render.text_html(item.title), render.text_html(item.footer)
        how = render.text_html(item.how) if item.how else ""
        render.show({"text/html": f"<b>{title}</b>{html}<small>{small}</small>{how}", "text/plain": item.title})
        self._add(replace(item, html=html))

    def _add(self, item: Item) -> None:
        self._items[item.kind, item.name] = item
        self._role = item.role if item.is_output else self._role
        self._save_contents()

    def _save_contents(self) -> None:
        if self.folder:
            contents = Contents(list(self._items.values()), self._lookups, list(downloads.silent_hosts))
            saved.write(contents, self.folder / saved.CONTENTS)
            self._write(saved.PROVENANCE, json.dumps(self.provenance(), indent=2).encode())

    def _write(self, name: str, content: bytes) -> None:
        assert self.folder is not None
        with data.publishing(self.folder / name) as draft:
            draft.write_bytes(content)


class _Warnings(logging.Handler):
    """In a notebook, prints each warning once in a cell and with no file path, and hands it to the latest workbook."""

    book: Workbook

    def send_to(self, book: Workbook) -> None:
        self.book = book
        if self not in (log := logging.getLogger("vlmbook")).handlers:
            log.addHandler(self)
            self.printed: set[tuple[int, str]] = set()
            self.show_others, warnings.showwarning = warnings.showwarning, self.show

    def emit(self, record: logging.LogRecord) -> None:
        self.show(record.getMessage(), UserWarning)

    def show(self, message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, UserWarning):  # it is meant for programmers
            return self.show_others(message, category, *place, **more)
        text = " ".join(str(message).split())
        if (key := (get_ipython().execution_count, text)) not in self.printed:
            self.printed.add(key)
            print(f"Warning: {text}", file=sys.stderr)
            with suppress(OSError):  # a warning must not become an error, as it would once the folder is gone
                self.book._add(Item("warning", text))


_warnings = _Warnings(logging.WARNING)


def file_name(name: str) -> str:
    """A name that is safe in a path on any platform. Different names stay different."""
    safe = re.sub(r"[^\w.+-]+", "_", name).strip(".")[:100]
    return safe if safe == name else f"{safe}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"


def _output(kind: str, name: str, title: str, tables: Iterable[Table], how: str, role: Role | None) -> Item:
    """An output whose footer names the data of each origin in each table. A table that is None gave nothing."""
    sources: dict[str, dict[str, None]] = {}
    for table in (table for table in tables if table is not None):
        given = table["origin"].astype(object).fillna("").to_numpy() if "origin" in table else np.zeros(len(table))
        for _, rows in table.groupby(given, sort=False):
            sources.setdefault(f"{_title(rows)}, n = {_size(rows)}", {})[data.origin(rows)] = None
    footer = "; ".join(f"{source}, {' and '.join(origins)}" for source, origins in sources.items())
    origin = min((origin for origins in sources.values() for origin in origins), key=saved.is_reference, default="")
    role = role or ("reference" if saved.is_reference(origin) else "own")
    if role not in get_args(Role):
        raise unknown("role", role, get_args(Role))
    return Item(kind, file_name(name), title, footer and f"Data: {footer}.", how, role, origin)


def _title(table: pd.DataFrame) -> str:
    if datasets := [str(name) for name in table.get("dataset", pd.Series()).dropna().unique() if name != ""]:
        return listed(map(Workbook.title, datasets), most=6, quote=False)
    title = table.attrs.get("title") or table.attrs.get("vlmbook", {}).get("title")
    return str(title or ("Battles" if "winner" in table else "A table"))


def _size(table: pd.DataFrame) -> str:
    """A count of what the table has rows for. An item that several models saw counts once."""

    def count(*columns: str) -> int:
        return len(table.filter(columns).astype(str).drop_duplicates())

    whole = set(table.columns[table.notna().all()])
    items, images = count("dataset", "item"), count("dataset", "image")
    if "winner" in table:
        return _counted(len(table), "vote" if "judge" in table and table["judge"].eq("human").all() else "battle")
    if "instruction" in whole:
        return _counted(count("dataset", "instruction"), "instruction")
    if "image" in whole and "item" in table and items != images:
        return f"{_counted(items, 'trial' if 'setting' in whole else 'item')} on {_counted(images, 'image')}"
    if "image" in whole:
        return _counted(images, "image")
    if "item" in table:
        return _counted(items, "item")
    if "accuracy" in table and "model" in table:
        shown = table[~table["excluded"].fillna("").astype(bool)] if "excluded" in table else table
        return _counted(shown["model"].nunique(), "model")
    return _counted(len(table), "row")


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _specs_of(header: dict[str, Any]) -> dict[str, str]:
    """A table of the first release has only its notebook's parameters."""
    return header["specs"] if "specs" in header else saved.specs_in(header.get("parameters", {}))
