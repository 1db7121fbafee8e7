"""The settings of the training loop."""

from typing import Literal

from pivotlab.core.settings import Count, Positive, Section, Share, Whole
from pivotlab.runtime import hardware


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
    checkpoint_seconds: Whole = 120  # save a checkpoint at the first curve point after this long
    patience: Count | None = None  # validations without a new best before training stops

    def resolved_precision(self) -> str:
        """Resolve `auto` to 16 bits only where the hardware multiplies them natively."""
        if self.precision != "auto":
            return self.precision
        if hardware.multiplies_bfloat16():
            return "bfloat16"
        return "float16" if hardware.device() == "cuda" else "float32"
