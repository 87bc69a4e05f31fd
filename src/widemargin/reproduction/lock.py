"""One run at a time in a folder. Snakemake's own lock outlives a killed run, and this one does not."""

import fcntl
import os
import sys
from pathlib import Path


def refuse_second_run(lock: Path) -> None:
    descriptor = os.open(lock, os.O_CREAT | os.O_WRONLY, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        sys.exit("Another run is at work in this folder. Wait for it to end.")
    except OSError as error:  # Some Lustre and NFS mounts have no locks.
        advice = "Start no second run in this folder until this one ends."
        print(f"Note: This file system has no locks ({error.strerror}). {advice}", file=sys.stderr)
