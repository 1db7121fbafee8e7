from dataclasses import replace

import pytest

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from pivotlab.core.tables import write_table
from pivotlab.translation.corpus import testsets
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.sources.opus import OpusSettings, opus_sources
from tests.miniatures import TIERS

ENGLISH = [f"house {number}" for number in range(60)]
GERMAN = [f"Haus {number}" for number in range(60)]


@pytest.fixture
def opus(server):
    server.europarl = server.add_corpus("Europarl", "de", ENGLISH[:40], GERMAN[:40])
    server.tatoeba = server.add_corpus("Tatoeba", "de", ENGLISH[30:], GERMAN[30:])
    server.add_corpus("Ubuntu", "de", ["%s file"], ["%s Datei"])
    return OpusSettings(api=server.url("api"))


@pytest.fixture
def build(tmp_path):
    sets = testsets.TestsetSettings(valid="cldr", test="cldr", languages=("de",))
    testsets.build_testsets(sets, tmp_path / "sets")

    def build(opus, name="out", quota=100):
        tiers = TIERS | {"high": quota}
        settings = CorpusSettings(sources=("opus",), tiers=tiers, valid_pairs=2, opus=opus)
        return build_corpus(settings, tmp_path / "sets", tmp_path / name)

    return build


def names(opus, language="de"):
    return [source.name for source in opus_sources(opus, [language])]


def test_the_card_counts_each_sources_pairs_and_words(opus, build, tmp_path):
    columns = ["source", "read", "pairs", "english_words", "words"]
    assert build(opus)["sources"][columns].to_numpy().tolist() == [
        ["OPUS/Europarl", 40, 40, 80, 80],
        ["OPUS/Tatoeba", 30, 20, 40, 40],
    ]
    card = (tmp_path / "out" / "README.md").read_text()
    assert "| de | German | 100 | 60 | 120 | 120 | OPUS/Europarl, OPUS/Tatoeba |" in card
    assert "| OPUS/Tatoeba | CC BY 2.0 FR | 30 | 20 | 40 | 40 |" in card


def test_the_saved_list_builds_the_same_corpus_without_the_api(
    server, opus, build, tmp_path, monkeypatch
):
    write_table(tmp_path / "sources.csv", build(opus, "first", 25)["sources"])
    assert len(read_lines(tmp_path / "first" / "train" / "en-de.de")) == 25
    server.faults["api"], saved = [503] * 99, replace(opus, saved=str(tmp_path / "sources.csv"))
    monkeypatch.setenv("PIVOTLAB_CACHE", str(tmp_path / "another"))
    build(saved, "second", 25)
    assert digest(tmp_path / "first" / "train") == digest(tmp_path / "second" / "train")

    server.add_corpus("Tatoeba", "de", ["changed"], ["geändert"])
    monkeypatch.setenv("PIVOTLAB_CACHE", str(tmp_path / "a third"))
    with pytest.raises(PivotlabError, match="not the pinned file"):
        build(saved, "third")


def test_corpora_can_be_chosen_and_excluded(opus):
    assert names(replace(opus, exclude=("europarl",))) == ["OPUS/Tatoeba"]
    assert names(replace(opus, corpora={"de": ("ubuntu",)})) == ["OPUS/Ubuntu"]
    with pytest.raises(PivotlabError, match=r"no Ubunto for en-de\. It offers: Europarl, Tat"):
        names(replace(opus, corpora={"de": ("Tatoeba", "Ubunto")}))


def test_norwegian_is_found_under_both_its_codes(server, opus):
    server.add_corpus("Tatoeba", "nb", ["yes"], ["ja"])
    server.add_corpus("WikiMatrix", "no", ["no"], ["nei"])
    pairs = [pair for source in opus_sources(opus, ["no"]) for pair in source.pairs]
    assert pairs == [("yes", "ja"), ("no", "nei")]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (b"", "lists no corpora"),
        (b'{"corpora": []}', "lists no corpora"),
        (b"<h1>Down for maintenance</h1>", "is not JSON"),
        (503, "status 503"),
        ("cut", "broke off"),
    ],
)
def test_a_bad_answer_is_retried_and_never_kept(server, opus, fault, reason):
    server.faults["api"] = [fault] * 5
    with pytest.raises(PivotlabError, match=reason):
        names(opus)
    assert names(opus) == ["OPUS/Europarl", "OPUS/Tatoeba"]
    server.requests.clear()
    assert len(names(opus)) == 2
    assert not server.requests


@pytest.mark.parametrize("fault", [b"", b"<h1>Oops</h1>", 503, "cut"])
def test_a_failed_download_loses_none_of_the_others(server, opus, fault):
    server.faults[server.tatoeba] = [fault] * 5
    with pytest.raises(PivotlabError, match=r"Cannot download .*Tatoeba"):
        names(opus)
    assert [len(list(source.pairs)) for source in opus_sources(opus, ["de"])] == [40, 30]
    assert [name for name, _ in server.requests].count(server.europarl) == 1


def test_misaligned_files_are_named_and_can_be_excluded(server, opus, build):
    server.add_corpus("TED2020", "de", ENGLISH[:3], GERMAN[:2])
    with pytest.raises(PivotlabError, match=r"TED2020.de-en.en has 3 lines, .*de-en.de has 2"):
        build(opus)
    server.requests.clear()
    assert build(replace(opus, exclude=("TED2020",)), "again")["corpus"].pairs.tolist() == [60]
    assert not server.requests
