import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import EC40, ENGLISH, LANGUAGES
from pivotlab.core.settings import read_params
from pivotlab.engines.decoding import Decoding
from pivotlab.engines.text.sentences import join_sentences, split_sentences
from tests.conftest import ROOT

SPLITTERS = pytest.mark.parametrize("splitter", ["punctuation", "rules"])


@pytest.mark.parametrize(
    ("language", "sentences"),
    [
        ("en", ["We left early.", "Nobody noticed."]),
        ("en", ["Dr. Smith paid 3.5 dollars.", '"Why?"', "(Nobody knew.)"]),
        ("de", ["Er kam am 3. März.", "„Wirklich?“"]),
        ("es", ["Hola.", "¿Qué tal?"]),
        ("zh", ["他付了3.5元。", "她说：“好。”", "“为什么？”", "没人知道。"]),
        ("hi", ["हम जल्दी निकले।", "किसी ने नहीं देखा।"]),
        ("ar", ["لماذا؟", "لا أحد يعرف."]),
        ("am", ["ሰላም ነው።", "ደህና ነኝ፡፡", "አመሰግናለሁ።"]),
        ("kab", ["Azul.", "Amek tellam?"]),
    ],
)
@SPLITTERS
def test_split_and_joined_as_the_language_writes(language, sentences, splitter):
    text = ("" if language == "zh" else " ").join(sentences)
    assert split_sentences(text, language, splitter) == sentences
    assert join_sentences(sentences, language) == text


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Der Laden besteht seit 1998.| Er schließt bald."),
        ("de", "Das gilt z. B. ab dem 3. Oktober.| Wir sehen uns."),
        ("cs", "Přijedu 3. ledna."),
        ("hu", "A 2. Emeleten lakom."),
        ("fi", "tulen 3. tammikuuta"),
        ("en", "I have 3.| You have none."),
        ("en", '"Why?" he asked.| J. R. Smith, of the U.S. Navy, knew.'),
        ("en", "great shoes.| would buy again!| thanks"),
        ("gu", "દુકાન ખુલ્લી છે.| અમે જઈએ છીએ."),
        ("ka", "მაღაზია ღიაა.| ჩვენ მივდივართ."),
        ("el", "Τι κάνεις;| Είμαι καλά."),
        ("en", "One thing; Another thing."),
        ("he", "החנות פתוחה.\u200f| אנחנו הולכים."),
        ("zh_hant", "太好了!|我們走吧。"),
        ("fr", "Il a dit « oui. »| Elle est partie."),
        ("km", "ហាងបើក។| យើងទៅ។"),
        ("th", "อาหารอร่อยมากครับ| พนักงานบริการดี และราคาไม่แพง"),
        ("th", "เวลา 11.00 น. ตามเวลาท้องถิ่น"),
    ],
)
def test_punctuation_ends_sentences_where_the_bars_are(language, text):
    found = split_sentences(text.replace("|", ""), language, "punctuation")
    assert found == [sentence.strip() for sentence in text.split("|")]


@SPLITTERS
def test_amharic_stops_need_no_space(splitter):
    assert split_sentences("ሰላም ነው፡፡ደህና ነኝ።እሺ", "am", splitter) == ["ሰላም ነው፡፡", "ደህና ነኝ።", "እሺ"]


def test_every_language_has_a_splitter():
    for language in LANGUAGES:
        assert len(split_sentences("Aaa bbb? Ccc ddd!", language, "punctuation")) == 2
    for language in (ENGLISH, *EC40, "ja", "ko", "th", "vi", "zh", "zh_hant", "pt_br"):
        assert len(split_sentences("Aaa bbb? Ccc ddd!", language, "rules")) == 2


@SPLITTERS
@given(st.text('aB3 .?"“”(¿。।'))
def test_no_character_is_lost(splitter, text):
    assert "".join(split_sentences(text, "en", splitter)).replace(" ", "") == text.replace(" ", "")


def test_punctuation_is_the_default_and_the_paper_profile_splits_with_spacy():
    assert Decoding().splitter == "punctuation"
    paper = read_params(ROOT / "params.yaml")["paper"]["translate_tasks"]
    assert paper["beam"]["splitter"] == paper["sampling"]["splitter"] == "rules"


def test_a_missing_pipeline_is_named():
    with pytest.raises(PivotlabError, match="spacy download xx_absent"):
        split_sentences("Hello.", "en", "xx_absent")
