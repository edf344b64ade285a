"""What every chat model shares: requests, the rule that each is sent once, and what a run will cost."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from threading import Event
from typing import NotRequired, TypedDict

from vlmbook.errors import InputError
from vlmbook.models import replies
from vlmbook.models.replies import Reply
from vlmbook.progress import progress

CHARACTERS_PER_TOKEN = 4  # about right for English


class Part(TypedDict):
    """A text, or an image file."""

    type: str
    text: NotRequired[str]
    path: NotRequired[Path]


class Message(TypedDict):
    role: str
    content: str | list[Part]


@dataclass(frozen=True)
class ChatFailure:
    """A call that gave no reply that can be used. It is not stored, so the next run asks again."""

    reason: str


Conversation = str | Sequence[Message]
Ask = Callable[[list[Message]], Reply | ChatFailure]


class Request(list[Message]):
    """A conversation with its own rule for which replies will do: a verdict must be whole, and an answer need not."""

    def __init__(self, messages: Iterable[Message], accepts: Callable[[Reply], bool]) -> None:
        super().__init__(messages)
        self.accepts = accepts


def user(text: str, images: Iterable[str | Path] = ()) -> Message:
    """A user's turn: image files, then text."""
    parts = [Part(type="image", path=Path(image)) for image in images]
    return {"role": "user", "content": [*parts, Part(type="text", text=text)] if parts else text}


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
    concurrency = 1
    opens_reasoning = False  # whether its replies have shown that a server's template does
    accepts = staticmethod(finished)  # for a conversation that is not a Request

    def complete(self, conversations: Iterable[Conversation]) -> list[str | ChatFailure]:
        """A reply to each conversation, in order and without its reasoning text.

        A conversation is a list of messages, or one user's text.
        """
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

    def _checkpoint(self, sees: bool, probing: bool) -> str:
        """Tells apart weights that `_identity` cannot, for requests with images or without."""
        return ""

    def _session(self, resuming: bool) -> AbstractContextManager[Ask]:
        """For `_send`, a function that answers one conversation. `resuming` says that some were answered before."""
        raise NotImplementedError

    def _keyed(self, conversations: Iterable[Conversation], probing: bool) -> list[tuple[str, Request]]:
        if isinstance(conversations, str):
            raise InputError("Pass a list of conversations, such as ['Hello'], and not a single string.")
        identity, checkpoint = self._identity(), cache(lambda sees: self._checkpoint(sees, probing))

        def key(request: Request) -> str:
            weights = checkpoint(bool(images_of(request)))
            return replies.digest([identity, request, weights] if weights else [identity, request])

        return [(key(request), request) for request in map(self._request, conversations)]

    def _request(self, conversation: Conversation) -> Request:
        if isinstance(conversation, Request):
            return conversation
        return Request([user(conversation)] if isinstance(conversation, str) else conversation, self.accepts)

    def _send(self, pending: dict[str, Request], *, resuming: bool) -> dict[str, Reply | ChatFailure]:
        stopped = Event()

        def answer(ask: Ask, key: str) -> Reply | ChatFailure:
            if stopped.is_set():
                return ChatFailure("the run was stopped")
            try:
                return self._kept(key, pending[key], ask(pending[key]))
            except Exception:
                stopped.set()  # pay for nothing more that cannot be kept
                raise

        with self._session(resuming) as ask, ThreadPoolExecutor(self.concurrency) as pool:
            try:
                calls = {pool.submit(answer, ask, key): key for key in pending}
                done = progress(as_completed(calls), desc=self.name, total=len(calls), unit="call")
                return {calls[call]: call.result() for call in done}
            finally:
                stopped.set()  # after an interrupt, the calls in flight finish and are stored, and no other starts

    def _kept(self, key: str, request: Request, reply: Reply | ChatFailure) -> Reply | ChatFailure:
        """Store a reply that will do, or say why it will not."""
        if isinstance(reply, ChatFailure):
            return reply
        reply = replace(reply, raw=reply.raw.encode(errors="replace").decode())  # it can end in half a character
        if reply.text.strip() and request.accepts(reply):
            replies.save(key, self.name, reply)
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


def _stored(key: str, request: Request) -> Reply | None:
    reply = replies.find(key)
    return reply if reply and reply.text.strip() and request.accepts(reply) else None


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


def parts_of(message: Message) -> list[Part]:
    """A message's images and texts."""
    content = message["content"]
    return [Part(type="text", text=content)] if isinstance(content, str) else content


def images_of(messages: Iterable[Message]) -> list[Path]:
    return [part["path"] for message in messages for part in parts_of(message) if part["type"] == "image"]
