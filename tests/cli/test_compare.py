import json
import random
import shutil
from pathlib import Path

import pandas as pd
import pytest

from pivotlab.analysis.classification.gap import SOURCES
from pivotlab.api import Predictor
from pivotlab.core.files import write_lines
from pivotlab.core.tables import read_table
from pivotlab.corpus.sources.phrases import draw_item, render
from tests.commands import pivotlab, refusal, table
from tests.miniatures import pretrained
from tests.own_data import labelled


def test_the_strategies_learn_and_translation_beats_an_english_only_encoder(compared):
    rows = table("ranking", compared).set_index(["language", "method"])
    assert rows.accuracy["all", "translate-test"] > 85
    assert rows.accuracy["all", "translate-train"] > 85
    assert rows.accuracy["all", "ensemble"] > 85
    assert rows.verdict["hi", "zero-shot"] == "worse"  # it has never seen Devanagari
    assert (rows.seconds_per_1000 > 0).all()


def test_one_half_ranks_and_the_other_gives_the_figures(compared):
    rows = table("predictions", compared).assign(right=lambda x: 100.0 * (x.label == x.prediction))
    assert (rows.groupby("id").part.nunique() == 1).all()
    means = rows.groupby(["language", "method", "part"]).right.mean()
    for row in table("ranking", compared).query("language != 'all'").itertuples():
        own = means[row.language, row.method]
        assert (row.choice_accuracy, row.accuracy) == pytest.approx((own.choose, own.report))
    metrics = json.loads((compared / "metrics.json").read_text())
    reported = means[:, "zero-shot", "report"].mean()
    assert metrics["accuracy"]["own"]["zero-shot"] == pytest.approx(reported, abs=0.01)


def test_predict_follows_each_languages_choice_and_an_ensemble_if_asked(own_data, tmp_path):
    pd.concat(labelled(code, 24, 2) for code in ("en", "de", "hi")).to_csv("t.csv", index=False)
    command = f"compare {own_data.options(tmp_path / 't.csv')} --out out"

    def kept(options):
        pivotlab(f"{command} --methods zero-shot,ensemble-translations {options}")
        pivotlab("predict out t.csv --out found.csv")
        choice = table("choice").query("language != 'all'")[["language", "method"]]
        scored, found = choice.merge(table("predictions")), read_table("found.csv")
        assert list(found.prediction) == list(scored.prediction)
        highest = [max(json.loads(x).values()) for x in scored.probabilities]
        assert list(found.probability) == pytest.approx(highest, abs=1e-3)
        return dict(choice.values)

    own = kept("")
    assert own["en"] == "zero-shot" != own["hi"]
    assert own == dict(table("ranking").query("rank == 1")[["language", "method"]].values[1:])
    assert set(kept("--keep ensemble-translations").values()) == {"ensemble-translations"}


def test_every_strategy_takes_the_probe_and_predict_repeats_it(own_data):
    pivotlab(f"compare {own_data.options()} -S finetune.learner=probe --keep ensemble --out out")
    assert set(table("classifiers").learner) == {"probe"}
    rows = table("ranking").query("language == 'all'").set_index("method")
    assert rows.accuracy["translate-test"] > 85 > rows.accuracy["zero-shot"]
    pivotlab(f"predict out {own_data.folder / 'test.csv'} --out found.csv")
    scored = table("predictions").query("method == 'ensemble'")
    assert list(read_table("found.csv").prediction) == list(scored.prediction)


def test_by_default_fine_tuning_stops_by_itself_and_an_unfitted_model_is_reported(own_data):
    options = own_data.options().partition(" -S finetune.epochs")[0]
    command = f"compare {options} --methods zero-shot --out out"
    assert "not fitted" not in pivotlab(command).stdout
    assert table("classifiers").examples.tolist() == [144]
    result = pivotlab(f"{command} -S finetune.epochs=1 -S finetune.recipe.learning_rate=1e-7")
    assert "has not fitted its training data" in result.stderr
    assert "have not fitted their training data" in " ".join(result.stdout.split())
    assert table("classifiers")[["examples", "updates"]].values.tolist() == [[160, 10]]


def test_a_dry_run_prints_the_plan_and_writes_nothing(own_data, tmp_path):
    plan = pivotlab(f"compare {own_data.options()} --out out --dry-run").stdout
    assert "160 English examples" in plan
    assert "de 80, hi 80" in plan
    assert "2 runs" in plan  # with one encoder, zero-shot and translate-test share theirs
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x.assign(label=x.label.mask(x.index == 3, "new")), "", "line 5, has the label"),
        (lambda x: x.drop(columns="language"), "", "--from"),
        (lambda x: x.rename(columns={"text": "review"}), "", "--text"),
        (lambda x: x.assign(language="fr"), "", "does not translate en-fr, fr-en"),
        (lambda x: x.assign(language="en"), "", "pivotlab diagnose"),
        (lambda x: x.head(4), "", "4 examples in de"),
        (lambda x: x, "--languages hi", "no example in hi"),
        (lambda x: x, "--methods zero", "No such method"),
        (lambda x: x, "--keep translate-test-domain", "--keep must name"),
        (lambda x: x, "-S finetune.epoch=1", "finetune.epoch: no such setting"),
        (lambda x: x, "--encoder nowhere", "nowhere"),
    ],
)
def test_a_mistake_is_refused_before_any_work(own_data, tmp_path, change, options, message):
    change(labelled("de", 20, 2)).to_csv("t.csv", index=False)
    output = refusal(f"compare {own_data.options(tmp_path / 't.csv')} {options} --out out")
    assert message in output
    assert "% |" not in output
    assert not Path("out").exists()


def test_a_file_that_a_user_put_into_a_run_folder_protects_it(own_data, compared):
    write_lines(shutil.copytree(compared, Path("out")) / "tables" / "mine.csv", ["x"])
    assert "tables/mine.csv" in refusal(f"compare {own_data.options()} --out out")


def test_an_engine_that_writes_another_language_is_reported(own_data, tmp_path):
    engine = pretrained("nllb", tmp_path / "untrained")
    labelled("de", 12, 2).to_csv("t.csv", index=False)
    options = f"--engine {engine} --methods translate-test -S finetune.epochs=1"
    result = pivotlab(f"compare {own_data.options(tmp_path / 't.csv')} {options} --out out")
    assert "Caution: the engine writes another language" in result.stdout


def test_diagnose_finds_that_english_training_does_not_carry_over(own_data):
    result = pivotlab(f"diagnose {own_data.options('english.csv')} --languages Hindi --out out")
    (row,) = table("gap").to_dict("records")
    assert sum(row[source] for source in SOURCES) == pytest.approx(row["total"], abs=1e-4)
    assert row["misalignment_low"] > 0
    assert row["source_quality_low"] == row["source_quality_high"] == 0  # one encoder in both roles
    advice = " ".join(result.stdout.split())
    assert "Train on translations too" in advice
    assert "Give translations to an English encoder" not in advice


def questions(language, count, seed):
    """The right one of the choices is the date."""
    rng, rows = random.Random(seed), []
    for _ in range(count):
        kinds = rng.sample(["date", "country"], 2)
        texts = [render([draw_item(rng, kind)], language) for kind in ("offset", *kinds)]
        rows.append([*texts, "AB"[kinds.index("date")]])
    return pd.DataFrame(rows, columns=["question", "first", "second", "answer"])


def test_multiple_choice_with_an_adapted_engine_is_kept_and_predicts(own_data, tmp_path):
    questions("en", 96, 1).to_excel("train.xlsx", index=False)
    (test := questions("de", 20, 2)).to_json("test.jsonl", orient="records", lines=True)
    pivotlab(
        f"compare {own_data.options(tmp_path / 'test.jsonl', tmp_path / 'train.xlsx')} --from de "
        "--text question --choices first,second --label answer --out out "
        "--methods translate-test-document -S adapt.steps=10"
    )
    found = Predictor("out").predict(test.iloc[:, :3].values.tolist(), "de")
    stored = table("predictions").prediction.astype(int)
    assert [x.label for x in found] == [test.iloc[row, 1 + n] for row, n in enumerate(stored)]
    assert table("ranking").accuracy.iloc[0] >= 90
