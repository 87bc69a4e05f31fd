"""Finding one checked file: in the cache, in the mirror, or at its addresses."""

import hashlib
import sys
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path

import requests
import tenacity
import urllib3
from tqdm import tqdm

from widemargin.data.catalogue import File, Sources, receipt
from widemargin.files import READ_ERRORS, atomic_path, open_content, write_text

ATTEMPTS = 6  # at one address
BACKOFF = tenacity.wait_exponential(multiplier=2)  # 62 s in all, which outlasts a limit on requests a minute
LONGEST_WAIT = 900  # seconds; a server that asks for more is left until the next run
TIMEOUTS = (5.0, 60.0)  # seconds to connect, and between bytes


class Missing(Exception):
    """No good copy of a file could be found. The message says what was tried.

    A `passing` failure, such as a lost connection, may be over by the next run.
    """

    def __init__(self, message: str, passing: bool = False) -> None:
        super().__init__(message)
        self.passing = passing


class _Interrupted(Missing):
    """The server is there but busy, so it is worth asking again: after `wait` seconds, if it names a time."""

    def __init__(self, message: str, wait: float = 0) -> None:
        super().__init__(message, passing=True)
        self.wait = wait


def fetch(name: str, file: File, sources: Sources) -> tuple[Path, str]:
    """Return the path and content checksum of a good copy of one of data set `name`'s files."""
    places = sources.places(name, file)
    failures, passing = [], False
    for path in filter(Path.is_file, places):
        try:
            return path, _checksum(path, file)
        except Missing as failure:
            failures.append(f"the copy in the {'cache' if path == places[0] else 'mirror'} {failure}")
    failures = failures or ["it is in neither the cache nor the mirror"]
    if not file.urls:
        failures.append("it has no public address")
    elif sources.offline:
        failures.append("offline mode is on")
        passing = True
    else:
        for url in file.urls:
            try:
                return places[0], _download(url, places[0], file)
            except Missing as failure:
                failures.append(f"{url} {failure}")
                passing |= failure.passing
    raise Missing(f"{name}/{file.name}: {'; '.join(failures)}", passing)


def discard_download(path: Path, checksum: str) -> None:
    """Delete a file that proved wrong, so that it can be fetched again. One that a user supplied stays."""
    if receipt(path).exists() and receipt(path).read_text().startswith(checksum):
        path.unlink()
        receipt(path).unlink()


def _checksum(path: Path, file: File) -> str:
    try:
        with open_content(path) as content:
            found = hashlib.file_digest(content, "sha256").hexdigest()
    except READ_ERRORS as error:
        raise Missing(f"is unreadable ({error})") from error
    if file.sha256 not in (None, found):
        raise Missing(f"has the wrong checksum ({found[:12]}...)")
    return found


def _download(url: str, path: Path, file: File) -> str:
    def pause(state: tenacity.RetryCallState) -> float:
        return max(_failure(state).wait, BACKOFF(state))

    def announce(state: tenacity.RetryCallState) -> None:
        print(f"{url} {_failure(state)}. Trying again in {state.upcoming_sleep:.0f} s.", file=sys.stderr)

    patiently = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_Interrupted),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=pause,
        before_sleep=announce,
        reraise=True,
    )
    with atomic_path(path) as scratch:
        patiently(_transfer, url, scratch, file.name)
        checksum = _checksum(scratch, file)
        write_text(receipt(path), f"{checksum} {url}\n")
    return checksum


def _failure(state: tenacity.RetryCallState) -> _Interrupted:
    assert state.outcome
    failure = state.outcome.exception()
    assert isinstance(failure, _Interrupted)
    return failure


def _transfer(url: str, path: Path, label: str) -> None:
    try:
        with requests.get(
            url, headers={"Accept-Encoding": "identity"}, stream=True, timeout=TIMEOUTS
        ) as reply:
            if not reply.ok:
                raise _refusal(reply)
            size = int(reply.headers.get("Content-Length", 0)) or None
            # Some servers call a .gz file's own compression its Content-Encoding. That must not be undone.
            blocks = reply.raw.stream(1 << 16, decode_content=path.suffix != ".gz")
            with path.open("wb") as out, tqdm(desc=label, total=size, unit="B", unit_scale=True) as progress:
                for block in blocks:
                    progress.update(out.write(block))
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise _breakdown(error) from error


def _refusal(reply: requests.Response) -> Missing:
    """Explain an answer that is not the file."""
    status = reply.status_code
    message = f"answered {status} {reply.reason}"
    wait = 0.0
    with suppress(urllib3.exceptions.InvalidHeader):
        wait = urllib3.Retry().get_retry_after(reply.raw) or 0.0
    if wait > LONGEST_WAIT:
        return Missing(f"{message}, and asks to wait over {LONGEST_WAIT // 60} minutes", passing=True)
    if wait or status >= 500 or status in (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS):
        return _Interrupted(message, wait)
    return Missing(message, passing=status not in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE))


def _breakdown(error: Exception) -> Missing:
    """Explain a failure of the connection, by the error at its root."""
    cause: BaseException = error
    while deeper := cause.__cause__ or cause.__context__:
        cause = deeper
    if isinstance(error, requests.exceptions.ProxyError):
        return Missing(f"could not be reached through the proxy ({cause}): check HTTPS_PROXY", passing=True)
    if isinstance(error, requests.exceptions.SSLError):
        advice = "set REQUESTS_CA_BUNDLE to the certificates that you trust, or download it with a browser"
        return Missing(f"failed the certificate check or the handshake ({cause}): {advice}", passing=True)
    # Where no connection was made at all, a machine without a network should find out at once.
    if error.args and isinstance(error.args[0], urllib3.exceptions.MaxRetryError):
        return Missing(f"could not be reached ({cause})", passing=True)
    return _Interrupted(f"broke off the transfer ({cause})")
