"""For short-lived processes: the command line, Snakemake and its jobs."""

import atexit
import gc


def collect_garbage_rarely() -> None:
    """Importing the scientific libraries makes a great many lasting objects.

    Searching them for cycles, again and again and once more at exit, takes a third of a small job's time.
    """
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
