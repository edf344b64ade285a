import base64
import io
import json
import shutil
import signal
import socket
import threading
import time
import traceback
from pathlib import Path

import pytest
from PIL import Image

from tests.models.chat_server import completion, serving
from vlmbook import InputError, StorageError, Unreachable
from vlmbook.models.chat import OUTAGE, ChatClient
from vlmbook.models.conversations import FORMAT, ChatFailure, Reply, Request, any_ending, digest, save, user
from vlmbook.models.local_chat import load_chat

KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def _environment(cache, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)


def test_replies_keep_their_order_and_nothing_is_asked_twice():
    with serving(str.upper) as server:
        assert ChatClient("m", server.url).complete(["a", "b", "a"]) == ["A", "B", "A"]
        again = ChatClient("m", server.url + "/", concurrency=1, timeout=5)
        assert again.unanswered(["b", "c", "c"]) == [[user("c")]]
        assert again.complete([[user("b")], "c"]) == ["B", "C"]
    assert len(server.requests) == 3


def test_whatever_changes_a_reply_is_in_its_key():
    with serving(str.upper) as server, serving(str.lower) as other:
        ChatClient("m", server.url).complete(["a"])
        for changed in (
            ChatClient("n", server.url),
            ChatClient("m", other.url),
            ChatClient("m", server.url, max_tokens=5),
            ChatClient("m", server.url, temperature=1),
            ChatClient("m", server.url, options={"seed": 1}),
        ):
            assert len(changed.unanswered(["a"])) == 1


def test_options_reach_the_server_and_none_is_left_out():
    with serving(str.upper) as server:
        ChatClient("m", server.url, max_tokens=None, options={"max_completion_tokens": 9}).complete(["a"])
    assert server.requests == [{"model": "m", "messages": [user("a")], "temperature": 0, "max_completion_tokens": 9}]


def test_calls_run_concurrently():
    together = threading.Barrier(4, timeout=20)
    with serving(lambda text: f"{together.wait()}") as server:
        assert sorted(ChatClient("m", server.url, concurrency=4, retries=0).complete(list("abcd"))) == list("0123")


def test_images_travel_inline_and_are_keyed_by_content(tmp_path):
    def sizes(parts):
        files = [base64.b64decode(part["image_url"]["url"].partition(",")[2]) for part in parts[:-1]]
        return str([Image.open(io.BytesIO(file)).size for file in files])

    paths = [tmp_path / "a.png", tmp_path / "b.png"]
    Image.new("RGBA", (8, 4)).save(paths[0])
    with serving(sizes) as server:
        for side in (3, 5):
            Image.new("L", (side, side)).save(paths[1])
            assert ChatClient("m", server.url).complete([[user("?", paths)]]) == [f"[(8, 4), ({side}, {side})]"]
        with pytest.raises(InputError, match=r"gone\.png"):
            ChatClient("m", server.url).complete([[user("?", [tmp_path / "gone.png"])]])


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


@pytest.mark.parametrize("sign", ["words", "root", "name", "fingerprint", "sight"])
def test_a_new_checkpoint_under_an_old_name_gets_replies_of_its_own(sign, photos):
    def serve(weights):
        fields = {"name": {"model": weights}, "fingerprint": {"system_fingerprint": weights}}.get(sign, {})

        def probe(content):
            shows = sign == "words" or (sign == "sight" and not isinstance(content, str))
            return 200, completion(weights if shows else "The same.")[1] | fields

        server.respond, server.probe = lambda content: weights, probe
        server.listed = [{"id": "m", "root": weights if sign == "root" else "m"}]

    asked = [[user("a", photos[: sign == "sight"])]]
    with serving(None) as server:
        client = ChatClient("m", server.url, retries=0)
        for weights in ["first", "second", "second", "first", "second"]:
            serve(weights)
            assert client.complete(asked) == [weights]
        assert len(server.requests) == 2
        server.probe = lambda content: (503, {})
        assert client.complete(asked) == ["second"] and client.unanswered(asked) == []


def test_a_server_whose_words_vary_keeps_its_replies_until_it_reports_other_weights():
    with serving(str.upper) as server:
        server.probe = lambda content: f"Story {len(server.probes)}"
        assert [ChatClient("m", server.url).complete(["a"]) for _ in range(3)] == [["A"]] * 3
        assert len(server.requests) == 1
        server.listed, server.respond = [{"id": "m", "root": "step-2"}], str.lower
        assert ChatClient("m", server.url).complete(["a"]) == ["a"]


def test_replies_that_were_stored_without_a_probe_belong_to_the_first_weights_met(cache):
    with serving(str.upper) as server:
        client = ChatClient("m", server.url)
        identity = {"endpoint": server.url, "model": "m", "options": {"max_tokens": 1024, "temperature": 0.0}}
        save(digest([identity, [user("a")]]), "m", Reply("paid for", None))
        assert client.complete(["a"]) == client.complete(["a"]) == ["paid for"]
        server.probe = lambda content: "Another story."
        assert client.complete(["a"]) == ["A"]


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


def test_a_cache_that_cannot_be_written_stops_the_spending(cache):
    cache.mkdir()
    (cache / "replies").write_text("a file where the folder should be")
    with serving(str.upper) as server, pytest.raises(StorageError):
        ChatClient("m", server.url, concurrency=2).complete(map(str, range(50)))
    assert len(server.requests) <= 2


def test_an_interrupt_keeps_what_was_paid_for():
    def respond(text):
        if text == "3":
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            time.sleep(0.5)
        return text

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    texts = [str(number) for number in range(20)]
    with serving(respond) as server:
        client = ChatClient("m", server.url, concurrency=1)
        with pytest.raises(KeyboardInterrupt):
            client.complete(texts)
        signal.signal(signal.SIGINT, previous)
        assert len(server.requests) < 20
        assert client.complete(texts) == texts
    assert len(server.requests) == 20


@pytest.mark.parametrize("damage", [lambda t: t[:20], lambda t: "", lambda t: "[]", lambda t: t.replace("AAA", "ABA")])
def test_a_damaged_reply_is_reported_and_asked_again(cache, damage):
    with serving(str.upper) as server:
        client = ChatClient("m", server.url)
        client.complete(["aaa"])
        (path,) = cache.rglob("*.json")
        path.write_text(damage(path.read_text()))
        with pytest.warns(UserWarning, match=path.name):
            assert client.complete(["aaa"]) == ["AAA"]
        assert client.unanswered(["aaa"]) == []


def test_the_first_format_still_opens_and_a_newer_one_is_refused_by_name(cache, monkeypatch):
    shutil.copytree(Path(__file__).parent / "replies_v1", cache / "replies")
    client = ChatClient("judge", "http://127.0.0.1:8000/v1")
    assert client.unanswered(["Which is better?"]) == []
    (path,) = cache.rglob("*.json")
    monkeypatch.setattr(ChatClient, "_checkpoint", lambda *_: "")  # no server is there to probe
    assert client.complete(["Which is better?"]) == ["Overall, Response B is better."]
    path.write_text(json.dumps({"format": FORMAT + 1}))
    with pytest.raises(InputError, match=rf"{path.name} .* format version {FORMAT + 1}"):
        client.unanswered(["Which is better?"])
