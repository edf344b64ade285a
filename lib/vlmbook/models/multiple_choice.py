"""A chat model that gives no likelihoods, such as one behind an endpoint, as an answerer of multiple choice.

This is another protocol than scoring each text alone: the model sees all the options at once, and can compare them.
"""

import re
import string
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
import pandas as pd

from vlmbook import stats
from vlmbook.data import provenance
from vlmbook.data.files import PathLike, existing_file, file_hash
from vlmbook.errors import InputError
from vlmbook.models.conversations import Chat, ChatFailure, Message, cost, user

CAPTIONS = "Which of these describes the image correctly?"
CLASSES = "Which of these is the main subject of the image?"

_EVERY_ROTATION_UP_TO = 8  # options
_FEW_ROTATIONS = 4
_TIE_BREAK = 1e-3
_MARKED = re.compile(r"\\boxed\{([^{}]*)\}|<answer>(.*?)</answer>|<\|begin_of_box\|>(.*?)<\|end_of_box\|>", re.I | re.S)
_STATED = (
    r"(?i:(?:answer:?|(?:answer|choice|option|letter|description|caption)(?::| is:?| would be))\s*(?:option )?"
    r"|\bI(?:'d| would)? (?:choose|pick|select) (?:option )?)"
)
# What rejects an option: "A) is wrong", or the rest of a clause such as "I don't think the answer is A".
_DENIED = re.compile(
    r"\S+ is (?:wrong|incorrect|not)\b|"
    r"(?:n['’]t|\b(?:not|cannot|least|wrong|incorrect|other))\b.*?(?=[.,;:\n]| so | but |$)",
    re.I,
)


class _Question(NamedTuple):
    item: int
    options: list[int]  # their indices, in the order shown
    labels: list[str]
    conversation: list[Message]


@dataclass(frozen=True)
class Choices:
    """What a model picked.

    scores: for each item, its options' shares of the picks. In a tie for the most, the one picked first gets a
        little more. They are NaN for an item with a failed call, or with no reply that names an option.
    answers: a row for each call: `item`, the number of `options`, the `position` picked (from 1) and the `option` that
        stood there (from 0), or else the `problem`.
    """

    scores: list[np.ndarray]
    answers: pd.DataFrame

    @property
    def answered(self) -> np.ndarray:
        return np.array([not np.isnan(each[0]) for each in self.scores], bool)

    def position_bias(self) -> pd.DataFrame:
        """For each number of options, how often the first and the last were picked. With no bias, both are `fair`."""
        picks = self.answers.dropna(subset="position")
        ends = {"first": picks.position == 1, "last": picks.position == picks.options}
        rows = pd.concat([picks.assign(place=place, picked=picked.astype(float)) for place, picked in ends.items()])
        table = stats.proportion(rows, "picked", ["options", "place"], cluster="item", name="picked").reset_index()
        return table.assign(fair=1 / table.options)


@dataclass(frozen=True)
class MultipleChoice:
    """Asks a chat model to pick among an image's options, once for each rotation of their order.

    rotations: by default, every one for up to 8 options and else 4, evenly spaced.
    max_calls: a run that needs more is refused before anything is sent.
    """

    chat: Chat
    rotations: int | None = None
    max_calls: int = 10_000
    sees: bool = True

    kind = "choice"
    protocol = "multiple choice"
    source = "unknown"

    def __post_init__(self) -> None:
        if self.rotations is not None and self.rotations < 1:
            raise InputError(f"rotations is {self.rotations}. Give 1 or more, or None for the default.")

    @property
    def name(self) -> str:
        return f"{self.chat.name} ({self.protocol})" + ("" if self.sees else ", no image")

    @property
    def blind(self) -> "MultipleChoice":
        """The same questions with no image."""
        return replace(self, sees=False)

    def choose(self, paths: Sequence[PathLike], options: Sequence[Sequence[str]], question: str = CAPTIONS) -> Choices:
        """Put each image's options to the model. The cost is printed first, and replies are stored as they come."""
        questions = self._questions(paths, options, question)
        conversations = [each.conversation for each in questions]
        bill = cost(conversations, self.chat)
        if bill.calls <= self.max_calls < len(conversations):  # the stored replies may be another checkpoint's
            bill = cost(self.chat.unanswered(conversations, probing=True), self.chat)
        if bill.calls > self.max_calls:
            raise InputError(
                f"{self.name}: {bill} That is over max_calls={self.max_calls:,}, so nothing was sent. "
                "Raise it, ask for fewer rotations, or take a sample."
            )
        if bill.calls:
            print(f"{self.name}: {bill}", file=sys.stderr, flush=True)
        provenance.note_model(self.name, rule=self.protocol, question=question, rotations=str(self.rotations or "auto"))

        picks: list[list[int]] = [[] for _ in options]
        failed, rows = set(), []
        for asked, reply in zip(questions, self.chat.complete(conversations), strict=True):
            row: dict[str, int | str] = {"item": asked.item, "options": len(asked.options)}
            if isinstance(reply, ChatFailure):
                failed.add(asked.item)
                row["problem"] = reply.reason
            elif (place := picked_place(reply, asked.labels, [options[asked.item][i] for i in asked.options])) is None:
                row["problem"] = "the reply named no single option"
            else:
                picks[asked.item].append(asked.options[place])
                row |= {"position": place + 1, "option": asked.options[place]}
            rows.append(row)
        scores = [_shares([] if item in failed else picks[item], len(texts)) for item, texts in enumerate(options)]
        answers = pd.DataFrame(rows, columns=["item", "options", "position", "option", "problem"])
        return Choices(scores, answers.astype({"position": "Int64", "option": "Int64"}))

    def _questions(self, paths: Sequence[PathLike], options: Sequence[Sequence[str]], question: str) -> list[_Question]:
        if len(paths) != len(options):
            raise InputError(f"There are {len(paths):,} images for {len(options):,} lists of options. Give one each.")
        questions = []
        for item, (path, texts) in enumerate(zip(paths, options, strict=True)):
            if isinstance(texts, str) or len(texts) < 2:
                raise InputError(f"Item {item} has no list of two or more options, but {texts!r:.60}. Give it one.")
            images = [existing_file(path)] if self.sees else []
            order, labels = _shuffled(texts, images), _labels(len(texts))
            for start in _starts(len(texts), self.rotations):
                shown = order[start:] + order[:start]
                text = _worded(question, labels, [texts[index] for index in shown], sees=self.sees)
                questions.append(_Question(item, shown, labels, [user(text, images)]))
        return questions


def _starts(count: int, rotations: int | None) -> list[int]:
    """Where each rotation of the options starts."""
    rotations = min(count, rotations or (count if count <= _EVERY_ROTATION_UP_TO else _FEW_ROTATIONS))
    return [turn * count // rotations for turn in range(rotations)]


def _shuffled(texts: Sequence[str], images: list[Path]) -> list[int]:
    """An order that is the same on every run, and does not depend on which option was given first."""
    order = sorted(range(len(texts)), key=texts.__getitem__)
    Random(repr([*map(file_hash, images), *sorted(texts)])).shuffle(order)
    return order


def _labels(count: int) -> list[str]:
    letters = string.ascii_uppercase
    return list(letters[:count]) if count <= len(letters) else [str(number + 1) for number in range(count)]


def _worded(question: str, labels: list[str], texts: list[str], *, sees: bool) -> str:
    lines = [f"{label}. {' '.join(text.split())}" for label, text in zip(labels, texts, strict=True)]
    opening = question if sees else f"The image is not shown, so give your best guess. {question}"
    return "\n".join([opening, *lines, f"Answer with its {'letter' if labels[0] == 'A' else 'number'} alone."])


def picked_place(reply: str, labels: Sequence[str], texts: Sequence[str]) -> int | None:
    """The place of the one option that a reply names, by its label or in full. "A dog" does not name option A."""
    reply = re.sub(r"\\(?:text|math)\w*\{([^{}]*)\}", r"\1", reply)
    if marked := [found[found.lastindex or 0] for found in _MARKED.finditer(reply)]:
        return picked_place(marked[-1], labels, texts)
    either = "|".join(labels)
    label = rf"[(\[]?({either})"
    reply = re.sub(rf"\*\*{label}[)\]]?\*\*", r"(\1)", reply)  # a label in bold is no article
    reply = re.sub(r"[*_`$\"“”]|\\[()]", "", reply).strip()
    if (plain := _plain(reply)).upper() in labels:
        return labels.index(plain.upper())
    if quoted := [place for place, text in enumerate(texts) if _plain(re.sub(r"[*_`$\"“”]", "", text)) == plain]:
        return quoted[0]
    reply = _DENIED.sub("-", reply)
    # Words may follow a label, unless it could start a phrase itself, and no other label may.
    closed = r"(?:(?=[.,](?!\d)|[:)\]}\n]| because|$)|(?<![AI\d])(?= ))"
    alone = rf"(?![)\]]?,? (?:or |and |& )?[(\[]?(?:{either})\b)"
    stated = re.findall(f"{_STATED}{label}{closed}{alone}", reply)
    leading = re.findall(rf"^(?i:option )?{label}(?=[.:)\]\n]| is correct|$)", reply, re.MULTILINE)
    named = set(stated or leading)
    return labels.index(named.pop()) if len(named) == 1 else None


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).strip(" .()[]\"'")


def _shares(picks: list[int], count: int) -> np.ndarray:
    """Each option's share of the picks. A tie goes to the earliest pick, so that a guesser is right 1 in `count`."""
    if not picks:
        return np.full(count, np.nan)
    shares = np.bincount(picks, minlength=count) / len(picks)
    leaders = [pick for pick in picks if shares[pick] == shares.max()]
    if len(set(leaders)) > 1:
        shares[leaders[0]] += _TIE_BREAK
    return shares
