"""Scoring with a metric of the user's."""

from pathlib import Path

import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_lines
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.workers import JobSettings
from pivotlab.translation.scoring.directions import ScoreSettings, score_directions
from pivotlab.translation.scoring.user_files import match_files
from tests.pipeline.additions.examples import code, load

OTHERS = """
@add_metric(lower_is_better=True)
def missing(translation, reference, language):
    words = reference.split()
    return sum(word not in translation.split() for word in words), len(words)

@add_metric
def fraction(translation, reference, language):
    return -0.25 if language == "de" else 0.5
"""


def score():
    for language in ("en", "de"):
        write_lines(Path(f"references/{language}.txt"), ["a b", "c d e f", "g", "h"])
    for direction in ("en-de", "de-en"):
        write_lines(Path(f"mine/{direction}.txt"), ["a b", "c", "x", "y"])
    files = match_files([Path("references")], [Path("mine")], None, (None, None))
    return score_directions(ScoreSettings(), files.sets, files.hypotheses, None)


def test_a_metric_is_a_mean_or_a_ratio_of_sums_also_in_worker_processes():
    load(code("metric") + OTHERS)
    use_cluster(JobSettings(workers=2))
    tables = score()
    scores = tables["directions"].query("system == 'mine'").set_index("tgt")
    assert scores.exact.to_dict() == {"de": 25, "en": 25}
    assert scores.missing.to_dict() == {"de": 5 / 8, "en": 5 / 8}
    assert scores.fraction.to_dict() == {"de": -0.25, "en": 0.5}
    blocks = tables["blocks"].query("system == 'mine' and tgt == 'de' and metric == 'missing'")
    assert list(blocks.iloc[0][["1", "2", "3", "4"]]) == [5 / 6, 2 / 4, 4 / 7, 4 / 7]
    signatures = tables["signatures"].query("metric == 'exact'").signature
    assert signatures.iloc[0].startswith("file:methods.py|code:")


@pytest.mark.parametrize("value", ["None", "float('nan')", "'1'", "(1, 2, 3)"])
def test_a_metric_that_returns_no_number_is_named(value):
    load(code("metric").replace("100 * (translation == reference)", value))
    use_cluster(JobSettings(workers=1))
    with pytest.raises(PivotlabError, match=r"line 1: exact \(methods.py, line 4\) returned"):
        score()
