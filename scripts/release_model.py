"""Release the `small` profile's translation model, so that any clone can pull it.

Run it in the repository's root after the profile has finished, and then commit `released/`.

    python scripts/release_model.py
"""

import shutil
import subprocess
from pathlib import Path

import pandas as pd

from pivotlab.core.files import write_text
from pivotlab.core.languages import ENGLISH
from pivotlab.core.tables import read_table
from pivotlab.core.varieties import language_name
from pivotlab.engines.model.layout import MODEL, MODELS
from pivotlab.report.wording import listed

DATA, TABLES = Path("data/small"), Path("reports/small/tables")
REMOTE, RELEASED = Path("released"), Path("data/released/small")
DVC_FILE = REMOTE / "small.dvc"


def scores(directions: pd.DataFrame) -> str:
    """Tabulate the mean scores of the first seed, which is the one that is released."""
    table = directions[directions.seed == MODELS.read(DATA / "models")["seeds"][0]]
    direct, pivot = (table[table.system == system] for system in ("small", "pivot"))
    without_english = "src != @ENGLISH and tgt != @ENGLISH"
    groups = {
        "Into English": direct[direct.tgt == ENGLISH],
        "Out of English": direct[direct.src == ENGLISH],
        "Between other languages": direct.query(without_english),
        "The same, through English": pivot.query(without_english),
    }
    lines = ["| Directions | BLEU | chrF++ | In the wrong language |", "|---|---|---|---|"]
    for name, rows in groups.items():
        bleu, chrf, off_target = rows[["bleu", "chrf", "off_target"]].mean()
        lines.append(f"| {name} | {bleu:.1f} | {chrf:.1f} | {off_target:.0f}% |")
    return "\n".join(lines)


def model_card() -> str:
    model, corpus = MODEL.read(RELEASED), read_table(TABLES / "corpus.csv")
    directions = read_table(TABLES / "directions.csv")
    template = (REMOTE / "card.md").read_text(encoding="utf-8")
    return template.format(
        millions=model["parameters"] / 1e6,
        count=len(corpus),
        languages=listed(sorted(map(language_name, corpus.language))),
        steps=model["best_step"],
        pairs=corpus.pairs.sum(),
        lines=directions.lines.max(),
        scores=scores(directions),
    )


def main() -> None:
    for folder in (RELEASED, REMOTE / "files"):  # the remote holds only the newest release
        shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(DATA / "models" / "small", RELEASED)
    write_text(RELEASED / "README.md", model_card())
    write_text(DVC_FILE, f"outs:\n- path: ../{RELEASED}\n  hash: md5\n  remote: released\n")
    subprocess.run(["dvc", "commit", "--force", DVC_FILE], check=True)
    subprocess.run(["dvc", "push", DVC_FILE], check=True)


if __name__ == "__main__":
    main()
