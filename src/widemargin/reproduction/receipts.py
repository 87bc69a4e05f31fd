"""When to repeat the two jobs that depend on the world outside: preparing a data set, and logging to MLflow.

Each leaves a receipt with the number of its attempt, and that number is one of the job's parameters. It stays
the same while the receipt is good. Otherwise it goes up by one, and so Snakemake runs the job again.
"""

import os
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any, Literal

from widemargin.data.catalogue import Sources, entry, local_state
from widemargin.reporting.records import DataUsed
from widemargin.reporting.storage import read_json

PREPARED = "resources/prepared"
TRACKED = "results/mlflow.json"
LOCAL_STORE = Path("mlflow.db")

Retry = Literal["none", "passing", "all"]
"""Which of the earlier runs' failed downloads to try again."""


# Snakemake asks again after it has deleted the receipt, and must get the same answer.
@cache
def prepare_attempt(name: str, sources: Sources, retry: Retry) -> int:
    if not (receipt := _read(f"{PREPARED}/{name}.json")):
        return 1
    # A run that was not told where the mirror is keeps what an earlier one read there.
    nothing = local_state(name, Sources(cache=Path(os.devnull), mirror=None))
    again = local_state(name, sources) not in (receipt["state"], nothing)
    if not again and receipt["data"]["note"]:
        wanted = retry == "all" or (retry == "passing" and receipt.get("passing", True))
        again = (sources.strict and not receipt["strict"]) or (
            wanted and not sources.offline and _download_better(name, receipt["data"]["stand_in"], sources)
        )
    return receipt.get("attempt", 1) + again


def _download_better(name: str, stand_in: str | None, sources: Sources) -> bool:
    """Try to download the set, or a better stand-in than the one in use, and say whether one arrived.

    This is no job, because Snakemake would train again on a job's output even if the download failed again.
    """
    from widemargin.data.fetch import Missing, fetch

    candidates = [name, *entry(name).stand_ins]
    for candidate in candidates[: candidates.index(stand_in) if stand_in in candidates else None]:
        owner = entry(candidate).built_from or candidate
        if (files := entry(owner).files) and all(file.urls for file in files):
            print(f"Trying again to download {owner} (WIDEMARGIN_OFFLINE=1 skips this).", file=sys.stderr)
            try:
                for file in files:
                    fetch(owner, file, sources)
            except Missing as missing:
                print(f"  {missing}", file=sys.stderr)
            else:
                return True
    return False


@cache
def track_attempt(server: str | None) -> int:
    if not (receipt := _read(TRACKED)):
        return 1
    again = bool(receipt.get("failure")) or not (server or LOCAL_STORE.exists())
    return receipt.get("attempt", 1) + again


def print_notices(datasets: Iterable[str]) -> None:
    """Say what is missing and how to supply it."""
    receipts = filter(None, (_read(f"{PREPARED}/{name}.json") for name in datasets))
    notices = [DataUsed(**receipt["data"]).notice for receipt in receipts]
    if failure := _read(TRACKED).get("failure"):
        advice = "The report is whole without it, and the next run tries again. See logs/track.log."
        notices.append(f"Logging to MLflow failed: {failure}\n{advice}")
    for notice in filter(None, notices):
        print(f"\nNote: {notice}", file=sys.stderr)


def _read(receipt: str) -> dict[str, Any]:
    return read_json(Path(receipt)) if Path(receipt).exists() else {}
