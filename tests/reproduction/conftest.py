import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

SOURCE = Path(__file__).parents[2] / "src"


class Snakemake:
    """Runs a project's workflow in a folder, with no mirror, no network and no MLflow server."""

    def __init__(self, project, folder, *options):
        self.project, self.folder, self.options = project, folder, options
        self.offline = "1"

    def start(self, *arguments):
        unwanted = ("WIDEMARGIN_DATA", "MLFLOW_TRACKING_URI")
        environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        # Python finds this checkout first, so a copy of the project has to put its own code ahead of it.
        environment |= {"WIDEMARGIN_OFFLINE": self.offline, "PYTHONPATH": str(SOURCE)}
        where = ["--snakefile", self.project / "Snakefile"]
        where += [] if "--cores" in arguments else ["--cores", "8"]
        return subprocess.Popen(
            [sys.executable, "-m", "snakemake", *arguments, *where, *self.options],
            cwd=self.folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, fails=False):
        process = self.start(*arguments)
        output, _ = process.communicate()
        assert bool(process.returncode) == fails, output
        return output


@pytest.fixture(scope="session")
def snakemake_in():
    return Snakemake


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    """A web server on loopback for the files in its `folder`. It answers with `error` while that is set."""

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_error(server.error) if server.error else super().do_GET()

        def log_message(self, *_):
            pass

    folder = tmp_path_factory.mktemp("host")
    with (
        ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("no_proxy", "127.0.0.1")
        server.folder, server.error, server.requests = folder, None, 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
