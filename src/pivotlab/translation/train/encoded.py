"""Sentence pairs as subword ids, encoded once into the work cache and mapped into memory.

The processes on a node share the mapped pages, and the system may drop them, so the private memory
of training does not grow with the corpus.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike, NDArray

from pivotlab.core.files import read_json, stream_lines, stream_parallel, write_json
from pivotlab.core.sampling import chunks
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime.cache import cached
from pivotlab.translation.corpus.layout import sides

Row = tuple[str, str, str]  # the name of the pair's group, and its two tokenised texts
_CHUNK = 10_000  # pairs in memory at a time


@dataclass(frozen=True)
class Side:
    """One side of the pairs. Both sides' sentences take turns in `ids`, and in its `bounds`."""

    ids: NDArray[np.integer]
    bounds: NDArray[np.int64]
    side: int
    counts: NDArray[np.int64]  # how often this side has each subword

    def __len__(self) -> int:
        return len(self.bounds) // 2

    def __getitem__(self, line: int) -> list[int]:
        place = 2 * line + self.side
        return list(self.ids[self.bounds[place] : self.bounds[place + 1]].tolist())

    def mean_length(self, lines: NDArray[np.intp]) -> float:
        parts = (2 * lines[x : x + _CHUNK] + self.side for x in range(0, len(lines), _CHUNK))
        return sum(int((self.bounds[x + 1] - self.bounds[x]).sum()) for x in parts) / len(lines)


@dataclass(frozen=True)
class EncodedPairs:
    sides: tuple[Side, Side]
    lines: dict[str, NDArray[np.intp]]  # for each group, the pairs that fit the model's positions
    too_long: int


def encode_language(
    folder: Path, language: str, vocabulary: Vocabulary, positions: int
) -> EncodedPairs:
    """Encode a language's pairs in a split of the corpus: English first, in one group."""
    files = sides(folder, language)

    def rows() -> Iterator[Row]:
        return ((language, english, other) for english, other in stream_parallel(*files))

    return _encoded([language, *files], rows, vocabulary, positions)


def encode_table(path: Path, vocabulary: Vocabulary, positions: int) -> EncodedPairs:
    """Encode a TSV file of two languages and two texts. A group is named "<source> <target>"."""

    def rows() -> Iterator[Row]:
        cells = (line.split("\t") for line in stream_lines(path))
        return ((f"{x[0]} {x[1]}", x[2], x[3]) for x in cells)

    return _encoded([path], rows, vocabulary, positions)


def _encoded(
    files: object, rows: Callable[[], Iterable[Row]], vocabulary: Vocabulary, positions: int
) -> EncodedPairs:
    dtype = np.min_scalar_type(len(vocabulary.symbols) - 1)
    key = [files, vocabulary.subwords, "\n".join(vocabulary.symbols), vocabulary.tags, positions]
    entry = cached(
        "encoded", __name__, key, lambda out: _write(rows(), vocabulary, positions, dtype, out)
    )
    ids, bounds = _mapped(entry / "ids", dtype), _mapped(entry / "bounds", np.int64)
    groups = dict(read_json(entry / "groups.json"))
    too_long, *lines = np.split(_mapped(entry / "lines", np.intp), list(groups.values()))
    counts = np.load(entry / "counts.npy")
    return EncodedPairs(
        (Side(ids, bounds, 0, counts[0]), Side(ids, bounds, 1, counts[1])),
        dict(zip(groups, lines, strict=True)),
        len(too_long),
    )


def _write(
    rows: Iterable[Row], vocabulary: Vocabulary, positions: int, dtype: DTypeLike, out: Path
) -> None:
    counts, total = np.zeros((2, len(vocabulary.symbols)), np.int64), 0
    numbers: dict[str, int] = {}  # of the groups, from 1; pairs that are too long get 0
    groups = [np.empty(0, np.uint16)]
    with (out / "ids").open("wb") as ids, (out / "bounds").open("wb") as bounds:
        bounds.write(np.int64(0).tobytes())
        for chunk in chunks(rows, _CHUNK):
            encoded = vocabulary.encode([text for row in chunk for text in row[1:]])
            lengths = np.fromiter(map(len, encoded), np.int64)
            flat = np.fromiter(chain.from_iterable(encoded), dtype)
            ids.write(flat.tobytes())
            bounds.write((total + lengths.cumsum()).tobytes())
            total += len(flat)
            np.add.at(counts, (np.repeat(np.arange(len(encoded)) % 2, lengths), flat), 1)
            fits = lengths.reshape(-1, 2).max(axis=1) + 2 <= positions
            own = (
                numbers.setdefault(row[0], len(numbers) + 1) if fit else 0
                for row, fit in zip(chunk, fits, strict=True)
            )
            groups.append(np.fromiter(own, np.uint16))
    group = np.concatenate(groups)
    with (out / "lines").open("wb") as lines:
        lines.write(group.argsort(kind="stable").data)
    starts = np.bincount(group, minlength=1).cumsum().tolist()
    write_json(out / "groups.json", list(zip(numbers, starts, strict=False)))
    np.save(out / "counts.npy", counts)


def _mapped(path: Path, dtype: DTypeLike) -> np.ndarray:
    if not path.stat().st_size:  # an empty file cannot be mapped
        return np.empty(0, dtype)
    return np.asarray(np.memmap(path, dtype, mode="r"))  # a plain array is quicker to slice
