"""The methods that `compare` ranks: a strategy, with a learner and one of the engines."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from pivotlab.classify.strategies.registry import STRATEGIES, members
from pivotlab.classify.tasks.splits import DOCUMENT, ORIGINAL, TRANSLATION_METHODS, VANILLA

FINETUNED = "-finetuned"  # follows a strategy's name where `compare` fine-tunes it after its probe


def with_engine(name: str, engine: str) -> str:
    return f"{name}@{engine}" if engine else name


class Vote(NamedTuple):
    classifier: str  # the name of the method that trained it
    way: str  # in which the text is translated for it
    engine: str


@dataclass(frozen=True)
class Method:
    """A method, whose name is like `translate-test`, or in full `translate-test-finetuned@nllb`."""

    strategy: str
    engine: str = ""  # a short name, if several engines are compared and the strategy needs one
    finetuned: bool = False

    @classmethod
    def of(cls, strategy: str, engine: str, finetuned: bool = False) -> Self:
        return cls(strategy, engine * STRATEGIES[strategy].translates, finetuned)

    @classmethod
    def parse(cls, name: str) -> Self:
        strategy, _, engine = name.partition("@")
        return cls(strategy.removesuffix(FINETUNED), engine, strategy.endswith(FINETUNED))

    def __str__(self) -> str:
        return with_engine(self.strategy + FINETUNED * self.finetuned, self.engine)

    @property
    def parts(self) -> list["Method"]:
        """Return the methods whose classifiers this one uses."""
        return list(dict.fromkeys(replace(self, strategy=x.method) for x in members(self.strategy)))

    def votes(self, in_source: bool = False) -> list[Vote]:
        return [
            Vote(str(replace(self, strategy=member.method)), member.test, self.engine)
            for member in members(self.strategy, in_source)
        ]

    @property
    def engines(self) -> list[str]:
        """Name the engines that it predicts with, and the unadapted fallback for documents."""
        kinds = [TRANSLATION_METHODS[x.way].engine for x in self.votes() if x.way != ORIGINAL]
        if DOCUMENT in kinds:
            kinds.append(VANILLA)
        return [with_engine(kind, self.engine) for kind in dict.fromkeys(kinds)]
