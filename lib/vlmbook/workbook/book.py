"""A notebook's outputs: shown in its cells and, given a folder, written there with their provenance."""

import base64
import hashlib
import json
import os
import re
import textwrap
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeAlias, get_args

import numpy as np
import pandas as pd
from IPython import get_ipython
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from vlmbook import data
from vlmbook.data import downloads, provenance, secrets
from vlmbook.data.files import PathLike, switch
from vlmbook.display import notices, render, theme
from vlmbook.errors import Unreachable, unknown
from vlmbook.stats import Finding
from vlmbook.workbook import layout, measured, overhear, page
from vlmbook.workbook.contents import Contents, Item, Role
from vlmbook.workbook.sources import Source, footer, sources_of

if TYPE_CHECKING:
    from vlmbook.models import Model

PRINT_DPI = 200
Data: TypeAlias = Source | pd.DataFrame | None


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
        given = _notebook_parameters()
        secrets.learn_environment()
        secrets.learn(given)
        self.parameters = secrets.redact(given)
        self._items: dict[tuple[str, str], Item] = {}
        self._tables = measured.Reader(self.parameters, self.leave_out)
        _hide_secrets_in_cell_outputs()
        notices.print_plainly()
        overhear.listen(self._note_warning if self.folder else None)

    def measured(self, name: str, results: PathLike | None = None) -> pd.DataFrame | None:
        """The newest table of that name in `results` (by default, the workbook's), or None if there is none."""
        results = results or self.results
        if results is None:
            return None
        table = self._tables.read(name, f"{file_name(name)}.parquet", results, beside=self.folder)
        self._save_contents()
        return table

    def model(self, name: str) -> "Model":
        """The model that goes by this name in the tables read so far, as it was measured. A spec works too."""
        return self._tables.model(name)

    def keep(self, table: pd.DataFrame, name: str) -> None:
        """Save a measured table, for the figure notebooks to read."""
        if self.folder:
            stem = file_name(name)
            about = {"parameters": self.parameters, "specs": measured.specs_in(self.parameters)}
            data.save_table(table, self.folder / f"{stem}.parquet", kind=name, **about)
            self._add(Item("measured", stem, rows=len(table)))

    def figure(
        self,
        figure: Figure | Axes | Iterable[Axes],
        name: str,
        title: str,
        *sources: Data,
        how: str = "",
        role: Role | None = None,
    ) -> None:
        """Add the footer, show the figure (or the one that holds the axes), and save it as PNG and PDF."""
        figure, item = _whole(figure), _output("figure", name, title, sources, how, role)
        wrapped = textwrap.fill(item.footer, int(figure.get_figwidth() * 18))
        figure.text(0.005, -0.005, wrapped, size=7, color="#666666", va="top")
        plt.close(figure)
        _hide_secrets(figure)
        dpi = PRINT_DPI if self.folder else 90
        box = render.settle(figure, dpi)
        picture = render.png(figure, dpi, box)
        bundle = {"image/png": base64.b64encode(picture).decode(), "text/plain": f"{item.title}. {item.footer}"}
        render.show(bundle, {"image/png": {"width": round(figure.get_figwidth() * 90)}})
        if how:
            _show_text(item.how)
        if self.folder:
            metadata = {"Title": item.title, "Subject": item.footer, "Keywords": json.dumps(self.provenance())}
            self._write(f"{item.name}.png", picture)
            self._write(f"{item.name}.pdf", render.drawn(figure, box, format="pdf", dpi=dpi, metadata=metadata))
        self._add(replace(item, inches=float(figure.get_figwidth())))

    def table(
        self, table: pd.DataFrame, name: str, title: str, *sources: Data, how: str = "", role: Role | None = None
    ) -> None:
        """Show a table, and save it as CSV and LaTeX. One that cites no source is a detail."""
        table = secrets.hide_in_table(table)
        item = _output("table", name, title, sources, how, role or (None if sources else "detail"))
        self._show_html(item, render.table_html(table))
        if self.folder:
            comment = " ".join(item.footer.split())
            self._write(f"{item.name}.csv", render.table_csv(table).encode())
            self._write(f"{item.name}.tex", f"% {comment}\n{render.table_latex(table)}".encode())

    def cards(
        self, cards: Html, name: str, title: str, *sources: Data, how: str = "", role: Role | None = None
    ) -> None:
        """Show photo cards, or anything else with `_repr_html_`, and put them on the page as they are."""
        self._show_html(_output("cards", name, title, sources, how, role), secrets.hide(cards._repr_html_()))

    def finding(self, findings: Finding | Iterable[Finding], figure: str | None = None) -> None:
        """State a finding, or several, and put it on the page's first screen beside the figure of that name.

        That screen holds the first finding for each model and study, so give the headline first.
        """
        for each in [findings] if isinstance(findings, Finding) else findings:
            text, model = secrets.redact([each.text, each.model])
            render.show({"text/html": f"<b>{render.text_html(text)}</b>", "text/plain": text})
            item = Item("finding", text, study=each.study, model=model, conclusive=bool(each.conclusive))
            self._add(replace(item, figure=file_name(figure) if figure else ""))

    def say(self, sentence: str | Finding) -> None:
        """State a computed sentence, or a finding that is not a headline."""
        text = secrets.redact(str(sentence))
        _show_text(text)
        self._add(Item("sentence", text))

    def heading(self, text: str) -> None:
        """Start a part of the page. The notebook itself has its own headings."""
        self._add(Item("heading", secrets.redact(text)))

    def save_page(self, name: str, title: str) -> None:
        """Save all that has been shown so far as one self-contained HTML file."""
        if self.folder:
            item = Item("page", f"{file_name(name)}.html", title=secrets.redact(title))
            self._add(item)
            state = layout.RunState(command=os.environ.get("VLMBOOK_COMMAND", ""))
            page.write_alone(layout.Section.read(self.folder), item, state)

    def leave_out(self, what: str, why: str) -> None:
        """Say that something was not done. With `STRICT=1` that is an error."""
        what, why = secrets.redact([what, why])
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
        tables = secrets.redact(self._tables.headers)  # a table that an earlier version saved may hold a key
        return {**provenance.current(), "parameters": self.parameters, "tables": tables}

    def _show_html(self, item: Item, html: str) -> None:
        title, small = render.text_html(item.title), render.text_html(item.footer)
        how = render.text_html(item.how) if item.how else ""
        render.show({"text/html": f"<b>{title}</b>{html}<small>{small}</small>{how}", "text/plain": item.title})
        self._add(replace(item, html=html))

    def _note_warning(self, message: str) -> None:
        item = Item("warning", secrets.redact(" ".join(message.split())))
        if (item.kind, item.name) not in self._items:
            with suppress(OSError):  # a warning must not become an error, as it would once the folder is gone
                self._add(item)

    def _add(self, item: Item) -> None:
        self._items[item.kind, item.name] = item
        self._save_contents()

    def _save_contents(self) -> None:
        if self.folder:
            branches, hosts = provenance.current()["branches"], list(downloads.silent_hosts)
            Contents(list(self._items.values()), list(self._tables.lookups), branches, hosts).write(self.folder)
            self._write(page.PROVENANCE, json.dumps(self.provenance(), indent=2).encode())

    def _write(self, name: str, content: bytes) -> None:
        assert self.folder is not None
        with data.publishing(self.folder / name) as draft:
            draft.write_bytes(content)


def file_name(name: str) -> str:
    """A name that is safe in a path on any platform. Different names stay different."""
    safe = re.sub(r"[^\w.+-]+", "_", secrets.redact(name)).strip(".")[:100]
    return safe if safe == name else f"{safe}-{hashlib.sha256(ascii(name).encode()).hexdigest()[:6]}"


def _whole(drawn: Figure | Axes | Iterable[Axes]) -> Figure:
    first = np.ravel(np.array(drawn, dtype=object))[0]
    return first.figure.figure  # a subfigure's is the whole one


def _hide_secrets(figure: Figure) -> None:
    for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
        labels = axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs()))
        if labels != (clean := list(map(secrets.hide, labels))):
            axis.set_ticks(axis.get_majorticklocs(), clean)
    for text in figure.findobj(Text):
        text.set_text(secrets.hide(text.get_text()))


@cache
def _hide_secrets_in_cell_outputs() -> None:
    """The runner saves the executed notebook, but cannot know a secret that a cell has read from a file."""
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel and "VLMBOOK_RUN" in os.environ:
        pack = kernel.session.pack

        def without_secrets(message: object) -> bytes:
            return secrets.hide(pack(message).decode(errors="surrogateescape")).encode(errors="surrogateescape")

        kernel.session.pack = without_secrets


def _output(kind: str, name: str, title: str, given: tuple[Data, ...], how: str, role: Role | None) -> Item:
    sources = sources_of(given)
    own = [source for source in sources if source.is_own]
    role = role or ("own" if own or not sources else "reference")
    if role not in get_args(Role):
        raise unknown("role", role, get_args(Role))
    title, cited, how = secrets.redact([title, footer(sources), how])
    origin = secrets.redact((own or sources)[0].origin) if sources else ""
    return Item(kind, file_name(name), title=title, footer=cited, how=how, role=role, origin=origin)


def _show_text(text: str) -> None:
    render.show({"text/html": render.text_html(text), "text/plain": text})


def _notebook_parameters() -> dict[str, object]:
    """The plain values defined so far in the notebook. Before any work is done, those are its parameters."""
    shell = get_ipython()
    found = {}
    for name, value in shell.user_ns.items() if shell else ():
        if not name.startswith("_") and name not in shell.user_ns_hidden and name != "output_dir":
            with suppress(TypeError, ValueError):
                found[name] = json.loads(json.dumps(value, default=os.fspath))
    return found
