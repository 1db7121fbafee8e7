"""The models that a user names for `compare` and `diagnose`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pivotlab.engines.decoding import EngineName


@dataclass(frozen=True)
class Models:
    """The models for `compare` and `diagnose`, as hub ids or folders. None means the default."""

    # Also an engine file or a function of texts, source and target. `compare` takes several.
    engine: EngineName | Sequence[EngineName] | None = None
    encoder: str | Path | None = None  # multilingual, for zero-shot and translate-train
    english_encoder: str | Path | None = None  # for translate-test, in the source language
    detector: str | Path | None = None  # for language identification: lid218e or a fastText file

    def as_settings(self) -> dict[str, object]:
        given = {"encoders.multilingual": self.encoder, "encoders.english": self.english_encoder}
        return {key: str(value) for key, value in given.items() if value}
