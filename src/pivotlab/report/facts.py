"""The record of how a run was made, which the page shows and `pivotlab.json` stores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pivotlab.core.seeds import covers_engine
from pivotlab.core.settings import Section


class ReportSettings(Section):
    note: str = ""  # shown under the title, for caveats that apply to every number
    quotes: bool = True  # show sample translations and examples that the strategies disagree on
    quote_own_text: bool = False  # also where they come from the user's files; git gets the report


@dataclass(frozen=True)
class RunFacts:
    """A run's settings and the manifests of its inputs. Fields that do not apply stay empty."""

    command: str | None = None  # None for a pipeline run, which sets `profile` instead
    profile: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # with every default filled in

    # The translation study
    testsets: Mapping[str, Any] = field(default_factory=dict)
    models: Mapping[str, Any] = field(default_factory=dict)  # manifests, by model name
    translations: Mapping[str, Any] = field(default_factory=dict)
    remedies: Mapping[str, str] = field(default_factory=dict)  # descriptions, by name
    tiers: Mapping[str, str] = field(default_factory=dict)  # by language
    labels: str | None = None  # which language family and script labels: `paper` or `corrected`
    scores: str | None = None  # the file that `explain` read
    factors: Mapping[str, Any] = field(default_factory=dict)  # the options of `explain`
    score: Mapping[str, Any] = field(default_factory=dict)  # the metrics' settings
    detector: str | None = None

    # The classification study
    train: str | None = None  # the names of the user's training, dev and test files
    dev: str | None = None
    test: str | None = None
    unlabelled: str | None = None
    classifier: str | None = None  # one that the user had already trained
    source: str | None = None  # the language of the user's training data
    linked: str | None = None  # how the test examples' translations were found
    engine: Mapping[str, Any] = field(default_factory=dict)
    engines: Mapping[str, str] = field(default_factory=dict)  # by label, if several are compared
    adapted_engines: Mapping[str, Any] = field(default_factory=dict)
    encoders: Mapping[str, Any] = field(default_factory=dict)  # by role
    encoder_labels: Mapping[str, str] = field(default_factory=dict)  # if several are compared
    notes: Sequence[str] = ()  # sentences on the default models that could not be used
    learner: str | None = None  # a sentence on how the classifiers were trained
    strategies: Mapping[str, str] = field(default_factory=dict)  # descriptions, by name
    rank_by: str | None = None  # the metric by which `compare` ranked
    asked: str | None = None  # the strategy that the user asked to keep
    not_keepable: Sequence[str] = ()  # the methods that need saved translations to predict
    finetuning: str | None = None  # a sentence on why nothing, or not all, was fine-tuned
    kept: str | None = None  # the method that `predict` uses by default
    kept_by_language: Mapping[str, str] = field(default_factory=dict)
    timed_on: str | None = None  # the hardware on which prediction was timed

    @property
    def covers_engine_seeds(self) -> bool:
        """Say whether each classifier seed had its own training run of the translation engine."""
        return covers_engine(self.engine, self.settings)
