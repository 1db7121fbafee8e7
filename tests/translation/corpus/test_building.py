from dataclasses import replace

import pytest
import sentencepiece as spm

from pivotlab.core.files import read_lines
from pivotlab.core.languages import EC40
from pivotlab.engines.model.conventions import match_key
from pivotlab.translation.corpus import testsets
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.layout import CORPUS, read_testset, sides
from pivotlab.translation.corpus.sources import phrases, public
from pivotlab.translation.corpus.subwords import SubwordSettings, temperature_sample
from tests.miniatures import TIERS

SETTINGS = CorpusSettings(sources=("cldr",), tiers=TIERS | {"high": 200})


def keys(*paths):
    return {match_key(line) for path in paths for line in read_lines(path)}


@pytest.fixture
def sets(tmp_path):
    settings = testsets.TestsetSettings(valid="cldr", test="cldr", languages=("de", "oc"))
    testsets.build_testsets(settings, tmp_path / "sets")
    return tmp_path / "sets"


def test_a_language_without_validation_text_has_pairs_held_out(sets, tmp_path):
    (sets / "valid" / "oc.txt").unlink()
    table = build_corpus(replace(SETTINGS, valid_pairs=30), sets, tmp_path / "out")["corpus"]
    assert table.pairs.tolist() == [200, 100]
    held_out = sides(tmp_path / "out" / "valid", "oc")
    assert len(read_lines(held_out[0])) > 0
    assert not keys(*held_out) & keys(*(tmp_path / "out" / "train").iterdir())


def test_the_filter_that_removed_most_is_named(sets, tmp_path, warnings):
    build_corpus(replace(SETTINGS, length_ratio=1.0), sets, tmp_path / "out")
    assert "pairs in oc. The filter `length_ratio` removed most" in warnings()


def test_a_changed_test_set_or_setting_is_never_served_from_the_cache(sets, tmp_path):
    def build(name, settings=SETTINGS):
        build_corpus(settings, sets, tmp_path / name)
        return read_lines(tmp_path / name / "train" / "en-de.de")

    first = build("first")
    assert build("seeded", replace(SETTINGS, seed=2)) != first
    with (sets / "test" / "de.txt").open("a") as file:
        file.write(first[0] + "\n")
    assert first[0] not in build("leaky")


def test_the_papers_tiers_hold_for_its_two_short_languages():
    tiers = {"high": 5_000_000, "medium": 1_000_000, "low": 100_000, "extremely_low": 50_000}
    paper = replace(SETTINGS, tiers=tiers, quotas={"ha": 334_000, "kab": 18_448})
    assert sum(map(paper.quota, EC40)) == 60_802_448
    assert paper.tier_by_size("ha", 334_000) == "medium"
    assert paper.tier_by_size("kab", 18_448) == "extremely_low"
    assert paper.tier_by_size("de", 120_000) == "low"


def test_subwords_are_learnt_on_a_temperature_sample(tmp_path):
    (tmp_path / "train").mkdir()
    for language, size in {"de": 320, "is": 10}.items():
        for path in sides(tmp_path / "train", language):
            path.write_text(f"{path.name}\n" * size)
    CORPUS.write(tmp_path, pairs={"de": 320, "is": 10})
    lines = list(temperature_sample(tmp_path, SubwordSettings(size=9, sample_pairs=75)))
    # 32 times the pairs is twice the share at temperature 5
    assert [lines.count(x) for x in ("en-de.de", "en-de.en", "en-is.is")] == [50, 50, 25]


def test_text_never_encodes_to_a_tag(study):
    model = spm.SentencePieceProcessor(model_file=str(study / "subwords" / "spm.model"))
    assert model.is_control(model.piece_to_id("__de__"))
    assert not any(map(model.is_control, model.encode("__de__ </s> <s>")))


def test_a_meaning_in_two_languages():
    meaning = [("country", "DE", 0), ("amount", "length-kilometer", 5), ("offset", "week", -3)]
    assert phrases.render(meaning, "en") == "Germany, 5 kilometers, and 3 weeks ago"
    assert phrases.render(meaning, "de") == "Deutschland, 5 Kilometer und vor 3 Wochen"


@pytest.mark.usefixtures("mirror")
def test_flores_and_ntrex(tmp_path):
    testsets.build_testsets(testsets.TestsetSettings(valid="ntrex", test="flores"), tmp_path)
    valid, test = read_testset(tmp_path, "valid"), read_testset(tmp_path, "test")
    assert [len(lines) for lines in test.values()] == [2009] * 41
    assert {len(lines) for lines in valid.values()} == {1997}
    assert set(test) - set(valid) == {"ast", "kab", "oc"}
    assert not any("а" <= letter <= "я" for line in test["sr"] for letter in line)
    assert not any(line.endswith("\r") for line in valid["de"])


@pytest.mark.usefixtures("mirror")
@pytest.mark.parametrize(
    ("source", "language", "count"),
    [
        (public.tatoeba, "pl", 10_099),
        (public.tatoeba, "ar", 9642),
        (public.tatoeba, "sr", 6656 + 1580),
        (public.tico19, "pt", 2100),
        (public.tico19, "de", 0),
        (public.hornmt, "ti", 2030),
    ],
)
def test_public_corpora(source, language, count):
    assert sum(1 for part in source(language) for _ in part.pairs) == count
