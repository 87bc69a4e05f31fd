"""Fetching, against a server on loopback."""

import gzip
import hashlib
import socket
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from widemargin.data import catalogue
from widemargin.data import fetch as fetching
from widemargin.data.catalogue import Entry, File, Sources, local_state
from widemargin.data.fetch import Missing, fetch

CONTENT = b"1 2 3\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture
def server(monkeypatch):
    hits = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            route = self.path[1:]
            hits[route] += 1
            first = hits[route] == 1
            body = {"wrong": gzip.compress(b"other"), "page": b"<html>"}.get(route, gzip.compress(CONTENT))
            self.send_response(404 if route == "gone" else 503 if route == "busy" and first else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body[:20] if route == "cut" or (route == "cut_once" and first) else body)

        def log_message(self, *args):
            pass

    monkeypatch.setattr(fetching, "PAUSES", (0, 0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.hits = hits
        server.file = lambda *routes, sha256=SHA256: File(
            name="a.gz", sha256=sha256, urls=[f"http://127.0.0.1:{server.server_port}/{r}" for r in routes]
        )
        yield server
        server.shutdown()


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "mirror" / "set").mkdir(parents=True)
    return Sources(tmp_path / "cache", tmp_path / "mirror", offline=False)


@pytest.mark.parametrize(
    "hits", [{"good": 1}, {"gone": 1, "good": 1}, {"wrong": 1, "good": 1}, {"cut_once": 2}, {"busy": 2}]
)
def test_a_good_copy_arrives_once(server, sources, hits):
    for _ in range(2):
        path, checksum = fetch("set", server.file(*hits), sources)
    assert gzip.decompress(path.read_bytes()) == CONTENT
    assert checksum == SHA256
    assert server.hits == hits


@pytest.mark.parametrize(
    ("route", "reason", "tries"),
    [("cut", "broke off", 3), ("wrong", "wrong checksum", 1), ("gone", "404", 1), ("page", "unreadable", 1)],
)
def test_a_bad_copy_is_named_and_not_kept(server, sources, route, reason, tries):
    with pytest.raises(Missing, match=reason):
        fetch("set", server.file(route), sources)
    assert server.hits == {route: tries}
    assert not list((sources.cache / "set").iterdir())


def test_an_unknown_checksum_is_recorded(server, sources):
    path, _ = fetch("set", server.file("good", sha256=None), sources)
    assert catalogue.receipt(path).read_text().startswith(SHA256)


def test_an_unreachable_address_is_not_retried(server, sources, monkeypatch):
    pauses = []
    monkeypatch.setattr(fetching.time, "sleep", pauses.append)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Missing, match="could not be reached"):
            fetch("set", File(name="a", urls=[f"http://127.0.0.1:{deaf.getsockname()[1]}/"]), sources)
    assert len(pauses) == 1


def test_offline_mode_makes_no_request(server, sources):
    with pytest.raises(Missing, match="offline"):
        fetch("set", server.file("good"), Sources(sources.cache, None, offline=True))
    assert not server.hits


def test_the_mirror_comes_before_the_network_unless_it_is_damaged(server, sources):
    mirrored = sources.mirror / "set" / "a.gz"
    mirrored.write_bytes(gzip.compress(CONTENT, compresslevel=1))
    assert fetch("set", server.file("good"), sources)[0] == mirrored
    assert not server.hits
    mirrored.write_bytes(mirrored.read_bytes()[:30])
    assert fetch("set", server.file("good"), sources)[0] == sources.cache / "set" / "a.gz"


def test_our_own_download_does_not_make_its_job_stale(server, sources, monkeypatch):
    entry = Entry(title="", credit="", format="", rows=1, features=1, files=[server.file("good")])
    monkeypatch.setitem(catalogue.catalogue(), "set", entry)
    before = local_state("set", sources)
    fetch("set", entry.files[0], sources)
    assert local_state("set", sources) == before
