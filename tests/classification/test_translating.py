import json
from dataclasses import replace

import pytest

from pivotlab.classification.adapt.adaptation import AdaptSettings
from pivotlab.classification.adapt.tasks import adapt_tasks
from pivotlab.classification.data.benchmarks.building import build_tasks
from pivotlab.classification.data.benchmarks.settings import TaskSettings
from pivotlab.classification.data.examples import Example, read_examples
from pivotlab.classification.data.splits import TaskSplit
from pivotlab.classification.plan import Plan
from pivotlab.classification.translate.translation import TranslateTasksSettings, translate_tasks
from pivotlab.classification.translate.translator import ExampleTranslator
from pivotlab.core.files import read_lines
from pivotlab.core.study import Study
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import Translation
from pivotlab.runtime.checkpoints import Checkpoint
from pivotlab.training.settings import OptimizerSettings

SETTINGS = TranslateTasksSettings(
    engine="tiny",
    runtime=Runtime(),
    beam=Decoding(beam=2, splitter=None),
    sampling=Decoding(top_p=0.8, splitter=None),
)


RECIPE = OptimizerSettings(learning_rate=1e-9, schedule="linear", warmup=0)


def translated(study, data, task, *methods, engine=None):
    settings = TaskSettings(languages=("de", "hi"), methods=methods, train=30, test=10)
    build_tasks({task: settings}, {}, data)
    sections = {
        "translation_study": False,
        "detector": {},
        "translate_tasks": replace(SETTINGS, engine=engine or str(study / "models" / "tiny")),
        "adapt": AdaptSettings(recipe=RECIPE, steps=1, batch_tokens=50, keep=True),
    }
    translate_tasks(own := Study("", sections, data, data))
    return own


@pytest.mark.parametrize(("task", "outward"), [("mention", "sampled"), ("spoken", "beam")])
def test_a_round_trip_has_k_times_n_plus_one_examples_with_their_labels(
    study, tmp_path, task, outward
):
    table = translated(study, tmp_path, task, "translate-test-roundtrip").tables["translated_tasks"]
    assert set(table.way) == {outward, f"{outward}-back", "vanilla"}
    (train,) = {cell.train for cell in Plan.read(tmp_path).evaluations()}
    examples = [example for copy in train for example in read_examples(copy.file(tmp_path))]
    assert len(examples) == 30 * (2 + 1)
    pairs = list(zip(examples[:30] * 2, examples[30:], strict=True))
    assert all((a.id, a.label, len(a.choices)) == (b.id, b.label, len(b.choices)) for a, b in pairs)
    same = [x == y for a, b in pairs for x, y in zip(a.fields, b.fields, strict=True)]
    assert 0.5 < sum(same) / len(same) < 1


def test_an_engine_that_has_not_learnt_documents_falls_back_and_says_so(study, tmp_path, caplog):
    own = translated(study, tmp_path, "mention", "translate-test-domain", "translate-test-document")
    beam = TaskSplit("mention.30", "train", "de", "beam")
    both = (read_examples(copy.file(tmp_path)) for copy in (beam.origin, beam))
    fields = [
        [*x] for a, b in zip(*both, strict=True) for x in zip(a.fields, b.fields, strict=True)
    ]
    assert list(map(json.loads, read_lines(beam.sentence_pairs(tmp_path)))) == fields

    adapt_tasks(own)
    table = own.tables["adapted_tasks"]
    assert table.by_sentence.isna().tolist() == [True, True, False, False]
    assert table.by_sentence.min() > 80
    assert "is the vanilla engine's instead" in caplog.text
    assert (tmp_path / "adapted_tasks/engines/mention.document/model.safetensors").exists()


def test_a_pinned_revision_is_the_one_that_is_adapted(study, tmp_path, monkeypatch):
    def from_hub(name, weights):
        repository, _, revision = name.partition("@")
        return Checkpoint(repository, study / "models" / "tiny", revision or "newest")

    monkeypatch.setattr("pivotlab.engines.registry.find_checkpoint", from_hub)
    own = translated(study, tmp_path, "continent", "translate-test-domain", engine="a/b@pinned")
    adapt_tasks(own)
    assert {*own.tables["translated_tasks"].engine, *own.tables["adapted_tasks"].engine} == {"a/b"}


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
