"""`pivotlab diff`, on simulated runs whose truth is known."""

import re
import subprocess
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pivotlab.analysis.changes import changes
from pivotlab.analysis.classification.comparison import AccuracySettings
from pivotlab.analysis.left_out import left_out_table
from pivotlab.core.files import write_json
from pivotlab.core.tables import write_table
from pivotlab.scoring.blocks import block_percentages
from tests.commands import pivotlab, refusal

CODES = ["en", "de", "fr", "hi", "ru", "am", "is"]
ODD = "a|b`<img src=x>@name"


def run(seed, gain=0.0, systems=("base", "pivot")):
    """Lines and examples are as hard in every run. A seed adds noise to each, and to a language."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    lines, examples = fixed.normal(0.4, 0.2, 40), fixed.normal(0.5, 1, 200)
    rows = []
    for system in systems:
        luck = dict(zip(CODES, rng.normal(0, 0.01, len(CODES)), strict=True))
        for src, tgt in permutations(CODES, 2):
            found = block_percentages(lines + gain / 100 + luck[tgt] + rng.normal(0, 0.05, 40))
            rows.append((system, src, tgt, "chrf", found[0], np.array(found[1:])))
    scores = pd.DataFrame(rows, columns=["system", "src", "tgt", "metric", "score", "score_blocks"])
    predictions = pd.concat(
        pd.DataFrame(
            {
                "id": range(200),
                "prediction": examples + rng.normal(rng.normal(0, 0.05), 0.3, 200) > 0,
            }
        ).assign(
            task="t", encoder="e", role="english", method=method, language="de", seed=n, label=True
        )
        for method in ("zero-shot", ODD)
        for n in range(3)
    )
    return left_out_table(scores, "the same lines", [predictions], AccuracySettings())


def test_runs_that_differ_only_in_their_seeds_are_seldom_flagged_and_a_small_real_gain_is():
    runs = [run(seed) for seed in range(12)]
    tests = pd.concat(changes(x, y) for x, y in zip(runs[::2], runs[1::2], strict=True))
    assert (tests.p_adjusted < 0.05).mean() <= 0.1
    found = changes(runs[0], run(12, gain=4)).set_index("key").p_adjusted < 0.05
    assert list(found) == [key.startswith("translation") for key in found.index]
    other_lines = run(12, gain=4).replace({"units": {runs[0].units[1]: "#others"}})
    assert not (changes(runs[0], other_lines).p_adjusted < 0.05).any()


@pytest.fixture
def committed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_json(Path("reports/demo/metrics.json"), {"encoder": {"zero-shot": "old"}})
    write_table(Path("reports/demo/tables/left_out.csv"), run(1))
    for command in (
        "init",
        "add .",
        "-c user.name=test -c user.email=test@example.org commit -m first",
    ):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)


@pytest.mark.usefixtures("committed")
def test_what_changed_beyond_noise_comes_first_and_the_rest_is_folded():
    assert pivotlab("diff").stdout == "No result has changed since `HEAD`.\n"
    assert "git knows no revision nowhere" in refusal("diff nowhere")
    write_json(Path("reports/demo/metrics.json"), {"encoder": {"zero-shot": "new"}})
    write_table(Path("reports/demo/tables/left_out.csv"), run(2, gain=5, systems=["base"]))
    shown, folded = pivotlab("diff").stdout.split("<details>")
    assert "Changed beyond noise: 2 of 4 figures" in shown
    assert "| `encoder.zero-shot` | `old` | `new` |" in shown
    assert [x.endswith("absent |") for x in shown.splitlines() if "pivot" in x] == [True, True]
    assert "| `` accuracy.t.a\\|b`<img src=x>@name `` |" in folded


@pytest.mark.usefixtures("committed")
def test_a_run_without_the_table_is_listed_untested():
    Path("reports/demo/tables/left_out.csv").unlink()
    write_json(Path("reports/demo/metrics.json"), {"accuracy": {"t": 50.0}})
    assert "Nothing could be tested" in pivotlab("diff").stdout


@pytest.mark.usefixtures("committed")
def test_negative_figures_are_read_although_the_table_escapes_them_for_spreadsheets():
    table = run(1)
    for name, change in {
        "value": lambda x: -x,
        "left_out": lambda x: re.sub(r"(\S+)", r"-\1", x),
    }.items():
        table[name] = table[name].map(change)
    write_table(path := Path("reports/demo/tables/left_out.csv"), table)
    assert ",'-" in path.read_text()
    assert f"| {run(1).value[0]:.1f} | {table.value[0]:.1f} |" in pivotlab("diff").stdout
