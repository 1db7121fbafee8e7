from collections import Counter

import pytest

from pivotlab.classification.data.benchmarks.settings import TaskSettings, plan_tasks
from pivotlab.core.settings import read_params
from pivotlab.pipeline.profile import read_profile
from tests.conftest import ROOT


def short(splits):
    return " ".join(f"{x.language}.{x.translation}".removesuffix(".original") for x in splits)


@pytest.mark.parametrize(
    ("task", "method", "train", "tests"),
    [
        ("xnli", "zero-shot", "en", "en de es"),
        ("xnli", "translate-train", "en de.sampled es.sampled", "en de es"),
        ("xnli", "translate-train-beam", "en de.beam es.beam", "en de es"),
        ("xnli", "translate-train-official", "en de.official es.official", "en de es"),
        ("xnli", "translate-test", "en", "en de.vanilla es.vanilla"),
        ("xnli", "translate-test-official", "en", "en de.official es.official"),
        ("xnli", "translate-test-domain", "en", "en de.domain es.domain"),
        (
            "xnli",
            "translate-test-roundtrip",
            "en de.sampled-back es.sampled-back",
            "en de.vanilla es.vanilla",
        ),
        ("exams", "translate-train", "en de.sampled es.sampled", "de es"),
        (
            "exams",
            "translate-test-roundtrip-document",
            "en de.beam-back es.beam-back",
            "de.document es.document",
        ),
    ],
)
def test_what_each_strategy_trains_and_tests_on(task, method, train, tests):
    plan = plan_tasks({task: TaskSettings(languages=("de", "es"), methods=(method,))}, {})
    evaluations = [x for x in plan.evaluations() if x.role != "compared"]
    assert {short(x.train) for x in evaluations} == {train}
    assert short(x.test for x in evaluations) == tests


def test_the_gap_needs_english_alone_and_beam_search_alone():
    plan = plan_tasks({"xnli": TaskSettings(methods=(), gap=True)}, {"low": ("om",)})
    assert short(plan.splits("tasks")) == "en en"
    assert [(x.role, x.method, short([*x.train, x.test])) for x in plan.evaluations()] == [
        ("gap-monolingual", "src-src", "en en"),
        ("gap", "src-src", "en en"),
        ("gap", "src-tgt", "en om.beam"),
        ("gap", "tgt-tgt", "om.beam om.beam"),
        ("gap", "src-bt", "en om.beam-back"),
        ("gap", "bt-bt", "om.beam-back om.beam-back"),
    ]


@pytest.fixture(scope="module")
def paper():
    profile = read_profile(read_params(ROOT / "params.yaml"), "paper").classification
    return profile.plan(), profile


def test_the_papers_grid_has_the_runs_counted_by_hand(paper):
    """For one seed, XLM-R has 4 original sets, 2 official, and 6 each of beam, sampled and round
    trip; the other two have the 4 and the round trips. The gap adds 2 for each set and language.
    """
    plan, profile = paper
    parts = profile.encoders.roles("default")
    runs = plan.runs(parts["fixed"] | parts["english"], [1, 2, 3, 4, 5], [1])
    assert Counter(run.encoder for run in runs) == {
        "xlmr": 5 * (4 + 2 + 3 * 6) + 4 * 15 * 2,
        "roberta": 5 * (4 + 6),
        "deberta": 5 * (4 + 6),
    }
    assert len(plan.adaptations()) == 12


def test_the_stage_of_model_needs_nothing_that_the_other_has_not_predicted(paper):
    plan, profile = paper
    parts = profile.encoders.roles("deberta")
    fixed, english = (
        {(x.encoder, x.train, x.seed, y) for x in plan.runs(roles, [1, 2], [1]) for y in x.tests}
        for roles in parts.values()
    )
    assert english
    assert english <= fixed


def test_a_translation_is_listed_once_and_after_its_origin(paper):
    plan, _ = paper
    splits = [x for y in ("tasks", "translated_tasks", "adapted_tasks") for x in plan.splits(y)]
    places = {split: place for place, split in enumerate(splits)}
    assert len(places) == len(splits)
    assert all(places[x.origin] < places[x] for x in splits if x.kind.origin)
    # Turkish is a target of XCOPA and of EXAMS, and a language of the gap.
    turkish = [x for x in splits if (x.split, x.language, x.translation) == ("train", "tr", "beam")]
    assert sum("siqa" in split.name for split in turkish) == 1


def test_a_rival_runs_every_strategy_once_and_is_not_a_main_encoder():
    methods = ("zero-shot", "translate-train", "translate-test", "translate-test-roundtrip")
    plan = plan_tasks({"xnli": TaskSettings(languages=("de",), methods=methods)}, {})
    encoders = {"multilingual": ["big"], "compared": ["weak"], "rival": ["big", "weak"]}
    runs = plan.runs(encoders, [1], [1])
    served = [(run.encoder, x.method, x.role) for run in runs for x in run.evaluations]
    assert Counter(served) == {  # each in English and in German
        ("big", "zero-shot", "multilingual"): 2,
        ("big", "translate-train", "multilingual"): 2,
        ("big", "translate-test", "compared"): 2,
        ("big", "translate-test-roundtrip", "compared"): 2,
        **{("weak", method, "compared"): 2 for method in methods},
    }
    assert len(runs) == 2 * 3  # zero-shot and translate-test share a classifier
