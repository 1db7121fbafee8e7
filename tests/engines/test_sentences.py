import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import LANGUAGES
from pivotlab.engines.sentences import join_sentences, split_sentences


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
def test_split_and_joined_as_the_language_writes(language, sentences):
    text = ("" if language == "zh" else " ").join(sentences)
    assert split_sentences(text, language, "rules") == sentences
    assert join_sentences(sentences, language) == text


def test_amharic_stops_need_no_space():
    assert split_sentences("ሰላም ነው፡፡ደህና ነኝ።እሺ", "am", "rules") == ["ሰላም ነው፡፡", "ደህና ነኝ።", "እሺ"]


def test_every_language_has_a_splitter():
    for language in LANGUAGES:
        assert len(split_sentences("Aaa bbb? Ccc ddd!", language, "rules")) == 2


@given(st.text('ab .?"“”(¿。।'))
def test_no_character_is_lost(text):
    assert "".join(split_sentences(text, "en", "rules")).replace(" ", "") == text.replace(" ", "")


def test_a_missing_pipeline_is_named():
    with pytest.raises(PivotlabError, match="spacy download xx_absent"):
        split_sentences("Hello.", "en", "xx_absent")
