"""The page of findings: the comparison, a headline for each model and study, then each notebook's outputs."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from vlmbook.data.files import publishing
from vlmbook.data.results import MEASURED_NOW
from vlmbook.workbook.results import PROVENANCE, Contents, Failure, Item, Role, Run

INDEX = "index.html"
_STUDIES = ("report", "comparison", "robustness", "composition", "arena")  # in the order of the headlines


@dataclass(frozen=True)
class Status:
    """The run that writes a page. Notebooks that are still `waiting` when it is not `running` were interrupted."""

    command: str = ""
    failures: Sequence[Failure] = ()
    waiting: Sequence[str] = ()
    running: bool = False


@dataclass
class Block:
    """An output with the heading and warnings that came before it, and the sentences that came after."""

    output: Item | None = None
    before: list[Item] = field(default_factory=list)
    after: list[Item] = field(default_factory=list)


@dataclass(frozen=True)
class Section:
    """One notebook's folder. `stale` says why its outputs no longer stand, and `is_new` that the latest run made it."""

    folder: Path
    items: list[Item]
    run: Run | None = None
    stale: str = ""
    is_new: bool = True

    @classmethod
    def read(cls, folder: Path, latest_run: str, stale: str = "") -> "Section":
        items, run = Contents.read(folder).items, Run.read(folder)
        is_new = run is not None and run.run == latest_run
        if not is_new:  # an earlier run's "this run" is that day's
            then = f"measured on {run.finished[:10]}" if run else "measured earlier"
            items = [_dated(item, then) for item in items]
        return cls(folder, items, run, stale, is_new)

    @property
    def name(self) -> str:
        return re.sub(r"^\.|\.\w+\.draft$", "", self.folder.name)  # a folder is hidden while it is written

    @property
    def title(self) -> str:
        return self.run.title if self.run else self.name

    @property
    def has_own(self) -> bool:
        return any(item.is_output and item.role == "own" for item in self.items)

    def of_kind(self, kind: str) -> list[Item]:
        return [item for item in self.items if item.kind == kind]

    def blocks(self, *roles: Role) -> list[Block]:
        """Sentences that follow no output go with what the section is mostly about."""
        mostly = "own" if self.has_own or not any(item.is_output for item in self.items) else "reference"
        return [block for block in _blocks(self.items) if (block.output.role if block.output else mostly) in roles]


@dataclass(frozen=True)
class Headline:
    item: Item
    section: Section
    figure: Item | None

    @property
    def is_own(self) -> bool:
        return self.figure.role != "reference" if self.figure else bool(self.section.blocks("own"))

    @property
    def label(self) -> str:
        return (self.item.study or "finding").capitalize() + ("" if self.is_own else ", for reference")


def opening(sections: Sequence[Section]) -> tuple[Section | None, list[Block]]:
    """What a page opens with: the latest run's report, as far as its first heading."""
    for section in sections:
        first_part = section.items[: next((n for n, item in enumerate(section.items) if item.kind == "heading"), None)]
        if section.is_new and any(item.study == "report" for item in first_part):
            return section, list(_blocks(first_part))
    return None, []


def headlines(sections: Sequence[Section]) -> list[Headline]:
    """The first finding for each of the user's models in each study. A study with none gets one from reference data.

    A study's own comparison of models gives way to the report's, which is corrected over all the studies.
    """
    found, has_report = [], opening(sections)[0] is not None
    for section in _after_opening(sections):
        outputs = sorted((item for item in section.items if item.is_output), key=lambda item: item.kind != "figure")
        for item in (item for item in section.of_kind("finding") if not (has_report and item.study == "comparison")):
            found.append(Headline(item, section, next((each for each in outputs if each.name == item.figure), None)))

    def precedence(each: Headline) -> tuple[bool, bool, bool, int]:
        study = (*_STUDIES, each.item.study).index(each.item.study)
        return not each.is_own, bool(each.section.stale), not each.section.is_new, study

    chosen: dict[tuple[str, str], Headline] = {}
    for each in sorted(found, key=precedence):
        if each.is_own or not any(study == each.item.study for study, _ in chosen):
            chosen.setdefault((each.item.study, each.item.model), each)
    return list(chosen.values())


def write_index(output: Path, sections: Sequence[Section], status: Status) -> Path:
    """The page of a whole output folder. It links to the files beside it."""
    return _render(output / INDEX, "Findings", sections, status, provenance="")


def write_alone(page: Item, sections: Sequence[Section], status: Status) -> Path:
    """One file to send to a colleague, in the first section's folder. Its pictures are inside it."""
    first = replace(sections[0], is_new=True)
    provenance = (first.folder / PROVENANCE).read_text("utf-8")
    return _render(first.folder / page.name, page.title or first.title, [first, *sections[1:]], status, provenance)


def _render(path: Path, title: str, sections: Sequence[Section], status: Status, provenance: str) -> Path:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters["prose"] = lambda text: Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))
    environment.globals |= {"link": _link, "anchor": _anchor, "embedded": _embedded}
    made = sections[0].run if provenance else None
    html = environment.get_template("page.html").render(
        title=title,
        date=made.finished if made else datetime.now().astimezone().isoformat(" ", "minutes"),
        status=status,
        opening=opening(sections),
        headlines=headlines(sections),
        everything=sections,
        sections=sorted(
            _after_opening(sections), key=lambda each: (not each.has_own, bool(each.stale), not each.is_new)
        ),
        alone=bool(provenance),
        provenance=provenance,
    )
    with publishing(path) as draft:
        draft.write_text(html, "utf-8")
    return path


def _after_opening(sections: Sequence[Section]) -> list[Section]:
    first, blocks = opening(sections)
    shown = [item for block in blocks for item in (block.output, *block.before, *block.after)]
    rest = [item for item in first.items if item not in shown] if first else []
    return [replace(each, items=rest) if each is first else each for each in sections]


def _blocks(items: Sequence[Item]) -> Iterator[Block]:
    blocks, before = [Block()], list[Item]()
    for item in items:
        is_text = item.kind in ("sentence", "finding")
        if item.is_output or (is_text and any(each.kind == "heading" for each in before)):
            blocks.append(Block(item if item.is_output else None, before))
            before = []
        if item.kind in ("heading", "warning"):
            before.append(item)
        elif is_text:
            blocks[-1].after.append(item)
    blocks.append(Block(None, [item for item in before if item.kind == "warning"]))
    return (block for block in blocks if block.output or block.before or block.after)


def _dated(item: Item, then: str) -> Item:
    return replace(item, footer=item.footer.replace(MEASURED_NOW, then), origin=item.origin.replace(MEASURED_NOW, then))


def _link(section: Section, file: str) -> str:
    return f"{quote(section.name)}/{quote(file)}"


def _anchor(section: Section, item: Item | None = None) -> str:
    return quote(f"{section.name}-{item.kind}-{item.name}" if item else section.name, safe="")


def _embedded(section: Section, figure: Item) -> str:
    return "data:image/png;base64," + base64.b64encode((section.folder / f"{figure.name}.png").read_bytes()).decode()
