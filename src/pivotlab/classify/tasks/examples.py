"""Labelled examples, and the JSON Lines files that hold them."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from pivotlab.core.files import stream_lines, write_lines

NO_ANSWER = "none"  # the label of a question whose key names none of its candidates

Probabilities = dict[str, float]  # of each label, or of each candidate by its index


@dataclass(frozen=True)
class Example:
    """One text, a pair, or a context with candidates; then the label is the right one's index."""

    id: str
    texts: tuple[str, ...]
    label: str
    choices: tuple[str, ...] = ()
    cue: str = ""  # says what the choice is about. It stays English in every language

    @property
    def fields(self) -> tuple[str, ...]:
        return self.texts + self.choices

    @property
    def inputs(self) -> list[tuple[str, ...]]:
        """What a classifier reads: the text or the pair, or else each candidate in its context."""
        context = " ".join(filter(None, (*self.texts, self.cue)))
        return [(context, choice) for choice in self.choices] if self.choices else [self.texts]

    @property
    def has_text(self) -> bool:
        """A pair needs both of its texts, and a question one."""
        return any(self.texts) if self.choices else all(self.texts)

    def with_fields(self, fields: Iterator[str]) -> Self:
        """The same example in other words, taken from the front of `fields`."""
        texts = tuple(next(fields) for _ in self.texts)
        return replace(self, texts=texts, choices=tuple(next(fields) for _ in self.choices))


def write_examples(path: Path, examples: Iterable[Example]) -> None:
    write_lines(path, (json.dumps(asdict(example), ensure_ascii=False) for example in examples))


def read_examples(path: Path) -> list[Example]:
    rows = map(json.loads, stream_lines(path))
    return [
        Example(**x | {"texts": tuple(x["texts"]), "choices": tuple(x["choices"])}) for x in rows
    ]
