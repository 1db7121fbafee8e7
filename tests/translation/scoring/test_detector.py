import shutil

import pytest

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_lines
from pivotlab.engines.model.conventions import tokenise
from pivotlab.translation.corpus.layout import CORPUS, read_testset, sides
from pivotlab.translation.scoring.detection.building import (
    DetectorSettings,
    _examples,
    adopt_detector,
    build_detector,
)
from pivotlab.translation.scoring.detection.detector import DETECTOR, WEIGHTS, Detector, FastText
from tests.miniatures import identifier

SETTINGS = DetectorSettings(lines=300)


@pytest.fixture(scope="module")
def run(study, tmp_path_factory):
    folder = tmp_path_factory.mktemp("scored")
    build_detector(SETTINGS, study / "corpus", study / "testsets", folder / "detector")
    return folder


def test_any_text_gets_an_answer(run):
    texts = ["Deutschland und\nvor 3 Wochen", "", " \u2028", "__label__hi Spain and 3 weeks ago"]
    assert FastText(run / "detector" / WEIGHTS, True).languages(texts) == ["de", None, None, "en"]
    assert Detector.read(run / "detector").off_target(texts, "de") == 75
    assert Detector.read(run / "detector").off_target(texts, "de", genuine=texts) is None


@pytest.mark.parametrize("share", [0.5, 0.99999])
def test_a_truncated_model_is_named(run, tmp_path, share):
    weights = (run / "detector" / WEIGHTS).read_bytes()
    (tmp_path / "lid.bin").write_bytes(weights[: int(share * len(weights))])
    with pytest.raises(PivotlabError, match=r"lid\.bin is damaged or incomplete"):
        FastText(tmp_path / "lid.bin", True)


def test_a_language_that_fails_on_its_references_gets_no_rate(study, run, tmp_path):
    sets = shutil.copytree(study / "testsets", tmp_path / "sets")
    shutil.copyfile(sets / "test" / "en.txt", sets / "test" / "de.txt")
    table = build_detector(SETTINGS, study / "corpus", sets, tmp_path / "detector")
    assert DETECTOR.read(tmp_path / "detector")["reliable"] == ["en", "hi"]
    assert table.set_index("language").accuracy["de"] < 5
    assert Detector.read(tmp_path / "detector").off_target(["Deutschland"], "de") is None
    # The same weights: training is repeatable, and it never reads the test set.
    assert digest(tmp_path / "detector" / WEIGHTS) == digest(run / "detector" / WEIGHTS)


def test_it_learns_from_ordinary_text_whatever_the_corpus_convention(tmp_path):
    word = "हिन्दी"
    for path, code in zip(sides(tmp_path / "train", "hi"), ("en", "hi"), strict=True):
        write_lines(path, [tokenise(word, code, "moses-split-marks")])
    assert word not in path.read_text()
    CORPUS.write(tmp_path, pairs={"hi": 1}, convention="moses-split-marks")
    assert f"__label__hi {word}" in _examples(1, tmp_path, {})


def test_a_pretrained_detector_may_use_nllbs_labels(study, tmp_path):
    model = identifier(tmp_path / "lid.bin", ["en", "de", "fr"])
    references = read_testset(study / "testsets", "references")
    table = adopt_detector(str(model), references, tmp_path / "detector")
    assert table.set_index("language").reliable.to_dict() == {"en": True, "de": True, "hi": False}
