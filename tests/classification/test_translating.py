import pytest

from pivotlab.classification.adapt.adaptation import AdaptSettings
from pivotlab.classification.adapt.tasks import adapt_to_task
from pivotlab.classification.data.benchmarks.settings import TaskSettings
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.splits import BY_ENGINE, TaskSplit
from pivotlab.classification.translate.quality import (
    check_translations,
    pretrained_detector,
    quality_table,
)
from pivotlab.classification.translate.splits import (
    TranslateTasksSettings,
    store_in,
    translate_splits,
)
from pivotlab.classification.translate.translator import ExampleTranslator
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import Translation
from pivotlab.engines.registry import open_engine
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.training.settings import OptimizerSettings
from tests.miniatures import read_all

SETTINGS = TranslateTasksSettings(
    engine="tiny",
    runtime=Runtime(),
    beam=Decoding(beam=2, splitter=None),
    sampling=Decoding(top_p=0.8, splitter=None),
)


RECIPE = OptimizerSettings(learning_rate=1e-9, schedule="linear", warmup=0)


ADAPTING = AdaptSettings(recipe=RECIPE, steps=1, batch_tokens=50)


@pytest.fixture
def tiny(study):
    return SETTINGS.translator(open_engine(study / "models" / "tiny", Runtime()))


def translated(translator, task, *methods, store=None):
    """A small task's plan, all its splits, and the results of translating them."""
    settings = TaskSettings(languages=("de", "hi"), methods=methods, train=30, test=10)
    plan, splits, _ = read_all({task: settings})
    results = translate_splits(translator, plan.splits(BY_ENGINE), splits, store)
    return plan, splits | {split: result.examples for split, result in results.items()}, results


def adapted(translator, plan, splits, results):
    """The adapted engines, and the table of their translations' faults."""
    pairs = {split: result.sentences for split, result in results.items()}
    engines = [adapt_to_task(x, translator, splits, pairs, ADAPTING) for x in plan.adaptations()]
    tests = {split: result for x in engines for split, result in x.translated.items()}
    detector = pretrained_detector(None, plan.languages)
    faults = check_translations(tests, splits, plan, translator.engine, detector)
    return engines, quality_table(faults, adapted=True)


@pytest.mark.parametrize(("task", "outward"), [("mention", "sampled"), ("spoken", "beam")])
def test_a_round_trip_has_k_times_n_plus_one_examples_with_their_labels(tiny, task, outward):
    plan, splits, results = translated(tiny, task, "translate-test-roundtrip")
    assert {split.translation for split in results} == {outward, f"{outward}-back", "vanilla"}
    (train,) = {evaluation.train for evaluation in plan.evaluations()}
    examples = [example for copy in train for example in splits[copy]]
    assert len(examples) == 30 * (2 + 1)
    pairs = list(zip(examples[:30] * 2, examples[30:], strict=True))
    assert all((a.id, a.label, len(a.choices)) == (b.id, b.label, len(b.choices)) for a, b in pairs)
    same = [x == y for a, b in pairs for x, y in zip(a.fields, b.fields, strict=True)]
    assert 0.5 < sum(same) / len(same) < 1


def test_splits_that_are_stored_equal_those_that_stay_in_memory(tiny, tmp_path):
    beam = TaskSplit("spoken.30", "train", "de", "beam")
    task = "spoken", "translate-test-roundtrip"
    in_memory = translated(tiny, *task)[2]
    stored = translated(tiny, *task, store=store_in(tmp_path, [beam]))[2]
    assert [result.examples.path for result in stored.values()] == [
        x.file(tmp_path) for x in stored
    ]
    for split, result in in_memory.items():
        assert list(stored[split].examples) == result.examples
    assert list(stored[beam].sentences) == in_memory[beam].sentences


def test_an_engine_that_has_not_learnt_documents_falls_back_and_says_so(tiny, caplog):
    methods = "translate-test-domain", "translate-test-document"
    plan, splits, results = translated(tiny, "mention", *methods)
    beam = TaskSplit("mention.30", "train", "de", "beam")
    both = zip(splits[beam.origin], splits[beam], strict=True)
    fields = [pair for a, b in both for pair in zip(a.fields, b.fields, strict=True)]
    assert results[beam].sentences == fields

    engines, table = adapted(tiny, plan, splits, results)
    assert table.by_sentence.isna().tolist() == [True, True, False, False]
    assert table.by_sentence.min() > 80
    assert "is the vanilla engine's instead" in caplog.text
    assert (engines[1].checkpoint.folder / "model.safetensors").exists()


def test_a_pinned_revision_is_the_one_that_is_adapted(study, monkeypatch):
    def from_hub(name, weights):
        repository, _, revision = name.partition("@")
        return Checkpoint(repository, study / "models" / "tiny", revision or "newest")

    def adapt(job, record):
        started.append(job.engine.revision)
        return job.engine, {"too_long": 0}

    started = []
    monkeypatch.setattr("pivotlab.engines.registry.find_checkpoint", from_hub)
    monkeypatch.setattr("pivotlab.classification.adapt.tasks.adapt", adapt)
    translator = SETTINGS.translator(open_engine("a/b@pinned", Runtime()))
    _, table = adapted(translator, *translated(translator, "continent", "translate-test-domain"))
    assert (started, set(table.engine)) == (["pinned"], {"a/b"})


def test_a_document_goes_back_into_its_fields_and_their_lines(monkeypatch):
    examples = [Example(x, ("Titel\n\nText",), "1", ("ja", "nein"), "Why?") for x in "12"]
    spare = [Example(x, ("by sentence",), "1", ("a", "b"), "Why?") for x in "12"]
    outputs = ["Title\n\nBody\nyes\nno", None]
    monkeypatch.setattr(
        "pivotlab.classification.translate.translator.translate_documents", lambda *_: outputs
    )
    translate = ExampleTranslator(None, SETTINGS.beam, SETTINGS.sampling)
    split, by_sentence = (
        TaskSplit("t", "test", "de", "document"),
        dict(zip(examples, spare, strict=True)),
    )
    found = translate(split, examples, lambda failed: [by_sentence[x] for x in failed])
    assert found.examples == [
        Example("1", ("Title\n\nBody",), "1", ("yes", "no"), "Why?"),
        spare[1],
    ]
    assert found.fell_back == 50


def test_each_draw_of_a_test_set_is_sampled_with_a_seed_of_its_own():
    used = []

    class Recorder:
        def translate(self, jobs, decoding, advance):
            used.append((decoding.top_p, decoding.seed))
            return [Translation(["text"])]

    translate = ExampleTranslator(Recorder(), SETTINGS.beam, SETTINGS.sampling)
    for way in ("vanilla", "draw-1", "draw-2", "draw-3"):
        translate(TaskSplit("t", "test", "de", way), [Example("1", ("Text",), "a")], None)
    assert used == [(None, 1), (0.8, 1), (0.8, 2), (0.8, 3)]
