"""Chat models behind any OpenAI-compatible endpoint. Calls run concurrently, and every reply is stored."""

import base64
import io
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from threading import Event
from typing import Any
from urllib.parse import urlsplit

from vlmbook import data
from vlmbook.errors import InputError, Unreachable
from vlmbook.models import replies
from vlmbook.progress import progress

Message = dict[str, Any]
Conversation = str | Sequence[Message]

OUTAGE = 24  # calls that fail in a row, each after its retries, before the rest of a batch is held back


@dataclass(frozen=True)
class ChatFailure:
    """A call that gave no reply. It is not stored, so the next run asks again."""

    reason: str


Ask = Callable[[list[Message]], str | ChatFailure]


def user(text: str, images: Iterable[str | Path] = ()) -> Message:
    """A user's turn: image files, then text."""
    parts = [{"type": "image", "path": Path(image)} for image in images]
    return {"role": "user", "content": [*parts, {"type": "text", "text": text}] if parts else text}


class Chat(ABC):
    """What local and remote chat models share: a request is sent once, ever."""

    name: str
    max_tokens: int | None
    concurrency = 1

    def complete(self, conversations: Iterable[Conversation]) -> list[str | ChatFailure]:
        """A reply to each conversation, in order. A conversation is a list of messages, or one user's text."""
        requests = self._requests(conversations)
        results: dict[str, Any] = {key: replies.load(key) for key in dict(requests)}
        if pending := {key: messages for key, messages in requests if results[key] is None}:
            results.update(self._send(pending))
        return [results[key] for key, _ in requests]

    def unanswered(self, conversations: Iterable[Conversation]) -> list[list[Message]]:
        """The distinct conversations that `complete` would send. This sends nothing."""
        return [messages for key, messages in dict(self._requests(conversations)).items() if replies.load(key) is None]

    @abstractmethod
    def _identity(self) -> Any:
        """All that changes a reply, apart from the messages."""

    @abstractmethod
    def _session(self) -> AbstractContextManager[Ask]:
        """A function that answers one conversation."""

    def _requests(self, conversations: Iterable[Conversation]) -> list[tuple[str, list[Message]]]:
        if isinstance(conversations, str):
            raise InputError("Pass a list of conversations, such as ['Hello'], and not a single string.")
        identity = self._identity()
        chats = ([user(each)] if isinstance(each, str) else list(each) for each in conversations)
        return [(replies.digest([identity, messages]), messages) for messages in chats]

    def _send(self, pending: dict[str, list[Message]]) -> dict[str, str | ChatFailure]:
        stopped = Event()

        def answer(ask: Ask, key: str) -> str | ChatFailure:
            if stopped.is_set():
                return ChatFailure("the run was stopped")
            try:
                reply = ask(pending[key])
                if isinstance(reply, ChatFailure):
                    return reply
                if not reply.strip():
                    return ChatFailure("the reply was empty")
                reply = reply.encode(errors="replace").decode()  # a reply cut short can end in half a character
                replies.save(key, self.name, reply)
            except Exception:
                stopped.set()  # pay for nothing more that cannot be kept
                raise
            return reply

        with self._session() as ask, ThreadPoolExecutor(self.concurrency) as pool:
            try:
                calls = {pool.submit(answer, ask, key): key for key in pending}
                done = progress(as_completed(calls), desc=self.name, total=len(calls), unit="call")
                return {calls[call]: call.result() for call in done}
            finally:
                stopped.set()  # after an interrupt, the calls in flight finish and are stored, and no other starts

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.name!r})"


class ChatClient(Chat):
    """A model behind an OpenAI-compatible endpoint.

    `base_url` defaults to the OPENAI_BASE_URL variable, and there is no other default. The key is read from the
    variable that `api_key_env` names; a local server needs none. `options` go into each request as they are. A model
    that refuses `max_tokens` or `temperature` takes None for it.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        api_key_env: str = "OPENAI_API_KEY",
        *,
        max_tokens: int | None = 1024,
        temperature: float | None = 0,
        options: Mapping[str, Any] | None = None,
        concurrency: int = 8,
        retries: int = 4,
        timeout: float = 120,
    ) -> None:
        if concurrency < 1:
            raise InputError(f"concurrency is {concurrency}. It counts the calls in flight, so give 1 or more.")
        if not (api_key_env.isidentifier() and api_key_env.isupper()):
            raise InputError("api_key_env takes the name of an environment variable, in capitals, and never the key.")
        self.name, self.base_url, self.api_key_env = model, _endpoint(base_url), api_key_env
        self.max_tokens, self.concurrency, self.retries, self.timeout = max_tokens, concurrency, retries, timeout
        sampling = {"max_tokens": max_tokens, "temperature": None if temperature is None else float(temperature)}
        self.options = {name: value for name, value in sampling.items() if value is not None} | dict(options or {})
        self._failed_in_a_row = 0

    def _identity(self) -> Any:
        return {"endpoint": self.base_url, "model": self.name, "options": self.options}

    @contextmanager
    def _session(self) -> Iterator[Ask]:
        import openai

        key = os.environ.get(self.api_key_env, "").strip() or "no-key"
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.api_key_env} holds characters that no key has. Set it to the key alone.")
        self._failed_in_a_row = 0
        with openai.OpenAI(base_url=self.base_url, api_key=key, max_retries=self.retries, timeout=self.timeout) as api:
            yield partial(self._ask, api)

    def _ask(self, api: Any, messages: list[Message]) -> str | ChatFailure:
        import openai

        if self._failed_in_a_row >= OUTAGE:
            return ChatFailure(f"not sent, because {OUTAGE} calls in a row had failed")
        wire = [_with_inline_images(message) for message in messages]
        try:
            response = api.chat.completions.create(model=self.name, messages=wire, extra_body=self.options)
            reply = response.choices[0].message.content
        except openai.APIStatusError as error:
            return self._refusal(error.status_code, str(error.body).replace(api.api_key, "[key]")[:200])
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ == "ConnectError":
                raise Unreachable(f"Cannot connect to {self.base_url}. Start the server, or check the URL.") from None
            self._failed_in_a_row += 1
            timed_out = isinstance(error, openai.APITimeoutError)
            return ChatFailure(f"no reply within {self.timeout:g} s" if timed_out else "the connection was cut")
        except (AttributeError, LookupError, TypeError, ValueError):
            return ChatFailure("the response was not a chat completion")
        self._failed_in_a_row = 0
        return reply if isinstance(reply, str) else ""

    def _refusal(self, status: int, detail: str) -> ChatFailure:
        if status == 401:
            raise InputError(
                f"{self.base_url} refused the key (HTTP 401). Set {self.api_key_env} to a valid one."
            ) from None
        if status == 404:
            raise InputError(
                f"{self.base_url} does not serve {self.name!r} (HTTP 404). Check the model's name and the URL, "
                "which usually ends in /v1."
            ) from None
        self._failed_in_a_row += status == 429 or status >= 500
        return ChatFailure(f"HTTP {status}: {detail}")


def _endpoint(base_url: str | None) -> str:
    url = (base_url or os.environ.get("OPENAI_BASE_URL", "")).strip().rstrip("/")
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise InputError("Name the endpoint with base_url or OPENAI_BASE_URL, such as http://127.0.0.1:8000/v1.")
    if parts.username or parts.query:
        raise InputError("The endpoint's URL holds a login or a query. Remove it, and put the key in the environment.")
    return url


def _with_inline_images(message: Message) -> Message:
    if isinstance(message["content"], str):
        return message
    return message | {"content": [_inline(p["path"]) if p["type"] == "image" else p for p in message["content"]]}


def _inline(path: Path) -> dict[str, Any]:
    buffer = io.BytesIO()
    data.open_image(path).save(buffer, "JPEG", quality=95, subsampling=0)
    url = "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
    return {"type": "image_url", "image_url": {"url": url}}
