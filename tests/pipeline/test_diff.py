"""`pivotlab diff`, on simulated runs whose truth is known."""

import re
import subprocess
import sys
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pivotlab.classification.analysis.comparison import AccuracySettings
from pivotlab.core.files import write_json
from pivotlab.core.tables import write_table
from pivotlab.pipeline.changes import changes as uncorrected
from pivotlab.pipeline.changes import with_verdicts
from pivotlab.pipeline.left_out import left_out_table
from pivotlab.translation.analysis.variation import long_form
from pivotlab.translation.scoring.targets import block_percentages
from tests.commands import pivotlab, refusal

CODES = ["en", "de", "fr", "hi", "ru", "am", "is"]
METRICS, LEFT_OUT = Path("reports/demo/metrics.json"), Path("reports/demo/tables/left_out.csv")
ODD = "a|b`<img src=x>@name"


def changes(before, after):
    return with_verdicts(uncorrected(before, after))


def run(seed, gain=0.0, systems=("base", "pivot"), codes=CODES, seeds=3):
    """Lines and examples are as hard in every run. A seed adds noise to each, and to a language."""
    fixed, rng = np.random.default_rng(0), np.random.default_rng(seed)
    lines, examples = fixed.normal(0.4, 0.2, 40), fixed.normal(0.5, 1, 200)
    rows = []
    for system in systems:
        luck = dict(zip(CODES, rng.normal(0, 0.01, len(CODES)), strict=True))
        for src, tgt in permutations(codes, 2):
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
        for n in range(seeds)
    )
    return left_out_table(scores, "the same lines", [predictions], AccuracySettings())


def test_runs_that_differ_only_in_their_seeds_are_seldom_flagged_and_a_small_real_gain_is():
    runs = [run(seed) for seed in range(12)]
    tests = pd.concat(changes(x, y) for x, y in zip(runs[::2], runs[1::2], strict=True))
    assert (tests.p_adjusted < 0.05).mean() <= 0.1
    found = changes(runs[0], run(12, gain=4)).set_index("key").p_adjusted < 0.05
    assert list(found) == [key.startswith("translation") for key in found.index]
    lines = runs[0].query("source == 'lines'").units.iloc[0]
    other_lines = run(12, gain=4).replace({"units": {lines: "#others"}})
    assert not (changes(runs[0], other_lines).p_adjusted < 0.05).any()


def store(table, engine="the same weights"):
    """Write a run's results as the report stage does."""
    figures = {}
    for key, value in zip(table.key, table.value, strict=True):
        kind, rest = key.split(".", 1)
        figures.setdefault(kind, {})[rest] = round(value, 2)
    write_json(METRICS, figures)
    write_json(METRICS.with_name("pivotlab.json"), {"engine": {"revision": engine}})
    write_table(LEFT_OUT, table)


def commit():
    for command in (
        "init",
        "add .",
        "-c user.name=test -c user.email=test@example.org commit -m first",
    ):
        subprocess.run(["git", *command.split()], check=True, capture_output=True)


def raised(table, points):
    """Return a run in which every figure is higher by as many points."""
    higher = [" ".join(str(float(x) + points) for x in row.split()) for row in table.left_out]
    return table.assign(value=table.value + points, left_out=higher)


def listed_under(heading, text):
    """Return the figures in the table below a heading."""
    part = re.split(r"\n\*\*|<details>", text.partition(heading)[2])[0]
    return re.findall(r"^\| `+ ?(\w+\.\w+\.[\w-]+)", part, re.M)


@pytest.fixture(autouse=True)
def _in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def committed():
    write_json(METRICS, {"encoder": {"zero-shot": "old"}})
    write_table(LEFT_OUT, run(1))
    commit()


def test_another_seed_of_the_translation_model_changes_nothing_beyond_noise():
    """A lucky seed lifts every direction alike, and the classifiers that use its translations."""
    store(before := run(1), engine="seed 1")
    commit()
    untouched = before.key == "accuracy.t.zero-shot"
    store(pd.concat([raised(before[~untouched], 9), before[untouched]]), engine="seed 2")
    text = pivotlab("diff").stdout
    assert "beyond noise" not in text
    assert "Changed on these test lines, for these two runs: 5 of 6 figures" in text


@pytest.mark.parametrize(
    ("seeds", "engine", "beyond_noise"),
    [
        (3, "the same weights", ["accuracy.t.a", "accuracy.t.zero-shot"]),
        (3, "other weights", ["accuracy.t.zero-shot"]),
        (1, "the same weights", []),
    ],
)
def test_only_a_test_that_covers_every_seed_that_differs_says_beyond_noise(
    seeds, engine, beyond_noise
):
    store(before := run(1, seeds=seeds))
    commit()
    store(raised(before, 9), engine)
    text = pivotlab("diff").stdout
    assert sorted(listed_under("Changed beyond noise", text)) == beyond_noise
    assert len(listed_under("for these two runs", text)) == 6 - len(beyond_noise)


@pytest.mark.parametrize("count", [4, 7])
def test_means_over_other_directions_are_not_compared(count):
    store(run(1, codes=CODES[:count]))
    commit()
    store(run(1, gain=30, codes=CODES[: count - 1]))
    text = pivotlab("diff").stdout
    assert "**Changed" not in text
    assert len(listed_under("Not comparable", text)) == 4


def test_a_table_from_before_the_rows_of_scope_is_still_compared():
    store(run(1).query("source != 'scope'"))
    commit()
    store(raised(run(1), 9))
    assert len(listed_under("for these two runs", pivotlab("diff").stdout)) == 4


@pytest.mark.parametrize("path", [METRICS, LEFT_OUT])
def test_a_file_that_was_cut_anywhere_is_named(path):
    store(run(1, systems=["base"]))
    commit()
    whole = path.read_bytes()
    row_ends = [found.end() for found in re.finditer(b"\n", whole)][:-1]
    for size in [0, 10, len(whole) // 2, len(whole) - 3, *row_ends]:
        path.write_bytes(whole[:size])
        assert f"{path} is damaged" in refusal("diff")
    commit()
    path.write_bytes(whole)
    assert f"{path} is damaged in commit" in refusal("diff")


def test_diff_needs_none_of_the_libraries_that_the_workflow_lacks():
    program = "import sys, pivotlab.pipeline.diff; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "pandas" in loaded
    assert not loaded & {"sacrebleu", "sentencepiece", "matplotlib", "regex", "sklearn", "torch"}


@pytest.mark.usefixtures("committed")
def test_what_changed_clearly_comes_first_and_the_rest_is_folded():
    assert pivotlab("diff").stdout == "No result has changed since `HEAD`.\n"
    assert "git knows no revision nowhere" in refusal("diff nowhere")
    write_json(Path("reports/demo/metrics.json"), {"encoder": {"zero-shot": "new"}})
    write_table(Path("reports/demo/tables/left_out.csv"), run(2, gain=5, systems=["base"]))
    shown, folded = pivotlab("diff").stdout.split("<details>")
    assert "for these two runs: 2 of 4 figures" in shown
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


def trained(rng, gain=0.0, seeds=(1, 2, 3), weights=None, luck=None):
    """One system whose seeds differ by 2 points, as a whole, and by more for each target."""
    lines = np.random.default_rng(0).normal(0.4, 0.2, 40)
    directions, blocks = [], []
    for index, seed in enumerate(seeds):
        shift = luck[index] if luck else rng.normal(0, 0.02)
        for src, tgt in permutations(CODES, 2):
            found = block_percentages(lines + gain / 100 + shift + rng.normal(0, 0.02, 40))
            directions.append(("tiny", src, tgt, found[0], 50 - found[0] / 2, seed))
            blocks.append(("tiny", src, tgt, "chrf", *found[1:]))
    scores = long_form(
        pd.DataFrame(directions, columns=["system", "src", "tgt", "chrf", "off_target", "seed"]),
        blocks=pd.DataFrame(
            blocks, columns=["system", "src", "tgt", "metric", *"abcdefghijklmnopqrst"]
        ),
    )
    weights = {"tiny": weights or rng.random()}
    return left_out_table(scores, "the same lines", [], AccuracySettings(), weights)


def as_experiment(name, table, **settings):
    """Store results as DVC stores an experiment: in a commit that only refs/exps/ names."""
    store(table)
    write_json(METRICS.with_name("pivotlab.json"), {"settings": {"train": settings}})
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], text=True).strip()
    commit()
    subprocess.check_call(["git", "update-ref", f"refs/exps/{head[:2]}/{head[2:]}/{name}", "HEAD"])
    subprocess.check_call(["git", "reset", "--quiet", "--hard", head])


@pytest.fixture
def experiments():
    rng = np.random.default_rng(0)
    store(trained(rng, luck=[-0.01, 0, 0.01]))
    write_json(METRICS.with_name("pivotlab.json"), {"settings": {"train": {"steps": 100}}})
    commit()
    as_experiment("short", trained(rng, -20, luck=[-0.01, 0, 0.01]), steps=10)
    as_experiment("same", trained(rng), steps=100)
    as_experiment("long_&", trained(rng, 20, luck=[-0.01, 0, 0.01]), steps=1000)
    as_experiment("once", trained(rng, 9, seeds=[1], luck=[0]), steps=200)


@pytest.mark.usefixtures("experiments")
def test_experiments_are_named_as_in_dvc_and_ranked_against_a_baseline():
    text = pivotlab("diff HEAD short").stdout
    assert "Changed settings: `train.steps=10`" in text
    assert "Changed beyond noise: 4 of 4 figures" in text
    assert "do not cover the training seed" not in text
    assert "do not cover the training seed" in pivotlab("diff HEAD once").stdout
    assert "| +20." in pivotlab("diff short").stdout.replace("+19.", "+20.")  # the workspace

    ranking = pivotlab("diff HEAD short same once long_&").stdout.split("<details>")[0]
    assert "`translation.tiny.zero_shot.chrf`, highest first" in ranking
    assert "all 16 tests" in ranking
    rows = [line.split(" | ") for line in ranking.splitlines() if line.startswith("| `")]
    verdicts = {row[0].strip("| `"): row[2] for row in rows}
    assert [*verdicts][:2] + [*verdicts][-1:] == ["long_&", "once", "short"]
    assert verdicts["long_&"] == "better, beyond noise"
    assert verdicts["short"] == "worse, beyond noise"
    assert verdicts["same"] == "cannot tell"
    assert "beyond noise" not in verdicts["once"]

    by_rate = pivotlab("diff HEAD short long_& --figure *.zero_shot.off_target").stdout
    assert "lowest first" in by_rate
    assert "all 2 tests" in by_rate
    assert "| `long_&` | `train.steps=1000` | better, beyond noise" in by_rate
    assert "No figure fits *.blue" in refusal("diff HEAD short --figure *.blue")
    assert "compared with itself" in refusal("diff short short")


@pytest.mark.usefixtures("experiments")
def test_the_latex_table_has_each_mean_with_its_deviation_over_seeds():
    lines = pivotlab("diff HEAD same long_& --latex --figure *.zero_shot.chrf").stdout.splitlines()
    baseline, best, same = lines[lines.index(r"\midrule") + 1 : lines.index(r"\bottomrule")]
    mean = 100 * np.random.default_rng(0).normal(0.4, 0.2, 40).mean()
    value, deviation = map(float, re.findall(r"\d+\.\d", baseline))
    assert (value, deviation) == pytest.approx((mean, 1), abs=0.11)  # the seeds add -1, 0 and 1
    assert best.startswith(r"long\_\& & ")
    assert ["{*}" in row for row in (baseline, best, same)] == [False, True, False]


def test_a_change_of_decoding_is_paired_by_seed_since_the_models_are_the_same():
    rng, luck = np.random.default_rng(0), [-0.05, 0, 0.05]
    before = trained(rng, luck=luck, weights="these")
    for weights, verdict in (("these", "beyond noise"), ("others", "cannot tell")):
        found = changes(before, trained(rng, 3, luck=luck, weights=weights)).set_index("key")
        assert found.verdict["translation.tiny.zero_shot.chrf"] == verdict
