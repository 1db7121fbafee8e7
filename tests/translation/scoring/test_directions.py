import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import sacrebleu
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.core.controls import unrelated_lines
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import write_lines
from pivotlab.translation.scoring.directions import ScoreSettings, score_directions
from pivotlab.translation.scoring.metrics.comet import CometSettings
from pivotlab.translation.scoring.user_files import match_files
from tests.miniatures import phrase_lines, subword_model

DIRECTIONS = [("en", "hi"), ("hi", "de"), ("de", "mt"), ("en", "zh")]


@pytest.fixture
def folder(tmp_path):
    """Hypotheses with words left out, a line of another meaning, an empty one and stray spaces."""
    for code in ("en", "de", "hi", "mt", "zh"):
        write_lines(tmp_path / "references" / f"{code}.txt", phrase_lines(code, 30))
    for source, target in DIRECTIONS:
        lines = [x.partition(" ")[2] or x for x in phrase_lines(target, 30)]
        lines[:3] = lines[9], "", f" {lines[2]}  &amp; \t"
        write_lines(tmp_path / "mine" / f"{source}-{target}.txt", lines)
    return tmp_path


def score(folder, **settings):
    files = match_files([folder / "references"], [folder / "mine"], None, (None, None))
    tables = score_directions(ScoreSettings(**settings), files.sets, files.hypotheses, None)
    return tables["directions"].set_index(["system", "src", "tgt"]), tables["signatures"]


def command(folder, hypotheses, target, options):
    arguments = [folder / "references" / f"{target}.txt", "-i", hypotheses, "-w", "8"]
    printed = subprocess.check_output(
        [sys.executable, "-m", "sacrebleu", *arguments, *options.split()],
        env=os.environ | {"SACREBLEU": str(folder)},
    )
    return json.loads(printed)


def test_scores_and_signatures_are_those_of_sacrebleus_command(folder):
    (folder / "models").mkdir()
    pieces = subword_model(folder / "models" / "flores200sacrebleuspm", vocab_size=200)
    table, signatures = score(folder, spbleu=str(pieces))
    assert table.groupby("system").size().to_dict() == {"mine": 4, "copy": 4, "unrelated": 4}
    assert table[["comet", "off_target"]].isna().all(axis=None)
    files = {("mine", *pair): folder / "mine" / f"{'-'.join(pair)}.txt" for pair in DIRECTIONS}
    for key, path in (files | {("copy", "de", "mt"): folder / "references" / "de.txt"}).items():
        options = f"-l {key[1]}-{key[2]} -m bleu chrf --chrf-word-order 2"
        printed = command(folder, path, key[2], options)
        printed.append(command(folder, path, key[2], "-tok flores200"))
        for metric, expected in zip(("bleu", "chrf", "spbleu"), printed, strict=True):
            assert 0 < table.loc[key, metric] == pytest.approx(expected["score"], abs=1e-7)
        assert {x["signature"] for x in printed[:2]} <= set(signatures.signature)


@given(st.integers(2, 300), st.floats(0, 1))
def test_unrelated_gives_every_line_another_one(count, place):
    lines = list(map(str, range(count)))
    others = unrelated_lines(lines, place)
    assert sorted(others) == sorted(lines)
    assert all(a != b for a, b in zip(lines, others, strict=True))


def test_unrelated_is_fluent_text_that_says_something_else(folder):
    table, _ = score(folder)
    references = phrase_lines("de", 30)
    rotations = [references[n:] + references[:n] for n in range(7, 23)]
    scores = [sacrebleu.corpus_chrf(x, [references], word_order=2).score for x in rotations]
    assert table.chrf["unrelated", "hi", "de"] in scores


def test_comet_is_that_of_comet_score_and_empty_where_it_does_not_apply(folder, comet, comet_model):
    table, signatures = score(folder, comet=CometSettings(checkpoint=str(comet_model), reuse=False))
    hypotheses, references = folder / "mine" / "hi-de.txt", folder / "references"
    arguments = ["-s", references / "hi.txt", "-t", hypotheses, "-r", references / "de.txt"]
    arguments += ["--model", comet_model / "checkpoints" / "model.ckpt", "--gpus", "0"]
    arguments += ["--to_json", folder / "comet.json"]
    subprocess.run([Path(comet.python).with_name("comet-score"), *arguments], check=True)
    (rows,) = json.loads((folder / "comet.json").read_text()).values()
    expected = 100 * sum(row["COMET"] for row in rows) / 30
    assert table.comet["mine", "hi", "de"] == pytest.approx(expected, abs=1e-4)
    assert table.comet["mine", "hi", "de"] != pytest.approx(table.comet["copy", "hi", "de"])
    assert {key[1:] for key in table.index[table.comet.isna()]} == {("de", "mt")}
    assert "mt" not in signatures.set_index("metric").targets["comet"].iloc[0].split()


@pytest.mark.parametrize(("precision", "tolerance"), [("float32", 1e-6), ("float16", 1e-4)])
def test_reused_embeddings_change_comet_only_by_rounding(folder, comet_model, precision, tolerance):
    settings = {"checkpoint": str(comet_model), "precision": precision}
    reused, plain = (
        list(score(folder, comet=CometSettings(**settings, reuse=x))[0].comet.dropna() / 100)
        for x in (True, False)
    )
    assert len(plain) > 2
    assert reused == pytest.approx(plain, abs=tolerance)


def test_a_broken_comet_model_ends_in_its_own_message(folder, comet_model):
    broken = shutil.copytree(comet_model, folder / "broken")
    (broken / "hparams.yaml").write_text("class_identifier: nothing\n")
    with pytest.raises(PivotlabError, match=r"(?s)COMET failed.*nothing"):
        score(folder, comet=CometSettings(checkpoint=str(broken)))


def test_without_its_environment_comet_says_how_to_build_it(tmp_path, monkeypatch):
    monkeypatch.setenv("PIVOTLAB_COMET", str(tmp_path))
    with pytest.raises(PivotlabError, match="make comet"):
        ScoreSettings(comet=CometSettings(checkpoint="any")).load_metrics()


def test_the_papers_references_have_their_marks_split(tmp_path):
    write_lines(tmp_path / "references" / "en.txt", ["any"])
    write_lines(tmp_path / "references" / "hi.txt", ["क्यों क्या नहीं"])
    write_lines(tmp_path / "mine" / "en-hi.txt", ["क्यों क्या हाँ"])
    assert score(tmp_path)[0].bleu["mine", "en", "hi"] == 0  # three words hold no 4-gram
    # Seven tokens on each side, of which the last differs.
    by_hand = 100 * (6 / 7 * 5 / 6 * 4 / 5 * 3 / 4) ** (1 / 4)
    table, _ = score(tmp_path, references="retokenised")
    assert table.bleu["mine", "en", "hi"] == pytest.approx(by_hand)


@pytest.mark.parametrize(
    ("name", "lines", "message"),
    [
        ("mine/de-hi.txt", 1, r"hi\.txt has 30 lines, .*de-hi\.txt has 1"),
        ("mine/de-fr.txt", 30, "two of the references' languages"),
        ("mine/ENG_hin.txt", 30, "are the same direction"),
        ("mine/copy/de-hi.txt", 30, "Rename"),
        ("mine/unrelated/de-hi.txt", 30, "Rename"),
        ("references/German.txt", 30, "are both de"),
        ("references/fr.txt", 29, r"fr\.txt has 29"),
    ],
)
def test_a_faulty_folder_is_refused(folder, name, lines, message):
    write_lines(folder / name, ["text"] * lines)
    with pytest.raises(PivotlabError, match=message):
        score(folder)
