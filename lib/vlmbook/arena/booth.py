"""The widget in which a rater votes."""

import base64
import io
from pathlib import Path

import anywidget
import ipywidgets
import pandas as pd
import traitlets

from vlmbook import data
from vlmbook.arena.tasks import items, with_image_files
from vlmbook.arena.voting import Ballot, BallotBox
from vlmbook.data.files import PathLike
from vlmbook.display import render
from vlmbook.display.cards import Card, Text
from vlmbook.errors import InputError, StorageError
from vlmbook.progress import headless

_PICTURE_PIXELS = 1024  # enough to read a sign or a chart


class _Mount(anywidget.AnyWidget):
    """Draws a booth. anywidget ignores the kernel for good after a slow start, so the state lives in a plain widget."""

    _esm, _css = Path(__file__).with_suffix(".js"), Path(__file__).with_suffix(".css")
    booth = anywidget.WidgetTrait().tag(sync=True)


class Booth(ipywidgets.Widget):
    """One rater's view of a `BallotBox`. The browser sends a choice with the `turn` of the page that it was made on."""

    page = traitlets.Dict().tag(sync=True)

    def __init__(self, box: BallotBox, image_dir: PathLike | None = None, goal: int = 100) -> None:
        super().__init__()
        self.box, self.image_dir, self.goal = box, image_dir, min(goal, len(box.pairs))
        self.ballot: Ballot | None = box.next()
        self._show()
        self.on_msg(lambda _widget, message, _buffers: self.choose(message["choice"], message["turn"]))

    def choose(self, choice: str, turn: int) -> None:
        """Act on "a", "b", "tie", "skip" or "undo". A second press on one page is no vote on the next."""
        if turn != self.page["turn"]:
            return
        try:
            if choice == "undo":
                self.ballot = self.box.undo() or self.ballot
            elif self.ballot:
                self.box.cast(self.ballot, choice)
                self.ballot = None
                self.ballot = self.box.next()
            self._show()
        except (InputError, StorageError, OSError) as error:
            self.page = self.page | {"turn": turn + 1, "problem": str(error)}

    def _show(self) -> None:
        own, everyones = self.box.progress()
        page: dict[str, object] = {"turn": self.page.get("turn", 0) + 1, "open": bool(self.ballot)}
        page |= {"done": own, "goal": self.goal}
        page["progress"] = f"{self.box.rater}: {own:,} of {self.goal:,} votes. All raters: {everyones:,}."
        if self.ballot:
            battle = self.ballot.battle
            files, notes = _pictures(battle["image"], self.image_dir)
            unreadable = data.unreadable_images(files)
            notes += [f"The picture {path.name} cannot be read." for path in unreadable]
            page |= {"images": [_inline(path) for path in files if path not in unreadable], "problem": " ".join(notes)}
            page |= {"a": battle["answer_a"], "b": battle["answer_b"]}
            page["instruction"] = battle.get("prompt") or battle["instruction"]
        else:
            page["instruction"] = "You have seen every pair."
        self.page = page


def collect_votes(box: BallotBox, image_dir: PathLike | None = None, *, goal: int = 100) -> None:
    """Show blind pairs of answers to vote on, by mouse or keyboard. `goal` is where the bar of progress ends.

    >>> arena.collect_votes(arena.BallotBox(judged, "votes.jsonl", "Ana"), "images/")
    """
    booth = None if headless() else Booth(box, image_dir, goal)
    widget, _ = (booth and _Mount(booth=booth)._repr_mimebundle_()) or ({}, {})
    still = Card(lines=["You have seen every pair."])  # for a notebook with no kernel
    if ballot := booth.ballot if booth else box.next():
        files, notes = _pictures(ballot.battle["image"], image_dir)
        question = Text(ballot.battle.get("prompt") or ballot.battle["instruction"], "Instruction")
        sides = [Card(lines=[ballot.battle[f"answer_{side}"]], title=side.upper()) for side in "ab"]
        still = Card(files, [question, *notes], "Run this notebook to vote", sides)
    render.show(widget | {"text/html": still.html(), "text/plain": "Run this notebook to vote."})


def _inline(path: Path) -> str:
    image, buffer = data.open_image(path), io.BytesIO()
    image.thumbnail((_PICTURE_PIXELS, _PICTURE_PIXELS))
    image.save(buffer, "JPEG", quality=90)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()


def _pictures(image: str, image_dir: PathLike | None) -> tuple[list[Path], list[str]]:
    """The files of a battle's images, and for each that cannot be had, how to get it."""
    images = items(image)
    found = with_image_files(pd.DataFrame({"image": images}), image_dir)["files"]
    absent = [each for each, files in zip(images, found, strict=True) if not files]
    notes = [f"The picture {each} is not here. Put it in a folder, and set image_dir to that." for each in absent]
    return [files[0] for files in found if files], notes
