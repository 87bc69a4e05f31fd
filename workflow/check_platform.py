"""Stop `make` with a plain reason where requirements.txt has no wheels. This runs on any Python 3."""

import platform
import sys


def obstacle(python, system, machine, libc, macos=""):
    """Return why the pins cannot be installed on such a machine, or None."""
    if not (3, 11) <= python <= (3, 14):
        return "this is Python {}.{}. Choose another, as in: make PYTHON=python3.12".format(*python)
    name, version = libc
    if system == "Linux" and (name != "glibc" or tuple(map(int, version.split(".")[:2])) < (2, 28)):
        return "this Linux has " + ("glibc " + version if name == "glibc" else "no glibc") + "."
    if (system, machine) not in (("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")):
        return "this is " + system + " on " + machine + "."
    if macos.startswith("11."):  # The first macOS for Apple silicon.
        return "this is macOS " + macos + "."
    return None


if __name__ == "__main__":
    reason = obstacle(
        sys.version_info[:2],
        platform.system(),
        platform.machine(),
        platform.libc_ver(),
        platform.mac_ver()[0],
    )
    if reason:
        sys.exit(
            "The pinned libraries serve Python 3.11 to 3.14 on Linux (x86-64 or ARM64, glibc 2.28 or newer)\n"
            "and on Apple silicon (macOS 12 or newer), but " + reason
        )
