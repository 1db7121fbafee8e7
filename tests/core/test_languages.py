from collections import Counter
from itertools import permutations

import pytest

from pivotlab.analysis.translation.features import family_and_script
from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import EC40, LANGUAGES, find_language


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
