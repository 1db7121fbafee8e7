"""The settings of the training loop."""

from dataclasses import replace
from pathlib import Path
from typing import Literal, Self

from pivotlab.core.files import read_json
from pivotlab.core.settings import Count, Positive, Section, Share, Whole
from pivotlab.runtime import hardware

_WIDE = 256  # below this width, a CPU spends more on casting to bfloat16 than it saves


class OptimizerSettings(Section):
    learning_rate: Positive
    schedule: Literal["inverse_sqrt", "linear"]
    warmup: Whole
    optimizer: Literal["adam", "muon"] = "adam"
    betas: tuple[Share, Share] = (0.9, 0.98)
    epsilon: Positive = 1e-9
    clip_norm: Positive | None = None
    precision: Literal["auto", "float32", "bfloat16", "float16"] = "auto"
    interval: Count = 2000  # updates between validations, which are also the points of the curve
    checkpoint_seconds: Whole = 120  # between checkpoints
    patience: Count | None = None  # validations without a new best before training stops

    def for_width(self, width: int = _WIDE) -> Self:
        """Resolve `auto` to 16 bits only where that is faster for a model of this width."""
        if self.precision != "auto":
            return self
        on_gpu = hardware.device() == "cuda"
        if hardware.multiplies_bfloat16() and (on_gpu or width >= _WIDE):
            return replace(self, precision="bfloat16")
        return replace(self, precision="float16" if on_gpu else "float32")


def model_width(folder: Path) -> int:
    """Return the width of the hidden states of the checkpoint in `folder`."""
    config = read_json(folder / "config.json")
    for key in ("hidden_size", "d_model", "dim"):
        if key in config:
            return int(config[key])
    return _WIDE
