"""Which methods `compare` lists, trains next and may keep, without training any."""

from dataclasses import replace
from types import SimpleNamespace

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.classification.analysis.choice import ALL, Ranking
from pivotlab.classification.candidates import Candidates
from pivotlab.classification.defaults import command_settings
from pivotlab.classification.methods import Method
from pivotlab.classification.rounds import CompareOptions, eligible, next_round
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.classification.untested import usual_choice

FIRST = ["zero-shot+wide", "zero-shot+fast", "zero-shot-centred+wide"]
SECOND = ["translate-train+wide", "translate-train+fast", "translate-test"]
SECOND += ["ensemble+wide", "ensemble+fast"]
METHODS = [Method.parse(name) for name in FIRST + SECOND]
CANDIDATES = Candidates(METHODS, METHODS, {})
OPTIONS = CompareOptions("accuracy", None, None, quick=False)
EXPERIMENT = SimpleNamespace(
    settings=command_settings({}, "en"),
    task=SimpleNamespace(labels=["a", "b"] * 1000, is_tested=True),
)


def ranking(right):
    """Rank methods that get the first so many of 100 German examples right."""
    rows = [
        (method, "de", str(n), 1, "a", "a" if n < count else "b")
        for method, count in right.items()
        for n in range(100)
    ]
    table = pd.DataFrame(rows, columns=["method", "language", "id", "seed", "label", "prediction"])
    return Ranking(table, ALL, "accuracy")


def after(right, candidates=CANDIDATES, options=OPTIONS):
    trained = [Method.parse(name) for name in right]
    found = next_round(EXPERIMENT, candidates, options, ranking(right) if right else None, trained)
    return list(map(str, found))


LABEL = st.sampled_from(["", "labse", "e5-small.v2", "finetuned", "x-existing"])


@given(
    st.sampled_from(list(STRATEGIES)), LABEL, LABEL, st.sampled_from(["", "finetuned", "existing"])
)
def test_a_methods_name_gives_the_method_back(strategy, encoder, engine, learner):
    method = Method(strategy, encoder, engine, learner)
    assert Method.parse(str(method)) == method


def test_an_ensembles_english_member_has_no_multilingual_encoder():
    parts = Method.parse("ensemble-finetuned+wide@nllb").parts
    assert list(map(str, parts)) == [
        "translate-train-finetuned+wide@nllb",
        "translate-test-finetuned@nllb",
    ]


def test_nothing_is_translated_at_first_and_then_only_for_the_encoders_that_lead():
    assert after({}) == FIRST
    behind = dict(zip(FIRST, [70, 40, 72], strict=True))
    assert after(behind) == ["translate-train+wide", "translate-test", "ensemble+wide"]
    assert after(behind | {"zero-shot+fast": 69}) == SECOND


def test_a_method_that_the_user_wants_kept_is_trained_although_its_encoder_is_behind():
    wanted = Candidates(METHODS, [Method.parse("translate-train+fast")], {})
    options = replace(OPTIONS, keep="translate-train+fast")
    assert "translate-train+fast" in after(
        dict(zip(FIRST, [70, 40, 72], strict=True)), wanted, options
    )


PROBES = dict(zip(FIRST, [50, 20, 52], strict=True))
PROBES |= {"translate-train+wide": 80, "translate-test": 78, "ensemble+wide": 90}


def test_the_leaders_are_fine_tuned_one_by_one_and_their_ensemble_comes_with_the_last():
    assert after(PROBES) == ["translate-train-finetuned+wide"]
    first = PROBES | {"translate-train-finetuned+wide": 99}
    second = ["translate-test-finetuned", "ensemble-finetuned+wide"]
    assert after(first) == second
    assert after(first | dict.fromkeys(second, 99)) == []
    assert after(PROBES, options=replace(OPTIONS, quick=True)) == []


def test_a_centred_leader_is_fine_tuned_as_plain_zero_shot():
    assert after(PROBES | {"zero-shot-centred+wide": 99}) == ["zero-shot-finetuned+wide"]


def test_a_fold_may_choose_only_what_its_own_ranking_would_have_trained():
    right = PROBES | {"translate-train-finetuned+wide": 99}
    trained = [Method.parse(name) for name in right]
    assert eligible(EXPERIMENT, CANDIDATES, OPTIONS, trained, ranking(right)) == list(right)
    in_fold = ranking(right | {"zero-shot+fast": 95})
    assert eligible(EXPERIMENT, CANDIDATES, OPTIONS, trained, in_fold) == [*FIRST, "translate-test"]


@pytest.mark.parametrize(
    ("names", "kept"),
    [
        (["zero-shot+wide", "zero-shot+fast", "translate-test"], "zero-shot+wide"),
        (["zero-shot+a", "zero-shot-self-trained+a", "zero-shot-centred+a"], "zero-shot-centred+a"),
        (["zero-shot-existing", "zero-shot", "translate-test-existing"], "translate-test-existing"),
        (["zero-shot-existing", "zero-shot"], "zero-shot"),
    ],
)
def test_without_labels_a_fixed_order_chooses(names, kept):
    assert str(usual_choice([Method.parse(name) for name in names])) == kept


@pytest.mark.parametrize(
    ("changes", "source", "precision", "english"),
    [
        ({}, "en", "int8", "sentence-transformers/all-MiniLM-L12-v2"),
        ({}, "de", "int8", "labse"),
        (
            {"encoders.multilingual": "sentence-transformers/LaBSE"},
            "de",
            "int8",
            "sentence-transformers/LaBSE",
        ),
        ({"compare.encoders": ["xlmr", "labse"]}, "de", "float32", "xlmr"),
        ({"encoders.english": "roberta"}, "en", "float32", "roberta"),
    ],
)
def test_int8_is_the_default_only_with_the_default_encoders(changes, source, precision, english):
    settings = command_settings(changes, source)
    assert (settings.finetune.probe.precision, settings.encoders.english) == (precision, english)
