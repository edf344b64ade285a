"""The page of findings: the comparison, a headline for each model and study, then each notebook's outputs."""

import base64
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from itertools import takewhile
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from vlmbook.data.files import publishing
from vlmbook.workbook.results import PROVENANCE, RUN, Contents, Item, Run

INDEX = "index.html"
_STUDIES = ("report", "comparison", "robustness", "composition", "arena")  # in the order of the headlines
_IN_THE_TEXT = ("figure", "table", "cards", "finding", "sentence", "heading", "warning")
_UNDATED = re.compile(r"\bmeasured( in this run)?(?=$|[.;]| and )")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True, lstrip_blocks=True
)
_TEMPLATES.filters["prose"] = lambda text: Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


@dataclass(frozen=True)
class Section:
    """One notebook's folder. `stale` says why its outputs no longer stand, and `is_new` that the latest run made it."""

    folder: Path
    items: list[Item]
    run: Run | None = None
    stale: str = ""
    is_new: bool = True

    @classmethod
    def read(cls, folder: Path, stale: str, *, is_new: bool) -> "Section":
        """What an earlier run measured is given that run's date."""
        items, run = Contents.read(folder).items, Run.read(folder / RUN)
        if not is_new:
            dated = partial(_UNDATED.sub, f"measured on {run.finished[:10]}" if run else "measured earlier")
            items = [replace(item, footer=dated(item.footer), origin=dated(item.origin)) for item in items]
        return cls(folder, items, run, stale, is_new)

    @property
    def name(self) -> str:
        return re.sub(r"^\.|\.\w+\.draft$", "", self.folder.name)  # a folder is hidden while it is written

    @property
    def title(self) -> str:
        """The notebook's own, unless the section starts with a heading."""
        first = [item.name for item in self.of_kind(*_IN_THE_TEXT)[:1] if item.kind == "heading"]
        return first[0] if first else self.run.title if self.run else self.name

    @property
    def has_own(self) -> bool:
        return any(item.is_output and item.role == "own" for item in self.items)

    def of_kind(self, *kinds: str) -> list[Item]:
        return [item for item in self.items if item.kind in kinds]

    def text(self, *roles: str) -> list[Item]:
        return [item for item in self.of_kind(*_IN_THE_TEXT) if item.role in roles]

    def link(self, file: str) -> str:
        return f"{quote(self.name)}/{quote(file)}"

    def anchor(self, item: Item | None = None) -> str:
        return quote(f"{self.name}-{item.kind}-{item.name}" if item else self.name, safe="")

    def embedded(self, figure: Item) -> str:
        return "data:image/png;base64," + base64.b64encode((self.folder / f"{figure.name}.png").read_bytes()).decode()


@dataclass(frozen=True)
class Headline:
    item: Item
    section: Section
    figure: Item | None

    @property
    def is_own(self) -> bool:
        is_all_reference = self.section.text("reference") and not self.section.has_own
        return not is_all_reference and (self.figure or self.item).role != "reference"

    @property
    def label(self) -> str:
        return (self.item.study or "finding").capitalize() + ("" if self.is_own else ", for reference")


@dataclass
class Page:
    """Notebooks that are still `waiting` when the run is not `running` were interrupted."""

    sections: list[Section]
    command: str = ""
    failures: Mapping[str, Run] = field(default_factory=dict)
    waiting: Sequence[str] = ()
    running: bool = False

    def __post_init__(self) -> None:
        """The page opens with the latest run's report, as far as its first heading. Its section keeps the rest."""
        self.opening: Section | None = None
        self.rest = list(self.sections)
        for number, section in enumerate(self.sections):
            first = list(takewhile(lambda item: item.kind != "heading", section.of_kind(*_IN_THE_TEXT)))
            if section.is_new and not self.opening and any(item.study == "report" for item in first):
                self.opening = replace(section, items=first)
                self.rest[number] = replace(section, items=[item for item in section.items if item not in first])
        self.rest.sort(key=lambda section: (not section.has_own, bool(section.stale), not section.is_new))

    def headlines(self) -> list[Headline]:
        """The first finding for each of the user's models in each study. A study with none gets a reference one.

        A study's own comparison of models gives way to the report's, which is corrected over all the studies.
        """
        found = []
        for section in self.rest:
            outputs = {item.name: item for item in [*section.of_kind("table", "cards"), *section.of_kind("figure")]}
            findings = [item for item in section.of_kind("finding") if not self.opening or item.study != "comparison"]
            found += [Headline(item, section, outputs.get(item.figure)) for item in findings]

        def precedence(each: Headline) -> tuple[bool, bool, bool, int]:
            study = (*_STUDIES, each.item.study).index(each.item.study)
            return not each.is_own, bool(each.section.stale), not each.section.is_new, study

        chosen: dict[tuple[str, str], Headline] = {}
        for each in sorted(found, key=precedence):
            if each.is_own or not any(study == each.item.study for study, _ in chosen):
                chosen.setdefault((each.item.study, each.item.model), each)
        return list(chosen.values())

    def write_index(self, output: Path) -> Path:
        """The page of a whole output folder. It links to the files beside it."""
        return self._write(output / INDEX, title="Findings", date=now(), alone=False)

    def write_alone(self, item: Item) -> Path:
        """One file to send to a colleague, in the first section's folder. Its pictures are inside it."""
        first = self.sections[0]
        date, provenance = first.run.finished if first.run else now(), (first.folder / PROVENANCE).read_text("utf-8")
        return self._write(first.folder / item.name, title=item.title, date=date, alone=True, provenance=provenance)

    def _write(self, path: Path, **values: object) -> Path:
        with publishing(path) as draft:
            draft.write_text(_TEMPLATES.get_template("page.html").render(page=self, **values), "utf-8")
        return path


def now() -> str:
    return datetime.now().astimezone().isoformat(" ", "minutes")
