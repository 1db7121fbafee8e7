"""The translation metrics. To add one, add a module and an entry.

The analysis and the report read this table too, so a new metric shows in all their tables.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.bleu import Bleu
from pivotlab.translation.scoring.metrics.chrf import Chrf
from pivotlab.translation.scoring.metrics.comet import Comet
from pivotlab.translation.scoring.metrics.spbleu import SpBleu, find_piece_model
from pivotlab.translation.scoring.metrics.ter import Ter


@dataclass(frozen=True)
class Metric:
    label: str  # the metric's name in the report
    # If `counting` is None, `load` must return a model that scores each line, as `Comet` does.
    counting: type[CountingMetric] | None
    # A metric with `load` runs only if the setting `score.<name>` is set; `load` gets its value.
    load: Callable[[Any], Any] | None = None
    percent: bool = True  # whether its scores lie between 0 and 100
    lower_is_better: bool = False


METRICS = {
    "bleu": Metric("BLEU", Bleu),
    "chrf": Metric("chrF++", Chrf),
    "spbleu": Metric("spBLEU", SpBleu, load=find_piece_model),
    "comet": Metric("COMET", None, load=Comet, percent=False),
    "ter": Metric("TER", Ter, load=lambda wanted: None, percent=False, lower_is_better=True),
}
OFF_TARGET = "off_target"  # the percentage of lines in another language, which needs a detector
FAULTS = ["empty", "copied", "repeating"]  # counts of lines, beside the scores


def lower_is_better(name: str) -> bool:
    return name == OFF_TARGET or (name in METRICS and METRICS[name].lower_is_better)
