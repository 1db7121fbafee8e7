import gc
import signal
import subprocess
import sys
from dataclasses import replace
from unittest.mock import Mock

import pytest
import torch
from torch import nn

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.splits import cached_training
from pivotlab.training.loop import Batch, TrainingData, fit, summed_loss
from pivotlab.training.optimizers import Muon, learning_rate
from pivotlab.training.settings import OptimizerSettings

RECIPE = OptimizerSettings(
    learning_rate=0.02, schedule="linear", warmup=3, interval=5, checkpoint_seconds=0, clip_norm=1.0
)


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    """Each lack of memory collects garbage, which would go through all of torch's objects."""
    gc.freeze()
    yield
    gc.unfreeze()


class Regression(nn.Module):
    def __init__(self, dropout=0.1):
        super().__init__()
        torch.manual_seed(0)
        self.layers = nn.Sequential(nn.Linear(4, 16), nn.Dropout(dropout), nn.Linear(16, 1))

    def forward(self, x, y):
        return (self.layers(x)[:, 0].float() - y).square().sum()


def data(step, sign=1, parts=(12,)):
    x = torch.randn(12, 4, generator=torch.Generator().manual_seed(step))
    return [Batch({"x": rows, "y": sign * rows.sum(1)}, len(rows)) for rows in x.split(parts)]


def weights(model):
    return nn.utils.parameters_to_vector(model.parameters())


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_model_learns_in_the_precision_asked_for(tmp_path, precision):
    model, seen = Regression(dropout=0), set()
    model.layers.register_forward_hook(lambda module, inputs, output: seen.add(output.dtype))
    recipe = replace(RECIPE, precision=precision)
    curve = fit(model, TrainingData("", 1, 80, data), recipe, tmp_path / "state")
    assert curve[-1]["train_loss"] < curve[0]["train_loss"] / 100
    assert seen == {getattr(torch, precision)}


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, optimizer):
    recipe = replace(RECIPE, optimizer=optimizer)
    training_data = TrainingData("", 1, 22, data, lambda: data(1000))
    unbroken, resumed, asked = Regression(), Regression(), []
    curve = fit(unbroken, training_data, recipe, tmp_path / "unbroken")

    def fragile(step):
        asked.append(step)
        if len(asked) == 14:
            raise KeyboardInterrupt
        return data(step)

    with pytest.raises(KeyboardInterrupt):
        fit(Regression(), replace(training_data, batches=fragile), recipe, tmp_path / "state")
    assert (
        fit(resumed, replace(training_data, batches=fragile), recipe, tmp_path / "state") == curve
    )
    assert asked[14:] == list(range(13, 22))
    assert torch.equal(weights(resumed), weights(unbroken))


def test_uneven_passes_add_up_to_one_batch(tmp_path):
    whole, split = Regression(dropout=0), Regression(dropout=0)
    recipe = replace(RECIPE, precision="float32")  # bfloat16 rounds each pass on its own
    fit(whole, TrainingData("", 1, 10, data), recipe, tmp_path / "a")
    fit(split, TrainingData("", 1, 10, lambda x: data(x, parts=(1, 3, 8))), recipe, tmp_path / "b")
    torch.testing.assert_close(weights(split), weights(whole))


def test_early_stopping_keeps_the_best_weights(tmp_path):
    model, contrary = Regression(), data(1000, sign=-1)
    training_data = TrainingData("", 1, 500, data, lambda: contrary)
    curve = fit(
        model, training_data, replace(RECIPE, patience=2, learning_rate=0.005), tmp_path / "state"
    )
    assert [point["step"] for point in curve] == [5, 10, 15]
    assert summed_loss(model, contrary)[0] / 12 == pytest.approx(curve[0]["valid_loss"])


def test_a_diverged_run_is_an_error(tmp_path):
    training_data = TrainingData("", 1, 10, lambda step: data(step, sign=torch.nan))
    with pytest.raises(PivotlabError, match="no longer a number"):
        fit(Regression(), training_data, RECIPE, tmp_path / "state")
    assert not (tmp_path / "state").exists()


@pytest.mark.parametrize(
    ("schedule", "step", "rate"),
    [
        ("inverse_sqrt", 2000, 2.5e-4),
        ("inverse_sqrt", 4000, 5e-4),
        ("inverse_sqrt", 16_000, 2.5e-4),
        ("linear", 12_001, 2.5e-4),
        ("linear", 20_000, 5e-4 / 16_000),
    ],
)
def test_schedules(schedule, step, rate):
    recipe = OptimizerSettings(learning_rate=5e-4, schedule=schedule, warmup=4000)
    assert learning_rate(recipe, step, 20_000) == pytest.approx(rate)


@pytest.mark.parametrize("shape", [(8, 24), (24, 8)])
def test_muon_agrees_with_torchs_up_to_its_bfloat16(shape):
    torch.manual_seed(0)
    ours, theirs = nn.Parameter(torch.zeros(shape)), nn.Parameter(torch.zeros(shape))
    optimizers = [
        Muon([ours], lr=0.1),
        torch.optim.Muon([theirs], lr=0.1, weight_decay=0, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(5):
        ours.grad = torch.randn(shape)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.03 * theirs.norm()


def test_the_loop_and_the_back_ends_import_on_a_bare_node():
    absent = ["pydantic", "pandas", "dvclive", "ctranslate2", "spacy", "sacremoses", "ruamel"]
    code = (
        f"import sys; sys.modules.update(dict.fromkeys({absent}));"
        "import pivotlab.training.loop, pivotlab.translation.train.batches;"
        "import pivotlab.engines.checkpoints.backends"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


class Cramped(Regression):
    """Going backward through more than `room` rows, it asks torch for more memory than exists."""

    def __init__(self, room):
        super().__init__(dropout=0)
        self.room = room

    def forward(self, x, y):
        hidden = self.layers[0](x)
        if len(x) > self.room and not self.training:
            torch.empty(2**60, dtype=torch.int8)
        if len(x) > self.room:  # by then the last layer has its gradient
            hidden.register_hook(lambda _: torch.empty(2**60, dtype=torch.int8))
        return (self.layers[2](hidden)[:, 0] - y).square().sum()


def test_a_batch_that_runs_out_of_memory_is_split_and_gives_the_same_update():
    recipe = replace(RECIPE, precision="float32")
    training_data = TrainingData("", 1, 10, data, lambda: data(99))

    def train(room):
        runs = []

        def build(folder):
            model = Cramped(room)
            runs.append((fit(model, training_data, recipe, folder / "state"), weights(model)))

        cached_training("models", __name__, room, build)
        return runs[0]

    (curve, roomy), (split_curve, cramped) = train(12), train(5)
    torch.testing.assert_close(cramped, roomy)
    assert split_curve == [pytest.approx(point, rel=1e-4) for point in curve]
    with pytest.raises(PivotlabError, match="Even one example"):
        train(0)


def test_a_run_that_is_split_late_goes_on_from_its_checkpoint_and_is_found_again():
    asked = []

    def growing(step):
        asked.append(step)
        return data(step, parts=(12,) if step == 7 else (6, 6))

    def build(folder):
        fit(Cramped(6), TrainingData("", 1, 10, growing), RECIPE, folder / "state")

    entry = cached_training("models", __name__, "inputs", build)
    assert asked == [*range(8), 7, 8, 9]
    assert cached_training("models", __name__, "inputs", build) == entry
    assert asked[11:] == [7]


@pytest.mark.parametrize("warning", [signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM])
def test_a_job_that_is_always_warned_before_its_first_validation_still_finishes(tmp_path, warning):
    recipe, asked = replace(RECIPE, interval=100, checkpoint_seconds=3600), []
    unbroken = Regression()
    curve = fit(unbroken, TrainingData("", 1, 10, data), recipe, tmp_path / "unbroken")

    def warned_every_third_update(step):
        asked.append(step)
        if len(asked) % 3 == 0:
            signal.raise_signal(warning)
        return data(step)

    training_data = TrainingData("", 1, 10, warned_every_third_update)
    previous = signal.signal(warning, lambda *_: sys.exit("requeued"))  # as submitit's handler does
    try:
        for _ in range(3):
            with pytest.raises(SystemExit, match="requeued"):
                fit(Regression(), training_data, recipe, tmp_path / "state")
        assert fit(resumed := Regression(), training_data, recipe, tmp_path / "state") == curve
    finally:
        signal.signal(warning, previous)
    assert asked == list(range(10))
    assert torch.equal(weights(resumed), weights(unbroken))


def test_the_clock_saves_between_validations(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr("pivotlab.runtime.saving.time", Mock(monotonic=lambda: 25.0 * len(asked)))

    def killed_in_the_eighth_update(step):
        asked.append(step)
        if len(asked) == 8:
            raise KeyboardInterrupt
        return data(step)

    recipe = replace(RECIPE, interval=100, checkpoint_seconds=60)
    with pytest.raises(KeyboardInterrupt):
        fit(
            Regression(),
            TrainingData("", 1, 50, killed_in_the_eighth_update),
            recipe,
            tmp_path / "s",
        )
    assert torch.load(tmp_path / "s")["step"] == 6


@pytest.mark.parametrize(
    ("device", "bfloat16", "width", "precision"),
    [
        ("cpu", True, 128, "float32"),
        ("cpu", True, 384, "bfloat16"),
        ("cpu", False, 1024, "float32"),
        ("cuda", True, 128, "bfloat16"),
        ("cuda", False, 1024, "float16"),
    ],
)
def test_auto_precision_follows_device_and_width(monkeypatch, device, bfloat16, width, precision):
    monkeypatch.setattr("pivotlab.runtime.hardware.device", lambda: device)
    monkeypatch.setattr("pivotlab.runtime.hardware.multiplies_bfloat16", lambda: bfloat16)
    assert RECIPE.for_width(width).precision == precision
    assert replace(RECIPE, precision="float16").for_width(width).precision == "float16"
