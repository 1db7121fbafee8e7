"""The baseline model that remedies start from, with helpers to retrain or fine-tune it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from pivotlab.core.files import write_lines
from pivotlab.core.scratch import scratch_folder
from pivotlab.core.seeds import seed_subfolders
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


class Pair(NamedTuple):
    """A sentence pair to train on."""

    source: str
    target: str
    source_text: str
    target_text: str


@dataclass(frozen=True)
class TrainingCost:
    """The data and the updates that a remedy adds to the baseline's."""

    monolingual_lines: int = 0
    synthetic_pairs: int = 0
    real_pairs: int = 0  # between two languages other than English
    updates: int = 0


@dataclass(frozen=True)
class Candidate:
    """A system that applies a remedy with one value of its hyperparameter."""

    engine: Engine
    setting: str = ""  # that value, as the result tables show it
    cost: TrainingCost = TrainingCost()


@dataclass(frozen=True)
class Baseline:
    """The model that the remedies start from, with the settings that made it."""

    name: str
    data: Path  # the profile's data folder
    curves: Path | None
    corpus: CorpusSettings
    train: TrainSettings
    translate: TranslateSettings
    subfolder: str = ""  # of the seed, in the folder of models

    def for_seed(self, seed: int) -> "Baseline":
        """Return the model of one training seed. What a remedy trains from it has that seed too."""
        subfolder = seed_subfolders(self.train.all_seeds)[seed]
        curves = self.curves / subfolder if self.curves else None
        return replace(self, train=self.train.for_seed(seed), curves=curves, subfolder=subfolder)

    @cached_property
    def engine(self) -> ModelEngine:
        return self._engine(self.data / "models" / self.subfolder / self.name)

    @cached_property
    def corpus_facts(self) -> dict[str, Any]:
        """Return the corpus's manifest."""
        return CORPUS.read(self.data / "corpus")

    def _engine(self, folder: Path) -> ModelEngine:
        return ModelEngine(find_checkpoint(str(folder)), self.translate.runtime)

    def tokenise(self, text: str, language: str) -> str:
        return tokenise(in_study_script(text, language), language, self.corpus_facts["convention"])

    def trained(
        self, name: str, start: Start, data_settings: DataSettings, recipe: OptimizerSettings
    ) -> ModelEngine:
        """Train a model on the baseline's corpus and subwords, and return it as an engine."""
        corpus, subwords = self.data / "corpus", self.data / "subwords"
        model = train_one(name, start, data_settings, recipe, corpus, subwords, self.curves)
        return self._engine(model)

    def continued(
        self,
        name: str,
        settings: ContinuedTrainingSettings,
        pairs: Iterable[Pair],
        cost: TrainingCost,
    ) -> Iterator[Candidate]:
        """Yield the baseline trained further on tokenised `pairs`, once for each step count."""
        with scratch_folder(self.data) as scratch:  # visible to other nodes
            path = scratch / "pairs.tsv"
            write_lines(path, ("\t".join(pair) for pair in pairs))
            positions = self.train.starts[self.name].positions
            start = Continued(self.engine.checkpoint.folder, positions, path, settings.share)
            for steps in settings.steps:
                data_settings = replace(
                    self.train.data,
                    steps=steps,
                    batch_tokens=settings.batch_tokens or self.train.data.batch_tokens,
                    accumulate=settings.accumulate or self.train.data.accumulate,
                )
                engine = self.trained(f"{name}.{steps}", start, data_settings, settings.recipe)
                yield Candidate(engine, f"{steps} steps", replace(cost, updates=steps))
