from collections import Counter
from itertools import permutations

import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import EC40, LANGUAGES, find_language, language_code
from pivotlab.core.varieties import (
    any_language,
    group_names,
    language_name,
    language_tag,
    script_of,
)
from pivotlab.translation.analysis.features import family_and_script
from pivotlab.translation.corpus.sources import massive
from pivotlab.translation.scoring.metrics.bleu import Bleu
from pivotlab.userfiles.language_table import add_languages


@pytest.mark.parametrize("spelling", ["de", "DE", "deu", "deu_Latn", "de-DE", " german "])
def test_spellings(spelling):
    assert find_language(spelling).code == "de"


def test_no_two_languages_share_a_spelling():
    for row in LANGUAGES.values():
        for spelling in (row.code, row.name, row.flores, row.cldr, *row.aliases.split()):
            assert find_language(spelling) is row


def test_an_unknown_language_is_named():
    with pytest.raises(PivotlabError, match="Unknown language 'Klingon'"):
        find_language("Klingon")


def test_the_table_has_the_papers_balance():
    cells = Counter((LANGUAGES[x].tier, family_and_script(x, "paper")[0]) for x in EC40)
    assert sorted(cells.values()) == [2] * 20


def test_the_share_of_distant_pairs_is_the_papers():
    """Section 6 gives 81% across families and 61% across scripts, of all 1,640 directions."""
    traits = [family_and_script(code, "paper") for code in ("en", *EC40)]
    pairs = list(permutations(traits, 2))
    assert sum(a[0] != b[0] for a, b in pairs) / len(pairs) == pytest.approx(0.81, abs=0.015)
    assert sum(a[1] != b[1] for a, b in pairs) / len(pairs) == pytest.approx(0.61, abs=0.015)


def test_every_language_of_nllb_and_of_massive_has_a_row_of_its_own():
    from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES

    rows = {find_language(tag) for tag in [*FAIRSEQ_LANGUAGE_CODES, "arb_Latn", "min_Arab"]}
    assert len(rows) == len(LANGUAGES) == 204
    assert all(row.name and row.family and len(row.script) == 4 for row in rows)
    assert len(massive.locales()) == 52


@pytest.mark.parametrize(
    ("spelling", "tag", "name", "script"),
    [
        ("zho_Hant", "zh_hant", "Traditional Chinese", "Hant"),
        ("zh-TW", "zh_hant_tw", "Traditional Chinese (Taiwan)", "Hant"),
        ("zh-CN", "zh_cn", "Chinese (China)", "Hans"),
        ("sr-Latn", "sr_latn", "Serbian (Latin)", "Latn"),
        ("srp_Cyrl", "sr_cyrl", "Serbian (Cyrillic)", "Cyrl"),
        ("hi-Latn", "hi_latn", "Hindi (Latin)", "Latn"),
        ("pa-PK", "pa_arab_pk", "Punjabi (Arabic, Pakistan)", "Arab"),
        ("fa-IR", "fa_ir", "Persian (Iran)", "Arab"),
        ("tl-PH", "tl_ph", "Tagalog (Philippines)", "Latn"),
        ("ko-Kore", "ko", "Korean", "Hang"),
        ("GER", "de", "German", "Latn"),
        ("tlh_Latn", "tlh_latn", "tlh_Latn", "Latn"),
    ],
)
def test_script_and_region_are_kept(spelling, tag, name, script):
    assert (language_tag(spelling), language_name(spelling)) == (tag, name)
    assert (language_tag(tag), script_of(spelling)) == (tag, script)


def test_another_script_is_not_taken_for_the_language():
    assert [language_code(x) for x in ("hi-Latn", "pa-PK", "de-train", "en-fra")] == [None] * 4


@pytest.mark.parametrize(
    ("spellings", "names"),
    [
        ("pt-BR pt-PT de-DE", "pt_br pt_pt de"),
        ("de de-CH", "de de_ch"),
        ("de de-DE German de-CH", "de de de de_ch"),
        ("pt pt-BR", "pt pt_br"),
        ("zh-CN zh-TW", "zh zh_hant"),
        ("srp_Cyrl", "sr"),
        ("sr-Cyrl sr-Latn", "sr sr_latn"),
    ],
)
def test_a_region_names_a_group_only_where_it_tells_two_apart(spellings, names):
    assert list(group_names(spellings.split()).values()) == names.split()


def test_a_users_own_code_for_a_listed_language_keeps_its_spellings(tmp_path):
    (tmp_path / "own.csv").write_text("code,name,flores\nkhm,Khmer,khm_Khmr\ngsw,Swiss,deu_Latn\n")
    add_languages(tmp_path / "own.csv")
    assert [language_code(x) for x in ("khm_Khmr", "Khmer", "deu_Latn")] == ["khm", "khm", "de"]


@pytest.mark.parametrize("spelling", ["km", "khm_Khmr", "km-KH", "xyz_Khmr"])
def test_the_bleu_tokeniser_follows_the_script(spelling):
    lines = ["ហាងបើកនៅម៉ោងដប់"]
    assert Bleu(lines, any_language(spelling)).score(lines) == pytest.approx(100)
