"""Check against the package index that requirements.txt has the wheels that `supported.py` says."""

import re
import sys
from pathlib import Path

import requests
from packaging import tags
from packaging.utils import parse_wheel_filename
from supported import GLIBC, NEWEST, OLDEST, SYSTEMS, compiles_fasttext


def wheel_tags(name: str, version: str) -> set[tags.Tag]:
    page = requests.get(f"https://pypi.org/simple/{name}/", timeout=60)
    page.raise_for_status()
    files = re.findall(rf">\s*([\w.]+-{re.escape(version)}-[\w.-]+\.whl)\s*<", page.text)
    return {tag for file in files for tag in parse_wheel_filename(file)[3]}


def platforms(system: str, machine: str) -> list[str]:
    if system == "Darwin":
        return list(tags.mac_platforms((14, 0), machine))
    standards = ["1", "2010", "2014", *(f"_2_{minor}" for minor in range(5, GLIBC[1] + 1))]
    return [f"manylinux{standard}_{machine}" for standard in standards]


if __name__ == "__main__":
    text = (Path(__file__).parents[1] / "requirements.txt").read_text()
    wheels = {x: wheel_tags(x, y) for x, y in re.findall(r"^([\w.-]+)==(\S+)", text, re.MULTILINE)}
    print("With no wheel at all:", *(name for name, found in wheels.items() if not found))
    is_right = True
    for system, machine in sorted(SYSTEMS):
        for minor in range(OLDEST[1], NEWEST[1] + 1):
            python, abi, places = (3, minor), f"cp3{minor}", platforms(system, machine)
            usable = {*tags.cpython_tags(python, [abi], places)}
            usable |= {*tags.compatible_tags(python, abi, places)}
            lacking = [name for name, found in wheels.items() if found and not found & usable]
            print(f"{system} {machine}, Python 3.{minor}, lacks:", *lacking or ["nothing"])
            expected = ["fasttext-numpy2"] if compiles_fasttext(python, machine) else []
            is_right &= lacking == expected
    sys.exit(0 if is_right else "scripts/supported.py is out of date")
