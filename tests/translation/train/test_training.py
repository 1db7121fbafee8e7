import shutil
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import stream_parallel
from pivotlab.core.settings import validate
from pivotlab.engines.model.architecture import EOS, PAD, Architecture, build_model, sinusoids
from pivotlab.engines.model.vocabulary import Tagging, Vocabulary
from pivotlab.runtime import cache
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.workers import JobSettings
from pivotlab.training.loop import summed_loss
from pivotlab.translation.train.batches import (
    BatchSampler,
    NameInserter,
    collate,
    read_directions,
    watched_examples,
)
from pivotlab.translation.train.loss import TranslationLoss, projected_loss
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.train.training import build_training_data
from pivotlab.translation.trainers import TrainSettings, train_models
from tests.miniatures import SHAPE, train_settings


@pytest.mark.parametrize(("layers", "millions"), [(6, 241), (12, 418)])
def test_the_papers_models_have_the_papers_sizes(layers, millions):
    with torch.device("meta"):
        model = build_model(Architecture(encoder_layers=layers, decoder_layers=layers), 64_000)
    assert model.num_parameters(only_trainable=True) / 1e6 == pytest.approx(millions, rel=0.01)


def test_positions_are_those_of_transformers_port_of_fairseq():
    from transformers.models.m2m_100.modeling_m2m_100 import M2M100SinusoidalPositionalEmbedding

    expected = M2M100SinusoidalPositionalEmbedding.get_embedding(66, 32)
    torch.testing.assert_close(sinusoids(66, 32), expected)


@pytest.mark.parametrize("smoothing", [0.0, 0.1])
def test_the_chunked_loss_and_its_gradients_are_torchs(smoothing):
    torch.manual_seed(0)
    inputs = torch.randn(600, 8, requires_grad=True), torch.randn(900, 8, requires_grad=True)
    target = torch.randint(900, (600,))
    ours = projected_loss(*inputs, target, smoothing) / 600
    theirs = torch.nn.functional.cross_entropy(
        inputs[0] @ inputs[1].T, target, label_smoothing=smoothing
    )
    torch.testing.assert_close(ours, theirs)
    expected = torch.autograd.grad(theirs, inputs)
    torch.testing.assert_close(torch.autograd.grad(ours, inputs), expected)
    with torch.autocast("cpu", torch.bfloat16):
        mixed = projected_loss(*inputs, target, smoothing) / 600
    torch.testing.assert_close(torch.autograd.grad(mixed, inputs), expected, atol=5e-4, rtol=0.02)
    assert mixed.item() == pytest.approx(theirs.item(), rel=0.01)


def test_padding_does_not_change_the_loss():
    loss = TranslationLoss(build_model(SHAPE, 20), 0.1)
    examples = [([4, 9, EOS], [7, 8, 9, 10, EOS]), ([5, 6, 7, 8, 9, EOS], [11, EOS])]
    alone = sum(loss(**collate([example]).tensors) for example in examples)
    torch.testing.assert_close(loss(**collate(examples).tensors), alone)


@pytest.fixture
def subwords(study):
    return Vocabulary.joint(study / "subwords")


def test_validation_scores_the_same_tokens_wherever_the_tag_is(study, subwords):
    """A model that finds all pieces equally likely loses log(vocabulary) on each token."""
    model = build_model(SHAPE, len(subwords.symbols))
    torch.nn.init.zeros_(model.lm_head.weight)
    totals = []
    for tagging in (Tagging(), Tagging(None, decoder=True)):
        vocabulary = Vocabulary.joint(study / "subwords", tagging)
        data, *_ = build_training_data("tiny", DataSettings(), study / "corpus", vocabulary, 64)
        loss, tokens = summed_loss(TranslationLoss(model, 0.1, vocabulary), data.validation())
        assert loss / tokens == pytest.approx(np.log(len(subwords.symbols)), rel=1e-4)
        totals.append(tokens)
    assert totals[0] == totals[1]


def mixture(study, subwords, **settings):
    directions, _ = read_directions(study / "corpus" / "train", ["de", "hi"], subwords, 64)
    directions[:2] = [
        replace(x, lines=x.lines[: len(directions[2].lines) // 32]) for x in directions[:2]
    ]
    return BatchSampler(directions, DataSettings(batch_tokens=200, **settings), subwords, 64)


def test_directions_are_drawn_by_temperature_in_batches_of_the_size_asked(study, subwords):
    updates = mixture(study, subwords, accumulate=2)
    batches = [batch for step in range(128) for batch in updates(step)]
    tags = Counter(subwords.symbols[x] for b in batches for x in b.tensors["source"][:, 0].tolist())
    assert tags["__hi__"] / tags["__de__"] == pytest.approx(2, rel=0.03)  # 32 ** (1 / 5)
    assert tags["__en__"] == tags["__hi__"] + tags["__de__"]
    assert sum(batch.size for batch in batches) / 128 == pytest.approx(200, rel=0.05)


def test_an_updates_batches_depend_on_its_number_alone(study, subwords):
    used, fresh = (mixture(study, subwords, join=60, names=0.5) for _ in range(2))
    for step in range(300):
        (batch,) = used(step)
        assert max(tensor.shape[1] for tensor in batch.tensors.values()) <= 64
        assert batch.size == (batch.tensors["target"] != PAD).sum()
    torch.testing.assert_close(fresh(299)[0].tensors, batch.tensors)


def test_a_name_goes_into_both_sides_between_words(subwords):
    pair = "Germany and 5 kilometers", "Deutschland und 5 Kilometer"
    names, rng = NameInserter(subwords, 1.0), np.random.default_rng(0)
    for _ in range(20):
        named = map(subwords.decode, names.insert(*subwords.encode(list(pair)), rng))
        source, target = (
            Counter(new.split()) - Counter(old.split())
            for new, old in zip(named, pair, strict=True)
        )
        assert source == target
        assert source


def test_watched_zero_shot_pairs_mean_the_same(study, subwords):
    valid, _ = read_directions(study / "corpus" / "valid", ["de", "hi"], subwords, 64)
    watched = watched_examples(valid, {"de": "high", "hi": "low"}, ["de", "hi"], 7)
    assert set(watched) == {"supervised_high", "supervised_low", "zero_shot_high", "zero_shot_low"}
    files = (study / "corpus" / "valid" / f"en-{x}.{x}" for x in ("de", "hi"))
    aligned = [tuple(subwords.encode(list(pair))) for pair in stream_parallel(*files)]
    assert len(watched["zero_shot_low"]) == 7
    for (tag, *source), target in watched["zero_shot_low"]:
        assert subwords.symbols[tag] == "__hi__"
        assert (source[:-1], target[:-1]) in aligned


@pytest.mark.slow
def test_two_processes_make_the_updates_of_one(study, tmp_path, monkeypatch):
    """With dropout, and three passes to share. A large epsilon lets Adam show a wrong scale."""
    settings = train_settings(4, accumulate=3)
    recipe = replace(settings.recipe, optimizer="adam", epsilon=0.01, warmup=1, precision="float32")
    settings = replace(settings, models={"tiny": replace(SHAPE, dropout=0.1)}, recipe=recipe)

    def train(name, processes, settings):
        monkeypatch.setenv("PIVOTLAB_CACHE", str(tmp_path / f"cache-{name}"))
        use_cluster(JobSettings(processes=processes))
        train_models(
            settings, study / "corpus", study / "subwords", tmp_path / name, tmp_path / "c"
        )
        return load_file(tmp_path / name / "tiny" / "model.safetensors")

    one = train("one", 1, settings)
    torch.testing.assert_close(train("two", 2, settings), one, atol=1e-6, rtol=0)
    shorter = train("shorter", 1, replace(settings, data=replace(settings.data, steps=3)))
    assert max((shorter[name] - one[name]).abs().max() for name in one) > 1e-3


@pytest.fixture
def small_pools(monkeypatch):
    """A run of two or three updates spends most of its time on batches that it never uses."""
    monkeypatch.setattr("pivotlab.translation.train.batches._POOL", 8)


@pytest.mark.usefixtures("small_pools")
def test_watching_does_not_steer_training(study, tmp_path):
    for watched in (0, 10):
        settings, out = train_settings(3, watched=watched), tmp_path / str(watched)
        train_models(settings, study / "corpus", study / "subwords", out, tmp_path / "curves")
    assert digest(tmp_path / "0") == digest(tmp_path / "10")


@pytest.mark.usefixtures("small_pools")
def test_a_model_is_retrained_exactly_when_its_data_or_settings_change(study, tmp_path):
    corpus = shutil.copytree(study / "corpus", tmp_path / "corpus")

    def train(name, settings):
        train_models(settings, corpus, study / "subwords", tmp_path / name, tmp_path / "curves")
        curve = tmp_path / "curves" / "tiny" / "plots" / "metrics" / "valid_loss.tsv"
        assert len(curve.read_text().splitlines()) == 2
        return digest(tmp_path / name / "tiny" / "model.safetensors")

    first = train("first", train_settings(2))
    assert train("again", train_settings(2)) == first
    assert Counter(entry.kind for entry in cache.entries()) == {"models": 1, "encoded": 4}
    assert train("setting", train_settings(2, label_smoothing=0.2)) != first
    english = corpus / "train" / "en-de.en"
    english.write_text(english.read_text().replace("and", "or"))
    assert train("data", train_settings(2)) != first


@pytest.mark.usefixtures("small_pools")
def test_a_model_whose_batches_were_split_is_not_reused_where_they_fit(
    study, tmp_path, monkeypatch
):
    """A split batch draws other dropout masks."""
    settings = replace(train_settings(2, watched=0), models={"tiny": replace(SHAPE, dropout=0.1)})
    forward = TranslationLoss.forward

    def cramped(self, source, target):
        if self.training and len(source) > 20:
            raise RuntimeError("CUDA out of memory")
        return forward(self, source, target)

    def train(name):
        train_models(settings, study / "corpus", study / "subwords", tmp_path / name, None)
        return digest(tmp_path / name / "tiny" / "model.safetensors")

    expected = train("roomy")
    shutil.rmtree(cache.root() / "models")
    with monkeypatch.context() as patched:
        patched.setattr(TranslationLoss, "forward", cramped)
        patched.setattr("gc.collect", lambda: 0)  # it is slow, and no memory is really short
        assert train("split") != expected
    assert train("roomy again") == expected


def test_each_seed_is_trained_as_it_would_be_alone_and_only_once(study, tmp_path, monkeypatch):
    def train(name, settings):
        out = tmp_path / name
        train_models(settings, study / "corpus", study / "subwords", out, tmp_path / "curves")
        files = sorted(out.rglob("model.safetensors"))
        return {str(path.parent.relative_to(out)): digest(path) for path in files}

    def trained_so_far():
        return Counter(entry.kind for entry in cache.entries())["models"]

    settings = train_settings(2, watched=0)
    alone = train("alone", train_settings(2, watched=0, seed=7))["tiny"]
    monkeypatch.setenv("PIVOTLAB_CORES", "2")
    both = train("both", replace(settings, seeds=(3, 7)))  # in two processes
    assert both["seed=7/tiny"] == alone != both["tiny"]
    assert trained_so_far() == 2
    assert (tmp_path / "curves/seed=7/tiny/plots/metrics/valid_loss.tsv").is_file()


@pytest.mark.parametrize(
    ("seeds", "data", "message"),
    [
        ([], {}, "at least one value"),
        ([1, 2, 1], {}, "none twice"),
        ([1, -2], {}, "seeds.1: Input should be greater"),
        ([1, 2.5], {}, "seeds.1: Input should be a valid integer"),
        (3, {}, "seeds: Input should be a valid"),
        ("1,2", {}, "seeds: Input should be a valid"),
        ([1, 2], {"seed": 5}, "set only one of them"),
    ],
)
def test_a_wrong_list_of_seeds_is_refused(seeds, data, message):
    values = {"models": {}, "data": data, "recipe": train_settings(1).recipe, "seeds": seeds}
    with pytest.raises(PivotlabError, match=message):
        validate(TrainSettings, values, "train")
