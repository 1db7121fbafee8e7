"""Stop `make` with the reason if requirements.txt cannot be installed on this machine.

It runs before anything is installed, on any Python 3. `check_wheels.py` checks its facts.
"""

import platform
import shutil
import sys

SYSTEMS = {("Linux", "x86_64"), ("Linux", "aarch64"), ("Darwin", "arm64")}
OLDEST, NEWEST = (3, 11), (3, 14)
GLIBC = (2, 28)


def compiles_fasttext(python: "tuple[int, ...]", machine: str) -> bool:
    return machine != "x86_64" or python > (3, 13)


def obstacle(
    python: "tuple[int, ...]", system: str, machine: str, glibc: "tuple[int, ...]", compiler: bool
) -> str:
    """Say why the pinned libraries cannot be installed, or return "" if they can."""
    if not OLDEST <= python <= NEWEST:
        return "pivotlab needs Python 3.11 to 3.14. Name one, as in: make PYTHON=python3.11"
    if (system, machine) not in SYSTEMS:
        return f"A library of pivotlab has no build for {system} on {machine}. Use Linux."
    if system == "Linux" and glibc < GLIBC:
        return "NumPy and torch need glibc 2.28 or later. Use a container, such as Apptainer's."
    if compiles_fasttext(python, machine) and not compiler:
        return "fastText has no wheel for this Python and machine, and needs a C++ compiler."
    return ""


if __name__ == "__main__":
    glibc = tuple(int(x) for x in platform.libc_ver()[1].split(".") if x.isdecimal())
    place = platform.system(), platform.machine()
    sys.exit(obstacle(sys.version_info[:2], *place, glibc, bool(shutil.which("c++"))) or None)
