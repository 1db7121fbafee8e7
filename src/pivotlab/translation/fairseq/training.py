"""Training one model with `fairseq-train` as the EC40 authors did, and importing the result."""

import json
import math
import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines, write_json
from pivotlab.engines.model.architecture import Architecture
from pivotlab.engines.model.layout import SUBWORD_MODEL
from pivotlab.engines.model.shortlist import write_shortlists
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime import hardware
from pivotlab.runtime.cache import cached
from pivotlab.runtime.console import progress
from pivotlab.runtime.environments import Environment, find_environment
from pivotlab.training.curves import Point
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.corpus.layout import CORPUS
from pivotlab.translation.fairseq.exporting import DICTIONARY, FAIRSEQ_DATA, export_fairseq
from pivotlab.translation.fairseq.importing import import_fairseq
from pivotlab.translation.train.settings import DataSettings

_NEVER = 10**9  # an interval in epochs that never ends: validate and save by updates only
_FIXED_FLAGS = f"""
    --task translation_multi_simple_epoch --encoder-langtok tgt --sampling-method temperature
    --arch transformer_vaswani_wmt_en_de_big --share-all-embeddings --layernorm-embedding
    --encoder-normalize-before --decoder-normalize-before
    --criterion label_smoothed_cross_entropy --optimizer adam --weight-decay 0
    --skip-invalid-size-inputs-valid-test --best-checkpoint-metric nll_loss
    --validate-interval {_NEVER} --save-interval {_NEVER} --no-epoch-checkpoints
    --keep-interval-updates 1 --log-format json
"""
_PRECISION_FLAGS = {"float32": [], "float16": ["--fp16"], "bfloat16": ["--bf16"]}


def fairseq_environment() -> Environment:
    return find_environment("fairseq", "fairseq")


def train_with_fairseq(
    name: str,
    shape: Architecture,
    data: DataSettings,
    recipe: OptimizerSettings,
    corpus: Path,
    subwords: Path,
) -> Path:
    """Train a model and return its cache entry: `model/`, `curve.json`, checkpoint and log."""
    from pivotlab.translation.train.batches import read_directions, subword_counts

    environment = fairseq_environment()
    gpus = hardware.gpus()
    hardware.announced_device()
    precision = recipe.precision
    if precision == "auto":
        precision = "float16" if gpus else "float32"  # the EC40 authors used float16 on GPUs
    binary = cached(
        "fairseq-data",
        export_fairseq.__module__,
        [corpus, subwords],
        lambda folder: export_fairseq(corpus, subwords, folder, shape.positions),
    )
    manifest = FAIRSEQ_DATA.read(binary)
    flags = arguments(shape, data, recipe, max(gpus, 1))
    flags += ["--langs", manifest["langs"], "--lang-pairs", manifest["lang_pairs"]]
    flags += _PRECISION_FLAGS[precision]
    if not gpus:
        flags += ["--cpu", "--num-workers", "0"]

    def build(folder: Path) -> None:
        command = [environment.python, "-I", "-m", "fairseq_cli.train", str(binary), *flags]
        log = folder / "fairseq.log"
        _run([*command, "--save-dir", str(folder)], log, f"Training {name}", data.steps)
        curve = _curve(log)
        best = min(curve, key=lambda point: point["valid_loss"])
        shutil.rmtree(folder / "model", ignore_errors=True)
        import_fairseq(
            folder / "checkpoint_best.pt",
            binary / DICTIONARY,
            binary / SUBWORD_MODEL,
            out=folder / "model",
            convention=manifest["convention"],
            lang_dict=None,
            precision=precision,
            steps=curve[-1]["step"],
            best_step=best["step"],
            valid_loss=best["valid_loss"],
        )
        languages = CORPUS.read(corpus)["pairs"]
        vocabulary = Vocabulary.joint(subwords)
        directions, _ = read_directions(corpus / "train", languages, vocabulary, shape.positions)
        write_shortlists(folder / "model", subword_counts(directions))
        write_json(folder / "curve.json", curve)
        for path in set(folder.glob("checkpoint*.pt")) - {folder / "checkpoint_best.pt"}:
            path.unlink()

    inputs = [flags, binary.name, environment.libraries, hardware.device()]
    return cached("models", __name__, inputs, build, resumes=True)


def arguments(
    shape: Architecture, data: DataSettings, recipe: OptimizerSettings, gpus: int
) -> list[str]:
    """Return the training flags. `--max-tokens` is per GPU and counts the padded longer side."""
    values: dict[str, object] = {
        "sampling-temperature": data.temperature,
        "label-smoothing": data.label_smoothing,
        "max-update": data.steps,
        "max-tokens": max(shape.positions, data.batch_tokens // (data.accumulate * gpus)),
        "update-freq": data.accumulate,
        "seed": data.seed,
        "lr": recipe.learning_rate,
        "warmup-updates": recipe.warmup,
        "adam-betas": recipe.betas,
        "adam-eps": recipe.epsilon,
        "clip-norm": recipe.clip_norm or 0,
        "patience": recipe.patience or -1,
        "save-interval-updates": recipe.interval,
        "log-interval": math.gcd(recipe.interval, data.steps, 100),
        "dropout": shape.dropout,
        "attention-dropout": shape.dropout,
        "max-source-positions": shape.positions,
        "max-target-positions": shape.positions,
    }
    for side, layers in (("encoder", shape.encoder_layers), ("decoder", shape.decoder_layers)):
        values |= {
            f"{side}-layers": layers,
            f"{side}-embed-dim": shape.width,
            f"{side}-ffn-embed-dim": shape.feed_forward,
            f"{side}-attention-heads": shape.heads,
        }
    if recipe.schedule == "linear":
        values |= {"lr-scheduler": "polynomial_decay", "total-num-update": data.steps}
    else:
        values["lr-scheduler"] = "inverse_sqrt"
    flags = _FIXED_FLAGS.split()
    for name, value in values.items():
        flags += [f"--{name}", str(value)]
    return flags


def _run(command: list[str], log: Path, title: str, steps: int) -> None:
    # To resume, fairseq must unpickle the checkpoint that it wrote itself.
    variables = os.environ | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"}
    with (
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=variables
        ) as process,
        log.open("a", encoding="utf-8", buffering=1) as file,
        progress(title, steps) as bar,
    ):
        for line in process.stdout or ():
            file.write(line)
            for values in _logged([line], "train_inner"):
                bar.update(int(values["num_updates"]) - bar.n)
    if process.returncode:
        raise PivotlabError(f"fairseq-train failed: {read_lines(log)[-1]}\nIts log is {log}")


def _logged(lines: list[str], logger: str) -> Iterator[dict[str, str]]:
    """Yield the JSON records that one of fairseq's loggers wrote."""
    for line in lines:
        record = line.partition(f" | INFO | {logger} | ")[2]
        if record:
            yield json.loads(record)


def _curve(log: Path) -> list[Point]:
    """Read the logged losses, converting bits to nats. For a repeated update, keep the last."""
    lines = read_lines(log)
    train, valid = {}, {}
    for record in _logged(lines, "train_inner"):
        train[int(record["num_updates"])] = float(record["loss"])
    for record in _logged(lines, "valid"):
        valid[int(record["valid_num_updates"])] = float(record["valid_nll_loss"])
    nats_per_bit = math.log(2)
    curve: list[Point] = []
    previous_step = 0
    for step in sorted(valid):
        point = {"step": step, "valid_loss": nats_per_bit * valid[step]}
        losses = [loss for update, loss in train.items() if previous_step < update <= step]
        if losses:
            point["train_loss"] = nats_per_bit * sum(losses) / len(losses)
        curve.append(point)
        previous_step = step
    return curve
