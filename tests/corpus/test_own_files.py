import zipfile

import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, write_lines
from pivotlab.corpus import testsets
from pivotlab.corpus.building import CorpusSettings, build_corpus
from pivotlab.corpus.layout import CORPUS
from pivotlab.corpus.sources.own_files import own_sources
from pivotlab.userfiles.language_table import add_languages
from tests.conftest import ROOT
from tests.miniatures import TIERS

PAIRS = [('"Yes', '"Ja'), ("a & b", "a und b")]
TMX = """<?xml version="1.0" encoding="{}"?>
<tmx version="1.4"><header srclang="en-US"/><body>
<tu><tuv xml:lang="DE-de"><seg>"Ja</seg></tuv><tuv xml:lang="en-US"><seg>"Yes</seg></tuv></tu>
<tu><tuv xml:lang="en"><seg>untranslated</seg></tuv></tu>
<tu><tuv lang="EN"><note>A note</note><seg><bpt i="1">&lt;b></bpt>a<ept i="1">&lt;/b></ept> &amp; b\
</seg></tuv><tuv lang="DE"><seg>a <hi>und</hi> b</seg></tuv></tu>
</body></tmx>"""


def read(folder, files, language="de"):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return [pair for source in own_sources(folder, [language], "") for pair in source.pairs]


@pytest.mark.parametrize(
    "files",
    [
        {"a.en": '"Yes\na & b\n', "a.de": '"Ja\na und b\n', ".DS_Store": b"\xff"},
        {"in/a.v2.ENG": '\ufeff"Yes\r\na & b', "in/a.v2.deu_Latn": '"Ja\r\na und b\r\n'},
        {"news.de-en.tsv": '"Ja\t"Yes\n\t\na und b\ta & b\n'},
        {"en_de.TSV": '"Yes\t"Ja\t\na & b\ta und b\t\n'},
        {"a.tsv": 'My pairs\n\nkey\tGerman\tEN\n1\t"Ja\t"Yes\n2\ta und b\ta & b\n'},
        {"a.tsv": 'id\tde\ten\n1\t"Ja\t"Yes\n2\ta und b\ta & b\n'},
        {"a.tmx": TMX.format("utf-8")},
        {"a.tmx": TMX.format("utf-16").encode("utf-16")},
    ],
)
def test_every_format_gives_the_same_pairs(tmp_path, files):
    assert read(tmp_path, files) == PAIRS


def test_a_moses_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "de-en.txt.zip", "w") as archive:
        archive.writestr("Books.de-en.de", "eins\u2028zwei\n")
        archive.writestr("Books.de-en.en", "one\rtwo\n")
    assert read(tmp_path, {}) == [("one\rtwo", "eins\u2028zwei")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no parallel text"),
        ({"a.de": "Ja\n"}, "has no counterpart"),
        ({"a.en": "1\n2\n3\n", "a.de": "1\n2\n"}, r"a\.en has 3 lines, .*a\.de has 2"),
        ({"a.tsv": "Yes\tJa\n"}, "Cannot tell the languages"),
        ({"en-de.tsv": "Yes\tJa\nNo;Nein\n"}, "line 2: 1 tab-separated fields"),
        ({"en-de.zip": "not a zip"}, "not a zip file"),
        ({"a.tmx": TMX.format("utf-8")[:-9]}, "not well-formed"),
    ],
)
def test_a_faulty_file_is_named(tmp_path, files, message):
    with pytest.raises(PivotlabError, match=message):
        read(tmp_path, files)


def test_a_real_translation_memory():
    folder = ROOT.parent / "shared" / "samples" / "mozilla-l10n" / "mt"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/samples")
    units = (folder / "mt_pontoon.tmx").read_text().count("</tu>")
    assert len(read(folder, {}, "mt")) == units > 0


def build(folder, language, source, english, other):
    for code in ("en", language):
        for split in ("valid", "test"):
            write_lines(folder / "given" / split / f"{code}.txt", [f"{split} क्यों {code}"])
    write_lines(folder / "files" / f"en-{language}.en", english)
    write_lines(folder / "files" / f"en-{language}.{language}", other)
    given = {"valid": "files", "test": "files", "folder": str(folder / "given")}
    sets = testsets.TestsetSettings(languages=(language,), **given)
    testsets.build_testsets(sets, folder / "sets")
    settings = CorpusSettings(sources=(source,), tiers=TIERS, folder=str(folder / "files"))
    return build_corpus(settings, folder / "sets", folder / "out")["corpus"]


def test_a_language_of_the_users_own(tmp_path):
    write_lines(tmp_path / "languages.csv", ["code,name,tier", "fo,Faroese,low"])
    add_languages(tmp_path / "languages.csv")
    table = build(tmp_path, "fo", "files", ["Good day!", "Test क्यों en"], ["Góðan dag!", "a b c"])
    assert table[["quota", "pairs", "held_out"]].to_numpy().tolist() == [[100, 1, 1]]
    assert read_lines(tmp_path / "out" / "train" / "en-fo.fo") == ["Góðan dag !"]


def test_the_released_files_are_not_tokenised_again_and_set_the_convention(tmp_path):
    build(tmp_path, "hi", "ec40", ["why @-@ not"], ["क ् यों नहीं"])
    assert CORPUS.read(tmp_path / "out")["convention"] == "moses-split-marks"
    assert read_lines(tmp_path / "out" / "train" / "en-hi.en") == ["why @-@ not"]
    assert read_lines(tmp_path / "out" / "valid" / "en-hi.hi") == ["valid क ् यों hi"]


@pytest.mark.parametrize(
    "saved",
    [
        '"Go."\t"Geh."\nSay "no".\tNein.\n',
        '"""Go."""\t"""Geh."""\n"Say ""no""."\tNein.\n',
        '"en"\t"de"\n"""Go."""\t"""Geh."""\n"Say ""no""."\t"Nein."\n',
    ],
)
def test_a_spreadsheets_quotation_marks_go_and_the_texts_own_stay(tmp_path, saved):
    (tmp_path / "en-de.tsv").write_text(saved)
    (source,) = own_sources(tmp_path, ["de"], "")
    assert list(source.pairs) == [('"Go."', '"Geh."'), ('Say "no".', "Nein.")]
