import hashlib
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

import vlmbook as vb
from vlmbook import data
from vlmbook.cli import main
from vlmbook.data import downloads, manifests

BODY = bytes(range(256)) * 400


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked += 1
        act = self.server.script.pop(0) if self.server.script else "whole"
        self.send_response(act if isinstance(act, int) else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"cut": BODY[:999], "stall": BODY[:999], "other": BODY[::-1]}.get(act, BODY))
        if act == "stall":
            self.server.closing.wait(10)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(cache, tmp_path, monkeypatch):
    """A loopback server, and a dataset "toy" whose files are on it."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.script, server.closing = 0, [], threading.Event()
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    server.manifest = tmp_path / "toy.yml"
    server.manifest.write_text(
        f"{{title: Toy, licence: CC0, citation: none, layout: flat, url: 'http://127.0.0.1:{server.server_port}/', "
        f"files: {{in/a.bin: {hashlib.sha256(BODY).hexdigest()}, unhashed.bin: null}}}}"
    )
    monkeypatch.setattr(manifests, "bundled", lambda _: tmp_path)
    monkeypatch.setattr(downloads, "STALL_SECONDS", 0.3)
    monkeypatch.setattr(downloads, "silent_hosts", {})
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda seconds: None))
    monkeypatch.setenv("VLMBOOK_OFFLINE", "0")
    monkeypatch.setenv("VLMBOOK_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    data.manifest.cache_clear()
    yield server
    server.closing.set()
    server.shutdown()
    server.server_close()
    data.manifest.cache_clear()


def put(path, content=BODY):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_cache_then_mirror_then_url(server, cache, tmp_path):
    mirrored = put(tmp_path / "mirror/toy/in/a.bin")
    assert data.fetch("toy", "in/a.bin") == mirrored and server.asked == 0
    mirrored.unlink()
    cached = data.fetch("toy", "in/a.bin")
    assert cached == cache / "datasets/toy/in/a.bin" and cached.read_bytes() == BODY
    assert cached.stat().st_mode == put(mirrored).stat().st_mode  # so that a cache can be a colleague's mirror
    assert data.fetch("toy", "in/a.bin") == cached and server.asked == 1


@pytest.mark.parametrize("name", ["in/a.bin", "unhashed.bin"])
def test_a_download_that_is_cut_or_stalls_is_tried_again(server, name):
    server.script = ["cut", "stall"]
    assert data.fetch("toy", name).read_bytes() == BODY and server.asked == 3


@pytest.mark.parametrize(
    ("script", "message"),
    [(["cut", 503, "cut", "cut"], "connection broke"), ([404] * 4, "404"), (["other"] * 4, "wrong hash")],
)
def test_a_failed_download_leaves_no_file(server, cache, script, message):
    server.script = script
    with pytest.raises(vb.InputError, match=message):
        data.fetch("toy", "in/a.bin")
    assert server.asked == 3 and not [path for path in cache.rglob("*") if path.is_file()]


def test_a_damaged_copy_is_reported_and_made_again(server, cache, monkeypatch, capsys):
    path = put(cache / "datasets/toy/in/a.bin", BODY[:-1])
    assert main(["data", "verify"]) == 1 and "1 damaged" in capsys.readouterr().out
    with monkeypatch.context() as offline:
        offline.setenv("VLMBOOK_OFFLINE", "1")
        with pytest.raises(vb.InputError, match=r"a\.bin has the wrong hash") as raised:
            data.fetch("toy", "in/a.bin")
    assert not isinstance(raised.value, vb.Unreachable) and server.asked == 0
    assert main(["data", "download", "toy"]) == 0 and path.read_bytes() == BODY
    assert main(["data", "verify", "toy"]) == 0 and main(["data"]) == 0
    assert "2/2 files here" in capsys.readouterr().out


def test_a_silent_host_is_asked_once(server, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        server.manifest.write_text(server.manifest.read_text().replace(f":{server.server_port}/", f":{port}/"))
        with pytest.raises(vb.Unreachable, match="does not answer"):
            data.fetch("toy", "in/a.bin")
    monkeypatch.setattr("pooch.HTTPDownloader", None)
    with pytest.raises(vb.Unreachable, match="does not answer"):
        data.fetch("toy", "unhashed.bin")


@pytest.mark.parametrize("name", ["../up", "/root", "C:/x", "a\\..\\..\\b"])
def test_a_manifest_cannot_point_outside_the_cache(server, name):
    server.manifest.write_text(server.manifest.read_text().replace("unhashed.bin", f"'{name}'"))
    with pytest.raises(vb.InputError, match="outside the cache"):
        data.fetch_all("toy")


@pytest.mark.parametrize("name", data.datasets())
def test_every_manifest_is_complete(name):
    about = data.manifest(name)
    assert about.title and about.licence and about.citation and about.layout
    assert about.manual or all(file.url.startswith("https://") for file in about.files.values())
    assert about.files or about.manual


def test_the_mirror_matches_the_manifests(mirror, cache, capsys):
    assert main(["data", "verify"]) == 0
    assert "geirhos: 480 whole" in capsys.readouterr().out
