"""Time BLEU and chrF++ on one core, against one run of the sacrebleu command for each direction.

A hypothesis is the FLORES reference with half of its words taken from the source, so no two
directions share a line. Both sides are timed from the files, and start their own process.
"""

import json
import os
import random
import subprocess
import sys
from pathlib import Path

from harness import Row, empty_cache, flores, record_median, result, timed

from pivotlab.core.controls import unrelated_lines
from pivotlab.core.files import write_lines
from pivotlab.core.languages import EC40
from pivotlab.core.tables import read_table

TARGETS, SOURCES = ("de", "hi"), 20  # the full study has 40 sources for each target
_OURS = """if True:
    import sys
    from pathlib import Path
    from pivotlab.core.tables import write_table
    from pivotlab.api.scoring import score
    folder = Path(sys.argv[1])
    tables = score(folder / "references", folder / "systems").tables
    write_table(folder / "scores.csv", tables["directions"])
"""


def write_files(folder: Path) -> dict[tuple[str, str, str], Path]:
    """Write the references, and the hypotheses of three systems, two of them like the controls."""
    rng, texts, files = random.Random(0), flores(), {}
    for code, lines in texts.items():
        write_lines(folder / "references" / f"{code}.txt", lines)
    for target in TARGETS:
        for source in [x for x in EC40 if x != target][:SOURCES]:
            rows = zip(map(str.split, texts[target]), map(str.split, texts[source]), strict=True)
            mixed = ([rng.choice([word, rng.choice(other)]) for word in x] for x, other in rows)
            rotation = sorted(texts).index(source) / len(texts)
            outputs = {
                "mixed": list(map(" ".join, mixed)),
                "copied": texts[source],
                "rotated": unrelated_lines(texts[target], rotation),
            }
            for system, lines in outputs.items():
                path = folder / "systems" / system / f"{source}-{target}.txt"
                write_lines(path, lines)
                files[system, source, target] = path
    return files


def sacrebleu(folder: Path, hypotheses: Path, target: str) -> list[float]:
    command = [sys.executable, "-m", "sacrebleu", str(folder / "references" / f"{target}.txt")]
    options = "-m bleu chrf --chrf-word-order 2 --score-only --width 10 --force"
    return list(json.loads(subprocess.check_output([*command, "-i", hypotheses, *options.split()])))


def run() -> Row:
    with empty_cache() as folder:
        files = write_files(folder)
        ours, _ = timed(lambda: subprocess.check_call([sys.executable, "-c", _OURS, folder]))
        peer, found = timed(lambda: {x: sacrebleu(folder, files[x], x[2]) for x in files})
        table = read_table(folder / "scores.csv").set_index(["system", "src", "tgt"])
    worst = max(abs(table.loc[x, ["bleu", "chrf"]] - scores).max() for x, scores in found.items())
    check = f"largest difference over {len(files)} directions of 2,009 lines: {worst:.0e}"
    return result(
        "score", "directions a second on one core", len(files) / ours, len(files) / peer, check
    )


if __name__ == "__main__":
    os.environ["PIVOTLAB_CORES"] = "1"
    record_median(run)
