"""The formats of the folders that hold trained models and their translations."""

from pathlib import Path

from pivotlab.core.manifests import Format

MODEL = Format("model", 1)
MODELS = Format("models", 1)  # a folder of model folders
TRANSLATIONS = Format("translations", 1)


def hypothesis_file(folder: Path, source: str, target: str) -> Path:
    return folder / f"{source}-{target}.txt"
