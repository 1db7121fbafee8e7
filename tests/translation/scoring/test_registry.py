"""Which way is better in a metric that pivotlab does not know."""

from contextlib import suppress

import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.translation.scoring.metrics.registry import (
    assumed_orientations,
    error_scores,
    lower_is_better,
)

METRICS = ["chrf", "ter", "metricx_24", "human"]


def test_an_error_score_is_one_only_within_its_block():
    with suppress(KeyError), error_scores(["MetricX-24", "TER"], METRICS):
        assert [name for name in METRICS if lower_is_better(name)] == ["ter", "metricx_24"]
        lower, higher = assumed_orientations(METRICS)
        assert lower.startswith("Lower is taken to be better in metricx_24")
        assert higher.startswith("Higher is taken to be better in human")
        raise KeyError
    assert [name for name in METRICS if lower_is_better(name)] == ["ter"]


@pytest.mark.parametrize(
    ("name", "message"), [("chrF", "higher is better"), ("metrix", "none of the metrics: chrf")]
)
def test_a_wrong_name_is_refused(name, message):
    with pytest.raises(PivotlabError, match=message), error_scores([name], METRICS):
        pass
