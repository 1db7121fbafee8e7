"""Time beam search against `fairseq-generate`, and check chrF++ on a trained model."""

import re
import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import large_model
from decoding import BEAM, LENGTH, LINES, large, our_rate, quality_check, work
from harness import PEERS_ENVIRONMENT, Row, record_median, result

from pivotlab.core.files import write_lines
from pivotlab.engines.model.vocabulary import Vocabulary
from pivotlab.translation.fairseq.exporting import FAIRSEQ_DATA
from pivotlab.translation.fairseq.training import fairseq_environment


def peer_rate(folder: Path) -> float:
    """Return sentences a second by fairseq's timer, which excludes loading and text processing."""
    binary, entry, jobs = large_model.data() / "fairseq", large_model.checkpoint(), work()
    facts, family = FAIRSEQ_DATA.read(binary), large("float32").family
    symbols, seconds = Vocabulary.read(entry / "model").symbols, 0.0
    for path in binary.glob("dict.*"):
        shutil.copy(path, folder)
    for job in jobs:
        lines = [" ".join(symbols[x] for x in family.encode(y, job.source)) for y in job.texts]
        for side in (job.source, job.target):
            write_lines(path := folder / f"test.{job.source}-{job.target}.{side}", lines)
            Path(f"{path}.idx").touch()  # fairseq finds a direction by this file, even for raw text
        flags = f"""
            --task translation_multi_simple_epoch --encoder-langtok tgt --dataset-impl raw
            --langs {facts["langs"]} --lang-pairs {facts["lang_pairs"]} --num-workers 0
            --source-lang {job.source} --target-lang {job.target}
            --beam {BEAM} --min-len {LENGTH - 1} --max-len-b {LENGTH - 1}
        """
        command = [fairseq_environment().python, "-I", "-m", "fairseq_cli.generate", str(folder)]
        output = subprocess.check_output(
            [*command, "--path", str(entry / "checkpoint_best.pt"), *flags.split()],
            stderr=subprocess.STDOUT,
            text=True,
            env=PEERS_ENVIRONMENT | {"TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1"},
        )
        ((tokens, rate),) = re.findall(r"\(([\d,]+) tokens\) in .* ([\d.]+) tokens/s", output)
        assert int(tokens.replace(",", "")) == LINES * LENGTH
        seconds += LINES * LENGTH / float(rate)
    return len(jobs) * LINES / seconds


def run(check: str) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        peer = peer_rate(Path(scratch))
    return result(
        "decode_fairseq",
        "sentences a second",
        our_rate("float32"),
        peer,
        check,
        precision="float32 on both sides",
        ratio_in_int8=our_rate("int8") / peer,
        ratio_in_int8_with_shortlist=our_rate("int8", True) / peer,
    )


if __name__ == "__main__":
    record_median(partial(run, quality_check(__doc__)))
