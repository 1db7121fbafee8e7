import random
from dataclasses import replace

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.embeddings import CachedEmbedder, Embedder
from pivotlab.classification.learners.probe import Probe
from pivotlab.classification.learners.runs import RunResult, train_classifier
from pivotlab.classification.learners.settings import ProbeSettings
from pivotlab.classification.learners.stand_ins import stand_in
from tests.classification.test_finetuning import SETTINGS, choice, make_run, one_text, pair

PROBING = replace(SETTINGS, learner="probe")


def points(vectors, labels):
    """Examples whose text is their row's number, and an embedder that looks that row up."""
    examples = [Example(str(n), (str(n),), str(label)) for n, label in enumerate(labels)]
    return examples, lambda texts: vectors[list(map(int, texts))].astype(np.float32)


@pytest.mark.parametrize("draw", [one_text, pair, choice])
def test_each_kind_of_task_is_learnt_and_the_saved_probe_agrees(tmp_path, draw):
    run, test = make_run(draw, "minilm")
    found = RunResult.read(train_classifier(PROBING, replace(run, keep=True)))
    (predictions,) = found.predictions
    right = [max(row, key=row.get) == x.label for row, x in zip(predictions, test, strict=True)]
    assert np.mean(right) >= 0.95
    kept = Probe.load(found.classifier).probabilities(test)
    assert kept == [pytest.approx(row, abs=1e-3) for row in predictions]


def test_an_embedding_is_the_mean_of_its_own_tokens_whatever_the_batch():
    folder, texts = stand_in("minilm").folder, ["a", "a much longer text than that", "a"]
    model, tokenizer = AutoModel.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        alone = [model(**tokenizer(x, return_tensors="pt"))[0][0].mean(dim=0) for x in texts]
    assert Embedder(folder, 64)(texts) == pytest.approx(np.stack(alone), abs=1e-5)


def test_each_text_is_embedded_once_for_each_encoder(monkeypatch):
    seen, embed = [], Embedder.__call__
    monkeypatch.setattr(Embedder, "__call__", lambda self, x: seen.extend(x) or embed(self, x))
    first = CachedEmbedder(stand_in("minilm"), 64)(["a", "b", "a"])
    second = CachedEmbedder(stand_in("minilm"), 64)(["c", "b"])
    assert seen == ["a", "b", "c"]
    assert (first[1] == second[1]).all()
    CachedEmbedder(stand_in("xlmr"), 64)(["a"])
    assert seen == ["a", "b", "c", "a"]


@pytest.mark.parametrize("classes", [2, 4])
def test_with_one_c_it_is_plain_logistic_regression(classes):
    rng = np.random.default_rng(0)
    labels = rng.integers(classes, size=200)
    vectors = 3 + rng.normal(size=(200, 6)) + np.eye(6)[labels]
    examples, embedder = points(vectors, labels)
    probe = Probe.fit(embedder, examples, ProbeSettings(c=(0.5,), normalise=False), seed=1)
    expected = LogisticRegression(C=0.5, tol=1e-8, max_iter=9999).fit(vectors, labels)
    found = [list(row.values()) for row in probe.probabilities(examples)]
    assert found == pytest.approx(expected.predict_proba(vectors), abs=5e-3)


def test_noise_gets_a_strong_penalty_although_each_example_has_translations():
    """If copies of one example fell into different folds, memorising would seem to pay."""
    rng = np.random.default_rng(0)
    labels, noise = rng.integers(3, size=90), rng.normal(size=(90, 120))
    chosen = {}
    for name, vectors in {"noise": noise, "signal": noise + 30 * np.eye(120)[labels]}.items():
        examples, embedder = points(vectors, labels)
        chosen[name] = Probe.fit(embedder, examples * 4, ProbeSettings(), seed=1).head.c
    assert chosen["noise"] == 1
    assert chosen["signal"] >= 100


def test_two_examples_are_enough():
    examples, embedder = points(np.eye(2), "ab")
    probe = Probe.fit(embedder, examples, ProbeSettings(), seed=1)
    assert [max(row, key=row.get) for row in probe.probabilities(examples)] == ["a", "b"]


def test_each_seed_draws_its_own_sample_and_translations_follow_it(tmp_path):
    run, _ = make_run(lambda rng, n: one_text(random.Random(n), n), size=40)
    half = replace(PROBING, probe=ProbeSettings(sample=0.5))
    runs = (replace(run, train=run.train * 3, seed=seed) for seed in (1, 2))
    first, second = (RunResult.read(train_classifier(half, x)) for x in runs)
    assert first.summary.examples == second.summary.examples == 3 * 20
    assert first.predictions != second.predictions
