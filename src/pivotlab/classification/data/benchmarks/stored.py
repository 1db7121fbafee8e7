"""The translations of XNLI and XCOPA into English that Liu et al. (2025) made and stored.

They let translate-test run on real output of NLLB and of Google Translate, without either engine.
Of XNLI's test set they cover only the first 500 rows, which are the benchmark `xnli-500`.
"""

from collections.abc import Iterator
from dataclasses import replace

from pivotlab.classification.data.benchmarks.choices import xcopa
from pivotlab.classification.data.benchmarks.labelled import NLI
from pivotlab.classification.data.benchmarks.readers import arrow, languages_of, read_rows
from pivotlab.classification.data.examples import Example
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import ENGLISH

_XNLI_ROWS = 500


def xnli_500(split: str, language: str) -> list[Example]:
    """Read the start of XNLI's test set. Rows that share their English premise are one unit."""
    if split != "test":
        return []
    english, rows = (read_rows(f"stored/xnli/{code}", arrow) for code in (ENGLISH, language))
    first_rows: dict[str, int] = {}
    examples = []
    for place, row in enumerate(rows[:_XNLI_ROWS]):
        unit = first_rows.setdefault(english[place]["premise"], place)
        texts = row["premise"], row["hypothesis"]
        examples.append(Example(str(place), texts, NLI[row["label"]], unit=str(unit)))
    return examples


def xnli_500_google(split: str, language: str) -> list[Example]:
    return _xnli_translated("google", xnli_500(split, language), language)


def _xnli_translated(engine: str, originals: list[Example], language: str) -> list[Example]:
    rows = read_rows(f"stored/xnli/{engine}/{language}", arrow)
    _require_same_labels(originals, [NLI[row["label"]] for row in rows], f"XNLI in {language}")
    both = zip(originals, rows, strict=True)
    return [replace(example, texts=(row["premise"], row["hypothesis"])) for example, row in both]


def _xcopa_translated(originals: list[Example], language: str) -> list[Example]:
    rows = read_rows(f"stored/xcopa/nllb/{language}", arrow)
    _require_same_labels(originals, [str(row["label"]) for row in rows], f"XCOPA in {language}")
    return [
        replace(example, texts=(row["premise"],), choices=(row["choice1"], row["choice2"]))
        for example, row in zip(originals, rows, strict=True)
    ]


def _require_same_labels(originals: list[Example], labels: list[str], title: str) -> None:
    """Check the order of the rows, which is all that links a translation to its original."""
    if labels != [example.label for example in originals]:
        raise PivotlabError(f"The stored translations of {title} are of other examples")


def nllb_translations() -> Iterator[tuple[str, str, str]]:
    """Yield each text's language, the text, and NLLB's translation of it."""
    sets = []
    for language in languages_of("stored/xnli/nllb"):
        originals = xnli_500("test", language)
        sets.append((language, originals, _xnli_translated("nllb", originals, language)))
    for language in languages_of("stored/xcopa/nllb"):
        originals = xcopa("test", language)
        sets.append((language, originals, _xcopa_translated(originals, language)))
    for language, originals, translations in sets:
        for original, translation in zip(originals, translations, strict=True):
            for text, english in zip(original.fields, translation.fields, strict=True):
                yield language, text, english


def nllb_languages() -> list[str]:
    return sorted({*languages_of("stored/xnli/nllb"), *languages_of("stored/xcopa/nllb")})
