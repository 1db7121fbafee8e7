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


def shifted_languages(rng, count=300):
    """Three classes, in English and in a language whose embeddings lie towards the first class."""
    labels = rng.integers(3, size=3 * count)
    vectors = 3 * np.eye(8)[labels] + 0.7 * rng.normal(size=(3 * count, 8))
    vectors[count:, 0] += 6
    examples, embedder = points(vectors.astype(np.float32), labels)
    languages = ["en"] * count + ["xx"] * 2 * count
    examples = [replace(x, language=code) for x, code in zip(examples, languages, strict=True)]
    unlabelled = [replace(x, label="") for x in examples[count : 2 * count]]
    return embedder, examples[:count], unlabelled, examples[2 * count :]


def share_right(probe, examples):
    found = zip(examples, probe.probabilities(examples), strict=True)
    return np.mean([max(row, key=row.get) == x.label for x, row in found])


def test_centring_undoes_a_languages_shift_and_only_for_that_language():
    embedder, train, unlabelled, test = shifted_languages(np.random.default_rng(0))
    settings = ProbeSettings(c=(10,), normalise=False)
    assert share_right(Probe.fit(embedder, train, settings, 1), test) < 0.5
    centred = Probe.fit(embedder, train, settings, 1, unlabelled)
    assert share_right(centred, test) > 0.95
    assert (centred.centres["xx"] - centred.centres["en"])[0] == pytest.approx(6, abs=0.4)
    assert share_right(centred, [replace(x, language="en") for x in test]) < 0.5


def test_self_training_is_logistic_regression_on_the_surer_half_of_each_predicted_class():
    embedder, train, unlabelled, test = shifted_languages(np.random.default_rng(1), count=60)
    settings = ProbeSettings(c=(0.3,), normalise=False)
    found = Probe.fit(embedder, train, settings, 1, unlabelled, self_trained=True)

    x, u, t = (embedder([row.texts[0] for row in rows]) for rows in (train, unlabelled, test))
    x, u, t, y = x - x.mean(0), u - u.mean(0), t - u.mean(0), [row.label for row in train]
    model = LogisticRegression(C=0.3, tol=1e-8, max_iter=9999).fit(x, y)
    guesses, sure = model.predict(u), model.predict_proba(u).max(axis=1)
    kept = np.array(
        [p >= np.median(sure[guesses == c]) for c, p in zip(guesses, sure, strict=True)]
    )
    weights = [1] * len(x) + [len(x) / kept.sum()] * kept.sum()
    model.fit(np.vstack([x, u[kept]]), [*y, *guesses[kept]], weights)
    probabilities = [list(row.values()) for row in found.probabilities(test)]
    assert probabilities == pytest.approx(model.predict_proba(t), abs=5e-3)


def test_tuning_for_accuracy_takes_the_strongest_penalty_that_costs_none():
    """Classes that lie far apart are told apart at any C, and their loss falls as C rises."""
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=90)
    examples, embedder = points(np.eye(6)[labels] + 0.05 * rng.normal(size=(90, 6)), labels)
    chosen = {
        aim: Probe.fit(
            embedder, examples, ProbeSettings(c=(1e-3, 1, 10, 100), tuned_for=aim), 1
        ).head.c
        for aim in ("loss", "accuracy")
    }
    assert chosen == {"loss": 100, "accuracy": 1}
