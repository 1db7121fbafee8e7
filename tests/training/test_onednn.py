"""Linear layers through oneDNN must give what torch's own give."""

import pytest
import torch

from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.classifier import Classifier
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.training import onednn

pytestmark = pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="needs oneDNN")


@pytest.fixture(autouse=True)
def at_any_size(monkeypatch):
    monkeypatch.setattr(onednn, "_MIN_MULTIPLICATIONS", 0)


@pytest.mark.parametrize("trained", ["input weight bias", "weight bias", "input", "input bias"])
@pytest.mark.parametrize("rows", [(7,), (3, 5)])
def test_values_and_gradients_are_those_of_torch(rows, trained):
    torch.manual_seed(0)
    strided = torch.randn(8, *rows).movedim(0, -1)
    tensors = {"input": strided, "weight": torch.randn(6, 8), "bias": torch.randn(6)}
    leaves = [tensors[name].requires_grad_() for name in trained.split()]
    found, wanted = onednn.linear(**tensors), torch.nn.functional.linear(**tensors)
    torch.testing.assert_close(found, wanted)
    gradients = (torch.autograd.grad(x.square().sum(), leaves) for x in (found, wanted))
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


def test_bfloat16_is_left_to_torch():
    with torch.autocast("cpu", torch.bfloat16):
        assert onednn.linear(torch.ones(2, 4), torch.ones(3, 4)).dtype == torch.bfloat16


@pytest.mark.parametrize("encoder", ["xlmr", "deberta"])
def test_a_classifier_has_the_same_loss_and_gradients(monkeypatch, encoder):
    torch.manual_seed(0)
    model = Classifier(stand_in(encoder).folder, ["x", "y"], 64).eval()
    encoded = [model.encode(Example(x, (x,), "x")) for x in ("a", "a much longer text")]
    results = []
    for gains in (True, False):
        monkeypatch.setattr(onednn, "_is_faster_here", lambda gains=gains: gains)
        with torch.profiler.profile() as profile:
            loss = model(**model.collate(encoded, ["x", "y"]).on(model))
        assert any(x.name == "aten::mkldnn_linear" for x in profile.events()) == gains
        results.append([loss, *torch.autograd.grad(loss, list(model.parameters()))])
    torch.testing.assert_close(*results)


def test_products_of_transposed_matrices_are_those_of_torch(monkeypatch):
    monkeypatch.setattr(onednn, "_is_faster_here", lambda: True)
    torch.manual_seed(0)
    for left in (torch.randn(5, 7), torch.randn(7, 5).T):
        for right in (torch.randn(7, 3), torch.randn(3, 7).T):
            torch.testing.assert_close(onednn.product(left, right), left @ right)
