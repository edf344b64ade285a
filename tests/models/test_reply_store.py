"""Replies are stored by all that changes them, and are never paid for twice."""

import base64
import io
import json
import shutil
import signal
import threading
import time
from pathlib import Path

import pytest
from PIL import Image

from tests.models.chat_server import completion, serving
from vlmbook import InputError, StorageError
from vlmbook.models.chat import ChatClient
from vlmbook.models.conversations import FORMAT, Reply, digest, save, user


@pytest.fixture(autouse=True)
def _environment(cache, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)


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
