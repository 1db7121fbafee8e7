import random
from dataclasses import replace

import pytest
import torch
import transformers as hf
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.classification.data.examples import Example, write_examples
from pivotlab.classification.learners.base import ClassifierRun, set_aside
from pivotlab.classification.learners.classifier import Classifier, tokenise
from pivotlab.classification.learners.finetuning import _batches
from pivotlab.classification.learners.registry import LEARNERS
from pivotlab.classification.learners.runs import RunResult, train_classifier
from pivotlab.classification.learners.settings import FinetuneSettings
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.runtime import cache
from pivotlab.training.settings import OptimizerSettings

SETTINGS = FinetuneSettings(
    batch=16,
    accumulate=2,
    epochs=4,
    dropout=0.0,
    recipe=OptimizerSettings(learning_rate=2e-3, schedule="linear", warmup=5, interval=10),
)


def word(rng, marked):
    return "".join(rng.choices("xyz" if marked else "abc", k=rng.randint(3, 6)))


def one_text(rng, number):
    marked = rng.random() < 0.5
    return Example(number, (word(rng, marked),), "NA" if marked else "007")


def pair(rng, number):
    """Only the second text tells the label."""
    example = one_text(rng, number)
    return replace(example, texts=(word(rng, False), *example.texts))


def choice(rng, number):
    count = rng.randint(2, 5)
    right = rng.randrange(count)
    choices = tuple(word(rng, index == right) for index in range(count))
    return Example(number, (word(rng, False),), str(right), choices)


def make_run(draw, encoder="roberta", size=160):
    rng = random.Random(0)
    examples = [draw(rng, str(number)) for number in range(size + 40)]
    test, train = examples[:40], examples[40:]
    return ClassifierRun("", stand_in(encoder), [train], [test], 1), test


def outcome(run):
    return RunResult.read(train_classifier(SETTINGS, run))


@pytest.mark.parametrize(
    ("draw", "encoder"), [(one_text, "xlmr"), (pair, "minilm"), (choice, "deberta")]
)
def test_each_kind_of_task_is_learnt(tmp_path, draw, encoder):
    run, test = make_run(draw, encoder)
    run = replace(run, keep=True)
    (predictions,) = outcome(run).predictions
    kept = Classifier.load(outcome(run).classifier).probabilities(test, 16)
    assert kept == [pytest.approx(row, abs=0.02) for row in predictions]
    assert [max(row, key=row.get) for row in predictions] == [example.label for example in test]
    for row, example in zip(predictions, test, strict=True):
        assert len(row) == (len(example.choices) or 2)
        assert sum(row.values()) == pytest.approx(1)


def test_a_candidates_chance_does_not_depend_on_the_batch():
    rng, model = random.Random(0), Classifier(stand_in("roberta").folder, [], 64)
    torch.nn.init.normal_(model.head.weight, std=10)
    examples = [choice(rng, str(number)) for number in range(8)]
    for together, alone in zip(*(model.probabilities(examples, n) for n in (8, 1)), strict=True):
        assert together == pytest.approx(alone, abs=1e-4)


def test_a_split_batch_keeps_each_example_with_its_candidates():
    rng, model = random.Random(0), Classifier(stand_in("roberta").folder, [], 64).eval()
    torch.nn.init.normal_(model.head.weight, std=10)
    examples = [choice(rng, str(number)) for number in range(7)]
    batch = model.collate(list(map(model.encode, examples)), [x.label for x in examples])
    losses = [model(**part.tensors).item() for part in batch.split(3)]
    assert len(losses) == 3
    assert sum(losses) == pytest.approx(model(**batch.tensors).item(), rel=1e-4)


@pytest.mark.parametrize(("encoder", "sizes"), [("deberta", [12, 4]), ("xlmr", [16])])
def test_on_a_cpu_long_texts_get_their_own_pass_unless_padding_is_skipped(
    monkeypatch, encoder, sizes
):
    monkeypatch.setattr("pivotlab.runtime.hardware.device", lambda: "cpu")
    model = Classifier(stand_in(encoder).folder, ["x", "y"], 64)
    examples = [Example(str(n), ("a" if n % 4 else "a b " * 20,), "x") for n in range(16)]
    passes = _batches(model, examples, replace(SETTINGS, accumulate=1), seed=1)(0)
    assert [len(x.tensors["label"]) for x in passes] == sizes


BERT = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]"]
XLMR = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
WORDS = ["one", "two", *"<>[]/sSEP"]
PIECES = [(x, -1.0) for x in ["▁", *WORDS]]


@pytest.mark.parametrize(
    "tokenizer",
    [
        lambda: hf.BertTokenizer(vocab={x: n for n, x in enumerate([*BERT, *WORDS])}),
        lambda: hf.RobertaTokenizer(vocab={x: n for n, x in enumerate([*XLMR, *WORDS])}, merges=[]),
        # In these two the special symbols are pieces too, which the unigram model finds in text.
        lambda: hf.XLMRobertaTokenizer(vocab=[(x, 0.0) for x in XLMR] + PIECES),
        lambda: hf.DebertaV2Tokenizer(vocab=[(x, 0.0) for x in BERT] + PIECES),
    ],
    ids=["bert", "roberta", "xlmr", "deberta"],
)
def test_a_separator_in_the_text_makes_no_extra_field(tokenizer):
    tokenizer = tokenizer()
    ids = tokenise(tokenizer, 64, f"one {tokenizer.sep_token} two {tokenizer.cls_token}")[
        "input_ids"
    ]
    assert (ids.count(tokenizer.sep_token_id), ids.count(tokenizer.cls_token_id)) == (1, 1)


def test_translations_in_training_mean_the_augmented_epochs(tmp_path):
    run, _ = make_run(one_text, size=32)
    curves = {n: outcome(replace(run, train=run.train * n)).curve for n in (1, 3)}
    assert (curves[1][-1]["step"], curves[3][-1]["step"]) == (4 * 2, 1 * 6)


def test_predictions_that_another_run_made_need_no_training(tmp_path, monkeypatch):
    run, _ = make_run(one_text, size=16)
    both = outcome(replace(run, tests=[*run.train, *run.tests])).predictions
    monkeypatch.setitem(LEARNERS, "finetune", replace(LEARNERS["finetune"], train=None))
    assert outcome(run).predictions == both[1:]


def test_a_run_happens_once_and_again_after_any_change(tmp_path):
    run, test = make_run(one_text, size=16)

    def is_new(run, settings=SETTINGS):
        before = {entry.path for entry in cache.entries() if entry.kind == "classifiers"}
        train_classifier(settings, run)
        return before != {entry.path for entry in cache.entries() if entry.kind == "classifiers"}

    assert is_new(run)
    assert not is_new(run, replace(SETTINGS, seeds=(1, 9), gap_seeds=(4,), keep={"a": ()}))
    assert is_new(replace(run, seed=2))
    assert is_new(replace(run, encoder=stand_in("xlmr")))
    assert is_new(run, replace(SETTINGS, epochs=1))
    assert is_new(replace(run, train=[test[:10]]))
    assert is_new(replace(run, tests=[test[:10]]))
    for examples in (test[:11], test[:12]):  # a stored set counts by its content, not by its path
        assert is_new(replace(run, train=[write_examples(tmp_path / "train", examples)]))


CONVERGING = replace(SETTINGS, held_out=0.2, epochs=60)


def test_training_stops_when_the_held_out_loss_does_and_keeps_the_best_weights(tmp_path):
    def noisy(rng, number):
        example = one_text(rng, number)
        return replace(example, label=rng.choice(["NA", "007"])) if int(number) % 3 else example

    found = RunResult.read(train_classifier(CONVERGING, make_run(noisy)[0]))
    losses = [point["valid_loss"] for point in found.curve]
    assert losses.index(min(losses)) == len(losses) - 4
    assert found.summary.updates == found.curve[-4]["step"] < 60 * 8 / 2
    assert (found.summary.converged, found.summary.examples) == (True, 128)


def test_a_model_that_ran_out_of_updates_shows_it(tmp_path):
    """bfloat16 would round such small updates away, and leave only noise in the loss."""
    recipe = replace(SETTINGS.recipe, learning_rate=1e-6, precision="float32")
    slow = replace(CONVERGING, epochs=3, recipe=recipe)
    fit = RunResult.read(train_classifier(slow, make_run(one_text)[0])).summary
    assert fit.converged is False
    assert fit.train_accuracy < 80


@given(
    st.lists(st.sampled_from("abcde"), min_size=1, max_size=60),
    st.floats(0, 0.99),
    st.integers(0, 9),
)
def test_every_label_keeps_an_example_to_learn_from(labels, share, seed):
    examples = [Example(str(n), ("",), label) for n, label in enumerate(labels)]
    aside = set_aside(examples, share, seed)
    assert {x.label for x in examples if x.id not in aside} == set(labels)
    assert len(aside) == min(round(share * len(labels)), len(labels) - len(set(labels)))


def test_a_classifier_whose_batches_were_split_is_not_reused_where_they_fit(tmp_path, monkeypatch):
    """A split batch draws other dropout masks."""
    run, _ = make_run(one_text, size=16)
    settings, forward = replace(SETTINGS, dropout=0.1, epochs=2), Classifier.forward

    def cramped(self, label, **inputs):
        if len(label) > 4:
            raise RuntimeError("CUDA out of memory")
        return forward(self, label, **inputs)

    with monkeypatch.context() as patched:
        patched.setattr(Classifier, "forward", cramped)
        split = RunResult.read(train_classifier(settings, run))
    assert RunResult.read(train_classifier(settings, run)).predictions != split.predictions
