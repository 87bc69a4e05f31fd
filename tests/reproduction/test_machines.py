"""Machines unlike the one that runs the tests."""

import errno
import fcntl
import runpy
from pathlib import Path

import pytest

from widemargin.reproduction.lock import refuse_second_run

obstacle = runpy.run_path(str(Path(__file__).parents[2] / "workflow" / "check_platform.py"))["obstacle"]


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_does_not_stop_a_run(tmp_path, monkeypatch, capsys, code):
    def flock(*_):
        raise OSError(code, "not here")

    monkeypatch.setattr(fcntl, "flock", flock)
    refuse_second_run(tmp_path / "lock")
    assert "has no locks (not here)" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        (((3, 10), "Linux", "x86_64", ("glibc", "2.36")), "Python 3.10"),
        (((3, 15), "Linux", "x86_64", ("glibc", "2.36")), "Python 3.15"),
        (((3, 12), "Linux", "x86_64", ("glibc", "2.17")), "glibc 2.17"),
        (((3, 12), "Linux", "x86_64", ("", "")), "no glibc"),
        (((3, 12), "Darwin", "x86_64", ("", "")), "Darwin on x86_64"),
        (((3, 12), "Darwin", "arm64", ("", ""), "11.7"), "macOS 11.7"),
    ],
)
def test_make_names_what_the_pins_do_not_serve(machine, reason):
    assert reason in obstacle(*machine)


def test_make_accepts_what_the_pins_serve():
    assert obstacle((3, 11), "Linux", "aarch64", ("glibc", "2.28")) is None
    assert obstacle((3, 14), "Darwin", "arm64", ("", ""), "12.0") is None
