"""Turn lines into the arrays of numbers, one for each character or token, that n-grams count."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute


class Symbols(NamedTuple):
    ids: NDArray[np.int64]  # of all lines, one after another
    lengths: NDArray[np.int64]  # of each line


def characters(lines: Sequence[str]) -> Symbols:
    """Return the code points of each line, without its spaces."""
    unspaced = ["".join(line.split()) for line in lines]
    text = "".join(unspaced).encode("utf-32-le", "surrogatepass")
    lengths = np.fromiter(map(len, unspaced), np.int64, len(lines))
    return Symbols(np.frombuffer(text, "<u4").astype(np.int64), lengths)


class Tokens(dict[str, int]):
    """Numbers the words that it meets, and splits each of them into tokens only once."""

    def __init__(self, split_word: Callable[[str], Iterable[str]]) -> None:
        self._split_word = split_word
        self._token_ids = defaultdict[str, int](count().__next__)
        self._tokens = array("q")  # those of all words, one after another
        self._starts = array("q", [0])  # of each word in `_tokens`, followed by the end

    def __missing__(self, word: str) -> int:
        for token in self._split_word(word) if word else ():  # a space at a line's end leaves ""
            self._tokens.append(self._token_ids[token])
        self._starts.append(len(self._tokens))
        self[word] = len(self)
        return len(self) - 1

    def symbols(self, lines: Sequence[str]) -> Symbols:
        """Return the ids of the tokens of lines, whose words are what `str.split` gives."""
        # Arrow finds the distinct words in compiled code, so that Python looks each up only once.
        words = compute.utf8_split_whitespace(pa.array(lines, pa.large_string()))
        encoded = words.values.dictionary_encode()
        distinct = np.fromiter(map(self.__getitem__, encoded.dictionary.to_pylist()), np.int64)
        word_ids, line_starts = distinct[encoded.indices.to_numpy()], words.offsets.to_numpy()
        starts = np.asarray(self._starts)
        sizes = starts[word_ids + 1] - starts[word_ids]
        places = np.append(0, sizes.cumsum())  # where each word's tokens start in the result
        indices = np.repeat(starts[word_ids] - places[:-1], sizes) + np.arange(places[-1])
        return Symbols(np.asarray(self._tokens)[indices], np.diff(places[line_starts]))
