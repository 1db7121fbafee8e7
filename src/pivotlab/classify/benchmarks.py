"""The tasks that settings can name, and their training sets. To add one, add an entry."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pivotlab.classify import choices, labelled, phrase_tasks
from pivotlab.classify.examples import Example
from pivotlab.classify.readers import languages_of
from pivotlab.core.languages import EC40, ENGLISH
from pivotlab.corpus.massive import locales

Reader = Callable[[str, str], list[Example]]  # a split in a language

TRAINING_SETS: dict[str, Callable[[], list[Example]]] = {
    "multinli": labelled.multinli,
    "paws": labelled.paws,
    "marc": partial(labelled.marc, "train", ENGLISH),
    "siqa": choices.siqa,
    "swag": choices.swag,
    "copa": partial(choices.copa, "dev"),
    "openbookqa": partial(choices.openbookqa, "train"),
    "arc": choices.arc,
    "piqa": choices.piqa,
    "sib200": partial(labelled.sib200, "train", ENGLISH),
    "massive": partial(labelled.massive, "train", ENGLISH),
    **{x: partial(phrase_tasks.read_phrases, x, "train", ENGLISH) for x in phrase_tasks.PUZZLES},
}


@dataclass(frozen=True)
class Benchmark:
    read: Reader
    languages: tuple[str, ...]  # with English, if it has an English test set
    training: tuple[str, ...]
    # The translations that it comes with: of `train` into a language, of `test` out of it.
    official: Mapping[str, Reader] = field(default_factory=dict)
    own_copy: Callable[[Path, str, str], list[Example]] | None = None  # reads a user's folder

    @property
    def choices(self) -> bool:
        return set(self.training) <= {*_CHOICES, "spoken"}


def _codes(text: str) -> tuple[str, ...]:
    return tuple(text.split())


_CHOICES = _codes("siqa swag copa openbookqa arc piqa")

BENCHMARKS = {
    "xnli": Benchmark(
        labelled.xnli,
        (ENGLISH, *languages_of("xnli/official/train")),
        ("multinli",),
        official={"train": labelled.xnli_official, "test": labelled.xnli_official},
    ),
    "pawsx": Benchmark(
        labelled.pawsx, languages_of("pawsx/test"), ("paws",), official={"train": labelled.pawsx}
    ),
    "marc": Benchmark(
        labelled.marc, languages_of("marc/test"), ("marc",), own_copy=labelled.own_marc
    ),
    # Without Quechua and Haitian Creole, as in the paper.
    "xcopa": Benchmark(
        choices.xcopa,
        (ENGLISH, *languages_of("xcopa/test")),
        _CHOICES,
        official={"test": choices.xcopa_official},
    ),
    "xstorycloze": Benchmark(choices.xstorycloze, languages_of("xstorycloze/test"), _CHOICES),
    "exams": Benchmark(
        choices.exams, _codes("ar bg de es fr hr hu it lt mk pl pt sq sr tr vi"), _CHOICES
    ),
    # The transfer gap needs an English test set. This one stands in for EXAMS.
    "openbookqa": Benchmark(choices.openbookqa, (ENGLISH,), _CHOICES),
    "sib200": Benchmark(labelled.sib200, languages_of("sib200/test"), ("sib200",)),
    "massive": Benchmark(
        labelled.massive,
        tuple(locales()),
        ("massive",),
        official={"train": labelled.massive, "test": labelled.massive_in_english},
    ),
    **{
        name: Benchmark(
            partial(phrase_tasks.read_phrases, name),
            (ENGLISH, *EC40),
            (name,),
            official=dict.fromkeys(("train", "test"), partial(phrase_tasks.read_official, name)),
        )
        for name in phrase_tasks.PUZZLES
    },
}
