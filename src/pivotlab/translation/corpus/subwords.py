"""Learn the joint SentencePiece vocabulary, and count how often each language uses each piece."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

import pandas as pd
import sentencepiece as spm

from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import atomic, stream_lines
from pivotlab.core.languages import ENGLISH
from pivotlab.core.sampling import temperature_shares
from pivotlab.core.settings import Count, Ratio, Section, Share
from pivotlab.engines.model.layout import SUBWORD_MODEL, SUBWORDS, tag
from pivotlab.runtime.cache import cached
from pivotlab.runtime.console import log, progress
from pivotlab.translation.corpus.layout import CORPUS, sides


class SubwordSettings(Section):
    size: Count  # vocabulary size, including the special symbols and the language tags
    sample_pairs: Count  # the vocabulary is learnt on both sides of this many pairs
    temperature: Ratio = 5.0
    coverage: Share = 0.9995  # the share of the text's characters that get a piece
    # The paper uses unigram, which in a small vocabulary splits even words like "this" and "ich".
    algorithm: Literal["unigram", "bpe"] = "unigram"


def temperature_sample(corpus: Path, settings: SubwordSettings) -> Iterator[str]:
    """Yield a temperature sample of the training lines, repeating languages that have too few."""
    sizes = CORPUS.read(corpus)["pairs"]
    for language, share in temperature_shares(sizes, settings.temperature).items():
        rounds, rest = divmod(round(share * settings.sample_pairs), sizes[language])
        for path in sides(corpus / "train", language):
            for count in [sizes[language]] * rounds + [rest]:
                # The corpus is stored in random order, so its first lines are a random sample.
                yield from islice(stream_lines(path), count)


def learn_subwords(settings: SubwordSettings, corpus: Path, out: Path) -> None:
    """Learn one SentencePiece model for all the corpus's languages, and write it to `out`."""
    languages = [ENGLISH, *CORPUS.read(corpus)["pairs"]]

    def build(folder: Path) -> None:
        log.info("Learning %d subwords from %d pairs", settings.size, settings.sample_pairs)
        model = io.BytesIO()
        try:
            spm.SentencePieceTrainer.train(
                sentence_iterator=temperature_sample(corpus, settings),
                model_writer=model,
                model_type=settings.algorithm,
                vocab_size=settings.size,
                character_coverage=settings.coverage,
                normalization_rule_name="nmt_nfkc",
                # Text never encodes to a control symbol, so input cannot forge a language tag.
                control_symbols=[tag(language) for language in languages],
                bos_id=0,  # fairseq's numbering
                pad_id=1,
                eos_id=2,
                unk_id=3,
                num_threads=16,  # fixed, because the vocabulary depends on the thread count
                minloglevel=2,
            )
        except RuntimeError as error:
            reason = str(error).rpartition("] ")[2]
            raise PivotlabError(f"Cannot learn {settings.size} subwords: {reason}") from error
        (folder / SUBWORD_MODEL).write_bytes(model.getvalue())

    entry = cached("subwords", __name__, [settings, languages, corpus / "train"], build)
    with atomic(out / SUBWORD_MODEL) as scratch:
        scratch.write_bytes((entry / SUBWORD_MODEL).read_bytes())
    SUBWORDS.write(out, languages=languages)


def count_pieces(subwords: Path, corpus: Path) -> pd.DataFrame:
    """Count how often each piece occurs on each language's side of the training data."""
    model = spm.SentencePieceProcessor(model_file=str(subwords / SUBWORD_MODEL))
    counts: dict[str, Counter[int]] = defaultdict(Counter)
    sizes = CORPUS.read(corpus)["pairs"]
    with progress("Counting pieces", sum(sizes.values())) as bar:
        for language, size in sizes.items():
            english_file, other_file = sides(corpus / "train", language)
            for code, path in ((ENGLISH, english_file), (language, other_file)):
                for line in stream_lines(path):
                    counts[code].update(model.encode(line))
            bar.update(size)
    rows = [
        (code, model.id_to_piece(index), count)
        for code, counter in counts.items()
        for index, count in sorted(counter.items())
        if index != model.unk_id()
    ]
    return pd.DataFrame(rows, columns=["language", "piece", "count"])
