"""The remedies that train, on a model that translates German and Hindi with English alone."""

import shutil
from dataclasses import replace

import pytest
import sacrebleu

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, read_lines, write_lines
from pivotlab.core.settings import validate
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.jobs import TranslationJob
from pivotlab.engines.model.conventions import match_key
from pivotlab.engines.registry import open_engine
from pivotlab.translation.corpus.building import CorpusSettings
from pivotlab.translation.corpus.layout import read_testset
from pivotlab.translation.remedies.backtranslation import backtranslation
from pivotlab.translation.remedies.baseline import Baseline
from pivotlab.translation.remedies.monolingual import FOLDER, monolingual, own_files
from pivotlab.translation.remedies.multiparallel import multiparallel
from pivotlab.translation.remedies.registry import RemedySettings
from pivotlab.translation.remedies.study import run_remedies
from pivotlab.translation.remedies.validation import halves
from pivotlab.translation.translate import TranslateSettings
from tests.miniatures import SHAPE, TIERS, phrase_lines, train_settings

RECIPE = {"optimizer": "muon", "learning_rate": 0.005, "schedule": "linear", "warmup": 5}
FURTHER = {"share": 0.5, "recipe": RECIPE | {"interval": 100}}
SETTINGS = validate(
    RemedySettings,
    {
        "run": ["backtranslation"],
        "backtranslation": FURTHER
        | {"weak": ["high", "medium"], "lines": 50, "pairs": 800, "steps": [2, 200]},
        "multiparallel": FURTHER | {"lines": 8, "steps": [2]},
    },
    "remedies",
)


@pytest.fixture
def baseline(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = CorpusSettings(sources=("cldr",), tiers=TIERS, valid_pairs=20)
    translate = TranslateSettings(runtime=Runtime(), decoding=Decoding(splitter=None))
    data = shutil.copytree(study, tmp_path / "data")
    return Baseline("tiny", data, None, corpus, train_settings(400), translate)


@pytest.fixture
def pairs_of(baseline, monkeypatch):
    """What a remedy would train on."""
    monkeypatch.setattr(Baseline, "continued", lambda _, name, settings, pairs, cost: pairs)
    return lambda remedy: remedy(getattr(SETTINGS, remedy.__name__), baseline)


def keys(baseline, split):
    texts = read_testset(baseline.data / "testsets", split)
    return {match_key(line) for lines in texts.values() for line in lines}


def chrf(baseline, out, system, source, target):
    references = read_testset(baseline.data / "testsets", "references")[target]
    found = read_lines(out / "translations" / system / f"{source}-{target}.txt")
    return sacrebleu.corpus_chrf(found, [references], word_order=2).score


def test_back_translation_teaches_the_missing_directions_and_validation_picks_its_length(
    baseline, tmp_path
):
    choices = run_remedies(SETTINGS, baseline, tmp_path).set_index(["system", "setting"])
    assert list(choices.index[~choices.chosen]) == [("backtranslation", "2 steps")]
    assert choices.zero_shot["tiny", ""] < 40
    assert choices.real_pairs.sum() == 0
    assert chrf(baseline, tmp_path, "pivot", "de", "hi") > 75
    assert chrf(baseline, tmp_path, "backtranslation", "de", "hi") > 70
    assert chrf(baseline, tmp_path, "backtranslation", "en", "de") > 80
    assert read_json(tmp_path / "models" / "backtranslation" / "pivotlab.json")["steps"] == 200


def test_back_translation_has_real_targets_and_none_that_is_held_out(baseline, pairs_of):
    pairs = pairs_of(backtranslation)
    assert {x[:2] for x in pairs} == {("en", "de"), ("en", "hi"), ("de", "hi"), ("hi", "de")}
    assert not {match_key(x[3]) for x in pairs} & (keys(baseline, "test") | keys(baseline, "valid"))
    corpus = set(read_lines(baseline.data / "corpus" / "train" / "en-de.de"))
    unseen = {x[3] for x in pairs if x[:2] == ("en", "de")}
    assert len(unseen) == 50
    assert not unseen & corpus
    assert {x[3] for x in pairs if x[:2] == ("hi", "de")} <= unseen | corpus


def test_multiparallel_sentences_neither_test_nor_choose(baseline, pairs_of):
    test = read_testset(baseline.data / "testsets", "test")
    spare, choosing = halves(baseline.data / "testsets")
    write_lines(baseline.data / "testsets" / "test" / "de.txt", [*test["de"][1:], spare["de"][0]])
    pairs = pairs_of(multiparallel)
    assert len(pairs) == 8 * 3 * 2
    forbidden = keys(baseline, "test") | {match_key(x) for y in choosing.values() for x in y}
    assert not {match_key(x[3]) for x in pairs} & forbidden


@pytest.mark.slow
def test_a_tag_on_the_decoder_is_learnt_and_stays_out_of_the_output(baseline, tmp_path):
    """The remedy `tags` and the setting `train.data.tag` train the same model."""
    run_remedies(replace(SETTINGS, run=("tags",)), baseline, tmp_path)
    facts = read_json(tmp_path / "models" / "tags" / "pivotlab.json")
    assert facts["tagging"] == {"encoder": None, "decoder": True}
    assert chrf(baseline, tmp_path, "tags", "en", "hi") > 75

    data = replace(baseline.train.data, tag="decoder")
    model = baseline.trained("decoder", SHAPE, data, baseline.train.recipe).checkpoint.folder
    assert digest(model) == digest(tmp_path / "models" / "tags")
    # The encoder's input is the same for both targets, so only the decoder's tag tells them apart.
    references = read_testset(baseline.data / "testsets", "references")
    for backend in ("ctranslate2", "transformers"):
        engine = open_engine(str(model), Runtime(backend=backend))
        for target in ("de", "hi"):
            job = TranslationJob(references["en"], "en", target)
            (found,) = engine.translate([job], Decoding(splitter=None))
            assert sacrebleu.corpus_chrf(found.texts, [references[target]]).score > 70
            assert not any("__" in text for text in found.texts)


def test_a_users_monolingual_file_loses_blank_repeated_and_held_out_lines(baseline):
    own = phrase_lines("de", 5, "own")
    held = read_testset(baseline.data / "testsets", "test")["de"][0]
    write_lines(FOLDER / "German.TXT", ["", *own, held.upper(), own[0], "  "])
    assert {x: sorted(y) for x, y in monolingual(baseline, [], 9).items()} == {"de": sorted(own)}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("fr.txt", b"Bonjour", r"fr\.txt must be"),
        ("de.csv", b"Hallo", r"de\.csv must be"),
        ("de.txt", b"\n \n", "holds no text"),
        ("de.txt", b"Hallo\n" * 9000 + "Tschüss".encode("cp1252"), "not UTF-8"),
    ],
    ids=["language", "ending", "empty", "encoding"],
)
def test_a_monolingual_file_that_cannot_be_used_is_named(
    name, content, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    FOLDER.mkdir(parents=True)
    (FOLDER / name).write_bytes(content)
    with pytest.raises(PivotlabError, match=message):
        own_files(["de"])
