"""Skipping padding must give what transformers' own layers give."""

import copy

import pytest
import torch
import transformers as hf

from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.classifier import Classifier
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.classification.learners.unpadded import skip_padding


def models(kind, layers=2, **settings):
    torch.manual_seed(0)
    config = hf.AutoConfig.for_model(
        kind,
        **{"vocab_size": 50, "hidden_size": 16, "intermediate_size": 32, "type_vocab_size": 2},
        **{"num_hidden_layers": layers, "num_attention_heads": 2, "initializer_range": 0.3},
        **settings,
    )
    theirs = hf.AutoModelForSequenceClassification.from_config(config).double()
    ours = copy.deepcopy(theirs)
    assert skip_padding(ours)
    return ours, theirs


def batch(lengths, side="right"):
    real = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    real = real if side == "right" else real.flip(1)
    ids = torch.randint(3, 50, real.shape).masked_fill(~real, 1)
    return {"input_ids": ids, "token_type_ids": torch.randint(2, real.shape)}, real


@pytest.mark.parametrize("kind", ["bert", "camembert", "roberta", "xlm-roberta"])
@pytest.mark.parametrize(
    ("layers", "lengths", "side"),
    [(3, [2, 1, 4, 3, 7, 5, 7], "right"), (1, [5], "right"), (2, [3, 6], "left")],
)
def test_logits_and_gradients_are_those_of_transformers(kind, layers, lengths, side):
    ours, theirs = (model.eval() for model in models(kind, layers))
    inputs, real = batch(lengths, side)
    found, wanted = ours(**inputs, real=real), theirs(**inputs, attention_mask=real.long())
    torch.testing.assert_close(found.logits, wanted.logits)
    for output in (found, wanted):
        output.logits.square().sum().backward()
    gradients = ({name: x.grad for name, x in m.named_parameters()} for m in (ours, theirs))
    torch.testing.assert_close(*gradients)


def test_attention_dropout_has_the_mean_and_spread_of_transformers():
    ours, theirs = models("bert", hidden_dropout_prob=0, attention_probs_dropout_prob=0.3)
    inputs, real = batch([6, 3])
    inputs, real = {name: x.repeat(3000, 1) for name, x in inputs.items()}, real.repeat(3000, 1)
    outputs = ours.train()(**inputs, real=real), theirs.train()(**inputs, attention_mask=real)
    found, wanted = (x.logits.detach().view(3000, -1) for x in outputs)
    assert ((found.mean(0) - wanted.mean(0)).abs() < 0.12 * wanted.std(0)).all()
    torch.testing.assert_close(found.std(0), wanted.std(0), rtol=0.1, atol=0)


@pytest.mark.parametrize(("encoder", "skips"), [("xlmr", True), ("deberta", False)])
def test_a_saved_classifier_predicts_the_same_in_plain_transformers(tmp_path, encoder, skips):
    texts = ["a", "a much longer text", "two words"]
    model = Classifier(stand_in(encoder).folder, ["x", "y"], 64)
    assert model.skips_padding == skips
    model.save(tmp_path, stand_in(encoder))
    found = model.probabilities([Example(x, (x,), "x") for x in texts], batch=3)
    plain = hf.pipeline("text-classification", str(tmp_path), top_k=None, device="cpu")(texts)
    for own, rows in zip(found, plain, strict=True):
        assert own == pytest.approx({x["label"]: x["score"] for x in rows}, abs=1e-6)
