"""The memory-mapped corpus, and the shuffling that takes no memory."""

import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from pivotlab.core.files import write_lines
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.translation.train.batches import BatchSampler, permuted, read_directions, read_pairs
from pivotlab.translation.train.settings import DataSettings
from tests.miniatures import phrase_lines


@pytest.fixture
def subwords(study):
    return Vocabulary.joint(study / "subwords")


@given(st.integers(1, 5000), st.integers(0, 99))
def test_an_epoch_has_every_line_once(size, seed):
    order = permuted(np.arange(size), size, [seed])
    assert sorted(order) == list(range(size))
    assert np.array_equal(permuted(np.arange(size // 2, size), size, [seed]), order[size // 2 :])


def test_every_pair_of_lines_is_as_likely_to_come_first():
    firsts = np.array([permuted(np.arange(2), 6, [seed]) for seed in range(1500)])
    _, counts = np.unique(firsts, axis=0, return_counts=True)
    assert len(counts) == 30
    assert chisquare(counts).pvalue > 0.01


def test_pairs_come_back_by_direction_without_the_overlong_ones(subwords, tmp_path, monkeypatch):
    monkeypatch.setattr("pivotlab.translation.train.encoded._CHUNK", 7)
    texts = list(zip(phrase_lines("de", 40), phrase_lines("hi", 40), strict=True))
    rows = [("de", "hi", *x) if n % 3 else ("hi", "de", *x[::-1]) for n, x in enumerate(texts)]
    rows[5], rows[6] = ("de", "hi", "und " * 70, "x"), ("hi", "de", "", "leer")
    write_lines(tmp_path / "pairs.tsv", map("\t".join, rows))
    directions, too_long = read_pairs(tmp_path / "pairs.tsv", subwords, 64)
    assert too_long == 1
    assert [x.languages for x in directions] == [("hi", "de"), ("de", "hi")]
    for direction in directions:
        own = [x[2:] for x in rows[:5] + rows[6:] if x[:2] == direction.languages]
        expected = [tuple(subwords.encode(list(pair))) for pair in own]
        assert list(map(direction.pair, direction.lines)) == expected
        mean = np.mean([len(target) for _, target in expected])
        assert direction.target.mean_length(direction.lines) == pytest.approx(mean)


def test_a_resumed_job_encodes_nothing_again(study, subwords, monkeypatch):
    first, _ = read_directions(study / "corpus" / "train", ["de"], subwords, 64)
    monkeypatch.setattr(Vocabulary, "encode", None)
    again, _ = read_directions(study / "corpus" / "train", ["de"], subwords, 64)
    assert again[0].pair(17) == first[0].pair(17)


def test_the_memory_that_training_holds_does_not_grow_with_the_corpus(subwords, tmp_path):
    def held(copies):
        for code in ("en", "de"):
            write_lines(tmp_path / f"en-de.{code}", phrase_lines(code, 100) * copies)
        tracemalloc.start()
        directions, _ = read_directions(tmp_path, ["de"], subwords, 64)
        sampler = BatchSampler(directions, DataSettings(batch_tokens=20), subwords, 64)
        sampler(0)
        size, _ = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return size

    held(1)  # the first call fills the interpreter's own caches
    assert held(300) - held(30) < 27_000 * 4  # less than 4 bytes for each further pair
