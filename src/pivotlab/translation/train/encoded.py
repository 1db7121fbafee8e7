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
    """One side of the pairs: `side[line]` is a sentence's subword ids."""

    ids: NDArray[np.integer]  # all sentences end to end, with the two sides taking turns
    bounds: NDArray[np.int64]  # where each sentence starts in `ids`, and where the last one ends
    side: int  # 0 for the first side and 1 for the second
    counts: NDArray[np.int64]  # how often this side has each subword

    def __len__(self) -> int:
        return len(self.bounds) // 2

    def __getitem__(self, line: int) -> list[int]:
        sentence = 2 * line + self.side
        return list(self.ids[self.bounds[sentence] : self.bounds[sentence + 1]].tolist())

    def mean_length(self, lines: NDArray[np.intp]) -> float:
        total = 0
        for start in range(0, len(lines), _CHUNK):
            sentences = 2 * lines[start : start + _CHUNK] + self.side
            total += int((self.bounds[sentences + 1] - self.bounds[sentences]).sum())
        return total / len(lines)


@dataclass(frozen=True)
class EncodedPairs:
    sides: tuple[Side, Side]
    lines: dict[str, NDArray[np.intp]]  # for each group, the pairs that fit the model's positions
    too_long: int  # the number of pairs that do not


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
        for line in stream_lines(path):
            source, target, source_text, target_text = line.split("\t")
            yield f"{source} {target}", source_text, target_text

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
    group_starts = dict(read_json(entry / "groups.json"))
    too_long, *lines = np.split(_mapped(entry / "lines", np.intp), list(group_starts.values()))
    counts = np.load(entry / "counts.npy")
    return EncodedPairs(
        (Side(ids, bounds, 0, counts[0]), Side(ids, bounds, 1, counts[1])),
        dict(zip(group_starts, lines, strict=True)),
        len(too_long),
    )


def _write(
    rows: Iterable[Row], vocabulary: Vocabulary, positions: int, dtype: DTypeLike, out: Path
) -> None:
    """Encode the rows into the files that `_encoded` maps.

    `lines` lists the pairs that are too long, and then each group's pairs. `groups.json` says where
    each group starts in it.
    """
    counts = np.zeros((2, len(vocabulary.symbols)), np.int64)  # [side, subword]
    written = 0
    group_numbers: dict[str, int] = {}  # from 1; pairs that are too long get 0
    chunk_groups = [np.empty(0, np.uint16)]
    with (out / "ids").open("wb") as ids, (out / "bounds").open("wb") as bounds:
        bounds.write(np.int64(0).tobytes())
        for chunk in chunks(rows, _CHUNK):
            encoded = vocabulary.encode([text for row in chunk for text in row[1:]])
            lengths = np.fromiter(map(len, encoded), np.int64)
            flat = np.fromiter(chain.from_iterable(encoded), dtype)
            ids.write(flat.tobytes())
            bounds.write((written + lengths.cumsum()).tobytes())
            written += len(flat)
            side_of_each_id = np.repeat(np.arange(len(encoded)) % 2, lengths)
            np.add.at(counts, (side_of_each_id, flat), 1)

            # A language tag and the end-of-sentence mark take two more positions.
            fits = lengths.reshape(-1, 2).max(axis=1) + 2 <= positions
            numbers = np.zeros(len(chunk), np.uint16)
            for index in np.flatnonzero(fits).tolist():
                numbers[index] = group_numbers.setdefault(chunk[index][0], len(group_numbers) + 1)
            chunk_groups.append(numbers)
    groups = np.concatenate(chunk_groups)
    with (out / "lines").open("wb") as lines:
        lines.write(groups.argsort(kind="stable").data)
    starts = np.bincount(groups, minlength=1).cumsum().tolist()
    write_json(out / "groups.json", list(zip(group_numbers, starts, strict=False)))
    np.save(out / "counts.npy", counts)


def _mapped(path: Path, dtype: DTypeLike) -> np.ndarray:
    if not path.stat().st_size:  # an empty file cannot be mapped
        return np.empty(0, dtype)
    return np.asarray(np.memmap(path, dtype, mode="r"))  # a plain array is quicker to slice
