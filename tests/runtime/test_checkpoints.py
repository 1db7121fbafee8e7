import logging
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file

from pivotlab.runtime.checkpoints import find_checkpoint


@pytest.mark.parametrize("terminal", [False, True])
def test_a_download_is_named_once_and_has_bars_only_in_a_terminal(
    terminal, tmp_path, monkeypatch, caplog
):
    bars = []

    def download(repository, allow_patterns, tqdm_class, **options):
        bars.append(tqdm_class is not None)
        if allow_patterns == ["model*.safetensors"]:
            save_file({"weight": np.zeros(2)}, tmp_path / "model.safetensors")
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with caplog.at_level(logging.INFO, "pivotlab"):
        for _ in range(2):
            find_checkpoint("nobody/model")
    assert caplog.messages == ["Downloading nobody/model"]
    assert bars == [False, terminal, False, False]
