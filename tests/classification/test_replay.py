"""Stored translations, a classifier that is already trained, and figures beside the paper's."""

import math

import numpy as np
import pandas as pd
import pytest
import torch
from scipy import stats

from pivotlab.classification.analysis.accuracy import KEYS, Accuracies
from pivotlab.classification.analysis.comparison import AccuracySettings, compare_strategies
from pivotlab.classification.analysis.reproduction import reproduced_accuracies
from pivotlab.classification.data.benchmarks import readers
from pivotlab.classification.data.benchmarks.registry import BENCHMARKS
from pivotlab.classification.data.benchmarks.settings import TaskSettings, plan_tasks
from pivotlab.classification.data.examples import Example, all_fields
from pivotlab.classification.learners.classifier import Classifier
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.classification.translate.stored_nllb import stored_nllb
from pivotlab.core.errors import PivotlabError
from pivotlab.core.settings import read_params
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.missing import MissingTranslationsError
from pivotlab.pipeline.profile import read_profile
from tests.conftest import ROOT

ROBERTA, XLMR = "FacebookAI/roberta-large", "FacebookAI/xlm-roberta-large"


def predictions(right, method="translate-test", encoder=ROBERTA, role="english", **columns):
    table = pd.DataFrame({"prediction": np.where(right, "a", "b"), "label": "a", "seed": 1})
    table = table.assign(
        id=table.index.astype(str), task="xcopa", language="it", precision="float32"
    )
    return table.assign(method=method, encoder=encoder, role=role, **columns)


def test_rows_that_share_a_premise_count_once_in_an_interval():
    by_premise = np.random.default_rng(0).random(200) < 0.8
    table = predictions(by_premise.repeat(3), unit=np.arange(600) // 3)
    widths = []
    for rows in (table, table.assign(unit=None)):
        accuracies = Accuracies(rows, KEYS)
        estimate = accuracies.estimate(accuracies.means("task")["xcopa",])
        assert estimate.value == pytest.approx(100 * by_premise.mean())
        widths.append(np.ptp(estimate.interval))
    expected = np.ptp(stats.ttest_1samp(100.0 * by_premise, 0).confidence_interval())
    assert widths == pytest.approx([expected, expected / math.sqrt(3)], rel=0.03)


def test_a_task_without_a_training_set_runs_the_given_classifier_alone():
    plan = plan_tasks({"xnli-500": TaskSettings()}, {})
    assert plan.tasks["xnli-500"].methods == ["translate-test-google", "translate-test"]
    encoders = {"english": ["untrained"], "compared": ["other"], "trained": ["mnli"]}
    (run,) = plan.runs(encoders, seeds=[1], gap_seeds=[1])
    assert (run.encoder, run.train, len(run.tests)) == ("mnli", (), 1 + 2 * 14)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("xnli-500", {"methods": ("zero-shot",)}, "no training set for zero-shot"),
        ("xnli-500", {"methods": ("translate-test-domain",)}, "no training set for"),
        ("xnli-500", {"gap": True}, "no training set for the gap"),
        ("xcopa", {"methods": ("translate-test-google",)}, "no official translation"),
    ],
)
def test_what_a_task_cannot_run_is_refused(name, settings, message):
    with pytest.raises(PivotlabError, match=message):
        plan_tasks({name: TaskSettings(**settings)}, {"related": ("de",)})


def test_predicting_in_bfloat16_changes_probabilities_only_by_rounding():
    torch.manual_seed(0)
    model = Classifier(stand_in("roberta").folder, ["a", "b"], 64)
    examples = [Example(str(n), ("word " * n,), "a") for n in range(1, 9)]
    exact = [row["a"] for row in model.probabilities(examples, 4)]
    model.precision = "bfloat16"
    rounded = [row["a"] for row in model.probabilities(examples, 4)]
    assert rounded != exact
    assert rounded == pytest.approx(exact, abs=0.005)


def reproduction(profile, **sizes):
    rng = np.random.default_rng(0)
    table = pd.concat(
        [
            predictions(rng.random(500) < 0.7),
            predictions(rng.random(500) < 0.8, "translate-test-official"),
            predictions(rng.random(500) < 0.6, "zero-shot", XLMR, "multilingual"),
            predictions(rng.random(500) < 0.6, encoder="another/encoder", role="compared"),
        ]
    )
    tables = compare_strategies(table, AccuracySettings())
    tables["methods"] = tables["methods"].assign(languages=10, seeds=sizes["seeds"])
    splits = [("train", sizes["examples"], 9000), ("test", 500, 500)]
    tables["tasks"] = pd.DataFrame(splits, columns=["split", "examples", "available"])
    tables["tasks"] = tables["tasks"].assign(task="xcopa", way="original", flawed=0)
    settings = read_profile(read_params(ROOT / "params.yaml"), profile).settings()
    return reproduced_accuracies(tables, settings).set_index("method"), tables["methods"]


def test_each_figure_stands_beside_the_papers_with_the_ways_in_which_the_run_differs():
    table, methods = reproduction("replay", examples=4500, seeds=1)
    test = "translate-test with RoBERTa"
    assert table.published.to_dict() == pytest.approx(
        {
            test: 72.9,
            "translate-test-official with RoBERTa": 75.9,
            "zero-shot with XLM-R": 69.1,
            f"translate-test-official with RoBERTa, less {test}": 3.0,
            f"zero-shot with XLM-R, less {test}": -3.8,
        }
    )
    nllb, official, zero_shot = methods.accuracy[:3]
    assert list(table.ours) == pytest.approx(
        [nllb, official, zero_shot, official - nllb, zero_shot - nllb]
    )
    assert list(table.table[:3]) == ["Table 4", "Table 1", "Table 4"]
    for words in ("Liu et al.", "only 4,500 examples", "one seed", "batch=16 (the paper: 64)"):
        assert words in table.differences[test]
    assert "Liu et al." not in table.differences["zero-shot with XLM-R"]


def test_the_papers_own_settings_differ_only_where_the_paper_is_silent():
    table, _ = reproduction("paper", examples=9000, seeds=5)
    clauses = {clause for cell in table.differences for clause in cell.split("; ")}
    assert all(clause.endswith("the paper is silent") for clause in clauses)


def test_the_stored_translations_belong_to_their_originals(mirror):
    xnli, xcopa, engine = BENCHMARKS["xnli-500"], BENCHMARKS["xcopa"], stored_nllb()
    english, german = xnli.read("test", "en"), xnli.read("test", "de")
    assert (len(xnli.languages), len(english), len({x.unit for x in english})) == (15, 500, 167)
    assert [(x.id, x.label, x.unit) for x in german] == [(x.id, x.label, x.unit) for x in english]
    assert [x.label for x in english[:3]] == ["contradiction", "entailment", "neutral"]

    def overlap(translations, originals):
        pairs = zip(translations, all_fields(originals), strict=True)
        words = [(set(a.lower().split()), set(b.lower().split())) for a, b in pairs]
        return np.mean([len(a & b) / len(a | b) for a, b in words])

    for benchmark, language in ((xnli, "de"), (xnli, "sw"), (xcopa, "it"), (xcopa, "zh")):
        job = TranslationJob(all_fields(benchmark.read("test", language)), language, "en")
        (result,) = engine.translate([job], Decoding())
        originals = benchmark.read("test", "en")
        assert (
            overlap(result.texts, originals) > 0.35 > 0.15 > overlap(result.texts, originals[::-1])
        )
    assert overlap(all_fields(xnli.google("test", "de")), english) > 0.35

    with pytest.raises(MissingTranslationsError, match="it-en 1;"):
        engine.translate([TranslationJob(["Questa frase manca."], "it", "en")], Decoding())


def test_a_changed_stored_file_is_refused(tmp_path, monkeypatch):
    address = readers.FILES["stored/xnli/en"]["url"].removeprefix("https://")
    (tmp_path / address).parent.mkdir(parents=True)
    (tmp_path / address).write_bytes(b"other rows")
    monkeypatch.setenv("PIVOTLAB_MIRROR", str(tmp_path))
    with pytest.raises(PivotlabError, match=r"Checksum error: .*xnli/en"):
        stored_nllb()
