"""What every chat model shares: conversations, the store that keeps each from being sent twice, and a run's cost.

The store has one small file for each reply. A file is published whole, by rename, so processes share the store without
a lock, and a killed run loses only the calls in flight.
"""

import hashlib
import json
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal

from vlmbook import data
from vlmbook.data.cells import REASONING_MARKS, without_reasoning
from vlmbook.data.files import existing_file
from vlmbook.errors import InputError

FORMAT = 1  # of a stored reply
CHARACTERS_PER_TOKEN = 4  # about right for English

Part = dict[str, Any]  # of `type` "text", with a `text`, or of `type` "image", with a `path`
Message = dict[str, Any]  # a `role`, and as its `content` a text or a list of parts
Conversation = str | Sequence[Message]


@dataclass(frozen=True)
class Reply:
    """What a model wrote, and how it ended. A stored reply may not say how: its `ending` is then None."""

    raw: str
    ending: Literal["stop", "length", "refusal"] | None

    @property
    def text(self) -> str:
        return without_reasoning(self.raw)

    @property
    def closes_unopened(self) -> bool:
        """Whether it ends reasoning that it did not start, which shows that its prompt did."""
        return any(close in self.raw and opening not in self.raw for opening, close in REASONING_MARKS.items())


@dataclass(frozen=True)
class ChatFailure:
    """A call that gave no reply that can be used. It is not stored, so the next run asks again."""

    reason: str


class Request(list[Message]):
    """A conversation with its own rule for which replies will do: a verdict must be whole, and an answer need not."""

    def __init__(self, messages: Iterable[Message], accepts: Callable[[Reply], bool]) -> None:
        super().__init__(messages)
        self.accepts = lambda reply: reply.text.strip() and accepts(reply)


def user(text: str, images: Iterable[str | Path] = ()) -> Message:
    """A user's turn: image files, then text."""
    parts = [{"type": "image", "path": Path(image)} for image in images]
    return {"role": "user", "content": [*parts, {"type": "text", "text": text}] if parts else text}


def parts_of(message: Message) -> list[Part]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def images_of(messages: Iterable[Message]) -> list[Path]:
    return [part["path"] for message in messages for part in parts_of(message) if part["type"] == "image"]


def finished(reply: Reply) -> bool:
    """Whether a reply is neither cut off nor a refusal."""
    return reply.ending not in ("length", "refusal")


def any_ending(reply: Reply) -> bool:
    """Accepts what a model said before its token limit, and a refusal, which are its answers too."""
    return True


class Chat(ABC):
    """A local or remote chat model. A request that it has answered is never sent again."""

    name: str
    max_tokens: int | None
    opens_reasoning = False  # whether its replies have shown that a server's template does
    accepts = staticmethod(finished)  # for a conversation that is not a Request

    def complete(self, conversations: Iterable[Conversation]) -> list[str | ChatFailure]:
        """A reply to each list of messages, or to each user's text, in order and without its reasoning."""
        return [reply.text if isinstance(reply, Reply) else reply for reply in self.replies(conversations)]

    def replies(self, conversations: Iterable[Conversation]) -> list[Reply | ChatFailure]:
        """As `complete`, with how each reply ended."""
        keyed = self._keyed(conversations, probing=True)
        stored = {key: _stored(key, request) for key, request in dict(keyed).items()}
        pending = {key: request for key, request in keyed if stored[key] is None}
        sent = self._send(pending, resuming=len(pending) < len(stored)) if pending else {}
        found = [stored[key] or sent[key] for key, _ in keyed]
        self.opens_reasoning |= any(isinstance(reply, Reply) and reply.closes_unopened for reply in found)
        return [self._cut_off() if self.opens_reasoning and _never_closed(reply) else reply for reply in found]

    def unanswered(self, conversations: Iterable[Conversation], *, probing: bool = False) -> list[list[Message]]:
        """The distinct conversations that `complete` would send.

        This sends nothing, and so takes an endpoint to serve the weights that it last did, unless it is `probing`.
        """
        distinct = dict(self._keyed(conversations, probing))
        return [request for key, request in distinct.items() if _stored(key, request) is None]

    @abstractmethod
    def _identity(self) -> object:
        """All that changes a reply, apart from the messages."""

    @abstractmethod
    def _send(self, pending: dict[str, Request], *, resuming: bool) -> dict[str, Reply | ChatFailure]:
        """What `_kept` makes of each request's reply. `resuming` says that others were answered before."""

    def _checkpoint(self, sees: bool, probing: bool) -> str:
        """Tells apart weights that `_identity` cannot, for requests with images or without."""
        return ""

    def _keyed(self, conversations: Iterable[Conversation], probing: bool) -> list[tuple[str, Request]]:
        if isinstance(conversations, str):
            raise InputError("Pass a list of conversations, such as ['Hello'], and not a single string.")
        identity, checkpoint = self._identity(), cache(lambda sees: self._checkpoint(sees, probing))
        keyed = []
        for request in conversations:
            if not isinstance(request, Request):
                request = Request([user(request)] if isinstance(request, str) else request, self.accepts)
            weights = checkpoint(bool(images_of(request)))
            keyed.append((digest([identity, request, weights] if weights else [identity, request]), request))
        return keyed

    def _kept(self, key: str, request: Request, reply: Reply | ChatFailure) -> Reply | ChatFailure:
        """Store a reply that will do, or say why it will not."""
        if isinstance(reply, ChatFailure):
            return reply
        reply = replace(reply, raw=reply.raw.encode(errors="replace").decode())  # it can end in half a character
        if request.accepts(reply):
            save(key, self.name, reply)
            return reply
        if reply.ending == "length":
            return self._cut_off()
        if reply.ending == "refusal":
            return ChatFailure(f"the model refused: {reply.text[:200]}")
        return ChatFailure("the reply held only reasoning" if reply.raw.strip() else "the reply was empty")

    def _cut_off(self) -> ChatFailure:
        limit = f"the limit of {self.max_tokens:,} tokens" if self.max_tokens else "the model's limit of tokens"
        return ChatFailure(f"the reply was cut off at {limit}; raise max_tokens")

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


def _never_closed(reply: Reply | ChatFailure) -> bool:
    return isinstance(reply, Reply) and reply.ending == "length" and reply.text == reply.raw


def digest(value: object) -> str:
    """A hash of JSON-like data, in which a path stands for its file's content."""
    text = json.dumps(value, sort_keys=True, default=lambda path: data.file_hash(existing_file(path)))
    return hashlib.sha256(text.encode()).hexdigest()


def stored_at(key: str) -> Path:
    return data.cache_dir() / "replies" / key[:2] / f"{key}.json"


def save(key: str, model: str, reply: Reply) -> None:
    check = digest([key, reply.raw])
    record = {"format": FORMAT, "model": model, "reply": reply.raw, "ending": reply.ending, "check": check}
    with data.publishing(stored_at(key)) as draft:
        draft.write_text(json.dumps(record) + "\n", encoding="ascii")


def _stored(key: str, request: Request) -> Reply | None:
    """The stored reply, if there is one that can be trusted and that the request accepts."""
    if not (path := stored_at(key)).is_file():
        return None
    try:
        record = json.loads(path.read_bytes())
        newer = record["format"] > FORMAT
        if not newer and record["check"] == digest([key, record["reply"]]):
            reply = Reply(record["reply"], record.get("ending"))
            return reply if request.accepts(reply) else None
    except (ValueError, KeyError, TypeError):
        newer = False
    if newer:
        raise InputError(
            f"{path} is a stored reply in format version {record['format']}, and this vlmbook reads up to version "
            f"{FORMAT}. Upgrade vlmbook, or set VLMBOOK_CACHE to another folder."
        )
    warnings.warn(f"The stored reply {path} is damaged, so its request counts as not yet answered.", stacklevel=2)
    return None


@dataclass(frozen=True)
class Cost:
    """What a run has yet to pay for. Stored replies are free, and are not counted."""

    calls: int
    input_tokens: int
    max_output_tokens: int | None
    images: int

    def __str__(self) -> str:
        images = f" and {self.images:,} images" if self.images else ""
        out = f", and at most {self.max_output_tokens:,} tokens out" if self.max_output_tokens else ""
        return f"{self.calls:,} calls to make, with about {self.input_tokens:,} tokens{images} in{out}."


def cost(conversations: Iterable[list[Message]], chat: Chat | None = None) -> Cost:
    """The calls and tokens that these conversations need, less those that `chat` has stored. This sends nothing."""
    pending = chat.unanswered(conversations) if chat else list(conversations)
    parts = [part for messages in pending for message in messages for part in parts_of(message)]
    characters = sum(len(part.get("text", "")) for part in parts)
    images = sum("text" not in part for part in parts)
    most = len(pending) * chat.max_tokens if chat and chat.max_tokens else None
    return Cost(len(pending), characters // CHARACTERS_PER_TOKEN, most, images)
