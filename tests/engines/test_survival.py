"""The check of numbers, placeholders and language, which is the same for every kind of engine."""

from pathlib import Path

import pytest
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.api import Translator, evaluate
from pivotlab.core.files import write_lines

FRENCH = "Le chat dort sur le canapé."
GERMAN = "Die Katze schläft auf dem Sofa."


def translate(text, translation, target="de", remedy=None):
    def engine(texts, source, target):
        return ["Gut." if x in ("Fine.", "Gut.") else translation for x in texts]

    source = "hi" if remedy else "en"
    Translator(engine, split=False, remedy=remedy).translate(["Fine.", text], source, target)


@pytest.mark.parametrize("remedy", [None, "pivot"])
@pytest.mark.parametrize(
    ("text", "translation"),
    [
        ("Wait 12 hours.", "Warte 21 Stunden."),
        ("It has 5² m of room.", "Es hat 52 m Platz."),
        ("Take 2.5 mg.", "Nimm 25 mg."),
        ("Take 0.05 mg.", "Nimm 0,5 mg."),
        ("Pay 2,500 euros.", "Zahle 250 Euro."),
        ("It opened in 1987.", "Es wurde eröffnet."),
    ],
)
def test_a_line_whose_number_has_changed_is_named(warnings, text, translation, remedy):
    translate(text, translation, remedy=remedy)
    assert "1 of 2 texts lost or changed a number; check them (text 2)" in warnings()


@pytest.mark.parametrize(
    ("text", "translation", "target"),
    [
        ("Pay 2,500 euros.", "Zahle 2.500 Euro.", "de"),
        ("Pay 2,500 euros.", "२५०० यूरो दें।", "hi"),
        ("Pay 2,500.50 euros.", "ادفع ٢٬٥٠٠٫٥٠ يورو.", "ar"),
        ("Wait 2 hours.", "Warte zwei Stunden.", "de"),
        ("Wait two hours.", "Warte 2 Stunden.", "de"),
        ("Come at 5:30 pm on 3/7/2020.", "Komm am 07.03.2020 um 17.30 Uhr.", "de"),
        ("It has 25 million people.", "它有2500万人。", "zh"),
    ],
)
def test_a_number_that_is_only_written_differently_is_no_change(
    warnings, text, translation, target
):
    translate(text, translation, target)
    assert "number" not in warnings()


@given(st.integers(1, 10**10), st.sampled_from(["de", "fr", "hi", "ru", "ar_EG", "bn", "fa"]))
def test_any_number_survives_in_any_locales_format_and_its_neighbour_does_not(number, locale):
    from pivotlab.engines.text.survival import has_changed_numbers

    text = f"Pay {format_decimal(number, locale='en')} now"
    for paid in (number, number + 1):
        written = format_decimal(paid, locale=locale, numbering_system="default")
        assert has_changed_numbers(text, f"Zahle {written} jetzt") == (paid != number)


def test_an_answer_in_another_language_is_counted_and_named(warnings):
    translate("The cat sleeps on the sofa.", GERMAN)
    translate("The cat sleeps on the sofa.", FRENCH, target="ti")  # which cannot be identified
    assert warnings() == ""
    translate("The cat sleeps on the sofa.", FRENCH)
    assert "1 of 2 texts seem to have come back in another language (text 2)" in warnings()


def test_evaluate_names_the_lines_too(warnings):
    write_lines(Path("refs/en.txt"), ["The cat sleeps on the sofa.", "Wait 12 hours, {name}."])
    write_lines(Path("refs/de.txt"), [GERMAN, "Warte 12 Stunden, {name}."])

    def engine(texts, source, target):
        wrong = [FRENCH, "Warte 21 Stunden."]
        return wrong if target == "de" else ["The cat is asleep.", "Wait 12 hours, {name}."]

    evaluate(engine, "refs", "out")
    assert "another language (en-de line 1)" in warnings()
    assert "a number; check them (en-de line 2)" in warnings()
    assert "in the engine; check them (en-de line 2)" in warnings()
