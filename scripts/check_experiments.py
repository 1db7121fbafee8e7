"""Count how often `pivotlab diff` flags real experiments that differ only in their three seeds.

It makes a pipeline in a new folder, and trains a tiny model on five languages of MASSIVE: in
twelve experiments with other seeds each, and in one with a tenth of the updates.

    python scripts/check_experiments.py FOLDER inputs/massive
"""

import shutil
import subprocess
import sys
from contextlib import chdir
from itertools import combinations
from pathlib import Path

from ruamel.yaml import YAML

from pivotlab.core.settings import read_params
from pivotlab.core.verdicts import UNCLEAR
from pivotlab.pipeline.diff import diff, find_revisions
from pivotlab.pipeline.experiments import compare_revisions
from pivotlab.pipeline.init import init

EXPERIMENTS = [f"seeds-{number}" for number in range(1, 13)]
STEPS = 600


def make_pipeline(folder: Path, massive: Path) -> None:
    init(folder, translation=True)
    shutil.copytree(massive, folder / "inputs" / "massive", dirs_exist_ok=True)
    params = read_params(folder / "params.yaml")
    profile = params["mine"]
    languages = ["de", "fr", "ru", "hi", "is"]
    profile["testsets"].update(languages=languages, valid="massive", test="massive", lines=100)
    profile["corpus"].update(sources=["massive"], length_ratio=None)
    profile["train"]["models"]["tiny"].update(encoder_layers=1, width=64, feed_forward=128)
    profile["train"]["data"].update(steps=STEPS, watched=0)
    YAML().dump(params, folder / "params.yaml")


def run_experiments() -> None:
    subprocess.run(["git", "add", "."], check=True)
    subprocess.run(["git", "commit", "--quiet", "--message", "Start"], check=True)
    settings = {"a-tenth": f"mine.train.data.steps={STEPS // 10}"}
    for index, name in enumerate(EXPERIMENTS):
        settings[name] = f"mine.train.seeds=[{3 * index + 1},{3 * index + 2},{3 * index + 3}]"
    for name, setting in settings.items():
        steps = f"mine.train.data.steps={STEPS}"  # an experiment leaves its settings behind
        subprocess.run(["dvc", "exp", "run", "-n", name, "-S", steps, "-S", setting], check=True)


def is_flagged(baseline: str, experiment: str) -> bool:
    (comparison,) = compare_revisions(find_revisions([baseline, experiment]))
    return bool((comparison.tests.verdict != UNCLEAR).any())


def report() -> None:
    pairs = list(zip(EXPERIMENTS[::2], EXPERIMENTS[1::2], strict=True))
    every_pair = list(combinations(EXPERIMENTS, 2))
    against_a_tenth = [(name, "a-tenth") for name in EXPERIMENTS]
    for title, compared in (
        ("Independent pairs that differ only in their seeds", pairs),
        ("All pairs that differ only in their seeds", every_pair),
        ("Each against a tenth of the updates", against_a_tenth),
    ):
        print(f"{title}: {sum(is_flagged(*pair) for pair in compared)} of {len(compared)} flagged")
    print(diff(EXPERIMENTS[0], "a-tenth"))


if __name__ == "__main__":
    make_pipeline(Path(sys.argv[1]), Path(sys.argv[2]))
    with chdir(sys.argv[1]):
        run_experiments()
        report()
