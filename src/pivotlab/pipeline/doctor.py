"""`pivotlab doctor`: runs the checks in a process of their own, which may crash, and reports."""

import logging
import os
import platform
import shutil
import sqlite3
import uuid
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack
from importlib import metadata
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.pipeline.checks import CHECKS, Check, NotInstalledError, slurm_check
from pivotlab.runtime import cache
from pivotlab.runtime.console import log, quiet_libraries, relayed
from pivotlab.runtime.local import fresh_processes
from pivotlab.runtime.workers import JobSettings

OK, FAILED, SKIPPED = "ok", "FAILED", "skipped"
_LIBRARIES = ("pivotlab", "torch", "transformers", "accelerate", "ctranslate2", "numpy")


def doctor(jobs: JobSettings, say: Callable[[str], object]) -> bool:
    """Run every check, with a Slurm job if `jobs` asks for Slurm. Say whether none failed."""
    say(", ".join(f"{name} {metadata.version(name)}" for name in _LIBRARIES))
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    say(f"{versions}, {platform.system()} {platform.machine()}")
    checks = dict(CHECKS)
    if jobs.cluster == "slurm":
        checks["Slurm"] = slurm_check(jobs)
    states = []

    def work(folder: Path) -> None:
        say(f"{shutil.disk_usage(folder).free / 1e9:,.0f} GB free for the work cache\n")
        for name, state, message in run_checks(checks, folder.absolute()):
            states.append(state)
            say(f"{state:<8}{name:<14}{message}")
            if state == FAILED:
                say(f"{'':<22}{checks[name].advice}")

    # The checks work inside the real cache, since its file system is what they must try.
    shutil.rmtree(cache.keyed("doctor", uuid.uuid4().hex, work), ignore_errors=True)
    return FAILED not in states


def run_checks(checks: Mapping[str, Check], folder: Path) -> Iterator[tuple[str, str, str]]:
    """Yield each check's name, state and message. After a failure, a new process takes over."""
    passed = set()
    pool = None
    with ExitStack() as stack:
        for name, check in checks.items():
            if check.needs and check.needs not in passed:
                yield name, SKIPPED, f"it needs {check.needs}"
                continue
            if pool is None:
                pool = stack.enter_context(fresh_processes(1))
            try:
                state, message = pool.submit(_attempt, check, folder).result()
            except BrokenExecutor:
                state, message = FAILED, "The process crashed"
            if state == OK:
                passed.add(name)
            if state == FAILED:  # after an error on a GPU, all later work there would fail too
                stack.close()
                pool = None
            yield name, state, message


def _attempt(check: Check, folder: Path) -> tuple[str, str]:
    os.environ["PIVOTLAB_CACHE"] = str(folder / "cache")
    os.dup2(2, 1)
    quiet_libraries()
    log.setLevel(logging.ERROR)
    try:
        with relayed(lambda fraction: None):
            return OK, check.run(folder)
    except NotInstalledError as error:
        return SKIPPED, str(error)
    except Exception as error:
        kind = "" if isinstance(error, PivotlabError) else f"{type(error).__name__}: "
        return FAILED, kind + str(error).strip().partition("\n")[0]
