"""The models that a user names for `compare` and `diagnose`."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Models:
    """The models for `compare` and `diagnose`, as hub ids or folders. None means the default."""

    engine: str | Path | None = None  # the translation model
    encoder: str | Path | None = None  # multilingual, for zero-shot and translate-train
    english_encoder: str | Path | None = None  # for translate-test, in the source language
    detector: str | Path | None = None  # for language identification: lid218e or a fastText file

    def as_settings(self) -> dict[str, object]:
        keys = ("translate_tasks.engine", "encoders.multilingual", "encoders.english")
        given = zip(keys, (self.engine, self.encoder, self.english_encoder), strict=True)
        return {key: str(value) for key, value in given if value}
