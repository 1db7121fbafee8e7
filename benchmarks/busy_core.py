"""Time training on two cores while another program keeps one busy, against release 418328a.

That release left OpenMP's threads spinning. Each run is a new process, which times its updates.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from harness import RECORD, empty_cache, released_source, report

UNTIMED, SECONDS = 10, 15
VOCABULARY, ROWS, LENGTH = 6000, 64, 16  # about the `small` profile's model and batches


def updates_a_second() -> float:
    import torch

    from pivotlab.engines.model.architecture import Architecture, build_model
    from pivotlab.training.loop import Batch, TrainingData, fit
    from pivotlab.training.settings import OptimizerSettings
    from pivotlab.translation.train.loss import TranslationLoss

    shape = Architecture(encoder_layers=2, decoder_layers=2, width=128, feed_forward=256, heads=4)
    recipe = OptimizerSettings(
        optimizer="muon", learning_rate=0.001, schedule="linear", warmup=10, precision="float32"
    )
    ids = torch.randint(4, VOCABULARY, (ROWS, LENGTH))
    starts: list[float] = []

    def batches(step: int) -> list[Batch]:
        if step >= UNTIMED:
            starts.append(time.perf_counter())
            if starts[-1] - starts[0] > SECONDS:
                raise TimeoutError
        return [Batch({"source": ids, "target": ids}, ids.numel())]

    loss = TranslationLoss(build_model(shape, VOCABULARY), smoothing=0.1)
    with empty_cache() as scratch, suppress(TimeoutError):
        fit(loss, TrainingData("Training", 1, 10**6, batches), recipe, scratch / "checkpoint.pt")
    return (len(starts) - 1) / (starts[-1] - starts[0])


def rate(source: Path, threads: int) -> float:
    env = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    env |= {"PYTHONPATH": str(source), "OMP_NUM_THREADS": str(threads)}
    return float(subprocess.check_output([sys.executable, __file__, "--train"], env=env))


@contextmanager
def busy(core: int) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as program:
        try:
            os.sched_setaffinity(program.pid, {core})
            yield
        finally:
            program.kill()


def main() -> None:
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    current = RECORD.parents[1] / "src"
    with empty_cache() as scratch:
        released = released_source("418328a", scratch)
        one_core = rate(current, threads=1)
        idle = rate(current, threads=2) / rate(released, threads=2)
        with busy(cores[0]):
            ours, theirs = rate(current, threads=2), rate(released, threads=2)
    check = (
        f"{ours / one_core:.2f} times the speed on one idle core; "
        f"with both cores idle, {idle:.2f} times the release's speed"
    )
    report("busy_core", "updates a second", ours, theirs, check)


if __name__ == "__main__":
    if "--train" in sys.argv:
        print(updates_a_second())
    else:
        main()
