"""Time training on two cores while another program keeps one busy.

The peer is the same training with OpenMP's threads left spinning, as they are by default in torch.
Each run is a new process, which times its updates.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from harness import Row, empty_cache, record_median, result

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


def rate(threads: int, spinning: bool = False) -> float:
    env = os.environ | {"OMP_NUM_THREADS": str(threads)}
    if spinning:
        env["GOMP_SPINCOUNT"] = "300000"  # GNU OpenMP's default, which overrides the wait policy
    return float(subprocess.check_output([sys.executable, __file__, "--train"], env=env))


@contextmanager
def busy(core: int) -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as program:
        try:
            os.sched_setaffinity(program.pid, {core})
            yield
        finally:
            program.kill()


def run() -> Row:
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    one_core = rate(threads=1)
    idle = rate(threads=2) / rate(threads=2, spinning=True)
    with busy(cores[0]):
        ours, theirs = rate(threads=2), rate(threads=2, spinning=True)
    check = (
        f"{ours / one_core:.2f} times the speed on one idle core; "
        f"with both cores idle, {idle:.2f} times the speed with spinning threads"
    )
    return result("busy_core", "updates a second", ours, theirs, check)


if __name__ == "__main__":
    if "--train" in sys.argv:
        print(updates_a_second())
    else:
        record_median(run)
