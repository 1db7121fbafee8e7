"""The ways to classify in a language that has no labels. To add one, add an entry."""

from collections.abc import Iterable
from dataclasses import dataclass

from pivotlab.classify.layout import DRAWS


@dataclass(frozen=True)
class Strategy:
    """`train` and `test` name one of the `WAYS` to make a copy."""

    encoder: str  # its role
    train: str | None = None  # a copy for each target language joins the English original
    test: str = "original"
    compared: bool = False  # whether `encoders.compared` run it too


STRATEGIES = {
    "zero-shot": Strategy("multilingual"),
    "translate-train-official": Strategy("multilingual", train="official"),
    "translate-train-beam": Strategy("multilingual", train="beam"),
    "translate-train": Strategy("multilingual", train="sampled"),
    "translate-test-official": Strategy("english", test="official"),
    "translate-test": Strategy("english", test="vanilla", compared=True),
    "translate-test-domain": Strategy("english", test="domain"),
    "translate-test-document": Strategy("english", test="document"),
    "translate-test-roundtrip": Strategy("english", train="sampled-back", test="vanilla"),
    "translate-test-roundtrip-document": Strategy(
        "english", train="sampled-back", test="document", compared=True
    ),
}


@dataclass(frozen=True)
class Member:
    """One opinion in an ensemble: a strategy's classifier, on one copy of the test set."""

    method: str
    test: str

    @property
    def name(self) -> str:
        """In the stored predictions."""
        usual = self.test == STRATEGIES[self.method].test
        return self.method if usual else f"{self.method}/{self.test}"


ENSEMBLES = {
    "ensemble": [Member("translate-train", "original"), Member("translate-test", "vanilla")],
    "ensemble-translations": [Member("translate-test", way) for way in ("vanilla", *DRAWS)],
}
METHODS = (*STRATEGIES, *ENSEMBLES)
USUAL = ("zero-shot", "translate-train", "translate-test", "ensemble")  # `compare`'s default


def members(method: str) -> list[Member]:
    """Any other method is an ensemble of one."""
    return ENSEMBLES.get(method) or [Member(method, STRATEGIES[method].test)]


def with_members(methods: Iterable[str]) -> list[str]:
    """Each once, and an ensemble after the strategies that it needs."""
    return list(dict.fromkeys(x for y in methods for x in (*(z.method for z in members(y)), y)))
