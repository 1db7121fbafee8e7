"""The translation metrics. To add one, add a module and an entry.

The analysis and the report read this table too, so a new metric shows in all their tables.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pivotlab.scoring.metrics.base import CountingMetric
from pivotlab.scoring.metrics.bleu import Bleu
from pivotlab.scoring.metrics.chrf import Chrf
from pivotlab.scoring.metrics.comet import Comet
from pivotlab.scoring.metrics.spbleu import SpBleu, find_piece_model


@dataclass(frozen=True)
class Metric:
    label: str  # the metric's name in the report
    # If `counting` is None, `load` must return a model that scores each line, as `Comet` does.
    counting: type[CountingMetric] | None
    # A metric with `load` runs only if the setting `score.<name>` is set; `load` gets its value.
    load: Callable[[Any], Any] | None = None
    percent: bool = True  # whether its scores lie between 0 and 100


METRICS = {
    "bleu": Metric("BLEU", Bleu),
    "chrf": Metric("chrF++", Chrf),
    "spbleu": Metric("spBLEU", SpBleu, load=find_piece_model),
    "comet": Metric("COMET", None, load=Comet, percent=False),
}
