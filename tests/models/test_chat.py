"""The client, against a scripted endpoint: its settings, failures and keys."""

import socket
import threading
import traceback

import pytest

from tests.models.chat_server import completion, serving
from vlmbook import InputError, Unreachable
from vlmbook.models.chat import OUTAGE, ChatClient
from vlmbook.models.conversations import ChatFailure, Request, any_ending, user
from vlmbook.models.local_chat import load_chat

KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def _environment(cache, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def test_options_reach_the_server_and_none_is_left_out():
    with serving(str.upper) as server:
        ChatClient("m", server.url, max_tokens=None, options={"max_completion_tokens": 9}).complete(["a"])
    assert server.requests == [{"model": "m", "messages": [user("a")], "temperature": 0, "max_completion_tokens": 9}]


def test_calls_run_concurrently():
    together = threading.Barrier(4, timeout=20)
    with serving(lambda text: f"{together.wait()}") as server:
        assert sorted(ChatClient("m", server.url, concurrency=4, retries=0).complete(list("abcd"))) == list("0123")


@pytest.mark.parametrize("status", [429, 500])
def test_a_passing_error_is_retried_and_a_lasting_one_is_a_failure(status):
    script = iter([(status, {}), (status, {}), "fine", *[(status, {})] * 3, "later"])
    with serving(lambda text: next(script)) as server:
        client = ChatClient("m", server.url, retries=2)
        assert client.complete(["a"]) == ["fine"]
        assert client.complete(["b"]) == [ChatFailure(f"HTTP {status}: {{}}")]
        assert client.complete(["b"]) == ["later"]


@pytest.mark.parametrize("reply", ["", " \n", None, (200, {"choices": []}), (200, {}), (200, "<html>")])
def test_an_empty_or_malformed_reply_is_a_failure_and_is_not_stored(reply):
    with serving(lambda text: reply) as server:
        client = ChatClient("m", server.url)
        assert isinstance(client.complete(["a"])[0], ChatFailure)
        assert len(client.unanswered(["a"])) == 1


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion("<think>Let me go through", "length"), "cut off at the limit of 16 tokens"),
        (completion("Response A is better because", "length"), "cut off at the limit of 16 tokens"),
        (completion(None, "length", reasoning_content="Let me"), "cut off at the limit of 16 tokens"),
        (completion("<think>Hm.</think>\n"), "only reasoning"),
        (completion(None, refusal="I cannot help."), "refused: I cannot help."),
        (completion([{"type": "refusal", "refusal": "No."}]), "refused: No."),
        (completion("Response A is", "content_filter"), "content filter"),
        ((400, {"error": {"code": "content_filter", "message": "Filtered."}}), "content filter"),
        ((400, {"error": {"code": "context_length_exceeded", "message": "Shorten it."}}), "Shorten it."),
    ],
)
def test_a_reply_that_is_not_whole_says_why_and_is_asked_again(reply, reason):
    with serving(lambda text: reply) as server:
        client = ChatClient("m", server.url, max_tokens=16)
        assert [reason in failure.reason for failure in client.complete(list("abcde"))] == [True] * 5
    assert len(client.unanswered(list("abcde"))) == 5


@pytest.mark.parametrize(
    "content",
    [
        "<think>\nA, or B?\n</think>\n\nThe <think> tag.",
        "The template opened this.</think>The <think> tag.",
        "<|channel>thought\nHm.<channel|>The <think> tag.",
        "[THINK]Hm.[/THINK]The <think> tag.",
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": "Hm."}]},
            {"type": "text", "text": "The <think> "},
            {"type": "text", "text": "tag."},
        ],
    ],
)
def test_reasoning_is_left_off_a_reply_and_its_stored_copy(content):
    with serving(lambda text: content) as server:
        assert [ChatClient("m", server.url).complete(["a"]) for _ in range(2)] == [["The <think> tag."]] * 2
    assert len(server.requests) == 1


def test_a_reasoning_model_is_sent_the_settings_that_it_takes():
    complaints = {
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "temperature": "Unsupported value: 'temperature' does not support 0.0 with this model.",
    }

    def respond(text):
        request = next(each for each in reversed(server.requests) if each["messages"] == [user(text)])
        return next(((400, {"error": {"message": why}}) for name, why in complaints.items() if name in request), text)

    with serving(respond) as server, pytest.warns(UserWarning, match="takes no temperature"):
        assert ChatClient("m", server.url, max_tokens=9).complete(list("abcdefghijkl")) == list("abcdefghijkl")
    assert server.requests[-1].keys() == {"model", "messages", "max_completion_tokens"}
    assert server.requests[-1]["max_completion_tokens"] == 9
    assert ChatClient("m", server.url, max_tokens=9).unanswered(["a"]) == []


@pytest.mark.parametrize(("status", "code", "calls"), [(429, "insufficient_quota", 1), (402, "", 1), (400, "", 3)])
def test_an_error_that_cannot_pass_stops_the_run_with_the_servers_reason(status, code, calls):
    error = status, {"error": {"message": "See your plan.", "code": code}}
    with serving(lambda text: text if text == "0" else error) as server:
        client = ChatClient("m", server.url, concurrency=1)
        with pytest.raises(InputError, match=f"HTTP {status}: See your plan"):
            client.complete(map(str, range(50)))
    assert (len(server.requests), client.unanswered(["0"])) == (1 + calls, [])


def test_requests_that_are_always_rejected_do_not_stop_a_second_run():
    with serving(lambda text: (400, {}) if int(text) % 2 else text) as server:
        client = ChatClient("m", server.url, concurrency=1)
        assert client.complete(map(str, range(10))) == client.complete(map(str, range(10)))


@pytest.mark.parametrize("status", [400, 401, 402, 404, 500])
def test_no_message_quotes_a_key_or_a_gateways_token(cache, status, monkeypatch):
    with serving(lambda text: (status, {"error": f"POST /{KEY[::-1]}/v1 by {KEY}"})) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url.replace("/v1", f"/{KEY[::-1]}/v1"))
        client = ChatClient("m", retries=0)
        try:
            shown = client.complete(["a"])
        except InputError as error:
            shown = traceback.format_exception(error)
    shown = str([shown, client, [path.read_text() for path in cache.rglob("*.json*")]])
    assert f"HTTP {status}" in shown and KEY not in shown and KEY[::-1] not in shown


def test_a_reply_is_never_rewritten(cache, monkeypatch):
    with serving(str) as server:
        client = ChatClient("m", server.url)
        assert isinstance(client.complete([f"by {KEY}"])[0], ChatFailure) and not list(cache.rglob("*.json"))
        monkeypatch.setenv("OPENAI_API_KEY", "elephant")
        assert client.complete(["An elephant."]) == ["An elephant."]


@pytest.mark.parametrize("shown_by", ["the probe", "another reply"])
def test_reasoning_that_a_servers_template_opened_and_the_limit_cut_is_no_answer(shown_by):
    script = {"hard": completion("Let me see", "length"), "long": completion("Hm.</think>It is", "length")}
    asked = [Request([user(text)], any_ending) for text in script]
    with serving(script.get) as server:
        if shown_by == "the probe":
            server.probe, asked = lambda content: "Hm.</think>Once.", asked[:1]
        for _ in range(2):
            hard, *others = ChatClient("m", server.url).complete(asked)
            assert "cut off" in hard.reason and others == ["It is"] * (len(asked) - 1)


@pytest.mark.parametrize(
    ("status", "complaint"),
    [
        (400, "invalid temperature: only 1 is allowed for this model"),
        (400, "temperature must be 1 when thinking is enabled"),
        (422, "temperature: Input should be greater than 0"),
    ],
)
def test_an_endpoint_that_takes_one_temperature_is_asked_without_ours(status, complaint):
    def respond(text):
        return (status, {"error": {"message": complaint}}) if "temperature" in server.requests[-1] else text

    with serving(respond) as server, pytest.warns(UserWarning, match="takes no temperature"):
        assert ChatClient("m", server.url, concurrency=1).complete(list("abcde")) == list("abcde")


def test_a_bare_name_needs_an_endpoint(monkeypatch):
    with pytest.raises(InputError, match=r"'gpt-4o' .* needs the URL"):
        load_chat("gpt-4o")
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:8000/v1")
    assert load_chat("gpt-4o").base_url == "http://127.0.0.1:8000/v1"


def test_a_timeout_is_a_failure():
    release = threading.Event()
    with serving(lambda text: release.wait(20) and "late") as server:
        result = ChatClient("m", server.url, retries=0, timeout=0.2).complete(["a"])
        release.set()
    assert result == [ChatFailure("no reply within 0.2 s")]


def test_an_outage_holds_back_the_rest():
    with serving(lambda text: (503, {})) as server:
        results = ChatClient("m", server.url, retries=0, concurrency=1).complete(map(str, range(100)))
    assert len(server.requests) == OUTAGE
    assert [type(result) for result in results] == [ChatFailure] * 100


def test_a_server_that_is_down_is_named():
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/v1"
        with pytest.raises(Unreachable, match=url.removesuffix("/v1")):
            ChatClient("m", url, retries=0).complete(["a"])


def test_the_key_goes_to_the_server_and_nowhere_else(cache):
    script = {"good": "fine", "bad": (400, {"error": f"Bad request by {KEY}"}), "denied": (401, {"error": KEY})}
    with serving(script.get) as server:
        client = ChatClient("m", server.url)
        results = client.complete(["good", "bad"])
        with pytest.raises(InputError, match="OPENAI_API_KEY") as refused:
            client.complete(["denied"])
    assert set(server.keys) == {f"Bearer {KEY}"}
    assert results == ["fine", ChatFailure("HTTP 400: Bad request by [key]")]
    stored = [path.read_text() for path in cache.rglob("*.json")]
    assert KEY not in str([stored, vars(client), traceback.format_exception(refused.value)])


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"base_url": "127.0.0.1:8000"},
        {"base_url": f"http://me:{KEY}@127.0.0.1/v1"},
        {"base_url": "http://127.0.0.1/v1", "api_key_env": KEY},
        {"base_url": f"http://127.0.0.1/{KEY}/v1"},
        {"base_url": f"http://127.0.0.1/v1?key={KEY}"},
        {"base_url": "http://127.0.0.1/v1", "options": {"api_key": "another"}},
        {"base_url": "http://127.0.0.1/v1", "options": {"user": KEY}},
    ],
)
def test_bad_settings_are_refused_without_being_echoed(settings):
    with pytest.raises(InputError) as refused:
        ChatClient("m", **settings)
    assert KEY not in str(refused.value)
