"""Run this in COMET's environment: `build FOLDER` writes a checkpoint, `score FOLDER` uses it.

The checkpoint is a real RegressionMetric on pretrained XLM-R base, with an untrained head.
"""

import json
import sys
from pathlib import Path

import pytorch_lightning as lightning
import torch
import yaml
from comet import load_from_checkpoint
from comet.models import RegressionMetric

action, folder = sys.argv[1], Path(sys.argv[2])
weights = folder / "checkpoints" / "model.ckpt"
if action == "build":
    torch.manual_seed(0)
    model = RegressionMetric(pretrained_model="FacebookAI/xlm-roberta-base")
    state = {"state_dict": model.state_dict(), "hyper_parameters": dict(model.hparams)}
    weights.parent.mkdir()
    torch.save(state | {"pytorch-lightning_version": lightning.__version__}, weights)
    (folder / "hparams.yaml").write_text(yaml.safe_dump(dict(model.hparams)))
else:
    model, gpus = load_from_checkpoint(str(weights)), int(torch.cuda.is_available())
    directions = json.load(sys.stdin)
    print(
        json.dumps(
            [model.predict(x, 16, gpus, progress_bar=False).system_score for x in directions]
        )
    )
