"""Time `pivotlab compare --quick` against compare_peer.py with LaBSE, each as a new process.

The models are already downloaded. `compare` starts with an empty work cache, so its time includes
converting both default encoders to int8. Run it where MASSIVE can be found.
"""

import argparse
import subprocess
import sys
from functools import partial
from pathlib import Path

from compare_tasks import from_massive
from harness import PEERS_ENVIRONMENT, Row, command, empty_cache, record_median, result, timed


def run(size: int) -> Row:
    parts = from_massive(size, draw=1)
    with empty_cache() as folder:
        for name in ("train", "test"):
            parts[name].to_csv(folder / f"{name}.csv", index=False)
        peer = [sys.executable, Path(__file__).with_name("compare_peer.py"), folder]
        script, _ = timed(
            lambda: subprocess.check_call(
                [*peer, "sentence-transformers/LaBSE"], env=PEERS_ENVIRONMENT
            )
        )
        files = ["--train", folder / "train.csv", "--test", folder / "test.csv"]
        ours = command(
            "compare", *files, "--quick", "--drop-unknown-labels", "--out", folder / "run"
        )
    check = f"{size:,} training and {len(parts['test'])} test rows"
    return result(
        f"compare_quick_{size}",
        "runs an hour",
        3600 / ours,
        3600 / script,
        check,
        seconds=ours,
        peer_seconds=script,
        precision="int8 with two encoders, against float32 with one",
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1500, 6000])
    for training_rows in parser.parse_args().sizes:
        record_median(partial(run, training_rows))
