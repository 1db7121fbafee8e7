"""Run in COMET's environment: write a real RegressionMetric on a tiny XLM-R with fresh weights."""

import string
import sys
from pathlib import Path

import pytorch_lightning as lightning
import tokenizers
import torch
import transformers as hf
import yaml
from comet.models import RegressionMetric

folder = Path(sys.argv[1])
symbols = ["<s>", "<pad>", "</s>", "<unk>", "▁", *string.ascii_letters, *string.digits, "<mask>"]
pieces = tokenizers.Tokenizer(tokenizers.models.Unigram([(x, -1.0) for x in symbols], unk_id=3))
pieces.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
pieces.post_processor = tokenizers.processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
hf.XLMRobertaTokenizerFast(tokenizer_object=pieces).save_pretrained(folder / "encoder")
shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2}
hf.XLMRobertaConfig(
    vocab_size=len(symbols), intermediate_size=32, initializer_range=0.5, **shape
).save_pretrained(folder / "encoder")

torch.manual_seed(0)
model = RegressionMetric(
    pretrained_model=str(folder / "encoder"), hidden_sizes=[16], load_pretrained_weights=False
)
if sys.argv[2:]:  # the hub id under which the encoder is served
    model.hparams.pretrained_model = sys.argv[2]
(folder / "checkpoints").mkdir()
state = {"state_dict": model.state_dict(), "hyper_parameters": dict(model.hparams)}
state["pytorch-lightning_version"] = lightning.__version__
torch.save(state, folder / "checkpoints" / "model.ckpt")
(folder / "hparams.yaml").write_text(yaml.safe_dump(dict(model.hparams)))
