"""Training with a loss of the user's."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.architecture import EOS, PAD, build_model
from pivotlab.engines.model.vocabulary import Tagging, Vocabulary
from pivotlab.engines.registry import open_engine
from pivotlab.runtime import cache
from pivotlab.runtime.additions import load_additions
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.workers import JobSettings
from pivotlab.translation.train.batches import collate
from pivotlab.translation.train.loss import LossBatch, TranslationLoss
from pivotlab.translation.train.own_loss import chosen_loss
from pivotlab.translation.trainers import train_one
from tests.miniatures import SHAPE, train_settings
from tests.pipeline.additions.examples import code, load, settings
from tests.pipeline.test_slurm import slurm  # noqa: F401

BATCH = collate([([4, 9, EOS], [7, 8, 9, 10, EOS]), ([5, 6, 7, 8, 9, EOS], [11, EOS])]).tensors


def train(study, **data):
    """Return the folder of a model after three updates. With this epsilon, Adam shows a scale."""
    given = train_settings(3, accumulate=3, watched=0, **data)
    recipe = replace(given.recipe, optimizer="adam", epsilon=0.01, warmup=1, precision="float32")
    return train_one("tiny", SHAPE, given.data, recipe, study / "corpus", study / "subwords", None)


def distance(one, other):
    first, second = (load_file(folder / "model.safetensors") for folder in (one, other))
    return max((first[name] - second[name]).abs().max() for name in first)


def test_the_pages_loss_is_focal_in_training_and_plain_cross_entropy_in_validation():
    load(code("loss"))
    model = build_model(SHAPE, 20)
    target = BATCH["target"]
    outputs = model(
        input_ids=BATCH["source"],
        attention_mask=BATCH["source"] != PAD,
        decoder_input_ids=torch.nn.functional.pad(target[:, :-1], (1, 0), value=EOS),
    )
    log_p = outputs.logits.log_softmax(2).gather(2, target[..., None])[target != PAD]
    loss = TranslationLoss(model, 0.0, None, chosen_loss("focal", {"focal": {"gamma": 3}}))
    torch.testing.assert_close(loss(**BATCH), -((1 - log_p.exp()) ** 3 * log_p).sum())
    torch.testing.assert_close(loss.eval()(**BATCH), -log_p.sum())


@pytest.mark.parametrize("tagging", [Tagging(), Tagging(None, True), Tagging("source", True)])
def test_a_batch_knows_its_target_languages_and_can_pass_again(study, tagging):
    vocabulary = Vocabulary.joint(study / "subwords", tagging)
    framed = [vocabulary.frame([50, 51], "en", target) for target in ("hi", "de")]
    tensors = collate([(source, [*prefix, 52, EOS]) for source, prefix in framed]).tensors
    model = build_model(replace(SHAPE, dropout=0.5), len(vocabulary.symbols))
    batch = LossBatch(model, *tensors.values(), 0.1, vocabulary)
    assert batch.target_languages == ["hi", "de"]
    assert batch.encoder_states.shape == (*batch.source_mask.shape, SHAPE.width)
    assert not torch.equal(batch.logits, batch.again().logits)


@pytest.mark.parametrize(
    ("result", "message"),
    [("mean()", "not their sum or mean"), ("detach()", "without a gradient")],
)
def test_a_loss_that_would_train_wrongly_is_named(result, message):
    load(code("loss").replace("(1 - p) ** gamma * batch.cross_entropy", f"p.{result}"))
    loss = TranslationLoss(build_model(SHAPE, 20), 0.1, None, chosen_loss("focal", {}))
    with pytest.raises(PivotlabError, match=rf"focal \(methods.py, line 4\) .*{message}"):
        loss(**BATCH)


def test_a_model_is_retrained_exactly_when_its_loss_changes(study, monkeypatch):
    monkeypatch.setattr("pivotlab.translation.train.batches._POOL", 8)
    plain = train(study)
    load(code("loss"))
    assert train(study, loss_options={"focal": {"gamma": 1}}) == plain
    focal = train(study, **settings("loss")["train"]["data"])
    assert distance(focal, plain) > 1e-5
    assert distance(train(study, loss="focal", loss_options={"focal": {"gamma": 0}}), plain) < 1e-6

    Path("scores.py").write_text(code("metric"))
    load_additions(["scores.py", "methods.py"])
    assert train(study, loss="focal") == focal
    load(code("loss").replace("(1 - p)", "(2 - p)"))
    assert distance(train(study, loss="focal"), focal) > 1e-4


@pytest.mark.slow
def test_two_processes_train_with_it_as_one_does_and_the_model_needs_no_file(study, tmp_path):
    load(code("loss").replace("(1 - p)", "(3 - p)"))
    one = shutil.copytree(train(study, loss="focal"), tmp_path / "one")
    shutil.rmtree(cache.root() / "models")
    use_cluster(JobSettings(processes=2))
    assert distance(train(study, loss="focal"), one) < 1e-6

    facts = read_json(one / "pivotlab.json")
    assert (facts["loss"], facts["loss_options"]) == ("focal", {"gamma": 2.0})
    assert not list(one.rglob("*.py"))
    load_additions(None)
    for folder in (one, tmp_path):  # code that comes with a model, or lies where it is opened
        (folder / "methods.py").write_text("raise SystemExit('The file was run')")
        (folder / "params.yaml").write_text("profile: mine\nmine: {additions: methods.py}")
    job = TranslationJob(["Germany"], "en", "de")
    (result,) = open_engine(str(one), Runtime()).translate([job], Decoding())
    assert result.counts.sentences == 1


def test_a_slurm_job_trains_with_it_as_this_process_does(slurm, study, tmp_path, monkeypatch):  # noqa: F811
    load(code("loss").replace("(1 - p)", "(helper.BASE - p)") + "import helper", helper="BASE = 3")
    here = shutil.copytree(train(study, loss="focal"), tmp_path / "here")
    shutil.rmtree(cache.root() / "models")
    Path("helper.py").write_text("BASE = 9")  # as while the job waits in the queue
    monkeypatch.setenv("SLURM_CONF", str(slurm))
    use_cluster(JobSettings(cluster="slurm"))
    assert distance(train(study, loss="focal"), here) < 1e-6
