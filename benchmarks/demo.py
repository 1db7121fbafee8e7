"""Time the demo's `dvc repro` against that of release 96daa05, each in a fresh clone.

Both use this environment, an empty work cache, and encoders that have already been downloaded.
"""

import argparse
import os
import shutil
import subprocess
import sys
from pathlib import Path

from harness import PEERS_ENVIRONMENT, RECORD, empty_cache, report, timed

from pivotlab.core.settings import read_params
from pivotlab.runtime.checkpoints import find_checkpoint

ROOT = RECORD.parents[1]


def seconds(commit: str, folder: Path | None = None) -> float:
    with empty_cache() as scratch:
        clone = folder or scratch / "clone"
        subprocess.run(["git", "clone", "--quiet", "--no-checkout", ROOT, clone], check=True)
        subprocess.run(["git", "checkout", "--quiet", commit], cwd=clone, check=True)
        # Or DVC would skip the report on a machine that reproduces the committed tables exactly.
        shutil.rmtree(clone / "reports" / "demo")
        env = PEERS_ENVIRONMENT | {
            "PIVOTLAB_CACHE": os.environ["PIVOTLAB_CACHE"],
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        }
        return timed(lambda: subprocess.run(["dvc", "repro"], cwd=clone, env=env, check=True))[0]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep this commit's run")
    keep = parser.parse_args().keep
    encoders = read_params(ROOT / "params.yaml")["demo"]["encoders"]
    for role in ("multilingual", "english"):
        find_checkpoint(encoders["names"][encoders[role]])
    ours, theirs = seconds("HEAD", keep), seconds("96daa05")
    check = f"{ours:.0f} against {theirs:.0f} seconds, without installing"
    report("demo", "runs an hour", 3600 / ours, 3600 / theirs, check)
