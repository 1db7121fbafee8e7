"""A method, which is what `compare` ranks and `predict` runs, and its name."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from pivotlab.classification.data.splits import DOCUMENT, ORIGINAL, TRANSLATION_KINDS, VANILLA
from pivotlab.classification.strategies import MULTILINGUAL, STRATEGIES, encoder_roles, members

FINETUNED = "finetuned"  # the learner's label where a method is fine-tuned after its probe has led
EXISTING = "existing"  # and where it runs a classifier that the user has already trained


def with_engine(name: str, engine: str) -> str:
    return f"{name}@{engine}" if engine else name


class Vote(NamedTuple):
    """One classifier's part in a method's prediction."""

    classifier: str  # the name of the method that trained it
    translation: str  # the kind of translation that it reads
    engine: str


@dataclass(frozen=True)
class Method:
    """One strategy, encoder, engine and learner.

    The last three are short labels. A label is empty if the strategy does not use that part, or
    if it is the run's only encoder, its only engine or its first learner. So a method's name can
    be as short as `zero-shot`, or as long as `translate-train-finetuned+labse@nllb`.
    """

    strategy: str
    encoder: str = ""  # the multilingual one; translate-test has just one encoder to choose from
    engine: str = ""
    learner: str = ""

    @classmethod
    def parse(cls, name: str) -> Self:
        name, _, engine = name.partition("@")
        name, _, encoder = name.partition("+")
        strategy, _, learner = name.rpartition("-")
        if learner not in (FINETUNED, EXISTING):
            strategy, learner = name, ""
        return cls(strategy, encoder, engine, learner)

    def __str__(self) -> str:
        name = self.strategy
        if self.learner:
            name += f"-{self.learner}"
        if self.encoder:
            name += f"+{self.encoder}"
        return with_engine(name, self.engine)

    def with_strategy(self, strategy: str) -> Self:
        """Return the method that runs a strategy with as many of these parts as it uses."""
        encoder = self.encoder if MULTILINGUAL in encoder_roles(strategy) else ""
        engine = self.engine if STRATEGIES[strategy].translates else ""
        return replace(self, strategy=strategy, encoder=encoder, engine=engine)

    @property
    def translates(self) -> bool:
        return STRATEGIES[self.strategy].translates

    @property
    def parts(self) -> list[Self]:
        """Return the methods whose classifiers this one uses: itself, or an ensemble's members."""
        strategies = dict.fromkeys(member.strategy for member in members(self.strategy))
        return [self.with_strategy(strategy) for strategy in strategies]

    def votes(self, in_source: bool = False) -> list[Vote]:
        return [
            Vote(str(self.with_strategy(member.strategy)), member.test, self.engine)
            for member in members(self.strategy, in_source)
        ]

    @property
    def engines(self) -> list[str]:
        """Name the engines that it predicts with, and the unadapted fallback for documents."""
        translations = [vote.translation for vote in self.votes() if vote.translation != ORIGINAL]
        kinds = [TRANSLATION_KINDS[translation].engine for translation in translations]
        if DOCUMENT in kinds:
            kinds.append(VANILLA)
        return [with_engine(kind, self.engine) for kind in dict.fromkeys(kinds)]
