import string

import numpy as np
import pytest
import sacrebleu
from hypothesis import given, settings
from hypothesis import strategies as st

from pivotlab.translation.scoring.metrics.bleu import Bleu
from pivotlab.translation.scoring.metrics.chrf import Chrf, PlainChrf
from pivotlab.translation.scoring.metrics.ngrams import Ngrams
from pivotlab.translation.scoring.metrics.symbols import Tokens, characters
from pivotlab.translation.scoring.metrics.ter import Ter
from pivotlab.translation.scoring.targets import block_percentages, block_sums

# Few symbols, so that n-grams repeat within lines and across them.
LINES = st.lists(st.sampled_from([*"ab  .,(1-中😀\u2028\0", "&amp;", " ab ", " ba "])).map("".join)


def test_a_case_worked_by_hand():
    """`aa` is clipped to once, `ab` matches only in another line, and `x` has no bigram."""
    ngrams = Ngrams([characters(["aab", "x"])], 2)
    assert np.array(ngrams.count(characters(["aaa", "ab"]))).tolist() == [
        [[3, 2], [3, 2], [3, 1], [2, 0]],
        [[2, 1], [2, 0], [2, 0], [1, 0]],
    ]


def test_words_are_split_at_the_same_characters_as_in_python():
    lines = ["", " ", *(f"{letter}a{letter}b{letter}" for letter in map(chr, range(0x3100)))]
    lengths = Tokens(lambda word: [word]).symbols(lines).lengths
    assert list(lengths) == [len(line.split()) for line in lines]


@pytest.mark.parametrize("lines", [3, 300])
@pytest.mark.parametrize("letters", ["abc  ", string.printable[:95] + " " * 30])
def test_common_and_rare_symbols_are_counted_as_sacrebleu_does(lines, letters):
    rng = np.random.default_rng(0)
    texts = rng.choice([*letters], (4, lines, 40))
    spoilt = np.where(rng.random(texts.shape) < 0.8, texts[0], texts)[1:]
    hypotheses, *references = (["".join(row) for row in side] for side in spoilt)
    chrf = sacrebleu.corpus_chrf(hypotheses, references[:1], word_order=2)
    assert Chrf(references[0], "de").score(hypotheses) == chrf.score
    bleu = Bleu(references[0], "de").with_references(references[1:])
    assert bleu.score(hypotheses) == sacrebleu.corpus_bleu(hypotheses, references).score


@pytest.mark.parametrize(("language", "tokeniser"), [("de", "13a"), ("zh", "zh"), ("th", "char")])
@settings(max_examples=200)
@given(st.lists(st.tuples(LINES, LINES, LINES), min_size=1, max_size=6))
def test_scores_are_sacrebleus_to_the_last_bit(language, tokeniser, rows):
    references, hypotheses = ([row[0] + row[side] for row in rows] for side in (1, 2))
    bleu = sacrebleu.corpus_bleu(hypotheses, [references], tokenize=tokeniser)
    chrf = sacrebleu.corpus_chrf(hypotheses, [references], word_order=2)
    assert Bleu(references, language).score(hypotheses) == bleu.score
    assert Chrf(references, language).score(hypotheses) == chrf.score


@given(st.lists(st.tuples(LINES, LINES, LINES, LINES), min_size=1, max_size=5), st.integers(1, 2))
def test_ter_and_several_references_are_sacrebleus(rows, count):
    hypotheses, *references = ([row[0] + row[side] for row in rows] for side in range(1, count + 2))
    peers = {Bleu: sacrebleu.BLEU(), Chrf: sacrebleu.CHRF(word_order=2), Ter: sacrebleu.TER()}
    peers[PlainChrf] = sacrebleu.CHRF()
    for kind, peer in peers.items():
        metric = kind(references[0], "de").with_references(references[1:])
        assert metric.score(hypotheses) == pytest.approx(
            peer.corpus_score(hypotheses, references).score
        )
        assert metric.signature == str(peer.get_signature())


@given(st.lists(st.tuples(LINES, LINES, LINES), min_size=6, max_size=6))
def test_a_score_without_a_block_is_sacrebleus_on_the_other_lines(rows):
    references, hypotheses = ([row[0] + row[side] for row in rows] for side in (1, 2))
    found = {}
    for kind in (Bleu, Chrf):
        sums = block_sums((metric := kind(references, "de")).statistics(hypotheses), blocks=3)
        found[kind] = list(map(metric.from_sums, sums.tolist()))
        assert list(metric.from_many_sums(sums)) == pytest.approx(found[kind])
    for block in range(3):
        kept = [x[: 2 * block] + x[2 * block + 2 :] for x in (hypotheses, references)]
        assert found[Bleu][1 + block] == sacrebleu.corpus_bleu(kept[0], kept[1:]).score
        chrf = sacrebleu.corpus_chrf(kept[0], kept[1:], word_order=2)
        assert found[Chrf][1 + block] == chrf.score


def test_a_rate_without_a_block_is_that_of_the_other_lines():
    assert block_percentages([1, 0, 0, 1, 1]) == [60, 50, 75, 75, 50, 50]
