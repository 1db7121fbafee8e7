import random
import zipfile

import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, write_lines
from pivotlab.translation.corpus import testsets
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.layout import CORPUS
from pivotlab.translation.corpus.sources.own_files import own_sources
from pivotlab.userfiles.language_table import add_languages
from tests.conftest import ROOT
from tests.miniatures import TIERS, phrase_lines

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
        {"a.en": '"Yes\na & b\n\n \n', "a.de": '"Ja\na und b\n'},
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


@pytest.mark.parametrize(
    "files",
    [
        {"a.de": "Ja\n", "a.fr": "Oui\n"},
        {"news.de-fr.tsv": "Ja\tOui\n"},
        {"a.tsv": "German\tFrench\nJa\tOui\n"},
        {"de-fr.txt.zip": "never opened"},
        {"a.tmx": TMX.format("utf-8").replace('"en', '"fr').replace('"EN', '"FR')},
    ],
)
def test_a_corpus_without_english_is_refused_for_that(tmp_path, files):
    with pytest.raises(PivotlabError, match=r"de-fr\. Training data must be English-centric"):
        read(tmp_path, files)


ENGLISH, HINDI, GERMAN = (phrase_lines(code, 120) for code in ("en", "hi", "de"))


def text(*columns):
    return "".join("\t".join(row) + "\n" for row in zip(*columns, strict=True))


@pytest.mark.parametrize(
    ("files", "language", "message"),
    [
        ({"a.en": text(HINDI), "a.hi": text(ENGLISH)}, "hi", r"in \S+a\.hi, and .* in \S+a\.en"),
        ({"en-de.tsv": text(GERMAN, ENGLISH)}, "de", r"in the de side of \S+en-de\.tsv"),
    ],
)
def test_sides_that_are_swapped_are_refused(tmp_path, files, language, message):
    with pytest.raises(PivotlabError, match=f"English seems to be {message}"):
        read(tmp_path, files, language)


@pytest.mark.parametrize(
    ("english", "hindi", "words"),
    [
        (["यह मेरा घर है।"], ["This is the house where I live."], "English seems to be in"),
        (GERMAN, HINDI, "a.en does not seem to be English"),
        (ENGLISH, random.Random(0).sample(HINDI, len(HINDI)), "seem not to be aligned"),
        (ENGLISH, [HINDI[0].encode().decode("latin-1"), *HINDI[1:]], "a.hi has mojibake"),
        ([x.replace("an", "an@@ ") for x in ENGLISH], HINDI, "a.en has subword marks"),
    ],
)
def test_a_corpus_that_looks_wrong_is_warned_of(tmp_path, warnings, english, hindi, words):
    read(tmp_path, {"a.en": text(english), "a.hi": text(hindi)}, "hi")
    assert words in warnings()


def test_a_good_corpus_gets_no_warning(tmp_path, warnings):
    assert len(read(tmp_path, {"a.en": text(ENGLISH), "a.hi": text(HINDI)}, "hi")) == 120
    assert warnings() == ""


def test_the_users_own_test_set_is_checked_too(tmp_path):
    for split in ("valid", "test"):
        write_lines(tmp_path / split / "en.txt", HINDI)
        write_lines(tmp_path / split / "hi.txt", [*ENGLISH, ""])
    sets = testsets.TestsetSettings(
        valid="files", test="files", folder=str(tmp_path), languages=("hi",)
    )
    with pytest.raises(PivotlabError, match=r"English seems to be in \S+hi\.txt"):
        testsets.build_testsets(sets, tmp_path / "sets")


def test_a_real_translation_memory():
    folder = ROOT.parent / "shared" / "samples" / "mozilla-l10n" / "mt"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/samples")
    units = (folder / "mt_pontoon.tmx").read_text().count("</tu>")
    assert len(read(folder, {}, "mt")) == units > 0


def build(folder, language, source, english, other, **options):
    for code in ("en", language):
        for split in ("valid", "test"):
            write_lines(folder / "given" / split / f"{code}.txt", [f"{split} क्यों {code}"])
    write_lines(folder / "files" / f"en-{language}.en", english)
    write_lines(folder / "files" / f"en-{language}.{language}", other)
    given = {"valid": "files", "test": "files", "folder": str(folder / "given")}
    sets = testsets.TestsetSettings(languages=(language,), **given)
    testsets.build_testsets(sets, folder / "sets")
    settings = CorpusSettings(
        sources=(source,), tiers=TIERS, folder=str(folder / "files"), **options
    )
    return build_corpus(settings, folder / "sets", folder / "out")["corpus"]


def test_a_language_of_the_users_own(tmp_path):
    write_lines(tmp_path / "languages.csv", ["code,name,tier", "fo,Faroese,low"])
    add_languages(tmp_path / "languages.csv")
    table = build(tmp_path, "fo", "files", ["Good day!", "Test क्यों en"], ["Góðan dag!", "a b c"])
    assert table[["quota", "pairs", "held_out"]].to_numpy().tolist() == [[100, 1, 1]]
    assert read_lines(tmp_path / "out" / "train" / "en-fo.fo") == ["Góðan dag !"]


def test_a_language_is_cleaned_again_when_its_script_is_corrected(tmp_path):
    """Counted by its spaces, the second Chinese line is too short for its English side."""
    english, chinese = ["Hello", "I like to eat rice"], ["你好", "我很喜欢吃米饭"]
    kept = {}
    for script in ("Latn", "Hans"):
        write_lines(tmp_path / "languages.csv", ["code,tier,script", f"mine,low,{script}"])
        add_languages(tmp_path / "languages.csv")
        kept[script] = build(tmp_path / script, "mine", "files", english, chinese).pairs[0]
    assert kept == {"Latn": 1, "Hans": 2}


@pytest.mark.parametrize(
    ("source", "given", "stored"),
    [
        ("files", "Tom &amp; Ann&#39;s", "Tom & Ann 's"),
        ("files", "Tom &amp;amp; Ann&#x27;s", "Tom & Ann 's"),
        ("files", "Tom & amp ; Ann&nbsp;Lee", "Tom & Ann Lee"),
        ("files", "R&D; a&copy", "R & D ; a & copy"),
        ("ec40", "Tom & amp ; Ann &apos;s&#10;", "Tom & Ann 's"),
    ],
)
def test_html_entities_are_decoded(tmp_path, source, given, stored):
    build(tmp_path, "de", source, [given], ["Tom und Ann"], length_ratio=None)
    assert read_lines(tmp_path / "out" / "train" / "en-de.en") == [stored]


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
