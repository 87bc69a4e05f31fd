"""Finding one checked file: in the cache, in the mirror, or at its addresses."""

import hashlib
import time
from pathlib import Path

import requests
from tqdm import tqdm
from urllib3.exceptions import MaxRetryError

from widemargin.data.catalogue import File, Sources, receipt
from widemargin.files import READ_ERRORS, atomic_path, open_content, write_text

PAUSES = (0.0, 1.0, 3.0)  # seconds before each attempt at one address
TIMEOUTS = (4.0, 60.0)  # seconds to connect, and between bytes


class Missing(Exception):
    """No good copy of a file could be found; the message says what was tried."""


def fetch(name: str, file: File, sources: Sources) -> tuple[Path, str]:
    """Return the path and content checksum of a good copy of one of data set `name`'s files."""
    places = sources.places(name, file)
    failures = []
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
    else:
        for url in file.urls:
            try:
                return places[0], _download(url, places[0], file)
            except Missing as failure:
                failures.append(f"{url} {failure}")
    raise Missing(f"{name}/{file.name}: {'; '.join(failures)}")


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
    for pause in PAUSES:
        time.sleep(pause)
        try:
            with atomic_path(path) as scratch:
                _transfer(url, scratch, file.name)
                checksum = _checksum(scratch, file)
                write_text(receipt(path), f"{checksum} {url}\n")
            return checksum
        except requests.HTTPError as error:
            status = getattr(error.response, "status_code", 0)
            failure = f"answered {status}"
            if status < 500 and status != requests.codes.too_many_requests:
                break
        except requests.RequestException as error:
            # No connection at all is not retried, so a machine without a network finds out at once.
            if error.args and isinstance(error.args[0], MaxRetryError):
                failure = "could not be reached"
                break
            failure = "broke off the transfer"
    raise Missing(failure)


def _transfer(url: str, path: Path, label: str) -> None:
    with requests.get(url, stream=True, timeout=TIMEOUTS) as response, path.open("wb") as stream:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        with tqdm(desc=label, total=size, unit="B", unit_scale=True, disable=None) as progress:
            for block in response.iter_content(1 << 16):
                progress.update(stream.write(block))
