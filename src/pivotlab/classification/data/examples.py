"""Labelled examples, and the JSON Lines files that hold them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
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

    @property
    def fields(self) -> tuple[str, ...]:
        return self.texts + self.choices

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
        return replace(self, texts=texts, choices=tuple(next(fields) for _ in self.choices))


def write_examples(path: Path, examples: Iterable[Example]) -> None:
    write_lines(path, (json.dumps(asdict(example), ensure_ascii=False) for example in examples))


def read_examples(path: Path) -> list[Example]:
    rows = map(json.loads, stream_lines(path))
    return [
        Example(**x | {"texts": tuple(x["texts"]), "choices": tuple(x["choices"])}) for x in rows
    ]
