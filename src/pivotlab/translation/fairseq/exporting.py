"""Exporting a corpus in the binary format that `fairseq-train` reads, without using fairseq."""

import shutil
import struct
from pathlib import Path

import numpy as np

from pivotlab.core.files import write_lines
from pivotlab.core.languages import ENGLISH
from pivotlab.core.manifests import Format
from pivotlab.core.sampling import chunks
from pivotlab.engines.model.architecture import EOS, UNK, Architecture
from pivotlab.engines.model.layout import SUBWORD_MODEL
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.runtime.console import progress
from pivotlab.translation.corpus.layout import CORPUS, sides
from pivotlab.translation.train.encoded import Side, encode_language

FAIRSEQ_DATA = Format("fairseq-data", 1)
DICTIONARY = f"dict.{ENGLISH}.txt"


def export_fairseq(
    corpus: Path,
    subwords: Path,
    out: Path,
    positions: int = Architecture().positions,
    **origin: object,
) -> None:
    """Write binary data and dictionaries that give fairseq the same ids, language tags included.

    All pairs are written. `positions` only selects the encoded corpus that training shares.
    """
    vocabulary = Vocabulary.joint(subwords)
    manifest = CORPUS.read(corpus)
    languages = list(manifest["pairs"])
    # fairseq adds the special symbols itself, and wants a count beside each of the others.
    dictionary = [f"{symbol} 1" for symbol in vocabulary.symbols[UNK + 1 :]]
    for code in (ENGLISH, *languages):
        write_lines(out / f"dict.{code}.txt", dictionary)
    shutil.copyfile(subwords / SUBWORD_MODEL, out / SUBWORD_MODEL)
    with progress("Writing fairseq's data", sum(manifest["pairs"].values())) as bar:
        for language in languages:
            for split in ("train", "valid"):
                encoded = encode_language(corpus / split, language, vocabulary, positions)
                for path, side in zip(sides(corpus / split, language), encoded.sides, strict=True):
                    _write_side(side, vocabulary, out / f"{split}.{path.name}")
            bar.update(manifest["pairs"][language])
    pairs = [f"{ENGLISH}-{code}" for code in languages]
    pairs += [f"{code}-{ENGLISH}" for code in languages]
    FAIRSEQ_DATA.write(
        out,
        convention=manifest["convention"],
        langs=",".join([ENGLISH, *languages]),
        lang_pairs=",".join(pairs),
        **origin,
    )


def _write_side(side: Side, vocabulary: Vocabulary, stem: Path) -> None:
    """Write one side as fairseq's memory-mapped data set: `<stem>.bin` and `<stem>.idx`."""
    dtype, dtype_code = ("<u2", 8) if len(vocabulary.symbols) < 65_500 else ("<u4", 9)
    lengths = [np.empty(0, int)]
    with Path(f"{stem}.bin").open("wb") as file:
        for lines in chunks(range(len(side)), 10_000):
            rows = [side[line] for line in lines]
            file.write(np.array([piece for row in rows for piece in (*row, EOS)], dtype).tobytes())
            lengths.append(np.array([len(row) + 1 for row in rows]))
    index = _index(np.concatenate(lengths), dtype_code, np.dtype(dtype).itemsize)
    Path(f"{stem}.idx").write_bytes(index)


def _index(lengths: np.ndarray, dtype_code: int, item_bytes: int) -> bytes:
    """Return an .idx file's bytes: a header, the sentence lengths and their offsets in bytes."""
    header = b"MMIDIDX\x00\x00" + struct.pack("<QBQ", 1, dtype_code, len(lengths))
    offsets = (lengths.cumsum() - lengths) * item_bytes
    return bytes(header + lengths.astype("<i4").tobytes() + offsets.astype("<i8").tobytes())
