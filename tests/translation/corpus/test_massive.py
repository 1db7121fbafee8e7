import hashlib
import io
import json
import re
import tarfile
from pathlib import Path

import pytest

from pivotlab.classification.data.benchmarks.settings import TaskSettings
from pivotlab.classification.data.splits import TaskSplit
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, write_lines
from pivotlab.core.settings import read_params
from pivotlab.pipeline.profile import check_profile, read_profile
from pivotlab.runtime.downloads import Pin
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.workers import JobSettings
from pivotlab.translation.corpus.building import CorpusSettings, build_corpus
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.corpus.sources import massive
from pivotlab.translation.corpus.testsets import TestsetSettings as Settings
from pivotlab.translation.corpus.testsets import build_testsets
from tests.conftest import ROOT
from tests.miniatures import read_all

ROWS = {"train": 40, "dev": 6, "test": 8}
LOCALES = {"en-US": "wake", "de-DE": "weck", "nb-NO": "vekk"}
COPY = Path("inputs/massive/1.1/data")


def lines(locale):
    """German's rows come in another order, and it has the same text for ids 0 and 1."""
    partitions = [name for name, count in ROWS.items() for _ in range(count)]
    rows = [
        {"id": str(n), "partition": name, "intent": f"intent{n % 3}"}
        | {"utt": f"{LOCALES[locale]} {max(n, int(locale == 'de-DE'))}"}
        for n, name in enumerate(partitions)
    ]
    return list(map(json.dumps, rows[::-1] if locale == "de-DE" else rows))


@pytest.fixture(autouse=True)
def archive(server, tmp_path, monkeypatch):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as file:
        for locale in LOCALES:
            body, member = "\n".join(lines(locale)).encode(), f"1.1/data/{locale}.jsonl"
            info = tarfile.TarInfo(member)
            info.size = len(body)
            file.addfile(info, io.BytesIO(body))
    server.files["massive"] = body = packed.getvalue()
    pin = Pin(server.url("massive"), hashlib.sha256(body).hexdigest())
    monkeypatch.setattr(massive, "ARCHIVE", pin)
    monkeypatch.setattr(massive, "ROWS", ROWS)
    use_cluster(JobSettings(workers=1))  # further processes would not see the smaller ROWS
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def copy():
    for locale in LOCALES:
        write_lines(COPY / f"{locale}.jsonl", lines(locale))


def corpus():
    settings = Settings(valid="massive", test="massive", languages=("de", "no"))
    build_testsets(settings, Path("testsets"))
    tiers = dict.fromkeys(("high", "medium", "low", "extremely_low"), 100)
    corpus_settings = CorpusSettings(
        sources=("massive",), tiers=tiers, massive=massive.MassiveSettings(labelled=5)
    )
    build_corpus(corpus_settings, Path("testsets"), Path("corpus"))
    return Path("corpus/README.md").read_text()


def test_the_archive_is_fetched_once_and_its_languages_line_up_by_id(server):
    assert "the copy in" not in corpus()
    test = read_testset(Path("testsets"), "test")
    assert [test[code][0] for code in ("en", "de", "no")] == ["wake 46", "weck 46", "vekk 46"]
    assert read_testset(Path("testsets"), "valid")["de"][0] == "weck 40"
    assert len(server.requests) == 1


@pytest.mark.usefixtures("copy")
def test_a_copy_takes_its_place_and_the_data_card_says_so(server):
    card = corpus()
    assert "the copy in inputs/massive" in card
    assert "share English lines" in card
    assert server.requests == []


def test_the_corpus_has_no_labelled_example_in_any_language():
    corpus()
    methods = ("translate-train-official", "translate-test-official")
    task = TaskSettings(languages=("de", "no"), methods=methods, train=5)
    _, splits, _ = read_all({"massive": task})
    labelled = {x.texts[0] for split in splits if split.split == "train" for x in splits[split]}
    trained = {line for path in Path("corpus/train").iterdir() for line in read_lines(path)}
    assert len(labelled) == 3 * 5
    assert not labelled & trained
    assert len(read_lines(Path("corpus/train/en-no.no"))) == 35
    assert len(read_lines(Path("corpus/train/en-de.de"))) == 34  # and not id 1, the same as id 0
    assert splits[TaskSplit("massive", "test", "de", "official")][0].texts == ("wake 46",)


@pytest.mark.usefixtures("copy")
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (None, "has no files called de-DE.jsonl"),
        (lambda x: x[:-1], "has 8 test, 6 dev, 39 train rows, where MASSIVE 1.1 has 40 train"),
        (lambda x: [*x[:-1], x[-1][:20]], "line 54, is not a JSON object"),
        (lambda x: [*x, x[0].replace("test", "train")], "partitions must not overlap"),
        (lambda x: [x[0].replace("intent2", "other"), *x[1:]], "not parallel to the English"),
    ],
)
def test_a_faulty_copy_is_named(change, message):
    (path := COPY / "de-DE.jsonl").unlink()
    if change:
        write_lines(path, change(lines("de-DE")))
    with pytest.raises(PivotlabError, match=re.escape(message)):
        massive.require_languages(["de"])


def test_a_cut_archive_is_refused(server):
    server.files["massive"] = server.files["massive"][:-50]
    with pytest.raises(PivotlabError, match="checksum"):
        massive.require_languages(["de"])


@pytest.mark.usefixtures("copy")
def test_the_first_stage_refuses_a_leak_or_a_missing_locale():
    params = read_params(ROOT / "params.yaml")
    with pytest.raises(PivotlabError, match=r"no files called fr-FR\.jsonl"):
        check_profile(read_profile(params, "small"))
    params["small"]["tasks"]["massive"]["train"] += 1
    profile = read_profile(params, "small")
    with pytest.raises(PivotlabError, match="human translations of the labelled examples"):
        profile.classification.check("default", profile.engine_study)
