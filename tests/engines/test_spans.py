"""What must come through any engine unchanged. The engines here are functions."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.api import PivotlabError, Translator
from pivotlab.core.files import read_lines, write_lines
from pivotlab.engines.checkpoints.families import Ec40
from pivotlab.engines.text.spans import find_spans

LINE = "Hi {user}, see <b>https://example.org/a?lang=en</b> 🙂"


def through(function, *texts):
    """Return the translations, and all that the engine was shown."""
    seen = []

    def engine(texts, source, target):
        seen.extend(texts)
        return list(map(function, texts))

    try:
        return Translator(engine).translate(texts, "en", "de"), seen
    except PivotlabError as error:  # some got no translation
        return error.texts, seen


def letters_only(text):
    return " ".join(re.findall("[A-Z]+", text.upper()))


@pytest.mark.parametrize(
    ("text", "shown", "expected"),
    [
        (LINE, ["Hi [1], see [2]"], "HI {user}, SEE <b>https://example.org/a?lang=en</b> 🙂"),
        ("A <i>big</i> dog.", ["A [1] big [2] dog."], "A <i>BIG</i> DOG."),
        ("<p>One.</p><p>Two.</p>", ["One.", "Two."], "<p>ONE. </p><p>TWO.</p>"),
        ("As [1] says, %s is 5%d", ["As [1] says, [2] is 5%d"], "AS [1] SAYS, %s IS 5%D"),
        ("Write to a.b@c.org.", ["Write to [1]."], "WRITE TO a.b@c.org."),
        ("👨‍👩‍👧 Hello! 🇩🇪 Bye", ["Hello!", "Bye"], "👨‍👩‍👧 HELLO! 🇩🇪 BYE"),
        ("if a <b and c> d", ["if a <b and c> d"], "IF A <B AND C> D"),
    ],
)
def test_the_engine_sees_numbers_in_place_of_spans(text, shown, expected, warnings):
    assert through(str.upper, text) == ([expected], shown)
    assert "placeholder" not in warnings()


def test_a_span_may_move_but_tags_keep_their_order():
    def swapped(text):
        return text.translate(str.maketrans("12", "21"))

    assert through(swapped, "give {a} to {b}")[0] == ["give {b} to {a}"]
    assert through(swapped, "a <i>b</i> c")[0] == ["a <i>b</i> c"]


def test_a_sentence_whose_spans_are_lost_is_translated_around_them_and_named(warnings):
    found, _ = through(letters_only, "Fine", LINE)
    assert found[1] == "HI {user}, SEE <b>https://example.org/a?lang=en</b> 🙂"
    assert "lost a placeholder, tag or address in the engine; check them (text 2)" in warnings()


def test_a_line_without_words_is_returned_as_it_is():
    lines = ["👍", "-", "12:30", " 1  2 ", "https://example.org", "<br/>"]
    assert through(letters_only, *lines) == (lines, [])


def test_a_sentence_without_a_translation_is_an_error_that_holds_the_other_translations():
    translator = Translator(lambda texts, *_: [x.upper() * ("one" not in x) for x in texts])
    with pytest.raises(PivotlabError, match=r"1 of 4 sentences got no .*\(text 2\)") as caught:
        translator.translate(["Four.", "Two. Not one. Three."], "en", "de")
    assert (caught.value.texts, caught.value.indices) == (["FOUR.", "TWO. Not one. THREE."], [1])


@pytest.mark.parametrize(
    "specifier",
    ["%.1f%%", "%2$s", "%-10s", "%05d", "%1$,.2f", "%(n)6.2f", "%ld", "%@", "{0:>8.2f}", "%{name}"],
)
def test_a_format_specifier_comes_through(specifier):
    found, seen = through(str.upper, f"Saved {specifier} of %2$s")
    assert (found, seen) == ([f"SAVED {specifier} OF %2$s"], ["Saved [1] of [2]"])


@pytest.mark.parametrize("text", ["50% off", "50 %off", "a 5%discount", "100% sure, 20 % faster"])
def test_a_percentage_is_no_format_specifier(text):
    assert through(str.upper, text)[1] == [text]


DOCUMENT = ["Steps", "  - first step  ", "\tsecond", "", "```py", "  print('hi')", "", "```", "end"]
IN_CAPITALS = ["STEPS", "  - FIRST STEP  ", "\tSECOND", *DOCUMENT[3:-1], "END"]


def test_indentation_and_fenced_code_are_kept_in_a_text_a_file_and_a_cell(monkeypatch):
    monkeypatch.setattr("pivotlab.api.translator.CHUNK", 6)  # which ends inside the code
    translator = Translator(lambda texts, *_: [letters_only(text) for text in texts])
    assert translator.translate(["\n".join(DOCUMENT)], "en", "de") == ["\n".join(IN_CAPITALS)]
    write_lines(Path("in.md"), DOCUMENT)
    translator.translate_file("in.md", "out.md", to="de", source="en")
    assert read_lines(Path("out.md")) == IN_CAPITALS
    pd.DataFrame({"text": ["\n".join(DOCUMENT[1:])]}).to_csv("in.csv", index=False)
    translator.translate_file("in.csv", "out.jsonl", to="de", source="en")
    assert json.loads(Path("out.jsonl").read_text()) == {"text": "\n".join(IN_CAPITALS[1:])}


def test_a_fence_that_is_never_closed_keeps_nothing_from_being_translated():
    assert through(str.upper, "one\n```\ntwo")[0] == ["ONE\n```\nTWO"]


@given(
    st.lists(st.sampled_from(["ab", "Cd", " ", ". ", "{x}", "<i>", "🙂", "[1]", "\n", "\ufffc"]))
)
def test_no_span_line_or_letter_is_ever_lost(parts):
    text = "".join(parts)
    for function in (str.upper, letters_only, lambda x: ""):
        (found,), _ = through(function, text)
        assert "".join(find_spans(found)) == "".join(find_spans(text))
        assert found.count("\n") == text.count("\n")
        assert re.findall("[A-Z]", found.upper()) == re.findall("[A-Z]", text.upper())


def test_a_model_reads_no_more_of_a_long_run_of_marks_than_of_a_short_one(study, monkeypatch):
    read, real = [], Ec40.encode
    monkeypatch.setattr(Ec40, "encode", lambda *x: read.append(len(x[1])) or real(*x))
    translator = Translator(study / "models" / "tiny")
    assert translator.translate(["Peru" + "!" * 20_000], "en", "de") == ["Peru" + "!" * 20_000]
    assert read == [4]
    translator.translate(["Peru" + "!?" * 10_000], "en", "de")
    assert max(read) < 1000


@pytest.mark.parametrize("reply", [None, "one text", ["too", "many"], [3]])
def test_a_function_must_return_a_string_for_each_text(reply):
    with pytest.raises(PivotlabError, match="must return a list of as many strings"):
        Translator(lambda *_: reply).translate(["Hello"], "en", "de")


def test_a_function_is_told_the_script_and_not_the_region():
    def name(texts, source, target):
        return [f"{source} {target}"] * len(texts)

    assert Translator(name).translate(["Hello"], "eng_Latn", "zh-TW") == ["en zh-Hant"]
