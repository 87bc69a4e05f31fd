"""Jobs whose outcome depends on the world outside: fetching data, and logging to MLflow.

Each leaves a receipt with the token that it was called with. While the receipt is still good the plan repeats
that token, so Snakemake sees no change. Otherwise it makes up a new one.
"""

import os
import sys
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any
from uuid import uuid4

from widemargin.data.catalogue import Sources, entry, local_state
from widemargin.reporting.records import DataUsed
from widemargin.reporting.storage import read_json
from widemargin.reproduction.plan import PREPARED, PaperPlan, short_hash, spec

LOCAL_STORE = Path("mlflow.db")
_NOWHERE = Sources(cache=Path(os.devnull), mirror=None)


@cache
def _fresh_token() -> str:
    return uuid4().hex


def _token(receipt: Path, still_good: Callable[[Any], bool]) -> str:
    if receipt.exists() and still_good(content := read_json(receipt)):
        return content["token"]
    return _fresh_token()


def prepare_spec(name: str, sources: Sources, refetch: bool) -> str:
    def still_good(receipt: Any) -> bool:
        if receipt["data"]["note"] and (refetch or sources.strict > receipt["strict"]):
            return False
        # A run that was not told where the mirror is keeps what an earlier one read there.
        return local_state(name, sources) in (receipt["state"], local_state(name, _NOWHERE))

    entries = [entry(each) for each in (name, *entry(name).stand_ins)]
    return spec(
        "prepare",
        name=name,
        entries=short_hash(repr(entries)),
        token=_token(Path(PREPARED, f"{name}.json"), still_good),
    )


def track_spec(plans: Iterable[PaperPlan], receipt: str, reduced: bool) -> str:
    server = os.environ.get("MLFLOW_TRACKING_URI")
    return spec(
        "track",
        chapters=[plan.chapter() for plan in plans],
        reduced=reduced,
        place=short_hash(f"{server} {Path.cwd()}"),  # hashed, as an address may hold a password
        token=_token(Path(receipt), lambda last: last["logged"] and bool(server or LOCAL_STORE.exists())),
    )


def print_notices(plans: Iterable[PaperPlan], tracking_receipt: str) -> None:
    """Say what is missing and how to supply it."""
    notices = []
    for name in dict.fromkeys(name for plan in plans for name in plan.datasets):
        if (receipt := Path(PREPARED, f"{name}.json")).exists():
            notices.append(DataUsed(**read_json(receipt)["data"]).notice)
    if (receipt := Path(tracking_receipt)).exists() and not read_json(receipt)["logged"]:
        notices.append("MLflow's server failed: see logs/track.log. The next run tries again.")
    for notice in filter(None, notices):
        print(f"\nNote: {notice}", file=sys.stderr)
