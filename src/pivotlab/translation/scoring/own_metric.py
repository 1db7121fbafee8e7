"""The translation metrics that a user adds, as functions that score one line."""

import inspect
import math
from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar, overload

import numpy as np

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.additions import additions_to, defined_at, register
from pivotlab.translation.scoring.metrics.base import CountingMetric
from pivotlab.translation.scoring.metrics.ngrams import Numbers
from pivotlab.translation.scoring.metrics.registry import FAULTS, METRICS, OFF_TARGET, Metric

Function = TypeVar("Function", bound=Callable[..., Any])

# A metric's name becomes a column beside these, in directions.csv and in the tables made from it.
_COLUMNS = """
    system src tgt seed lines in_parts cut unknown failed precision metric score group language
    beam backend checkpoint sentences pieces unknown_pieces unknown_output broken_spans chrf_plain
"""


@overload
def add_metric(function: Function) -> Function: ...


@overload
def add_metric(
    *, label: str = "", lower_is_better: bool = False, percent: bool = False
) -> Callable[[Function], Function]: ...


def add_metric(
    function: Any = None, *, label: str = "", lower_is_better: bool = False, percent: bool = False
) -> Any:
    """Add a translation metric under the function's name. The report calls it `label`.

    The function takes a line's translation, its reference and their language. It returns a number,
    and the score is the mean over lines. Or it returns a count and a total, and the score is the
    ratio of their sums. `percent` says that scores, and so their intervals, lie within 0 and 100.
    """

    def add(function: Function) -> Function:
        name = function.__name__
        try:
            inspect.signature(function).bind("translation", "reference", "language")
        except TypeError:
            raise PivotlabError(
                f"{name} must take a translation, its reference and their language"
            ) from None
        counting = type(name, (_LineMetric,), {"function": staticmethod(function), "name": name})
        metric = Metric(label or name, counting, percent=percent, lower_is_better=lower_is_better)
        register("metric", METRICS, name, metric, [*_COLUMNS.split(), OFF_TARGET, *FAULTS])
        return function

    return add if function is None else add(function)


class _LineMetric(CountingMetric):
    """A line's statistics are a count and a total. For a mean over lines, every total is 1."""

    name: str
    function: Callable[[str, str, str], object]

    def __init__(self, references: list[str], language: str, resource: Any = None) -> None:
        super().__init__(references, language, resource)
        self._language = language
        code = additions_to(METRICS)[self.name].code
        self.signature = f"file:{code.path.as_posix()}|code:{digest(code.digests())[:8]}"

    def statistics(self, lines: list[str]) -> Numbers:
        rows = []
        for number, (line, reference) in enumerate(zip(lines, self.references, strict=True), 1):
            found = self.function(line, reference, self._language)
            row = found if isinstance(found, tuple) else (found, 1)
            if len(row) != 2 or not all(map(_is_number, row)):
                raise PivotlabError(
                    f"line {number}: {defined_at(self.function)} returned {found!r}. A metric must "
                    "return a finite number, or a count and a total."
                )
            rows.append(row)
        return np.array(rows, float).reshape(-1, 2)

    def from_sums(self, sums: list[int]) -> float:
        count, total = sums
        return count / total if total else math.nan


def _is_number(value: object) -> bool:
    return isinstance(value, Real | np.bool_) and math.isfinite(value)
