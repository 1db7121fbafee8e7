import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from transformers import AutoConfig, AutoModel

from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.classifier import Classifier
from pivotlab.classification.learners.embeddings import CachedEmbedder, Embedder
from pivotlab.classification.learners.int8 import convert
from pivotlab.classification.learners.probe import Probe
from pivotlab.classification.learners.settings import ProbeSettings
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.classification.serving.export import Export, export, open_classifier

TEXTS = ["a", "a longer </s> text <pad> than that", "größer 日本", "x" * 99]
SINGLE = [Example(str(n), (text,), "ab"[n % 2]) for n, text in enumerate(TEXTS)]
PAIRS = [replace(x, texts=(*x.texts, "and a second")) for x in SINGLE]
QUESTIONS = [replace(x, label="0", choices=tuple(TEXTS[: 2 + n % 2])) for n, x in enumerate(SINGLE)]


def saved(folder, kind, labels):
    """Save a classifier whose weights are large enough for its inputs to matter."""
    start = stand_in("deberta" if kind == "deberta" else "minilm")
    source = shutil.copytree(start.folder, folder / "start")
    torch.manual_seed(0)
    if kind != "deberta":
        sizes = {"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
        config = AutoConfig.for_model(kind, vocab_size=260, pad_token_id=1, **sizes)
        config.initializer_range = 0.13 if labels else 0.08
        AutoModel.from_config(config).save_pretrained(source)
    model = Classifier(source, labels, max_tokens=64)
    model.save(folder / "model", start)
    return model, folder / "model"


def best(rows):
    return [max(row, key=row.get) for row in rows]


@pytest.mark.parametrize(
    ("kind", "examples"),
    [("bert", PAIRS), ("xlm-roberta", SINGLE), ("distilbert", SINGLE), ("roberta", QUESTIONS)],
)
def test_the_int8_copy_gives_the_probabilities_of_transformers(tmp_path, kind, examples):
    model, folder = saved(tmp_path, kind, [] if examples[0].choices else ["a", "b"])
    expected = model.probabilities(examples, 8)
    assert export("it", folder, examples, best(expected)) == Export("int8", 100, 4)
    copy = open_classifier(folder)
    assert not isinstance(copy, Classifier)
    found = copy.probabilities(examples, 8)
    assert found == [pytest.approx(row, abs=0.01) for row in expected]
    assert np.ptp([next(iter(row.values())) for row in expected]) > 0.03
    assert copy.probabilities(examples[:1], 8) == [pytest.approx(found[0], abs=1e-6)]
    assert list(map(copy.too_long, examples)) == list(map(model.too_long, examples))
    assert copy.too_long(examples[-1])


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert"])
def test_a_graph_in_float32_gives_the_hidden_states_of_transformers(tmp_path, kind):
    _, folder = saved(tmp_path, kind, ["a", "b"])
    convert(folder, tmp_path / "graph", first_only=False, precision="float32")
    found = Embedder(tmp_path / "graph", 64)(TEXTS)
    assert found == pytest.approx(Embedder(folder, 64)(TEXTS), abs=1e-4)


def test_int8_sums_do_not_saturate_and_a_text_does_not_depend_on_its_batch(tmp_path):
    """The largest activations meet the largest weights, which overflows 16 bits in two terms."""
    model, folder = saved(tmp_path, "bert", ["a", "b"])
    encoder = model.encoder.bert
    encoder.embeddings.LayerNorm.bias.data[:] = 9
    encoder.encoder.layer[0].attention.self.value.weight.data[::2] = 0.01
    model.save(folder, stand_in("minilm"))
    convert(folder, tmp_path / "int8", first_only=False)
    texts = [*TEXTS, "b", "c"]
    found = Embedder(tmp_path / "int8", 64)(texts)
    assert found == pytest.approx(Embedder(folder, 64)(texts), abs=0.1)
    assert (found == np.vstack([Embedder(tmp_path / "int8", 64)([x]) for x in texts])).all()


def test_without_examples_there_is_no_copy_and_without_labels_agreement_decides(tmp_path):
    model, folder = saved(tmp_path, "bert", ["a", "b"])
    assert export("it", folder, [], []) == Export("float32")
    assert isinstance(open_classifier(folder), Classifier)
    unlabelled = [replace(example, label="") for example in SINGLE]
    scored = best(model.probabilities(SINGLE, 8))
    assert export("it", folder, unlabelled, scored) == Export("int8", 100, 4)


def test_a_copy_that_disagrees_is_dropped_for_float32(tmp_path):
    model, folder = saved(tmp_path, "bert", ["a", "b"])
    first, *rest = best(model.probabilities(SINGLE, 8))
    assert export("it", folder, SINGLE, ["ab"[first == "a"], *rest]) == Export("float32", 75, 4)
    assert isinstance(open_classifier(folder), Classifier)


def test_an_encoder_without_an_int8_form_is_served_in_float32(tmp_path):
    _, folder = saved(tmp_path, "deberta", ["a", "b"])
    assert export("it", folder, SINGLE, ["a"] * 4) == Export("float32")
    assert isinstance(open_classifier(folder), Classifier)


def test_a_probe_embeds_alike_in_int8_and_is_exported(tmp_path):
    start = stand_in("minilm")
    exact, quantised = (CachedEmbedder(start, 64, x)(TEXTS) for x in ("float32", "int8"))
    assert 0 < np.abs(exact - quantised).max() < 0.05
    probe = Probe.fit(Embedder(start.folder, 64), SINGLE, ProbeSettings(c=(100,)), seed=1)
    probe.save(tmp_path, start)
    assert export("it", tmp_path, SINGLE, best(probe.probabilities(SINGLE))).precision == "int8"
