import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacremoses import MosesPunctNormalizer, MosesTokenizer

from pivotlab.engines.model.conventions import detokenise, in_study_script, normalise, tokenise


@pytest.mark.parametrize(
    ("language", "text", "tokens"),
    [
        ("en", "A well-known A & co, isn't it?", "A well @-@ known A & co , isn 't it ?"),
        ("hi", "क्यों नहीं", "क्यों नहीं"),
        ("hi", "यह पेड़ है।", "यह पेड़ है ।"),
        ("kn", "5 ಕಿಲೋಮೀಟರ್\u200cಗಳು", "5 ಕಿಲೋಮೀಟರ್\u200cಗಳು"),
        ("ar", "نعم، لماذا؟", "نعم ، لماذا ؟"),
        ("am", "ሰላም ነው።", "ሰላም ነው ።"),
    ],
)
def test_through_moses_and_back(language, text, tokens):
    assert tokenise(text, language) == tokens
    assert detokenise(tokens, language) == text


def test_punctuation_and_unusual_spaces_are_normalised():
    assert tokenise("“Ready?”\u2028Go\x85now", "en") == '" Ready ? " Go now'


@given(st.text("ab1 \xa0()%:;`'\"„“”‚‘’´–—…«».,?!º"), st.sampled_from(["en", "de", "fr", "cs"]))
def test_the_normaliser_is_that_of_sacremoses(text, language):
    plain = MosesPunctNormalizer(language).normalize(" ".join(text.split()))
    assert normalise(text, language) == plain


@pytest.mark.parametrize("language", ["en", "de", "fr", "cs"])
def test_no_rule_of_the_normaliser_is_passed_over(language):
    moses = MosesPunctNormalizer(language)
    for mark in {x for pattern, _ in moses.substitutions for x in pattern if not x.isspace()}:
        for text in (f"a{mark}b", f"1 {mark} {mark}{mark}2", f"a.{mark} b,{mark}"):
            assert normalise(text, language) == moses.normalize(text)


MOSES = {code: MosesTokenizer(code) for code in ("en", "fr", "hi", "zh")}


@given(st.text("aZé1٣ क्ष中ሀب_,-'"), st.sampled_from(list(MOSES)))
def test_the_tokeniser_is_that_of_sacremoses(text, language):
    options = {"aggressive_dash_splits": True, "escape": False, "return_str": True}
    plain = MOSES[language].tokenize(normalise(text, language), **options)
    assert tokenise(text, language) == plain


def test_the_released_convention_splits_marks_and_rejoins_them():
    assert tokenise("क्यों", "hi", "moses-split-marks") == "क ् यों"
    assert detokenise("क ् यों", "hi", "moses-split-marks") == "क्यों"


def test_only_serbian_is_transliterated():
    assert in_study_script("Љубав, џеп и Ђорђе", "sr") == "Ljubav, džep i Đorđe"
    assert in_study_script("Любовь", "ru") == "Любовь"


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("क ् यों", "क्यों"),
        ("अर ् थात ् 12 km", "अर्थात् 12 km"),
        ("सत ् @-@ चित ् ( sat )", "सत्-चित् (sat)"),
    ],
)
def test_a_split_mark_joins_only_what_can_continue_its_word(tokens, text):
    assert detokenise(tokens, "hi", "moses-split-marks") == text
