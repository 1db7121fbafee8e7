"""The formats of the folders that hold subwords, trained models and their translations."""

from pathlib import Path

from pivotlab.core.manifests import Format

SUBWORDS = Format("subwords", 1)
SUBWORD_MODEL = "spm.model"
MODEL = Format("model", 1)
MODELS = Format("models", 1)  # a folder of model folders
TRANSLATIONS = Format("translations", 1)


def hypothesis_file(folder: Path, source: str, target: str) -> Path:
    return folder / f"{source}-{target}.txt"


def tag(language: str) -> str:
    """Return the language tag, the token that tells the model which language to produce."""
    return f"__{language}__"
