"""The baseline model that remedies start from, with helpers to retrain or fine-tune it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from pivotlab.core.files import write_lines
from pivotlab.core.scratch import scratch_folder
from pivotlab.engines.checkpoints.engine import ModelEngine
from pivotlab.engines.engine import Engine
from pivotlab.engines.model.conventions import in_study_script, tokenise
from pivotlab.runtime.checkpoints import find_checkpoint
from pivotlab.training.settings import OptimizerSettings
from pivotlab.translation.corpus.building import CorpusSettings
from pivotlab.translation.corpus.layout import CORPUS
from pivotlab.translation.remedies.settings import ContinuedTrainingSettings
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.train.starts import Continued, Start
from pivotlab.translation.trainers import TrainSettings, train_one
from pivotlab.translation.translate import TranslateSettings

Pair = tuple[str, str, str, str]  # the source and target languages, then their texts


@dataclass(frozen=True)
class Candidate:
    """A system that applies a remedy with one value of its hyperparameter."""

    engine: Engine
    setting: str = ""
    extra: dict[str, int] = field(default_factory=dict)  # added data and updates, keyed by `EXTRA`


EXTRA = ["monolingual_lines", "synthetic_pairs", "real_pairs", "updates"]


@dataclass(frozen=True)
class Baseline:
    name: str
    data: Path  # the profile's data folder
    curves: Path | None
    corpus: CorpusSettings
    train: TrainSettings
    translate: TranslateSettings

    @cached_property
    def engine(self) -> ModelEngine:
        return self._engine(self.data / "models" / self.name)

    @cached_property
    def facts(self) -> dict[str, Any]:
        """Return the corpus's manifest."""
        return CORPUS.read(self.data / "corpus")

    def _engine(self, folder: Path) -> ModelEngine:
        return ModelEngine(find_checkpoint(str(folder)), self.translate.runtime)

    def tokenise(self, text: str, language: str) -> str:
        return tokenise(in_study_script(text, language), language, self.facts["convention"])

    def trained(
        self, name: str, start: Start, data_settings: DataSettings, recipe: OptimizerSettings
    ) -> ModelEngine:
        texts = self.data / "corpus", self.data / "subwords"
        return self._engine(train_one(name, start, data_settings, recipe, *texts, self.curves))

    def continued(
        self, name: str, settings: ContinuedTrainingSettings, pairs: Iterable[Pair], **extra: int
    ) -> Iterator[Candidate]:
        """Yield the baseline trained further on tokenised `pairs`, once for each step count."""
        batches = {x: y for x in ("batch_tokens", "accumulate") if (y := getattr(settings, x))}
        with scratch_folder(self.data) as scratch:  # visible to other nodes
            write_lines(path := scratch / "pairs.tsv", map("\t".join, pairs))
            model, positions = self.engine.checkpoint.folder, self.train.starts[self.name].positions
            start = Continued(model, positions, path, settings.share)
            for steps in settings.steps:
                data_settings = replace(self.train.data, steps=steps, **batches)
                engine = self.trained(f"{name}.{steps}", start, data_settings, settings.recipe)
                yield Candidate(engine, f"{steps} steps", extra | {"updates": steps})
