"""Fetching, against a server on loopback."""

import gzip
import hashlib
import socket
import ssl
import subprocess
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from widemargin.data import catalogue
from widemargin.data.catalogue import Entry, File, Sources, local_state
from widemargin.data.fetch import Missing, fetch

CONTENT = b"1 2 3\n" * 1000
SHA256 = hashlib.sha256(CONTENT).hexdigest()
ALWAYS = {"gone": 404, "forbidden": 403, "overloaded": 429, "come_tomorrow": 429}
AT_FIRST = {"busy": 503, "limited": 429, "limited_403": 403}
HEADERS = {
    "limited": {"Retry-After": "120"},
    "limited_403": {"Retry-After": "120"},
    "come_tomorrow": {"Retry-After": "86400"},
    "encoded": {"Content-Encoding": "gzip"},
}


@pytest.fixture
def pauses(monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    return slept


@pytest.fixture
def server(monkeypatch, pauses):
    hits = Counter()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            route = self.path[1:]
            hits[route] += 1
            first = hits[route] == 1
            if route == "dropped_once" and first:
                return
            body = {"wrong": gzip.compress(b"other"), "page": b"<html>"}.get(route, gzip.compress(CONTENT))
            self.send_response(ALWAYS.get(route, AT_FIRST.get(route, 200) if first else 200))
            for header in {"Content-Length": len(body), **HEADERS.get(route, {})}.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body[:20] if route == "cut" or (route == "cut_once" and first) else body)

        def log_message(self, *args):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        server.hits = hits
        server.file = lambda *routes, sha256=SHA256, name="a.gz": File(
            name=name, sha256=sha256, urls=[f"http://127.0.0.1:{server.server_port}/{r}" for r in routes]
        )
        yield server
        server.shutdown()


@pytest.fixture
def deaf():
    """An address of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def sources(tmp_path):
    (tmp_path / "mirror" / "set").mkdir(parents=True)
    return Sources(tmp_path / "cache", tmp_path / "mirror", offline=False)


@pytest.mark.parametrize(
    "hits",
    [
        {"good": 1},
        {"gone": 1, "good": 1},
        {"wrong": 1, "good": 1},
        {"cut_once": 2},
        {"dropped_once": 2},
        {"busy": 2},
        {"encoded": 1},
    ],
)
def test_a_good_copy_arrives_once(server, sources, hits):
    for _ in range(2):
        path, checksum = fetch("set", server.file(*hits), sources)
    assert gzip.decompress(path.read_bytes()) == CONTENT
    assert checksum == SHA256
    assert server.hits == hits


@pytest.mark.parametrize(
    ("route", "reason", "tries", "passing"),
    [
        ("cut", "broke off", 6, True),
        ("overloaded", "429 Too Many Requests", 6, True),
        ("come_tomorrow", "asks to wait over 15 minutes", 1, True),
        ("forbidden", "403 Forbidden", 1, True),
        ("wrong", "wrong checksum", 1, False),
        ("gone", "404", 1, False),
        ("page", "unreadable", 1, False),
    ],
)
def test_a_bad_copy_is_named_and_not_kept(server, sources, route, reason, tries, passing):
    with pytest.raises(Missing, match=reason) as failure:
        fetch("set", server.file(route), sources)
    assert failure.value.passing == passing
    assert server.hits == {route: tries}
    assert not list((sources.cache / "set").iterdir())


@pytest.mark.parametrize("route", ["limited", "limited_403"])
def test_a_rate_limit_is_waited_out(server, sources, pauses, route):
    assert fetch("set", server.file(route), sources)[1] == SHA256
    assert pauses == [120]


def test_a_limit_that_names_no_time_gets_over_a_minute(server, sources, pauses):
    with pytest.raises(Missing):
        fetch("set", server.file("overloaded"), sources)
    assert sum(pauses) > 60


def test_a_plain_file_that_is_compressed_on_its_way_is_stored_plain(server, sources):
    path, _ = fetch("set", server.file("encoded", name="a.txt"), sources)
    assert path.read_bytes() == CONTENT


def test_an_unknown_checksum_is_recorded(server, sources):
    path, _ = fetch("set", server.file("good", sha256=None), sources)
    assert catalogue.receipt(path).read_text().startswith(SHA256)


def test_an_unreachable_address_is_left_until_the_next_run(server, sources, deaf, pauses):
    with pytest.raises(Missing, match=r"could not be reached \(.*refused") as failure:
        fetch("set", File(name="a", urls=[f"http://{deaf}/"]), sources)
    assert failure.value.passing
    assert not pauses


def test_a_failed_proxy_is_named_without_its_password(server, sources, deaf, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", f"http://user:secret@{deaf}")
    with pytest.raises(Missing, match=r"through the proxy \(.*refused") as failure:
        fetch("set", server.file("good"), sources)
    assert "secret" not in str(failure.value)


def test_an_untrusted_certificate_is_named_and_the_remedy_works(server, sources, tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-out", certificate, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), server.RequestHandlerClass) as secure:
        secure.socket = context.wrap_socket(secure.socket, server_side=True)
        threading.Thread(target=secure.serve_forever, args=(0.01,), daemon=True).start()
        file = File(name="a.gz", urls=[f"https://127.0.0.1:{secure.server_port}/good"])
        with pytest.raises(Missing, match=r"certificate.*self.signed.*REQUESTS_CA_BUNDLE"):
            fetch("set", file, sources)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
        assert fetch("set", file, sources)[1] == SHA256
        secure.shutdown()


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
