import shutil

import pytest

from pivotlab.classification.learners.stand_ins import stand_in
from pivotlab.classification.roles import (
    EncoderSettings,
    open_encoders,
    pin_encoders,
)
from pivotlab.core.errors import PivotlabError

NAMES = {"deberta": "nobody/deberta"}


def choose(settings, model):
    return pin_encoders(settings, model, "demo")


def test_a_stand_in_is_marked_and_only_where_allowed(caplog):
    folder = str(stand_in("xlmr").folder)
    allowed = EncoderSettings(multilingual=folder, english=folder, names=NAMES, stand_ins=True)
    chosen = choose(allowed, "DeBERTa")
    assert open_encoders(chosen["english"])["english"][0].name == "deberta-stand-in"
    fixed = open_encoders(chosen["fixed"])  # `model` leaves the gap's pair alone
    assert [fixed[x][0].name for x in ("multilingual", "gap", "gap-monolingual")] == [folder] * 3
    assert "dvc repro --force --downstream encoders@demo" in caplog.text
    with pytest.raises(PivotlabError, match="robertaa is not a folder"):
        choose(allowed, "robertaa")
    strict = EncoderSettings(multilingual=folder, english=folder, names=NAMES)
    with pytest.raises(PivotlabError, match=r"nobody/deberta .* give its folder"):
        choose(strict, "deberta")


def test_the_pipeline_refuses_a_model_that_is_no_encoder(tmp_path):
    folder = shutil.copytree(stand_in("xlmr").folder, tmp_path / "model")
    (folder / "config.json").write_text('{"model_type": "llama"}')
    settings = EncoderSettings(multilingual=str(folder), english=str(folder))
    with pytest.raises(PivotlabError, match="decoder-only"):
        choose(settings, "default")


def test_a_folder_that_changed_after_it_was_chosen_is_refused(tmp_path):
    folder = shutil.copytree(stand_in("xlmr").folder, tmp_path / "model")
    settings = EncoderSettings(multilingual=str(folder), english=str(folder))
    chosen = choose(settings, "default")
    shutil.copyfile(stand_in("deberta").folder / "config.json", folder / "config.json")
    with pytest.raises(PivotlabError, match="has changed"):
        open_encoders(chosen["english"])
