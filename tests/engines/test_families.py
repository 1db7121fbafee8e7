import math
import re
import shutil

import pytest
import torch
from safetensors.torch import load_file
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from pivotlab.core.errors import PivotlabError
from pivotlab.core.varieties import language_tag
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.checkpoints.families import open_family
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.runtime.checkpoints import find_checkpoint
from tests.commands import refusal
from tests.miniatures import PRETRAINED, pretrained

TAGS = {"nllb": ("eng_Latn", "deu_Latn"), "m2m100": ("en", "de"), "mbart50": ("en_XX", "de_DE")}
TEXTS = ["Good morning", "Yes", "A longer line with 12 words or so", "Why not?"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {
        name: pretrained(name, tmp_path_factory.mktemp(name))
        for name in [*PRETRAINED, "marian-de-en", "marian-en-pt"]
    }


def engine(folder, backend="ctranslate2"):
    return ModelEngine(find_checkpoint(str(folder)), Runtime(backend=backend))


@pytest.mark.parametrize("name", PRETRAINED)
def test_both_back_ends_give_the_same_greedy_output(folders, name):
    jobs = [TranslationJob(TEXTS, "en", "de"), TranslationJob(TEXTS, "fr", "en")]
    fast, plain = (
        engine(folders[name], backend).translate(jobs, Decoding())
        for backend in ("ctranslate2", "transformers")
    )
    assert fast == plain
    assert len({text for result in fast for text in result.texts}) > 2


@pytest.mark.parametrize("name", TAGS)
def test_the_output_is_what_the_models_own_recipe_gives(folders, name):
    source, target = TAGS[name]
    tokenizer = AutoTokenizer.from_pretrained(folders[name], src_lang=source)
    tag = tokenizer.convert_tokens_to_ids(f"__{target}__" if name == "m2m100" else target)
    ids = AutoModelForSeq2SeqLM.from_pretrained(folders[name]).generate(
        **tokenizer("Good morning", return_tensors="pt"),
        forced_bos_token_id=tag,
        forced_eos_token_id=None,
        max_new_tokens=64,  # three for each of 13 pieces, and ten, rounded up to 16
    )[0]
    expected = open_family(folders[name], name).decode(ids.tolist(), "de")
    (result,) = engine(folders[name]).translate(
        [TranslationJob(["Good morning"], "en", "de")], Decoding()
    )
    assert result.texts == [" ".join(expected.split())]
    assert expected


@pytest.mark.parametrize("backend", ["ctranslate2", "transformers"])
@pytest.mark.parametrize(
    ("name", "prefix", "direction"),
    [
        ("madlad", "<2de> ", ("en", "de")),
        ("madlad", "<2zh_Hant> ", ("de", "zh_hant_tw")),
        ("marian", ">>deu<< ", ("en", "de")),
        ("marian-de-en", "", ("de", "en")),
    ],
)
def test_the_output_is_what_the_model_card_gives(folders, name, prefix, direction, backend):
    tokenizer = AutoTokenizer.from_pretrained(folders[name])
    model, expected = AutoModelForSeq2SeqLM.from_pretrained(folders[name]), []
    for text in TEXTS:
        limit = 16 * math.ceil((3 * (len(text) + 1) + 10) / 16)  # each letter is a piece
        inputs = tokenizer(prefix + text, return_tensors="pt")
        (ids,) = model.generate(**inputs, max_new_tokens=limit, forced_eos_token_id=None)
        written = tokenizer.decode(ids, skip_special_tokens=True)
        expected.append(" ".join(re.sub(r"<2\w+>|>>\w+<<", "", written).split()))
    job = TranslationJob(TEXTS, *direction)
    assert engine(folders[name], backend).translate([job], Decoding())[0].texts == expected
    assert len(set(expected)) > 1


@pytest.mark.parametrize(
    ("name", "spelling", "tag"),
    [
        *[("nllb", x, "zho_Hant") for x in ("zho_Hant", "zh-TW", "zh-Hant-HK")],
        *[("nllb", x, "por_Latn") for x in ("pt-BR", "pt-PT")],
        ("nllb", "sr-Cyrl", "srp_Cyrl"),
        ("nllb", "fa-IR", "pes_Arab"),
        ("nllb", "sat_Olck", "sat_Beng"),
        ("m2m100", "nso_Latn", "__ns__"),
        ("m2m100", "nb-NO", "__no__"),
        ("mbart50", "khm_Khmr", "km_KH"),
        ("madlad", "tl-PH", "<2fil>"),
        ("madlad", "fr-CA", "<2fr_CA>"),
        ("madlad", "fr-CH", "<2fr>"),
        ("marian", "sr-Latn", ">>srp_Latn<<"),
        ("marian", "zh-TW", ">>cmn_Hant<<"),
        ("marian-en-pt", "pt-BR", ">>pob<<"),
        ("marian-en-pt", "pt-PT", ">>por<<"),
        ("marian-en-pt", "pt", ">>por<<"),
    ],
)
def test_a_language_gets_the_models_own_tag_for_its_script(folders, name, spelling, tag):
    model, target = engine(folders[name]), language_tag(spelling)
    assert model.serves("en", target)
    framed = sum(model.family.frame((), "en", target), ())
    assert tag in model.family.tokenizer.convert_ids_to_tokens(list(framed))


def test_nllb_serves_all_its_own_languages(folders):
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as CODES

    family = open_family(folders["nllb"], "nllb")
    assert [family.tag(language_tag(code)) for code in CODES] == CODES


def test_unknown_pieces_in_the_output_are_counted(folders, tmp_path):
    model = AutoModelForSeq2SeqLM.from_pretrained(
        folder := shutil.copytree(folders["marian"], tmp_path / "m")
    )
    model.final_logits_bias[0, 1] = 1000
    model.save_pretrained(folder)
    (result,) = engine(folder).translate([TranslationJob(["Oil"], "en", "de")], Decoding())
    assert (result.counts.unknown_output, result.faults[0].unknown_output) == (32, 32)


def test_t5_is_prompted(folders):
    family = open_family(folders["t5"], "t5")
    source, _ = family.frame(family.encode("Hello", "en"), "en", "de")
    tokenizer = AutoTokenizer.from_pretrained(folders["t5"])
    assert list(source) == tokenizer("translate English to German: Hello").input_ids


@pytest.mark.parametrize("name", PRETRAINED)
def test_special_symbols_in_text_are_text(folders, name):
    text = ">>deu<< a <sep> b </s> c <pad> fra_Latn fr_XX __fr__ <2fr>"
    family = open_family(folders[name], name)
    ids = family.encode(text, "en")
    assert not family.special & set(ids)
    assert family.decode(ids, "en") == text


def test_nllb_keeps_quotation_marks_and_unknown_pieces_are_counted(folders):
    family = open_family(folders["nllb"], "nllb")
    assert family.decode(family.encode("“Ready?”", "en"), "en") == '"Ready?"'
    (result,) = engine(folders["nllb"]).translate(
        [TranslationJob(["ab ж"], "en", "de")], Decoding()
    )
    assert (result.counts.unknown_pieces, result.counts.pieces) == (1, 5)


@pytest.mark.parametrize(
    ("name", "source", "target"),
    [
        ("m2m100", "en", "kab"),
        ("mbart50", "mt", "en"),
        ("t5", "hi", "en"),
        ("t5", "de", "fr"),
        *[(name, "en", "sr_latn") for name in ("nllb", "m2m100", "madlad")],
        *[(name, "en", "zh_hant") for name in ("m2m100", "mbart50")],
        ("nllb", "en", "hi_latn"),
        ("madlad", "en", "nl"),
        ("marian", "en", "zh"),
        ("marian-de-en", "fr", "en"),
        ("marian-de-en", "en", "de"),
    ],
)
def test_a_direction_that_the_model_lacks_is_refused(folders, name, source, target):
    with pytest.raises(PivotlabError, match=f"does not translate {source}-{target}"):
        engine(folders[name]).require([("de", "en"), (source, target)])


def test_both_back_ends_agree_on_a_marian_model_whose_padding_was_fine_tuned(folders, tmp_path):
    folder = shutil.copytree(folders["marian"], tmp_path / "tuned")
    model = AutoModelForSeq2SeqLM.from_pretrained(folder)
    model.get_input_embeddings().weight.data[-1] = torch.linspace(-1, 1, model.config.d_model)
    model.save_pretrained(folder)
    jobs = [TranslationJob(TEXTS, "en", "de")]
    tuned = engine(folder, "transformers").translate(jobs, Decoding())
    assert tuned != engine(folders["marian"], "transformers").translate(jobs, Decoding())
    assert engine(folder).translate(jobs, Decoding()) == tuned


def test_a_marian_model_whose_padding_is_not_last_is_not_converted(tmp_path):
    folder = pretrained("marian", tmp_path / "model", pad_token_id=1)
    with pytest.raises(PivotlabError, match="Set the back end to transformers"):
        engine(folder).translate([TranslationJob(TEXTS, "en", "de")], Decoding())


def refusal_of(folder):
    (text := folder.with_name("in.txt")).write_text("Good morning\n")
    return refusal(f"translate {text} --from en --to de --model {folder}")


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("nllb", "model.safetensors"),
        ("nllb", "tokenizer.json"),
        ("nllb", "tokenizer_config.json"),
        ("nllb", "config.json"),
        ("marian", "source.spm"),
        ("marian", "vocab.json"),
    ],
)
def test_a_truncated_file_of_a_model_is_named(folders, tmp_path, name, file):
    path = shutil.copytree(folders[name], tmp_path / "model") / file
    path.write_bytes(path.read_bytes()[:-20])
    assert f"{path} is damaged" in refusal_of(path.parent)


@pytest.mark.parametrize("zipped", [True, False])
def test_truncated_weights_in_either_of_torchs_formats_are_named(folders, tmp_path, zipped):
    folder = shutil.copytree(folders["marian"], tmp_path / "model")
    path, weights = folder / "pytorch_model.bin", folder / "model.safetensors"
    torch.save(load_file(weights), path, _use_new_zipfile_serialization=zipped)
    weights.unlink()
    assert engine(folder).serves("en", "de")
    path.write_bytes(path.read_bytes()[:-2000])
    assert f"{path} is damaged" in refusal_of(folder)


def test_a_missing_shard_of_the_weights_is_named(folders, tmp_path):
    folder = shutil.copytree(folders["nllb"], tmp_path / "model")
    (folder / "model.safetensors").unlink()
    model = AutoModelForSeq2SeqLM.from_pretrained(folders["nllb"])
    model.save_pretrained(folder, max_shard_size="100KB")
    (last := max(folder.glob("model-*.safetensors"))).unlink()
    assert f"{last} is missing" in refusal_of(folder)
