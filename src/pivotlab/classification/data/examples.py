"""Labelled examples, and the JSON Lines files that hold them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self

from pivotlab.core.files import stream_lines, write_lines

NO_ANSWER = "none"  # the label of a question whose answer key matches no candidate

Probabilities = dict[str, float]  # keyed by label, or by a candidate's index


@dataclass(frozen=True)
class Example:
    """A labelled text or pair, or a multiple-choice question whose label is the answer's index."""

    id: str
    texts: tuple[str, ...]
    label: str
    choices: tuple[str, ...] = ()
    cue: str = ""  # a prompt such as COPA's "What was the cause?"; it is never translated
    unit: str = ""  # shared by test examples that are not independent, such as those of one premise
    # Known only for a user's untranslated text, where a probe that centres each language needs it.
    language: str = field(default="", compare=False)

    @property
    def fields(self) -> tuple[str, ...]:
        return self.texts + self.choices

    @property
    def document(self) -> str:
        """Return all fields as one text, as an engine that is adapted to documents reads them."""
        return "\n".join(self.fields)

    @property
    def inputs(self) -> list[tuple[str, ...]]:
        """Return the classifier's inputs: the text or pair, or each candidate with its context."""
        context = " ".join(filter(None, (*self.texts, self.cue)))
        return [(context, choice) for choice in self.choices] if self.choices else [self.texts]

    @property
    def has_text(self) -> bool:
        """Say whether no text is empty or, for multiple choice, whether any text is present."""
        return any(self.texts) if self.choices else all(self.texts)

    def with_fields(self, fields: Iterator[str]) -> Self:
        """Return the example with its texts and choices replaced by the next items of `fields`."""
        texts = tuple(next(fields) for _ in self.texts)
        choices = tuple(next(fields) for _ in self.choices)
        return replace(self, texts=texts, choices=choices, language="")


@dataclass(frozen=True)
class StoredExamples:
    """Examples that stay in their file until they are iterated over.

    The papers' translated training sets do not fit in memory together, so the pipeline gives its
    steps these where `compare` gives them lists.
    """

    path: Path

    def __iter__(self) -> Iterator[Example]:
        for line in stream_lines(self.path):
            row = json.loads(line)
            yield Example(**row | {"texts": tuple(row["texts"]), "choices": tuple(row["choices"])})

    def __len__(self) -> int:
        return self._count

    @cached_property
    def _count(self) -> int:
        return sum(1 for _ in stream_lines(self.path))


Examples = list[Example] | StoredExamples


def all_fields(examples: Iterable[Example]) -> list[str]:
    """List the texts and choices of all examples, which is what an engine translates."""
    return [text for example in examples for text in example.fields]


def as_json(example: Example) -> str:
    stored = {name: value for name, value in vars(example).items() if name != "language"}
    if not example.unit:
        del stored["unit"]
    return json.dumps(stored, ensure_ascii=False)


def write_examples(path: Path, examples: Iterable[Example]) -> StoredExamples:
    write_lines(path, map(as_json, examples))
    return StoredExamples(path)
