"""Time training against `fairseq-train`, with the same model, data, optimizer and batch size."""

import json
import math
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import large_model
import torch
from harness import ON_GPU, PEERS_ENVIRONMENT, Row, record_median, result
from large_model import SHAPE

from pivotlab.engines.model.architecture import build_model
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.training.loop import TrainingState
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.fairseq.exporting import FAIRSEQ_DATA
from pivotlab.translation.fairseq.training import arguments, fairseq_environment
from pivotlab.translation.train.loss import TranslationLoss
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.train.training import build_training_data

# The first updates are left out of the timing. 5,120 tokens are one pass of the `paper` profile.
UNTIMED, TIMED, TOKENS = (30, 120, 5120) if ON_GPU else (2, 4, 2560)
DATA = DataSettings(steps=UNTIMED + TIMED, batch_tokens=TOKENS, watched=0)
RECIPE = OptimizerSettings(
    learning_rate=5e-4,
    schedule="inverse_sqrt",
    warmup=TIMED,
    precision="float16" if ON_GPU else "float32",
)

Clock = list[tuple[float, float]]  # when each update ended, and its target tokens


def rate(clock: Clock) -> float:
    return sum(tokens for _, tokens in clock[UNTIMED:]) / (clock[-1][0] - clock[UNTIMED - 1][0])


def peer(scratch: str) -> tuple[Clock, float]:
    """Run fairseq-train; return each update's time and tokens, and the final validation loss."""
    binary, clock, loss = large_model.data() / "fairseq", [], math.nan
    facts = FAIRSEQ_DATA.read(binary)
    command = [fairseq_environment().python, "-I", "-u", "-m", "fairseq_cli.train", str(binary)]
    command += [*arguments(SHAPE, DATA, RECIPE, 1), "--log-interval", "1", "--no-save"]
    command += ["--langs", facts["langs"], "--lang-pairs", facts["lang_pairs"]]
    command += ["--fp16"] if ON_GPU else ["--cpu", "--num-workers", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, cwd=scratch, env=PEERS_ENVIRONMENT
    ) as process:
        for line in process.stdout or ():
            if logged := line.partition("| train_inner |")[2]:
                clock.append((time.perf_counter(), float(json.loads(logged)["wpb"])))
            if logged := line.partition("| valid | {")[2]:
                loss = math.log(2) * float(json.loads("{" + logged)["valid_nll_loss"])
    assert len(clock) == DATA.steps, "fairseq-train failed"
    return clock, loss


def ours(data: Path, tokens: int, recipe: OptimizerSettings) -> tuple[float, float]:
    torch.manual_seed(1)
    vocabulary, data_settings = (
        Vocabulary.joint(data / "subwords"),
        replace(DATA, batch_tokens=tokens),
    )
    training_data, *_ = build_training_data(
        "", data_settings, data / "corpus", vocabulary, SHAPE.positions
    )
    model = TranslationLoss(
        build_model(SHAPE, len(vocabulary.symbols)), data_settings.label_smoothing
    )
    state, clock = TrainingState(model.train(), recipe, Path("unsaved.pt")), []
    for step in range(data_settings.steps):
        state.update(training_data).item()
        clock.append(
            (time.perf_counter(), sum(batch.size for batch in training_data.batches(step)))
        )
    assert training_data.validation
    return rate(clock), state.mean_loss(training_data.validation())


def run() -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        clock, peer_loss = peer(scratch)
    tokens = round(sum(size for _, size in clock) / len(clock))
    our_rate, loss = ours(large_model.data(), tokens, RECIPE)
    return result(
        "train",
        "target tokens a second",
        our_rate,
        rate(clock),
        f"validation loss after {len(clock)} updates of {tokens} tokens: {loss:.2f} against "
        f"{peer_loss:.2f}",
        precision=f"{RECIPE.precision} on both sides",
    )


if __name__ == "__main__":
    record_median(run)
