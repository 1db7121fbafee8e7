"""How a run's tables were made. The page shows it, and `pivotlab.json` stores it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class RunFacts:
    """What does not apply to a run stays empty. A mapping is the manifest of a stored folder."""

    command: str | None = None  # or the pipeline's `profile`
    profile: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # with every default filled in

    # The translation study
    testsets: Mapping[str, Any] = field(default_factory=dict)
    models: Mapping[str, Any] = field(default_factory=dict)  # by name
    translations: Mapping[str, Any] = field(default_factory=dict)
    remedies: Mapping[str, str] = field(default_factory=dict)  # a description of each
    tiers: Mapping[str, str] = field(default_factory=dict)  # by language
    labels: str | None = None  # whose families and scripts: `paper` or `corrected`
    scores: str | None = None  # the file that `explain` read
    factors: Mapping[str, Any] = field(default_factory=dict)  # the options of `explain`
    score: Mapping[str, Any] = field(default_factory=dict)  # the metrics' settings
    detector: str | None = None

    # The classification study
    train: str | None = None  # the names of the user's files
    test: str | None = None
    engine: Mapping[str, Any] = field(default_factory=dict)
    adapted_engines: Mapping[str, Any] = field(default_factory=dict)
    encoders: Mapping[str, Any] = field(default_factory=dict)  # by role
    learner: str | None = None  # a sentence that describes it
    strategies: Mapping[str, str] = field(default_factory=dict)  # a description of each
    kept: str | None = None  # the strategy that `predict` uses by default
    kept_by_language: Mapping[str, str] = field(default_factory=dict)
    timed_on: str | None = None  # the hardware
