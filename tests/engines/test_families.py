import pytest
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from pivotlab.core.errors import PivotlabError
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.engine import Engine, TranslationJob
from pivotlab.engines.families import open_family
from pivotlab.runtime.checkpoints import find_checkpoint
from tests.miniatures import PRETRAINED, pretrained

TAGS = {"nllb": ("eng_Latn", "deu_Latn"), "m2m100": ("en", "de"), "mbart50": ("en_XX", "de_DE")}
TEXTS = ["Good morning", "Yes", "A longer line with 12 words or so", "Why not?"]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    return {name: pretrained(name, tmp_path_factory.mktemp(name)) for name in PRETRAINED}


def engine(folder, backend="ctranslate2"):
    return Engine(find_checkpoint(str(folder)), Runtime(backend=backend))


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


def test_t5_is_prompted(folders):
    family = open_family(folders["t5"], "t5")
    source, _ = family.frame(family.encode("Hello", "en"), "en", "de")
    tokenizer = AutoTokenizer.from_pretrained(folders["t5"])
    assert list(source) == tokenizer("translate English to German: Hello").input_ids


@pytest.mark.parametrize("name", PRETRAINED)
def test_special_symbols_in_text_are_text(folders, name):
    text = "a <sep> b </s> c <pad> fra_Latn fr_XX __fr__"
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
    [("m2m100", "en", "kab"), ("mbart50", "mt", "en"), ("t5", "hi", "en"), ("t5", "de", "fr")],
)
def test_a_direction_that_the_model_lacks_is_refused(folders, name, source, target):
    with pytest.raises(PivotlabError, match=f"does not translate {source}-{target}"):
        engine(folders[name]).require([("en", "de"), (source, target)])
