"""Embeddings against those of sentence-transformers, on miniatures that it saved itself."""

import shutil
from fnmatch import fnmatch

import numpy as np
import pytest
import torch
from sentence_transformers import SentenceTransformer
from sentence_transformers.sentence_transformer import modules

from pivotlab.classification.data.examples import Example
from pivotlab.classification.learners.embeddings import CachedEmbedder, Embedder
from pivotlab.classification.learners.pooling import require_supported_pooling
from pivotlab.classification.learners.probe import Probe
from pivotlab.classification.learners.settings import ProbeSettings
from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.classification.learners.weights import Weights
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_json
from pivotlab.runtime.checkpoints import fetch_weights, find_checkpoint

TEXTS = ["A", "a much Longer text than that", "größer 日本", "one more"]
EXAMPLES = [Example(str(n), (text,), "ab"[n % 2]) for n, text in enumerate(TEXTS)]
MODES = modules.Pooling.POOLING_MODES


def miniature(folder, *later, modes="cls", include_prompt=True, safe=True, **options):
    encoder = modules.Transformer(str(stand_in("minilm").folder))
    pooling = modules.Pooling(64, modes, include_prompt)
    model = SentenceTransformer(modules=[encoder, pooling, *later], device="cpu", **options)
    model.save(str(folder), create_model_card=False, safe_serialization=safe)
    return folder


def like_labse(folder, **options):
    torch.manual_seed(0)
    return miniature(folder, modules.Dense(64, 16), modules.Normalize(), **options)


def every_mode_without_the_prompt(folder):
    prompts = {"prompts": {"ask": "ask: ", "other": "no "}, "default_prompt_name": "ask"}
    return miniature(folder, modes=MODES[::-1], include_prompt=False, **prompts)


def older_files(folder):
    layers = [modules.Normalize(), modules.Dense(128, 9, False, torch.nn.ReLU())]
    miniature(folder, *layers, modules.Dense(9, 8, True, None), safe=False, truncate_dim=5)
    flags = {"pooling_mode_mean_tokens": True, "pooling_mode_max_tokens": True}
    write_json(folder / "1_Pooling/config.json", {"word_embedding_dimension": 64, **flags})
    write_json(folder / "sentence_bert_config.json", {"do_lower_case": True})
    return folder


@pytest.mark.parametrize("make", [like_labse, every_mode_without_the_prompt, older_files])
def test_embeddings_are_those_of_sentence_transformers_also_in_a_stored_probe(tmp_path, make):
    encoder = find_checkpoint(str(make(tmp_path / "model")))
    expected = SentenceTransformer(encoder.name, device="cpu").encode(TEXTS)
    for precision, share in (("float32", 1e-5), ("int8", 0.02)):
        embedder = CachedEmbedder(encoder, 64, precision)
        Probe.fit(embedder, EXAMPLES, ProbeSettings(c=(1,)), 1).save(tmp_path / precision, encoder)
        for found in (embedder(TEXTS), Probe.load(tmp_path / precision).embedder(TEXTS)):
            assert found == pytest.approx(expected, abs=share * float(np.abs(expected).max()))


def test_a_prompt_for_classification_comes_before_the_default_one(tmp_path):
    prompts = {"query": "query: ", "Classification": "task: "}
    miniature(tmp_path, modes="mean", prompts=prompts, default_prompt_name="query")
    model = SentenceTransformer(str(tmp_path), device="cpu")
    expected = model.encode(TEXTS, prompt_name="Classification")
    assert Embedder(tmp_path, 64)(TEXTS) == pytest.approx(expected, abs=1e-5)
    assert Embedder(tmp_path, 8).too_long("abc")


def test_a_change_in_a_subfolder_is_another_revision(tmp_path):
    before = find_checkpoint(str(like_labse(tmp_path))).revision
    modules.Dense(64, 16).save(str(tmp_path / "2_Dense"))
    assert find_checkpoint(str(tmp_path)).revision != before


@pytest.mark.parametrize(
    ("layer", "fault"),
    [
        (modules.LayerNorm(64), "its modules are Transformer, Pooling, LayerNorm"),
        (modules.Dense(64, 64, use_residual=True), "residual connection"),
        (modules.Dense(64, 8, activation_function=torch.nn.ELU()), "activation of 2_Dense, ELU"),
        (modules.Normalize("token_embeddings"), "works on token_embeddings"),
    ],
)
def test_an_unsupported_module_is_refused(tmp_path, layer, fault):
    with pytest.raises(PivotlabError, match=fault):
        Embedder(miniature(tmp_path, layer), 64)(TEXTS)


def test_modules_are_checked_before_any_weights_are_downloaded(tmp_path, monkeypatch):
    hub, local = like_labse(tmp_path / "hub"), tmp_path / "commit"
    (hub / "onnx").mkdir()
    write_json(hub / "onnx/config.json", read_json(hub / "config.json"))

    def download(repository, allow_patterns, ignore_patterns, **options):
        for path in hub.rglob("*.*"):
            name = path.relative_to(hub).as_posix()
            ignored = ignore_patterns and fnmatch(name, ignore_patterns)
            if not ignored and any(fnmatch(name, pattern) for pattern in allow_patterns):
                (local / name).parent.mkdir(exist_ok=True, parents=True)
                shutil.copyfile(path, local / name)
        return local

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    described = find_checkpoint("nobody/model", weights=False)
    require_supported_pooling(local, described.name)
    assert not list(local.rglob("*.safetensors"))
    fetch_weights(described)
    assert (Embedder(local, 64)(TEXTS) == Embedder(hub, 64)(TEXTS)).all()
    assert not (local / "onnx").exists()


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_weights_in_half_precision_are_read_as_torch_reads_them(tmp_path, precision):
    layer = modules.Dense(5, 3).to(precision)
    layer.save(str(tmp_path))
    assert (
        Weights(tmp_path)["linear.weight"] == layer.linear.weight.detach().float().numpy()
    ).all()
