"""Photo cards as HTML, for notebooks and the page. Captions are text, and a user's text stays text."""

import base64
import html
import io
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

from vlmbook.data import as_list, open_image
from vlmbook.data.files import PathLike
from vlmbook.display.render import NO_MATH
from vlmbook.errors import InputError

Tone = Literal["plain", "good", "bad", "muted"]

# A tone has a sign as well as a colour, so that it reads without colour vision. Cards are white in any theme.
_TONES = {"plain": ("", "#222222"), "good": ("✓ ", "#00704F"), "bad": ("✗ ", "#B34700"), "muted": ("", "#666666")}
_FRAME = "box-sizing:border-box;min-width:0;padding:8px;border:1px solid #DDDDDD;border-radius:4px"
_PAPER = "background-color:#FFFFFF;color:#222222;font-size:13px;line-height:1.4;text-align:left"
_ROW = "display:flex;flex-wrap:wrap;gap:8px"
_PHOTO_PIXELS = 400
_FOLDED_FROM = 1200  # characters


@dataclass(frozen=True)
class Text:
    """A line of a card, after a bold `label`. A long one shows its start, and unfolds."""

    text: str
    label: str = ""
    tone: Tone = "plain"

    def html(self) -> str:
        """The line as HTML."""
        sign, colour = _TONES[self.tone]
        label = f"<b>{html.escape(self.label)}:</b> " if self.label else ""
        text = str(self.text)
        if len(text) > _FOLDED_FROM:
            start, space, _ = text[: _FOLDED_FROM // 2].rpartition(" ")
            cut = len(start) if space else _FOLDED_FROM // 2
            body = html.escape(text[:cut]) + _folded("Show the rest", html.escape(text[cut:].lstrip()))
        else:
            body = html.escape(text)
        style = f"color:{colour};margin-top:3px;white-space:pre-wrap;overflow-wrap:anywhere;word-break:break-word"
        return f'<div style="{style}">{sign}{label}{body}</div>'


@dataclass(frozen=True)
class Card:
    """A title, photos and lines of text; then `sides`, such as a battle's two answers; then `notes`.

    A photo that cannot be read is named in its place.
    """

    images: PathLike | Sequence[PathLike] | None = None
    lines: Sequence[str | Text] = ()
    title: str = ""
    sides: Sequence["Card"] = ()
    notes: Sequence[str | Text] = ()

    def html(self, layout: str = "") -> str:
        """The card as HTML, with `layout` added to its style."""
        title = f"<b>{Text(self.title).html()}</b>" if self.title else ""
        photos = "".join(map(_photo, as_list(self.images)))
        sides = "".join(side.html("flex:1 1 260px") for side in self.sides)
        body = title + _row(photos) + _lines(self.lines) + _row(sides) + _lines(self.notes)
        return f'<div class="vb-card {NO_MATH}" style="{_FRAME};{_PAPER};{layout}">{body}</div>'

    def _repr_html_(self) -> str:
        return self.html()


def grid(cards: Sequence[Card]) -> str:
    """Cards in as many columns as there is room for."""
    style = f"display:grid;gap:8px;grid-template-columns:{columns(cards)}"
    return f'<div style="{style}">{"".join(card.html() for card in cards)}</div>'


def columns(cards: Sequence[Card]) -> str:
    """The CSS columns of a grid of cards. Those with sides take its whole width."""
    return "100%" if any(card.sides for card in cards) else "repeat(auto-fill,minmax(210px,1fr))"


def _row(parts: str) -> str:
    return f'<div style="{_ROW};margin:4px 0">{parts}</div>' if parts else ""


def _lines(lines: Sequence[str | Text]) -> str:
    return "".join((line if isinstance(line, Text) else Text(line)).html() for line in as_list(lines))


def _folded(summary: str, content: str) -> str:
    return f'<details><summary style="cursor:pointer;margin:4px 0">{summary}</summary>{content}</details>'


def _photo(image: PathLike) -> str:
    path = Path(image).expanduser()
    try:
        source = _thumbnail(path, path.stat().st_mtime_ns)
    except (OSError, InputError):
        return Text(f"The picture {path.name} is missing or cannot be read.", tone="muted").html()
    style = "max-width:100%;max-height:240px;margin:0;object-fit:contain;border:1px solid #EEEEEE;box-sizing:border-box"
    return f'<img src="{source}" alt="{html.escape(path.name)}" style="{style}">'


@lru_cache(maxsize=512)
def _thumbnail(path: Path, _modified: int) -> str:
    image = open_image(path, at_least=_PHOTO_PIXELS)
    image.thumbnail((_PHOTO_PIXELS, _PHOTO_PIXELS))
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=75)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
