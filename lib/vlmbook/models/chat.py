"""Chat models behind any OpenAI-compatible endpoint. Calls run concurrently, and every reply is stored."""

import base64
import io
import json
import logging
import os
import re
import warnings
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from threading import Event, Lock
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote, urlsplit

from PIL import Image

from vlmbook import data
from vlmbook.errors import InputError, Unreachable
from vlmbook.models.conversations import Chat, ChatFailure, Message, Reply, Request, digest, stored_at
from vlmbook.progress import progress

if TYPE_CHECKING:
    import openai
    from openai.types.chat import ChatCompletion

OUTAGE = 24  # calls that fail in a row, each after its retries, before the rest of a batch is held back
REJECTIONS = 3  # requests rejected in a row before the fault is taken to be the run's, and not theirs
PROBE = "Invent an unusual story in two sentences, about the picture if there is one."

_PROBES = 3  # that must agree before an endpoint's new words count as new weights
_PROBE_OPTIONS = {"temperature": 0, "max_tokens": 256, "max_completion_tokens": 256}
_PROBE_CHARACTERS = 200  # later words vary more, with a server's batches
_SHORTEST_KEY = 12  # a local server's key is often a word such as "EMPTY", which a reply may use
_NO_QUOTA = "insufficient_quota"
_FILTERED = re.compile(r"content[_ ](filter|policy|management)|moderation|flagged", re.I)
_ONE_REQUESTS_FAULT = re.compile(r"context[_ ](length|size|window)|too (long|large)|maximum model length", re.I)
_UNSUPPORTED = re.compile(r"unsupported|not (support|allow|permit)|deprecated|only|must|should be|invalid temp", re.I)
_KEY = re.compile(r"""\b(sk-[\w-]{12}|(hf|gsk)_\w{20}|AIza[\w-]{30})|(api.?key|authorization|password)['"]:""", re.I)

_MALFORMED = ChatFailure("the response was not a chat completion")

log = logging.getLogger("vlmbook")


class ChatClient(Chat):
    """A model behind an OpenAI-compatible endpoint.

    `base_url` defaults to the OPENAI_BASE_URL variable, and there is no other default. The key is read from the
    variable that `api_key_env` names; a local server needs none. `options` go into each request as they are. A
    reasoning model that rejects `max_tokens` or `temperature` is asked again in the form that it takes.
    """

    def __init__(
        self,
        model: str,
        base_url: str | None = None,
        api_key_env: str = "OPENAI_API_KEY",
        *,
        max_tokens: int | None = 1024,
        temperature: float | None = 0,
        options: Mapping[str, object] | None = None,
        concurrency: int = 8,
        retries: int = 4,
        timeout: float = 120,
    ) -> None:
        if concurrency < 1:
            raise InputError(f"concurrency is {concurrency}. It counts the calls in flight, so give 1 or more.")
        if not (api_key_env.isidentifier() and api_key_env.isupper()):
            raise InputError("api_key_env takes the name of an environment variable, in capitals, and never the key.")
        given, key = unquote(repr([model, base_url, options])), os.environ.get(api_key_env, "").strip()
        if _KEY.search(given) or (len(key) >= _SHORTEST_KEY and key in given):
            raise InputError(f"The model, the URL or an option holds a key. Put it only in the variable {api_key_env}.")
        self.name, self.base_url, self.api_key_env = model, _endpoint(base_url), api_key_env
        self.max_tokens, self.concurrency, self.retries, self.timeout = max_tokens, concurrency, retries, timeout
        sampling = {"max_tokens": max_tokens, "temperature": None if temperature is None else float(temperature)}
        self.options = {name: value for name, value in sampling.items() if value is not None} | dict(options or {})
        self._accepted_options = self.options  # as the server turns out to take them; the store's key is as asked

    def _identity(self) -> object:
        return {"endpoint": self.base_url, "model": self.name, "options": self.options}

    def _checkpoint(self, sees: bool, probing: bool) -> str:
        """The weights behind the endpoint: "" for the first that were met there, and a hash for any others."""
        path = stored_at(digest([self._identity(), sees])).with_suffix(".jsonl")
        try:
            met = [json.loads(line) for line in path.read_text().splitlines()] if path.is_file() else []
            known = {(each["reported"], each["said"]): each["checkpoint"] for each in met}
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}, which says whose the replies are, is damaged. Delete its bad line.") from None
        last = met[-1]["checkpoint"] if met else ""
        if not probing:
            return last
        readings = set()
        for _ in range(_PROBES if met else 1):
            with self._api() as api:
                probed = _Session(self, api, resuming=True).probe(sees)
            if probed is None:
                return last
            readings.add(reading := probed)
            if reading in known:
                break
        reported, said = reading
        # A server whose words vary from call to call is known by its report alone.
        alike = [each["checkpoint"] for each in met if each["reported"] == reported and len(readings) > 1]
        found = known.get(reading, alike[-1] if alike else digest(reading) if met else "")
        if found != last or reading not in known:
            met.append({"reported": reported, "said": said, "checkpoint": found})
            with data.publishing(path) as draft:
                draft.write_text("".join(json.dumps(each) + "\n" for each in met))
        if found != last:
            log.warning(f"{self.name} is served with other weights than before, whose stored replies are set aside.")
        return found

    def _send(self, pending: dict[str, Request], *, resuming: bool) -> dict[str, Reply | ChatFailure]:
        def answer(key: str) -> Reply | ChatFailure:
            if stopped.is_set():
                return ChatFailure("the run was stopped")
            try:
                return self._kept(key, pending[key], session.ask(pending[key]))
            except Exception:
                stopped.set()  # pay for nothing more that cannot be kept
                raise

        with self._api() as api, ThreadPoolExecutor(self.concurrency) as pool:
            session, stopped = _Session(self, api, resuming), Event()
            try:
                calls = {pool.submit(answer, key): key for key in pending}
                done = progress(as_completed(calls), desc=self.name, total=len(calls), unit="call")
                return {calls[call]: call.result() for call in done}
            finally:
                stopped.set()  # after an interrupt, the calls in flight finish and are stored, and no other starts

    def _api(self) -> "openai.OpenAI":
        import openai

        key = os.environ.get(self.api_key_env, "").strip() or "no-key"
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.api_key_env} holds characters that no key has. Set it to the key alone.")
        http = openai.DefaultHttpxClient(event_hooks={"response": [_never_retry_without_quota]})
        limits = {"max_retries": self.retries, "timeout": self.timeout}
        return openai.OpenAI(base_url=self.base_url, api_key=key, http_client=http, **limits)  # type: ignore[arg-type]


class _Session:
    """One batch of calls. It tells a fault of one request from a fault of the run, and its messages quote no key."""

    def __init__(self, client: ChatClient, api: "openai.OpenAI", resuming: bool) -> None:
        self.client, self.api, self.lock = client, api, Lock()
        self.failed_in_a_row = self.rejected_in_a_row = 0
        self.only_leftovers = resuming  # until one passes, these may be the very requests that were rejected before
        url = urlsplit(client.base_url)
        self.place = f"{url.scheme}://{url.netloc}"  # some gateways take their token in the path
        private = [api.api_key, *url.path.split("/"), *unquote(url.path).split("/")]
        self.keys = [each for each in private if len(each) >= _SHORTEST_KEY and each not in client.name]

    def ask(self, messages: list[Message]) -> Reply | ChatFailure:
        response = self._call(messages)
        reply = response if isinstance(response, ChatFailure) else _reply(response)
        if isinstance(reply, Reply) and self.api.api_key in self.keys and self.api.api_key in reply.raw:
            return ChatFailure("the reply quoted the key, so it was not kept")
        return reply

    def probe(self, sees: bool) -> tuple[str, str] | None:
        """Hashes of what the server reports of its model, and of how that starts its greedy reply to `PROBE`."""
        import openai

        picture = _inline(Image.effect_mandelbrot((256, 256), (-2, -1.5, 1, 1.5), 32))
        content = [picture, {"type": "text", "text": PROBE}] if sees else PROBE
        try:
            response = self._call([{"role": "user", "content": content}], _PROBE_OPTIONS)
        except InputError as error:  # stored replies need no server, and any other call raises this again
            response = ChatFailure(str(error))
        if isinstance(response, ChatFailure) or isinstance(reply := _reply(response), ChatFailure):
            log.warning(f"{self.client.name} did not answer the probe, so it is taken to have the weights it last had.")
            return None
        self.client.opens_reasoning = reply.closes_unopened
        roots = []
        with suppress(openai.APIError, AttributeError, TypeError, ValueError):  # vLLM lists the weights' folder
            listed = self.api.with_options(max_retries=0).models.list().data
            roots = [getattr(each, "root", None) for each in listed if each.id == self.client.name]
        thought = [getattr(response.choices[0].message, name, None) for name in ("reasoning", "reasoning_content")]
        said = "".join(map(str, filter(None, [*thought, reply.raw])))[:_PROBE_CHARACTERS]
        return digest([response.model, roots]), digest([said, response.system_fingerprint])

    def _call(self, messages: list[Message], fixed: Mapping[str, object] = {}) -> "ChatCompletion | ChatFailure":
        import openai

        if self.failed_in_a_row >= OUTAGE:
            return ChatFailure(f"not sent, because {OUTAGE} calls in a row had failed")
        options = self.client._accepted_options
        body = {name: fixed.get(name, value) for name, value in options.items()}
        body["messages"] = list(map(_with_inline_images, messages))
        try:
            response = self.api.chat.completions.create(model=self.client.name, messages=[], extra_body=body)
        except openai.APIStatusError as error:
            if error.status_code in (400, 422) and self._adapt(options, str(error.body)):
                return self._call(messages, fixed)
            return self._rejection(error.status_code, error.body)
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ == "ConnectError":
                raise Unreachable(f"Cannot connect to {self.place}. Start the server, or check the URL.") from None
            self.failed_in_a_row += 1
            timed_out = isinstance(error, openai.APITimeoutError)
            return ChatFailure(f"no reply within {self.client.timeout:g} s" if timed_out else "the connection was cut")
        except (TypeError, ValueError):
            return _MALFORMED
        self.failed_in_a_row = self.rejected_in_a_row = 0
        self.only_leftovers = False
        return response

    def _adapt(self, sent: Mapping[str, object], complaint: str) -> bool:
        """Change a setting that a reasoning model rejects. Returns whether there is a new form to try."""
        with self.lock:
            if sent is not self.client._accepted_options:  # another call has just found it
                return True
            options = dict(sent)
            if "max_tokens" in options and "max_completion_tokens" in complaint and _UNSUPPORTED.search(complaint):
                options.setdefault("max_completion_tokens", options.pop("max_tokens"))
            elif "temperature" in options and "temperature" in complaint and _UNSUPPORTED.search(complaint):
                del options["temperature"]
                warnings.warn(f"{self.client.name} takes no temperature, so it samples at its own.", stacklevel=1)
            else:
                return False
            self.client._accepted_options = options
            return True

    def _rejection(self, status: int, body: object) -> ChatFailure:
        """A failure of one call, or an error if no later call could pass either."""
        message = body.get("message", body) if isinstance(body, dict) else body
        for key in self.keys:
            message = str(message).replace(key, "[key]")
        reason = f"HTTP {status}: {str(message)[:300]}"
        if status == 401:  # its body may quote part of the key
            problem = f"refused the key (HTTP 401). Set {self.client.api_key_env} to a valid one."
        elif status == 404:
            problem = f"does not serve {self.client.name!r} (HTTP 404). Check that name, and that the URL ends in /v1."
        elif status == 402 or _NO_QUOTA in str(body):
            problem = f"says that the account has no quota left ({reason}). Add credit and run again."
        elif status in (408, 409, 429) or status >= 500:
            self.failed_in_a_row += 1
            return ChatFailure(reason)
        elif _FILTERED.search(str(body)):
            return ChatFailure(f"the server's content filter stopped the request ({reason})")
        elif status == 413 or _ONE_REQUESTS_FAULT.search(str(body)):
            return ChatFailure(reason)
        else:
            self.failed_in_a_row += 1
            self.rejected_in_a_row += 1
            if self.rejected_in_a_row < REJECTIONS or self.only_leftovers:
                return ChatFailure(reason)
            problem = f"rejected {REJECTIONS} requests in a row ({reason}). Mend that and run again."
        raise InputError(f"{self.place} {problem} Replies so far are stored.") from None


def _reply(response: Any) -> Reply | ChatFailure:
    try:
        ending, message = str(response.choices[0].finish_reason), response.choices[0].message
        if ending == "content_filter":
            return ChatFailure("the server's content filter stopped the reply")
        if ending in ("error", "abort"):
            return ChatFailure("the server broke off the reply")
        parts = message.content if isinstance(message.content, list) else [{"type": "text", "text": message.content}]
        if refusal := "".join(filter(None, [message.refusal, *(part.get("refusal") for part in parts)])):
            return Reply(refusal, "refusal")
        text = "".join(part["text"] or "" for part in parts if part["type"] in ("text", "output_text"))
    except (AttributeError, LookupError, TypeError):
        return _MALFORMED
    return Reply(text, "length" if ending in ("length", "model_length") else "stop")


def _never_retry_without_quota(response: Any) -> None:
    """The openai client retries every 429, unless this header tells it not to. It exports no type for `response`."""
    if response.status_code == 429 and _NO_QUOTA.encode() in response.read():
        response.headers["x-should-retry"] = "false"


def _endpoint(base_url: str | None) -> str:
    url = (base_url or os.environ.get("OPENAI_BASE_URL", "")).strip().rstrip("/")
    if "@" in url.partition("//")[2].partition("/")[0] or "?" in url or "#" in url:
        raise InputError("The endpoint's URL holds a login or a query. Remove it, and put the key in the environment.")
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?(/\S*)?", url, re.I):
        raise InputError("Name the endpoint with base_url or OPENAI_BASE_URL, such as http://127.0.0.1:8000/v1.")
    return url


def _with_inline_images(message: Message) -> Mapping[str, object]:
    if isinstance(message["content"], str):
        return message
    parts = [_inline(data.open_image(part["path"])) if part["type"] == "image" else part for part in message["content"]]
    return {**message, "content": parts}


def _inline(image: Image.Image) -> dict[str, object]:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=95, subsampling=0)
    url = "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
    return {"type": "image_url", "image_url": {"url": url}}
