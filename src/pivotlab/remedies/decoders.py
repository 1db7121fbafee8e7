"""The remedies that need no training, and so work with any model that a command is given."""

from pivotlab.core.checkpoints import Checkpoint
from pivotlab.core.errors import PivotlabError
from pivotlab.mt.decoding import Runtime
from pivotlab.mt.engine import Engine
from pivotlab.remedies.contrastive import Contrastive
from pivotlab.remedies.pivot import Pivot


def require_decoder(remedy: str | None, weight: float) -> None:
    if remedy not in (None, "pivot", "contrastive"):
        raise PivotlabError(
            f"No such remedy here: {remedy!r}. Commands have pivot and contrastive. "
            "The others train a model, and so are the pipeline's"
        )
    if not 0 < weight <= 1:
        raise PivotlabError(f"--contrast must be above 0 and at most 1, unlike {weight}")


def open_engine(
    checkpoint: Checkpoint, runtime: Runtime, remedy: str | None, weight: float
) -> Engine:
    if remedy == "contrastive":
        return Contrastive(checkpoint, runtime, weight)
    return (Pivot if remedy else Engine)(checkpoint, runtime)
