"""A process that imports the libraries once for a whole run, and forks for each job.

Those imports take two seconds, which is longer than most jobs. A rule's own process only hands over its
arguments and its log, and waits. On a cluster there is no such process, and each job imports for itself.
"""

import atexit
import json
import os
import socket
import socketserver
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from multiprocessing import connection, get_context
from tempfile import TemporaryDirectory

from widemargin.reproduction.step import run_step, thread_variables
from widemargin.startup import collect_garbage_rarely

ADDRESS = "WIDEMARGIN_WARM_SOCKET"
LIBRARIES = ("matplotlib.figure", "pydantic.main", "pyomo.environ", "sklearn.model_selection")


def start() -> None:
    """Serve the jobs that this process starts, for as long as it lives."""
    folder = TemporaryDirectory()  # which only its owner can enter
    address = f"{folder.name}/socket"
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen()
        command = [sys.executable, "-m", __name__, str(listener.fileno()), str(os.getpid())]
        server = subprocess.Popen(command, pass_fds=[listener.fileno()], env=os.environ | thread_variables(1))
    atexit.register(folder.cleanup)
    atexit.register(server.kill)
    os.environ[ADDRESS] = address


def hand_over(address: str, words: list[str]) -> int | str:
    """Have a step run with this process's output. Returns its exit status, or why it has none."""
    with socket.socket(socket.AF_UNIX) as server, suppress(OSError, ValueError):
        server.connect(address)
        socket.send_fds(server, [b"\n"], [sys.stdout.fileno(), sys.stderr.fileno()])
        server.sendall(json.dumps(words).encode() + b"\n")
        status = int(server.recv(16))
        return status if status >= 0 else f"The job was ended by signal {-status}, as when memory runs out."
    return "The process that starts the jobs has ended. Run the same command again."


class _Job(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        for number, stream in enumerate(socket.recv_fds(self.request, 1, 2)[1], start=1):
            os.dup2(stream, number)
        job = get_context("fork").Process(target=run_step, args=[json.loads(self.rfile.readline())])
        job.start()
        if self.request in connection.wait([job.sentinel, self.request]):  # the rule's process was ended
            job.kill()
            return
        job.join()
        self.wfile.write(str(job.exitcode).encode())


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    max_children = sys.maxsize  # Snakemake limits the jobs

    def __init__(self, listener: int, parent: int) -> None:
        super().__init__("", _Job, bind_and_activate=False)
        self.socket, self.parent = socket.socket(fileno=listener), parent

    def service_actions(self) -> None:
        super().service_actions()
        if os.getppid() != self.parent:  # it was killed
            sys.exit()


def _serve(listener: int, parent: int) -> None:
    collect_garbage_rarely()
    for library in LIBRARIES:
        import_module(library)
    import_module("numba").njit(lambda: 0)()  # its first call loads much more of it
    _Server(listener, parent).serve_forever()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        _serve(*map(int, sys.argv[1:]))
