"""The benchmarks that `tasks` can name. To add one, write its reader and add an entry."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from pivotlab.classification.data.benchmarks import choices, labelled, phrase_tasks, stored
from pivotlab.classification.data.benchmarks.readers import languages_of
from pivotlab.classification.data.examples import Example
from pivotlab.classification.data.splits import GOOGLE
from pivotlab.core.languages import EC40, ENGLISH
from pivotlab.translation.corpus.sources.massive import locales

Reader = Callable[[str, str], list[Example]]  # takes a split and a language
TrainingSets = Mapping[str, Callable[[], list[Example]]]  # English training sets, by name


@dataclass(frozen=True)
class Benchmark:
    read: Reader
    languages: tuple[str, ...]  # includes the source language if there is a test set in it
    # Benchmarks that name the same sets share their classifiers. Without any, a benchmark needs a
    # classifier that is already trained.
    training: TrainingSets
    # Readers of official translations: `train` from English, and `test` into English.
    official: Mapping[str, Reader] = field(default_factory=dict)
    google: Reader | None = None  # reads Google's translation of the test set into English
    own_copy: Callable[[Path, str, str], list[Example]] | None = None  # reads a user's folder
    choices: bool = False  # whether it is multiple choice
    source: str = ENGLISH  # the language of its training sets
    labelled: tuple[str, ...] = ()  # other languages for which `read` gives training examples
    # In a user's task, the rows that `read` omits since training has them, by split and language.
    left_out: Mapping[tuple[str, str], int] | None = None

    def translation(self, split: str, way: str) -> Reader | None:
        """Return the reader of a translation that comes with the benchmark, if it has that one."""
        return self.google if way == GOOGLE else self.official.get(split)


_MULTIPLE_CHOICE: TrainingSets = {
    "siqa": choices.siqa,
    "swag": choices.swag,
    "copa": partial(choices.copa, "dev"),
    "openbookqa": partial(choices.openbookqa, "train"),
    "arc": choices.arc,
    "piqa": choices.piqa,
}
_EXAMS = "ar bg de es fr hr hu it lt mk pl pt sq sr tr vi"

BENCHMARKS = {
    "xnli": Benchmark(
        labelled.xnli,
        (ENGLISH, *languages_of("xnli/official/train")),
        {"multinli": labelled.multinli},
        official={"train": labelled.xnli_official, "test": labelled.xnli_official},
    ),
    "xnli-500": Benchmark(
        stored.xnli_500, languages_of("stored/xnli"), training={}, google=stored.xnli_500_google
    ),
    "pawsx": Benchmark(
        labelled.pawsx,
        languages_of("pawsx/test"),
        {"paws": labelled.paws},
        official={"train": labelled.pawsx},
    ),
    "marc": Benchmark(
        labelled.marc,
        languages_of("marc/test"),
        {"marc": partial(labelled.marc, "train", ENGLISH)},
        own_copy=labelled.own_marc,
    ),
    # Without Quechua and Haitian Creole, as in Artetxe et al.
    "xcopa": Benchmark(
        choices.xcopa,
        (ENGLISH, *languages_of("xcopa/test")),
        _MULTIPLE_CHOICE,
        official={"test": choices.xcopa_official},
        choices=True,
    ),
    "xstorycloze": Benchmark(
        choices.xstorycloze, languages_of("xstorycloze/test"), _MULTIPLE_CHOICE, choices=True
    ),
    "exams": Benchmark(choices.exams, tuple(_EXAMS.split()), _MULTIPLE_CHOICE, choices=True),
    # The transfer gap needs an English test set, which EXAMS lacks. OpenBookQA stands in for it.
    "openbookqa": Benchmark(choices.openbookqa, (ENGLISH,), _MULTIPLE_CHOICE, choices=True),
    "sib200": Benchmark(
        labelled.sib200,
        languages_of("sib200/test"),
        {"sib200": partial(labelled.sib200, "train", ENGLISH)},
    ),
    "massive": Benchmark(
        labelled.massive,
        tuple(locales()),
        {"massive": partial(labelled.massive, "train", ENGLISH)},
        official={"train": labelled.massive, "test": labelled.massive_in_english},
    ),
    **{
        name: Benchmark(
            partial(phrase_tasks.read_phrases, name),
            (ENGLISH, *EC40),
            {name: partial(phrase_tasks.read_phrases, name, "train", ENGLISH)},
            official=dict.fromkeys(("train", "test"), partial(phrase_tasks.read_official, name)),
            choices=name == "spoken",
        )
        for name in phrase_tasks.PUZZLES
    },
}
