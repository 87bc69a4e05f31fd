import os
import subprocess
import sys

import pytest


class Snakemake:
    """Runs a project's workflow in a folder, with no mirror, no network and no MLflow server."""

    def __init__(self, project, folder, *options):
        self.project, self.folder, self.options = project, folder, options

    def start(self, *arguments):
        unwanted = ("WIDEMARGIN_DATA", "MLFLOW_TRACKING_URI")
        environment = {name: value for name, value in os.environ.items() if name not in unwanted}
        environment |= {"WIDEMARGIN_OFFLINE": "1", "PYTHONPATH": str(self.project / "src")}
        where = ["--snakefile", self.project / "Snakefile", "--cores", "8"]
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
