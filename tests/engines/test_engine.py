import shutil
from dataclasses import replace

import pytest
import sacrebleu
from safetensors.torch import load_file, save_file

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_json
from pivotlab.engines.checkpoints import backends, families
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.runtime import cache
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.translation.corpus.layout import read_testset

GREEDY = Decoding(splitter=None)
BACKENDS = pytest.mark.parametrize("backend", ["ctranslate2", "transformers"])


@pytest.fixture
def model(study):
    return study / "models" / "tiny"


@pytest.fixture
def lines(study):
    return read_testset(study / "testsets", "references")


def translate(model, texts, decoding=GREEDY, direction=("en", "de"), **runtime):
    engine = ModelEngine(find_checkpoint(str(model)), Runtime(**runtime))
    return engine.translate([TranslationJob(texts, *direction)], decoding)[0]


@pytest.fixture
def seen(monkeypatch):
    """The batches that reach CTranslate2."""
    batches, real = [], backends.CTranslate2.generate

    def generate(self, new, decoding):
        batches.extend(new)
        return real(self, new, decoding)

    monkeypatch.setattr(backends.CTranslate2, "generate", generate)
    return batches


@BACKENDS
@pytest.mark.parametrize("direction", [("en", "de"), ("en", "hi"), ("hi", "en")])
def test_the_trained_model_translates_held_out_phrases(model, lines, backend, direction):
    beam = replace(GREEDY, beam=4)
    result = translate(model, lines[direction[0]], beam, direction, backend=backend)
    assert sacrebleu.corpus_chrf(result.texts, [lines[direction[1]]], word_order=2).score > 80


@pytest.mark.parametrize("direction", [("en", "de"), ("de", "hi")])
def test_both_back_ends_give_the_same_greedy_output(model, lines, direction):
    texts = lines[direction[0]]
    plain = translate(model, texts, direction=direction, backend="transformers")
    assert translate(model, texts, direction=direction) == plain


def test_each_distinct_input_is_decoded_once_in_order_of_length(model, lines, seen):
    texts = [*lines["en"], "", "  ", *lines["en"]]
    progress = []
    engine = ModelEngine(find_checkpoint(str(model)), Runtime(batch_tokens=64))
    jobs = [TranslationJob(texts, "en", "de"), TranslationJob(texts, "en", "hi")]
    german, _ = engine.translate(jobs, GREEDY, progress.append)
    assert german.texts[30:32] == ["", ""]
    assert german.texts[:30] == german.texts[32:] == translate(model, lines["en"]).texts
    lengths = [len(source) for batch in seen for source in batch.sources][:-30]
    assert len(lengths) == 60
    assert lengths == sorted(lengths)
    assert sum(progress) == 2 * len(texts)


def test_short_inputs_do_not_make_a_batch_of_ever_more_rows(model, seen):
    translate(model, list(map(str, range(12))), batch_tokens=64)
    assert [len(batch.sources) for batch in seen] == [4, 4, 4]


def test_a_batch_that_runs_out_of_memory_is_halved_until_it_fits(model, lines, monkeypatch):
    real, sizes = backends.CTranslate2.generate, []

    def generate(self, batches, decoding):
        for batch in batches:
            sizes.append(len(batch.sources))
            if sizes[-1] > 3:
                raise RuntimeError("CUDA failed with error out of memory")
            yield from real(self, [batch], decoding)

    monkeypatch.setattr(backends.CTranslate2, "generate", generate)
    assert translate(model, lines["en"]) == translate(model, lines["en"], backend="transformers")
    assert max(sizes) > 6


def test_a_gpu_without_cublas_is_told_how_to_get_it(model, monkeypatch):
    monkeypatch.setattr("pivotlab.runtime.hardware.device", lambda: "cuda")
    monkeypatch.setattr("torch.cuda.get_device_name", lambda: "a GPU")
    monkeypatch.setattr("pivotlab.engines.checkpoints.backends._CUBLAS", ("libabsent.so.12",))
    with pytest.raises(PivotlabError, match=r"needs libabsent\.so\.12 .* `make cuda`"):
        translate(model, ["Peru"])


def test_sentences_and_lines_are_translated_one_by_one(model):
    parts = translate(model, ["Spain and Peru.", "Italy and Kenya.", "Japan"]).texts
    result = translate(model, ["Spain and Peru. Italy and Kenya.\nJapan"], Decoding())
    assert result.texts == [f"{parts[0]} {parts[1]}\n{parts[2]}"]
    assert result.counts.sentences == 3


@pytest.mark.parametrize("text", ["Spain and Peru " * 40, "Spain" * 100])
def test_an_overlong_sentence_is_translated_in_parts(model, text):
    counts = translate(model, [text, "Peru"]).counts
    assert (counts.sentences, counts.in_parts) == (2, 1)
    assert counts.pieces > 100


@BACKENDS
def test_endless_output_is_bounded_by_the_source_and_counted(model, tmp_path, backend):
    broken = shutil.copytree(model, tmp_path / "model")
    weights = load_file(broken / "model.safetensors")
    word = families.open_family(model, "").encode("ago", "en")[0]
    weights["final_logits_bias"][0, word] = 1000
    save_file(weights, broken / "model.safetensors")
    result = translate(broken, ["ago", "ago " * 10], backend=backend)
    assert [len(text.split()) for text in result.texts] == [16, 48]
    assert result.counts.cut == 2


@BACKENDS
def test_sampling_follows_its_seed_and_not_what_ran_before(
    model, lines, backend, tmp_path, monkeypatch
):
    engine = ModelEngine(find_checkpoint(str(model)), Runtime(backend=backend, batch_tokens=64))

    def sample(seed, cache):
        monkeypatch.setenv("PIVOTLAB_CACHE", str(tmp_path / cache))
        decoding = replace(GREEDY, top_p=0.95, seed=seed)
        return engine.translate([TranslationJob(lines["de"], "de", "hi")], decoding)[0].texts

    first = sample(1, "one")
    assert sample(2, "one") != first
    assert sample(1, "two") == first


@BACKENDS
def test_a_tiny_nucleus_is_greedy(model, lines, backend):
    narrow = replace(GREEDY, top_p=1e-6)
    assert translate(model, lines["en"], narrow, backend=backend) == translate(model, lines["en"])


def test_an_interrupted_run_redoes_only_the_unfinished_batches(model, lines, seen):
    steps = []

    def interrupt(texts):
        steps.append(texts)
        if len(steps) == 3:
            raise KeyboardInterrupt

    engine = ModelEngine(find_checkpoint(str(model)), Runtime(batch_tokens=32))
    with pytest.raises(KeyboardInterrupt):
        engine.translate([TranslationJob(lines["en"], "en", "de")], GREEDY, interrupt)
    planned = list(seen)
    (partial,) = cache.root().glob("translations/*.partial/*")
    with partial.open("a") as file:
        file.write("[[7, 8")  # as a kill in mid-line leaves it
    seen.clear()
    resumed = translate(model, lines["en"], batch_tokens=32)
    assert seen == planned[3:]
    assert resumed == translate(model, lines["en"])


def test_the_cache_serves_only_the_same_text_model_and_settings(model, seen, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")

    def decodes(*args, **kwargs):
        seen.clear()
        translate(*args, **kwargs)
        return bool(seen)

    assert decodes(model, ["Peru"])
    assert not decodes(copy, ["Peru"])
    assert decodes(model, ["Spain"])
    assert decodes(model, ["Peru"], direction=("en", "hi"))
    assert decodes(model, ["Peru"], replace(GREEDY, beam=2))
    assert decodes(model, ["Peru"], precision="int8")
    weights = load_file(copy / "model.safetensors")
    save_file({name: 2 * weight for name, weight in weights.items()}, copy / "model.safetensors")
    assert decodes(copy, ["Peru"])


def test_a_language_that_the_model_lacks_stops_all_work(model, seen):
    engine = ModelEngine(find_checkpoint(str(model)), Runtime())
    with pytest.raises(PivotlabError, match="does not translate en-fr"):
        engine.translate(
            [TranslationJob(["Peru"], "en", "de"), TranslationJob(["Peru"], "en", "fr")], GREEDY
        )
    assert not seen


def test_a_model_reads_and_writes_its_own_convention(model, tmp_path):
    copy = shutil.copytree(model, tmp_path / "model")
    facts = read_json(copy / "pivotlab.json")
    write_json(copy / "pivotlab.json", facts | {"convention": "moses-split-marks"})
    family = families.open_family(copy, "")
    ids = family.encode("मार्च", "hi")
    assert family.vocabulary.decode(ids) == "मार ् च"
    assert family.decode(ids, "hi") == "मार्च"


def test_a_missing_model_is_named_with_the_way_out():
    with pytest.raises(PivotlabError, match=r"nobody/nothing .* give its folder"):
        find_checkpoint("nobody/nothing")


@pytest.mark.parametrize(
    ("file", "part"),
    [("spm.model", "tokenizer"), ("model.safetensors", "weights"), ("config.json", "config.json")],
)
def test_an_incomplete_model_folder_is_refused(model, tmp_path, file, part):
    copy = shutil.copytree(model, tmp_path / "model", ignore=shutil.ignore_patterns(file))
    with pytest.raises(PivotlabError, match=f"has no {part}"):
        find_checkpoint(str(copy))
