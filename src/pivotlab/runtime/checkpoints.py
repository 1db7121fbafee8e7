"""Pretrained models, named by a hub id or a folder, and the exact revision behind the name."""

import os
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.runtime.console import log
from pivotlab.runtime.model_files import require_intact_description, require_intact_weights

# Otherwise transformers may fetch GPU kernels from the hub in the middle of a job, which fails on a
# node without internet. Whatever opens a model imports this module, in any process.
os.environ.setdefault("USE_HUB_KERNELS", "NO")

MODULES = "modules.json"  # where a sentence-transformers model lists its pooling and later layers

_DESCRIPTION = ["*.json", "*.model", "*.spm", "*.txt"]
_WEIGHTS = ["model*.safetensors", "pytorch_model*.bin"]  # in order of preference
_PARTS = {
    "config.json": ["config.json"],
    "weights": _WEIGHTS,
    # Without these files, transformers builds an empty tokenizer: every word is unknown.
    "tokenizer": ["tokenizer.json", "*.model", "vocab.*"],
}
_ADVICE = "Check the name, or download it elsewhere and give its folder in place of the name."


class UnavailableError(PivotlabError):
    """A model's name is not a local folder, and the model could not be downloaded from the hub."""


@dataclass(frozen=True)
class Checkpoint:
    name: str  # as it appears in result tables
    folder: Path
    revision: str  # the hub's commit, or a digest of the folder's files
    has_weights: bool = field(default=True, compare=False)  # if not, call `fetch_weights`


def find_checkpoint(name: str, weights: bool = True) -> Checkpoint:
    """Resolve a folder, `owner/model` or `owner/model@revision`, downloading what is missing."""
    folder = Path(name).expanduser()
    if folder.is_dir():
        for part, patterns in _PARTS.items():
            if not _has(folder, patterns):
                raise PivotlabError(f"The model folder {name} has no {part}")
        require_intact_description(folder)
        _require_intact_weights(folder)
        files = {path.name: path for path in folder.iterdir() if path.is_file()}
        for subfolder in _module_folders(folder):
            if (folder / subfolder).is_dir():
                files[subfolder] = folder / subfolder
        return Checkpoint(name, folder, digest(files))

    repository, _, revision = name.partition("@")
    folder = _download(repository, revision or None, _DESCRIPTION)
    require_intact_description(folder)
    configured = _module_folders(folder, "Pooling", "Dense")
    if not all((folder / subfolder / "config.json").exists() for subfolder in configured):
        _download(repository, folder.name, [f"{x}/config.json" for x in _module_folders(folder)])
    checkpoint = Checkpoint(repository, folder, folder.name, has_weights=False)
    return fetch_weights(checkpoint) if weights else checkpoint


def fetch_weights(checkpoint: Checkpoint) -> Checkpoint:
    """Download a hub model's weights into its folder, unless they are all there."""
    name, folder = checkpoint.name, checkpoint.folder
    if checkpoint.has_weights:
        return checkpoint
    missing = not _has(folder, _WEIGHTS)
    if missing:
        log.info("Downloading %s", name)
    # The hub's progress bars are disabled. Use tqdm only on a terminal, as it floods a log.
    bar = tqdm if missing and sys.stderr.isatty() else None
    for subfolder in _module_folders(folder, "Dense"):
        for pattern in _WEIGHTS:
            if not _has(folder / subfolder, _WEIGHTS):
                _download(name, folder.name, [f"{subfolder}/{pattern}"])
    for pattern in _WEIGHTS:
        if _has(_download(name, folder.name, [pattern], bar), [pattern]):
            _require_intact_weights(folder)
            return replace(checkpoint, has_weights=True)
    raise UnavailableError(f"The model {name} has no PyTorch weights. {_ADVICE}")


def _require_intact_weights(folder: Path) -> None:
    """Check the weights that transformers will load. The other format may be a placeholder."""
    for part in [folder, *(folder / name for name in _module_folders(folder, "Dense"))]:
        present = [pattern for pattern in _WEIGHTS if _has(part, [pattern])]
        if present:
            require_intact_weights(part, present[0])


def _module_folders(folder: Path, *kinds: str) -> list[str]:
    """Return the subfolders of a sentence-transformers model's modules, or of some kinds only."""
    if not (folder / MODULES).exists():
        return []
    try:
        modules = {module["path"]: module["type"] for module in read_json(folder / MODULES)}
    except (KeyError, TypeError) as error:
        raise PivotlabError(f"{folder / MODULES} does not list a model's modules") from error
    return [path for path, kind in modules.items() if path and (not kinds or kind.endswith(kinds))]


def load_tokenizer(folder: Path, name: str) -> Any:
    from transformers import AutoTokenizer

    try:
        return AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    except (OSError, ValueError, KeyError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise PivotlabError(f"transformers cannot open the model {name}: {reason}") from error


def _has(folder: Path, patterns: list[str]) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def _download(repository: str, revision: str | None, patterns: list[str], bar: Any = None) -> Path:
    from httpx2 import HTTPError
    from huggingface_hub import snapshot_download

    in_subfolders = all("/" in pattern for pattern in patterns)
    try:
        folder = snapshot_download(
            repository,
            revision=revision,
            allow_patterns=patterns,
            ignore_patterns=None if in_subfolders else "*/*",
            tqdm_class=bar,
        )
    except (OSError, ValueError, HTTPError) as error:
        reason = str(error).strip().partition("\n")[0]
        raise UnavailableError(
            f"The model {repository} is not a folder and could not be downloaded ({reason}). "
            + _ADVICE
        ) from error
    return Path(folder)
