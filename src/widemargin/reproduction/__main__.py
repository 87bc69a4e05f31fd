"""Every rule calls this."""

import os
import sys

from widemargin.reproduction import warm
from widemargin.reproduction.step import run_step
from widemargin.startup import collect_garbage_rarely

if __name__ == "__main__":
    if address := os.environ.get(warm.ADDRESS):
        sys.exit(warm.hand_over(address, sys.argv[1:]))
    collect_garbage_rarely()
    run_step(sys.argv[1:])
