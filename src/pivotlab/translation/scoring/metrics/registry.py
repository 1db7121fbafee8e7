"""The translation metrics. To add one, add a module and an entry.

The analysis and the report read this table too, so a new metric shows in all their tables.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from pivotlab.core.cells import column_key
from pivotlab.core.errors import PivotlabError
from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.bleu import Bleu
from pivotlab.translation.scoring.metrics.chrf import Chrf, PlainChrf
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
    "chrf_plain": Metric("chrF", PlainChrf, load=lambda wanted: None),
}
OFF_TARGET = "off_target"  # the percentage of lines in another language, which needs a detector
FAULTS = ["empty", "copied", "repeating"]  # counts of lines, beside the scores

# The unknown metrics in which the user of the running command says that lower is better.
_ERROR_SCORES = ContextVar[frozenset[str]]("error_scores", default=frozenset())


def is_known(name: str) -> bool:
    return name == OFF_TARGET or name in METRICS


def is_human(name: str) -> bool:
    """Say whether scores are people's, which the first word of their name tells."""
    return name.partition("_")[0] in ("human", "mqm", "da", "esa")


def lower_is_better(name: str) -> bool:
    if name in METRICS:
        return METRICS[name].lower_is_better
    return name == OFF_TARGET or name in _ERROR_SCORES.get()


@contextmanager
def error_scores(names: Iterable[str], metrics: Collection[str]) -> Iterator[None]:
    """Within the block, take lower to be better in the `metrics` that a user names.

    This holds in the calling thread alone, and not in worker processes.
    """
    keys = frozenset(map(column_key, names))
    for key in sorted(keys):
        if is_known(key) and not lower_is_better(key):
            raise PivotlabError(f"--lower-is-better names {key}, in which higher is better")
        if key not in metrics:
            raise PivotlabError(
                f"--lower-is-better names {key}, which is none of the metrics: {', '.join(metrics)}"
            )
    token = _ERROR_SCORES.set(keys)
    try:
        yield
    finally:
        _ERROR_SCORES.reset(token)


def assumed_orientations(metrics: Iterable[str]) -> list[str]:
    """Return a sentence for each unknown metric, on whether lower or higher was taken as better."""
    sentences = []
    for name in metrics:
        if is_known(name):
            continue
        if lower_is_better(name):
            sentences.append(f"Lower is taken to be better in {name}, as --lower-is-better says.")
        else:
            sentences.append(
                f"Higher is taken to be better in {name}, which pivotlab does not know. If it "
                f"counts errors, give --lower-is-better {name}."
            )
    return sentences
