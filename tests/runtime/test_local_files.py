from pathlib import Path

import pytest

from pivotlab.core.files import read_json, write_json, write_text
from pivotlab.runtime.local_files import local_digests, watch, watch_new_files

pytestmark = pytest.mark.usefixtures("in_tmp_path")

SWITCH = Path("inputs/watched/switch.json")


def recorded(section, settings):
    watch({section: settings})
    return local_digests({section: settings})[section]


def test_nothing_is_watched_that_is_remote_or_that_dvc_sees_anyway():
    write_text(Path("inputs/tasks/en.csv"), "text")
    write_text(Path("data/mine/checked"), "")
    settings = {"files": {"train": "inputs/tasks/en.csv", "text": "data"}, "x": ["owner/model", 3]}
    assert recorded("tasks", settings) == {}
    assert read_json(SWITCH) == {"watched": []}


def test_a_folder_that_appears_after_it_was_named_is_watched_from_the_next_stage_on():
    assert recorded("encoders", {"english": "models/new"}) == {}
    write_text(Path("models/new/model.safetensors"), "weights")
    watch_new_files({"encoders": {"english": "models/new"}})
    assert read_json(SWITCH)["watched"]


def test_engine_files_that_name_each_other_are_followed_once():
    write_json(Path("inputs/engines/a.yaml"), {"routes": {"de": "b.yaml"}})
    write_json(Path("inputs/engines/b.yaml"), {"routes": {"de": "a.yaml", "fr": "../../model"}})
    write_text(Path("model/model.safetensors"), "weights")
    found = recorded("translate_tasks", {"engine": "inputs/engines/a.yaml"})
    assert [Path(name).resolve() for name in found] == [Path("model").resolve()]


def test_a_comet_checkpoint_stands_for_its_description_and_its_local_encoder_too():
    write_text(Path("comet/checkpoints/model.ckpt"), "weights")
    write_text(Path("comet/hparams.yaml"), "pretrained_model: encoder")
    write_text(Path("encoder/tokenizer.json"), "{}")
    found = recorded("score", {"comet": {"checkpoint": "comet/checkpoints/model.ckpt"}})
    assert set(found) == {"comet/checkpoints/model.ckpt", "comet/hparams.yaml", "encoder"}


def test_weights_that_have_not_changed_are_not_read_again(monkeypatch):
    write_text(Path("model/model.safetensors"), "weights")
    first = recorded("encoders", {"english": "model"})
    monkeypatch.setattr("pivotlab.core.digests.file_digest", pytest.fail)
    assert recorded("encoders", {"english": "model"}) == first
