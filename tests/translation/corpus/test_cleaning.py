import re
import sqlite3
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.core.digests import digest
from pivotlab.core.files import stream_parallel
from pivotlab.engines.model.conventions import match_key
from pivotlab.translation.corpus.cleaning import REMOVALS, Cleaner
from pivotlab.translation.corpus.layout import sides
from pivotlab.translation.corpus.ordering import pair_hash

PAIRS = [(f"house {number}", f"Haus {number}") for number in range(20)]


def sample(folder, pairs, quota, held_out=(), seed=1, workers=1):
    cleaner = Cleaner("de", 1.5, set(map(match_key, held_out)), seed)
    tally = cleaner.sample(lambda: ((0, *pair) for pair in pairs), quota, folder, workers)
    return list(stream_parallel(*sides(folder, "de"))), tally.counts


def test_each_step_counts_what_it_removed(tmp_path):
    pairs = [
        ("Good day.", "Guten Tag."),
        ("Good  day .", "Guten Tag ."),  # a duplicate once tokenised
        ("two words", "genau drei Wörter"),  # exactly 1.5
        ("one", "zwei Wörter"),
        ("two words", "eins"),
        ("", "leer"),
        ("A test sentence!", "Ein anderer Satz!"),
        ("Another one", "Ein Prüfsatz"),
    ]
    kept, counts = sample(tmp_path, pairs, 5, held_out=["a test sentence.", "Ein Prüfsatz."])
    assert sorted(kept) == [("Good day .", "Guten Tag ."), ("two words", "genau drei Wörter")]
    assert counts == {
        "read": 8,
        "empty": 1,
        "length_ratio": 2,
        "held_out": 2,
        "duplicate": 1,
        "over_quota": 0,
        "pairs": 2,
    }


@given(st.permutations(PAIRS), st.sampled_from(PAIRS), st.integers(1, 25))
def test_order_and_repetition_do_not_change_the_sample(tmp_path_factory, pairs, repeated, quota):
    folder = tmp_path_factory.mktemp("sample")
    kept, counts = sample(folder, pairs + [repeated] * 30, quota)
    assert kept == sample(folder, PAIRS, quota)[0]
    assert len(kept) == counts["pairs"] == min(quota, 20)
    assert counts["read"] == counts["pairs"] + sum(counts[step] for step in REMOVALS)


def test_every_distinct_pair_has_the_same_chance(tmp_path):
    pairs = PAIRS[:4] + PAIRS[:1] * 10
    chosen = Counter(sample(tmp_path, pairs, 1, seed=seed)[0][0] for seed in range(200))
    assert len(chosen) == 4
    assert all(30 <= count <= 70 for count in chosen.values())  # 50, within 3.3 sigma


@given(st.integers(1, 30), st.integers(0, 9))
def test_the_sample_is_that_of_cleaning_everything_first(tmp_path_factory, quota, seed):
    """Nine pairs in ten are bad, so the shortlist runs out and the stream is read again."""
    bad = [(f"much too long by {number}", "kurz") for number in range(180)]
    kept, _ = sample(tmp_path_factory.mktemp("sample"), bad + PAIRS, quota, seed=seed)
    assert kept == sorted(PAIRS, key=lambda pair: pair_hash(*pair, seed))[:quota]


def test_several_workers_give_the_same_sample(tmp_path):
    pairs = [(f"house {number}", "Haus " * (number % 4)) for number in range(9000)]
    assert sample(tmp_path, pairs, 2500, workers=2) == sample(tmp_path, pairs, 2500)


def test_words_that_differ_in_a_vowel_sign_do_not_match():
    assert match_key("दिन") != match_key("दान")


def test_the_length_ratio_does_not_count_spaces_in_a_script_without_them(tmp_path):
    pairs = [("The shop opens at ten.", x) for x in ("商店十点开门。", "好。", "商店十点开门" * 3)]
    cleaner = Cleaner("zh", 1.5, set(), 1, is_unspaced=True)
    cleaner.sample(lambda: ((0, *pair) for pair in pairs), 9, tmp_path)
    kept = [other.replace(" ", "") for _, other in stream_parallel(*sides(tmp_path, "zh"))]
    assert kept == ["商店十点开门。"]


def noisy_pairs():
    """Most fail the length filter, so the stream is read twice. Some differ only in spacing."""
    for n in range(9000):
        english = f"word {n % 7000}" + (" , a" if n % 2 else ", a")
        yield n % 3, english, f"Wort {n % 7000} , ein" + " lang" * 9 * (n % 4 > 0)


@pytest.mark.parametrize("budget", [2500, 4100])
def test_cleaning_that_is_interrupted_again_and_again_ends_with_the_same_sample(
    tmp_path, monkeypatch, budget
):
    cleaner, left = Cleaner("de", 1.5, set(), 1), [0]
    whole, broken = tmp_path / "whole", tmp_path / "broken"
    whole.mkdir()
    broken.mkdir()
    expected = cleaner.sample(noisy_pairs, 1200, whole)

    def spending(function):
        def spend(*arguments):
            left[0] -= 1
            if not left[0]:
                raise KeyboardInterrupt
            return function(*arguments)

        return spend

    monkeypatch.setattr("pivotlab.translation.corpus.ordering.SAVE_SECONDS", 0)
    monkeypatch.setattr("pivotlab.translation.corpus.ordering.pair_hash", spending(pair_hash))
    monkeypatch.setattr(Cleaner, "_removal", spending(Cleaner._removal))
    tallies = []
    for _ in range(30):
        left[0] = budget
        with suppress(KeyboardInterrupt):
            tallies.append(cleaner.sample(noisy_pairs, 1200, broken))
            break
    assert tallies == [expected]
    assert digest(broken) == digest(whole)


def test_no_statement_needs_a_recent_sqlite(tmp_path, monkeypatch):
    """An upsert needs SQLite 3.24, or 3.35 without a target. RHEL 7 has 3.7.17."""
    statements, connect = [], sqlite3.connect

    def traced(path):
        connection = connect(path)
        connection.set_trace_callback(statements.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    tally = Cleaner("de", None, set(), 1).sample(lambda: [(0, "a", "b")] * 3, 5, tmp_path)
    assert tally.counts["duplicate"] == 2
    assert statements
    assert not [x for x in statements if re.search("ON CONFLICT|RETURNING|WITHOUT ROWID", x)]
