"""Vocabulary shortlists, and sampling within the limits of CTranslate2's GPU kernels."""

import shutil
from dataclasses import replace

import ctranslate2
import numpy as np
import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, write_json
from pivotlab.core.settings import validate
from pivotlab.engines.checkpoints.backends import BACKENDS
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.checkpoints.shards import Request
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.architecture import EOS, PAD
from pivotlab.engines.model.shortlist import read_shortlists, write_shortlists
from pivotlab.engines.model.vocabulary import Tagging, Vocabulary
from pivotlab.runtime import cache
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.remedies.contrastive import Contrastive
from tests.commands import pivotlab
from tests.miniatures import phrase_lines, pretrained

SHORT = Decoding(beam=2, shortlist=True, splitter=None)
ENGINES = {
    "ctranslate2": lambda model: ModelEngine(model, Runtime()),
    "transformers": lambda model: ModelEngine(model, Runtime(backend="transformers")),
    "contrastive": lambda model: Contrastive(model, Runtime(), 0.1),
}


def decode(folder, kind, decoding, target="de"):
    engine = ENGINES[kind](find_checkpoint(str(folder)))
    requests = [Request(engine.family.encode(x, "en"), "en", target) for x in phrase_lines("en", 6)]
    outputs = engine.generate(requests, decoding, lambda share: None)
    return {x for y in requests for x in y.pieces}, [outputs[x] for x in requests]


def test_a_shortlist_drops_only_the_rarest_thousandth_of_tokens(tmp_path):
    write_shortlists(
        tmp_path, {"de": np.array([0, 1, 1990, 7, 2]), "hi": np.array([0, 5, 0, 1, 1])}
    )
    assert read_shortlists(tmp_path) == {"de": [2, 3, 4], "hi": [1, 3, 4]}


def test_training_writes_a_shortlist_from_each_languages_own_text(study):
    model = study / "models" / "tiny"
    vocabulary, shortlists = Vocabulary.read(model), read_shortlists(model)
    assert set(shortlists) == {"en", "de", "hi"}
    for code in ("de", "hi"):
        lines = read_lines(study / "corpus" / "train" / f"en-{code}.{code}")
        tokens = [x for row in vocabulary.encode(lines) for x in row]
        assert set(shortlists[code]) <= set(tokens)
        assert np.isin(tokens, shortlists[code]).mean() >= 0.999


@pytest.mark.parametrize("tagging", [Tagging(), Tagging("source", decoder=True)])
def test_both_back_ends_write_only_shortlisted_and_source_pieces(study, tmp_path, tagging):
    model = shutil.copytree(study / "models" / "tiny", tmp_path / "model")
    Vocabulary.joint(study / "subwords", tagging).write(model, convention="moses")
    half = read_shortlists(model)["de"][::2]
    write_json(model / "shortlists.json", {"de": " ".join(map(str, half)), "hi": "9"})
    outputs = {kind: decode(model, kind, replace(SHORT, beam=1)) for kind in ENGINES}
    assert outputs["ctranslate2"] == outputs["transformers"]
    tags = {Vocabulary.read(model).symbols.index(f"__{x}__") for x in ("en", "de")}
    for source, rows in outputs.values():
        written = {x for row in rows for x in row}
        assert written <= {*half, *source, *tags, EOS, PAD}
        assert written & source - set(half)
    source, free = decode(model, "ctranslate2", replace(SHORT, shortlist=False))
    assert {x for row in free for x in row} - {*half, *source, *tags, EOS, PAD}


def test_a_shortlist_of_everything_changes_nothing(study, tmp_path):
    model = shutil.copytree(study / "models" / "tiny", tmp_path / "model")
    write_shortlists(model, {"de": np.ones(len(Vocabulary.read(model).symbols), int)})
    whole = decode(model, "ctranslate2", replace(SHORT, shortlist=False))
    assert decode(model, "ctranslate2", SHORT) == whole


def test_the_command_keeps_each_target_to_its_own_shortlist(study, tmp_path):
    model = shutil.copytree(study / "models" / "tiny", tmp_path / "model")
    lists = {x: " ".join(map(str, y)) for x, y in read_shortlists(model).items()}
    write_json(model / "shortlists.json", lists | {"hi": lists["de"]})
    (tmp_path / "in.txt").write_text("\n".join(phrase_lines("en", 5)))
    for flag, has_devanagari in (("", True), ("--shortlist", False)):
        out = tmp_path / f"out{flag}.txt"
        pivotlab(
            f"translate {tmp_path}/in.txt --from en --to hi --model {model} --out {out} {flag}"
        )
        assert any("अ" <= x <= "ह" for x in out.read_text()) == has_devanagari


def test_a_model_without_shortlists_says_so_and_translates_as_ever(tmp_path, warnings):
    engine = ENGINES["ctranslate2"](find_checkpoint(str(pretrained("nllb", tmp_path / "nllb"))))
    job = TranslationJob(["A text."], "en", "de")
    plain = engine.translate([job], replace(SHORT, shortlist=False))
    assert engine.translate([job], SHORT) == plain
    assert "has no shortlist" in warnings()


def test_nucleus_sampling_stays_within_the_8192_classes_of_the_gpu_kernel(study, monkeypatch):
    asked, real = [], ctranslate2.Translator.translate_batch

    def spy(self, *args, **options):
        asked.append(options["sampling_topk"])
        return real(self, *args, **options)

    monkeypatch.setattr(ctranslate2.Translator, "translate_batch", spy)
    for shortlist in (False, True):
        decode(study / "models" / "tiny", "ctranslate2", Decoding(top_p=0.8, shortlist=shortlist))
    assert asked
    assert all(1 < k <= 8192 for k in asked)  # 0 would mean the whole vocabulary
    with pytest.raises(PivotlabError, match="8192"):
        validate(Decoding, {"top_p": 0.8, "top_k": 8193}, "sampling")


@pytest.mark.parametrize("kind", ["ctranslate2", "transformers"])
def test_top_k_bounds_what_is_sampled(tmp_path, kind):
    engine = ENGINES[kind](find_checkpoint(str(pretrained("nllb", tmp_path, init_std=0.01))))
    request = Request((5, 6), "en", "de")

    def first_pieces(top_k):
        settings = (Decoding(top_p=1.0, top_k=top_k, seed=seed) for seed in range(12))
        return {engine.generate([request], x, lambda share: None)[request][0] for x in settings}

    assert len(first_pieces(2)) == 2
    assert len(first_pieces(1024)) > 4


@pytest.mark.parametrize("kind", ["ctranslate2", "transformers"])
def test_samples_from_split_batches_are_not_reused_where_the_batches_fit(
    tmp_path, monkeypatch, kind
):
    model, generate = pretrained("nllb", tmp_path / "nllb", init_std=0.01), BACKENDS[kind].generate
    sampling = Decoding(top_p=0.9, max_length_ratio=0.1)

    def cramped(self, batches, decoding):
        for batch in batches:
            if len(batch.sources) > 2:
                raise RuntimeError("CUDA failed with error out of memory")
            yield from generate(self, [batch], decoding)

    expected = decode(model, kind, sampling)
    shutil.rmtree(cache.root() / "translations")
    with monkeypatch.context() as patched:
        patched.setattr(BACKENDS[kind], "generate", cramped)
        assert decode(model, kind, sampling) != expected
    assert decode(model, kind, sampling) == expected
