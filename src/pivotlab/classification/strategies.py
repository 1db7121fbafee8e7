"""The strategies for classifying a language that has no labels. To add one, add an entry."""

from collections.abc import Iterable
from dataclasses import dataclass

from pivotlab.classification.data.splits import (
    DOCUMENT,
    DOMAIN,
    DRAWS,
    GOOGLE,
    OFFICIAL,
    ORIGINAL,
    VANILLA,
)

MULTILINGUAL, MONOLINGUAL = "multilingual", "english"  # the roles of the two main encoders


@dataclass(frozen=True)
class Member:
    """One vote in an ensemble: a strategy's classifier, on one translation of the test set."""

    strategy: str
    test: str

    @property
    def name(self) -> str:
        """Return the name under which this member's predictions are stored."""
        if self.test == STRATEGIES[self.strategy].test:
            return self.strategy
        return f"{self.strategy}/{self.test}"


@dataclass(frozen=True)
class Strategy:
    """A way to classify target-language text. `train` and `test` name `TRANSLATION_KINDS`."""

    description: str  # follows the strategy's name in the report and in the help
    encoder: str = ""  # the encoder's role; empty for an ensemble
    train: str | None = None  # the translation added to the English data, for each target language
    test: str = ORIGINAL
    members: tuple[Member, ...] = ()  # for an ensemble, which averages their probabilities
    centred: bool = False  # whether it centres each language's embeddings on unlabelled text
    self_trained: bool = False  # whether it also trains on its own labels for that text
    compared: bool = False  # whether the encoders in `encoders.compared` run it too
    in_pipeline: bool = True  # whether the pipeline runs it for a task that lists no methods
    in_compare: bool = False  # whether `compare` runs it by default

    @property
    def translates(self) -> bool:
        return bool(self.train or self.members) or self.test != ORIGINAL

    @property
    def official_splits(self) -> set[str]:
        """Return the splits for which the benchmark must provide its own translations."""
        return {split for split in ("train", "test") if getattr(self, split) in (OFFICIAL, GOOGLE)}

    @property
    def needs_training_set(self) -> bool:
        """Say whether it needs more than a classifier that is already trained."""
        is_plain = self.encoder == MONOLINGUAL and not self.train
        return not is_plain or self.test in (DOMAIN, DOCUMENT)


STRATEGIES = {
    "zero-shot": Strategy(
        "trains a multilingual encoder on the source-language data alone.",
        MULTILINGUAL,
        in_compare=True,
    ),
    "zero-shot-centred": Strategy(
        "is zero-shot, with each language's embeddings centred on its unlabelled text.",
        MULTILINGUAL,
        centred=True,
        in_pipeline=False,
    ),
    "zero-shot-self-trained": Strategy(
        "is zero-shot-centred, trained also on its own surer labels for the unlabelled text.",
        MULTILINGUAL,
        centred=True,
        self_trained=True,
        in_pipeline=False,
    ),
    "translate-train-official": Strategy(
        "is translate-train with the benchmark's own translations.", MULTILINGUAL, train=OFFICIAL
    ),
    "translate-train-beam": Strategy(
        "is translate-train with translations from beam search.", MULTILINGUAL, train="beam"
    ),
    "translate-train": Strategy(
        "trains a multilingual encoder on the source data and its sampled translation into each "
        "target language.",
        MULTILINGUAL,
        train="sampled",
        in_compare=True,
    ),
    "translate-test-official": Strategy(
        "is translate-test with the benchmark's own translations.", MONOLINGUAL, test=OFFICIAL
    ),
    "translate-test-google": Strategy(
        "is translate-test with stored translations by Google.", MONOLINGUAL, test=GOOGLE
    ),
    "translate-test": Strategy(
        "trains a source-language encoder, and translates the test set for it.",
        MONOLINGUAL,
        test=VANILLA,
        compared=True,
        in_compare=True,
    ),
    "translate-test-domain": Strategy(
        "is translate-test with an engine adapted to the task's sentences.",
        MONOLINGUAL,
        test=DOMAIN,
    ),
    "translate-test-document": Strategy(
        "is translate-test with an engine adapted to translate each whole example at once.",
        MONOLINGUAL,
        test=DOCUMENT,
    ),
    "translate-test-roundtrip": Strategy(
        "is translate-test, trained also on the source data translated into each target language "
        "and back.",
        MONOLINGUAL,
        train="sampled-back",
        test=VANILLA,
    ),
    "translate-test-roundtrip-document": Strategy(
        "trains on round trips and translates whole examples. Artetxe et al. call it “ours”.",
        MONOLINGUAL,
        train="sampled-back",
        test=DOCUMENT,
        compared=True,
    ),
    "ensemble": Strategy(
        "averages the probabilities of translate-train and translate-test.",
        members=(Member("translate-train", ORIGINAL), Member("translate-test", VANILLA)),
        in_compare=True,
    ),
    "ensemble-beam": Strategy(
        "averages the probabilities of translate-train-beam and translate-test.",
        members=(Member("translate-train-beam", ORIGINAL), Member("translate-test", VANILLA)),
        in_pipeline=False,
    ),
    "ensemble-translations": Strategy(
        "averages the probabilities of translate-test over its usual translation and three "
        "sampled ones.",
        members=tuple(Member("translate-test", test) for test in (VANILLA, *DRAWS)),
        in_pipeline=False,  # it translates every test set three more times
    ),
}
# What `compare` runs in place of a default strategy if the engine cannot sample.
WITHOUT_SAMPLING = {"translate-train": "translate-train-beam", "ensemble": "ensemble-beam"}
COMPARE_DEFAULT = tuple(name for name, strategy in STRATEGIES.items() if strategy.in_compare)
WITH_UNLABELLED = tuple(name for name, strategy in STRATEGIES.items() if strategy.centred)


def members(strategy: str, in_source: bool = False) -> list[Member]:
    """Return the votes behind a strategy's prediction. A strategy that is no ensemble has one.

    Text in the source language is not translated, so each classifier votes on it only once.
    """
    votes = STRATEGIES[strategy].members or [Member(strategy, STRATEGIES[strategy].test)]
    if in_source:
        return list(dict.fromkeys(Member(vote.strategy, ORIGINAL) for vote in votes))
    return list(votes)


def with_members(strategies: Iterable[str]) -> list[str]:
    """List each strategy once, and an ensemble after the strategies that it needs."""
    needed = []
    for strategy in strategies:
        needed += [member.strategy for member in members(strategy)]
        needed.append(strategy)
    return list(dict.fromkeys(needed))


def encoder_roles(strategy: str) -> set[str]:
    """Return the roles of the encoders that a strategy's classifiers are trained from."""
    return {STRATEGIES[member.strategy].encoder for member in members(strategy)}
