"""Time beam search against a plain CTranslate2 loop, and check chrF++ on a trained model."""

from functools import partial

import ctranslate2
from decoding import BEAM, LENGTH, LINES, large, our_rate, quality_check, shortlist_size, work
from harness import ON_GPU, Row, record_median, result, timed

from pivotlab.engines.checkpoints.conversion import converted
from pivotlab.runtime import hardware

PRECISION, PEERS_BATCH = ("float16", 256) if ON_GPU else ("int8", 32)


def peer_rate() -> float:
    """Return the sentences a second of one call per direction, on all cores and encoded input."""
    model = large(PRECISION)
    path, family = converted(model.checkpoint, PRECISION), model.family
    translator = ctranslate2.Translator(
        str(path), hardware.device(), compute_type=PRECISION, intra_threads=hardware.cores()
    )
    directions = [
        [family.frame(family.encode(x, job.source), job.source, job.target)[0] for x in job.texts]
        for job in work()
    ]

    def translate() -> None:
        for sources in directions:
            translator.translate_batch(
                [list(map(str, source)) for source in sorted(sources, key=len)],
                max_batch_size=PEERS_BATCH,
                beam_size=BEAM,
                min_decoding_length=LENGTH,
                max_decoding_length=LENGTH,
            )

    return len(directions) * LINES / timed(translate)[0]


def run(check: str) -> Row:
    ours, peer = our_rate(PRECISION), peer_rate()
    return result(
        "decode_ctranslate2",
        "sentences a second",
        ours,
        peer,
        check,
        precision=f"{PRECISION} on both sides",
        shortlist=f"{shortlist_size():,} of 64,000 subwords",
        ratio_with_shortlist=our_rate(PRECISION, True) / peer,
    )


if __name__ == "__main__":
    record_median(partial(run, quality_check(__doc__)))
