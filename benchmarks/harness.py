"""Helpers for the benchmarks: test text, timing, and the results in reports/benchmarks.json."""

import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, TypeVar
from unittest.mock import patch

import psutil

from pivotlab.core.files import read_json, write_json
from pivotlab.runtime import hardware
from pivotlab.runtime.cache import keyed
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.corpus.testsets import TestsetSettings, build_testsets

R = TypeVar("R")
Row = dict[str, Any]
RECORD = Path(__file__).parents[1] / "reports" / "benchmarks.json"
PEERS_ENVIRONMENT = dict(os.environ)
ON_GPU = hardware.device() == "cuda"  # the benchmarks of models then do more work, in 16 bits
hardware.use_huge_pages()  # as every stage and command does


def testsets() -> Path:
    settings = TestsetSettings(valid="ntrex", test="flores")
    return keyed("benchmarks", "testsets", lambda folder: build_testsets(settings, folder))


def flores() -> dict[str, list[str]]:
    return read_testset(testsets(), "test")


def timed(function: Callable[[], R]) -> tuple[float, R]:
    start = time.perf_counter()
    result = function()
    return time.perf_counter() - start, result


def command(*arguments: object, source: Path | None = None, status: int = 0) -> float:
    """Run `pivotlab` in a new process, from `source` if that is given. Return its seconds."""
    program = [sys.executable, "-c", "from pivotlab.cli.main import app; app()"]
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    seconds, done = timed(lambda: subprocess.run([*program, *map(str, arguments)], env=environment))
    if done.returncode != status:
        sys.exit(f"pivotlab {arguments[0]} ended with the status {done.returncode}")
    return seconds


def released_source(commit: str, folder: Path) -> Path:
    """Unpack the source of an earlier commit into `folder`."""
    archive = subprocess.check_output(["git", "archive", commit, "src"], cwd=RECORD.parents[1])
    subprocess.run(["tar", "-x"], input=archive, cwd=folder, check=True)
    return folder / "src"


def footprint(function: Callable[[], object]) -> tuple[float, float]:
    """Run `function` in a new process; return the seconds and the peak MB, workers included."""
    process = get_context("spawn").Process(target=function)
    start, peak = time.perf_counter(), 0
    process.start()
    while process.is_alive():
        try:
            family = psutil.Process().children(recursive=True)
            peak = max(peak, sum(member.memory_info().rss for member in family))
        except psutil.NoSuchProcess:  # a worker has just ended
            continue
        process.join(0.1)
    if process.exitcode:
        sys.exit(process.exitcode)
    return time.perf_counter() - start, peak / 1e6


def print_growth(unit: str, sizes: list[int], footprints: list[tuple[float, float]]) -> None:
    for size, (seconds, megabytes) in zip(sizes, footprints, strict=True):
        print(f"{size:>12,} {unit:<5} {seconds:8.1f} s {megabytes:8.0f} MB")
    small, large = footprints
    print(f"{'ratio':>18} {large[0] / small[0]:8.2f} x {large[1] / small[1]:8.2f} x")


@contextmanager
def empty_cache() -> Iterator[Path]:
    """Yield a temporary folder, and point PIVOTLAB_CACHE at an empty work cache inside it."""
    with (
        tempfile.TemporaryDirectory() as scratch,
        patch.dict(os.environ, PIVOTLAB_CACHE=f"{scratch}/cache"),
    ):
        yield Path(scratch)


def machine() -> str:
    cpus = Path("/proc/cpuinfo")
    named = re.findall(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else []
    return f"{hardware.describe()}, {(named or [platform.machine()])[0]}"


def result(name: str, unit: str, ours: float, peer: float, check: str, **more: object) -> Row:
    """Describe one run. `ours` and `peer` are rates, so a ratio above 1 favours pivotlab."""
    row = {"name": name, "ours": ours, "peer": peer, "ratio": ours / peer, "unit": unit}
    return row | more | {"check": check, "hardware": machine()}


def record(row: Row) -> None:
    """Print a result, and put it in the place of any earlier one of its name and kind of device."""
    if ON_GPU:
        row = row | {"name": f"{row['name']}_gpu"}
    row = {key: round(x, 2) if isinstance(x, float) else x for key, x in row.items()}
    print(json.dumps(row, ensure_ascii=False, indent=2))
    rows = {x["name"]: x for x in (read_json(RECORD) if RECORD.exists() else [])}
    write_json(RECORD, list((rows | {row["name"]: row}).values()))


def record_median(run: Callable[[], Row]) -> None:
    """Time both sides three times in turn, since machines drift, and record each figure's median.

    `ratios` keeps the ratio of each run, and so shows the noise.
    """
    runs = [run() for _ in range(3)]
    figures = [key for key, value in runs[0].items() if isinstance(value, float)]
    medians = {key: median(row[key] for row in runs) for key in figures}
    record(runs[-1] | medians | {"ratios": [round(row["ratio"], 2) for row in runs]})
