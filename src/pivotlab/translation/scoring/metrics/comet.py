"""COMET, computed by the unbabel-comet library in a separate Python environment."""

import json
import math
import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json, write_json
from pivotlab.core.settings import Count, Section, read_params
from pivotlab.runtime import hardware
from pivotlab.runtime.cache import cached
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.runtime.console import log
from pivotlab.runtime.environments import find_environment
from pivotlab.translation.scoring.metrics import comet_worker

# The languages of XLM-R, which COMET's authors list as covered. Of EC40 it lacks ast, kab, lb,
# mt, oc and ti.
_XLM_R = """
    af am ar as az be bg bn br bs ca cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha he hi
    hr hu hy id is it ja jv ka kk km kn ko ku ky la lo lt lv mg mk ml mn mr ms my ne nl no om or pa
    pl ps pt ro ru sa sd si sk sl so sq sr su sv sw ta te th tl tr ug uk ur uz vi xh yi zh
"""
COVERED = frozenset(_XLM_R.split())
_WEIGHTS, _DESCRIPTION = "checkpoints/model.ckpt", "hparams.yaml"


class CometSettings(Section):
    checkpoint: str  # a hub id, or a folder with hparams.yaml and checkpoints/model.ckpt
    precision: Literal["float16", "float32"] = "float16"  # comet-score uses float16
    batch: Count = 16
    reuse: bool = True  # embed each source and reference once; if false, call COMET's `predict`


class Comet(ExitStack):
    """A context manager that loads COMET at most once, when a score is not in the work cache."""

    def __init__(self, settings: CometSettings) -> None:
        super().__init__()
        self._settings = settings
        self._warned_of_cpu = False
        self._environment = find_environment("comet", "unbabel_comet")
        self._folder = _model_folder(settings.checkpoint)
        self._encoder = _fetch_encoder(self._folder)
        self._options = [settings.precision, str(settings.batch), json.dumps(settings.reuse)]

    @cached_property
    def _revision(self) -> str:
        return digest(self._folder / _WEIGHTS, self._folder / _DESCRIPTION)

    def covers(self, language: str) -> bool:
        return language.partition("_")[0] in COVERED

    def signature(self) -> str:
        return (
            f"model:{self._settings.checkpoint}|weights:{self._revision[:8]}|scale:100"
            f"|precision:{self._settings.precision}"
            f"|version:{self._environment.version('unbabel_comet')}"
        )

    def line_scores(
        self, sources: Sequence[str], hypotheses: Sequence[str], references: Sequence[str]
    ) -> list[float]:
        examples = [
            {"src": source.strip(), "mt": hypothesis.strip(), "ref": reference.strip()}
            for source, hypothesis, reference in zip(sources, hypotheses, references, strict=True)
        ]
        setup = [self._options, self._environment.libraries, self._encoder]
        entry = cached(
            "comet",
            __name__,
            [self._revision, setup, hardware.device(), examples],
            lambda folder: write_json(folder / "scores.json", self._ask(examples)),
        )
        return list(read_json(entry / "scores.json"))

    @cached_property
    def _worker(self) -> tuple[Any, Any]:
        """Start the worker, and return its process and the file that takes its error output."""
        errors = self.enter_context(tempfile.TemporaryFile("w+"))  # noqa: SIM115
        command = [self._environment.python, "-I", comet_worker.__file__]
        process = subprocess.Popen(
            [*command, str(self._folder / _WEIGHTS), *self._options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            env=os.environ | {"HF_HUB_OFFLINE": "1"},  # all that it needs has been fetched
        )
        self.callback(process.communicate)
        self.callback(process.kill)
        return process, errors

    def _ask(self, examples: list[dict[str, str]]) -> list[float]:
        process, errors = self._worker
        with suppress(BrokenPipeError):  # the worker has died, and its log is reported below
            print(json.dumps(examples), file=process.stdin, flush=True)
        answer = process.stdout.readline()
        if not answer:
            process.wait()
            errors.seek(0)
            raise PivotlabError(f"COMET failed:\n{''.join(errors.readlines()[-3:])}")

        device, scores = json.loads(answer)
        if device != hardware.announced_device() and not self._warned_of_cpu:
            self._warned_of_cpu = True
            log.warning("COMET runs on the CPU: torch in its own environment cannot use the GPU")
        if not all(map(math.isfinite, scores)):
            raise PivotlabError("COMET gave NaN or infinite scores; set its precision to float32")
        return list(scores)


def _fetch_encoder(model: Path) -> str:
    """Fetch the tokenizer and configuration of a model's encoder, and return their revision.

    The checkpoint holds neither, and COMET would download them when it first scores.
    """
    name = str(read_params(model / _DESCRIPTION).get("pretrained_model") or "")
    if not name or Path(name).is_dir():  # COMET itself says what a broken description lacks
        return ""
    return find_checkpoint(name, weights=False).revision


def _model_folder(name: str) -> Path:
    from httpx2 import HTTPError
    from huggingface_hub import snapshot_download

    folder = Path(name).expanduser()
    if folder.is_file():  # the path of model.ckpt itself, which comet-score also accepts
        folder = folder.absolute().parent.parent
    elif not folder.is_dir():
        repository, _, revision = name.partition("@")
        try:
            files = [_WEIGHTS, _DESCRIPTION]
            folder = Path(
                snapshot_download(repository, revision=revision or None, allow_patterns=files)
            )
        except (OSError, ValueError, HTTPError) as error:
            raise PivotlabError(
                f"The COMET model {name} is not a folder and could not be downloaded. "
                "Check the name, or download it elsewhere and give its folder."
            ) from error
    if Path(name).is_file() and not Path(name).absolute().match(_WEIGHTS):
        raise PivotlabError(f"Move the COMET checkpoint {name} to <model folder>/{_WEIGHTS}")
    for file in (_WEIGHTS, _DESCRIPTION):
        if not (folder / file).is_file():
            raise PivotlabError(f"The COMET model {name} has no {file}")
    return folder
