import json
import random
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from sklearn.metrics import accuracy_score, f1_score
from transformers import AutoConfig, AutoModel
from typer.testing import CliRunner

from pivotlab.api import Models, Predictor, compare
from pivotlab.classification.analysis.gap import SOURCES
from pivotlab.cli.main import app
from pivotlab.core.files import write_lines
from pivotlab.core.tables import read_table
from pivotlab.translation.corpus.sources.phrases import draw_item, render
from tests.commands import assert_repeats, pivotlab, refusal, table
from tests.miniatures import pretrained
from tests.own_data import EVERY_EXAMPLE, SCRIPT, labelled, unseen

pytestmark = pytest.mark.usefixtures("no_drawing", "shared_cache")


def test_the_strategies_learn_and_translation_beats_an_english_only_encoder(compared):
    rows = table("ranking", compared).set_index(["language", "method"])
    assert rows.accuracy["all", "translate-test"] > 85
    assert rows.accuracy["all", "translate-train"] > 85
    assert rows.accuracy["all", "ensemble"] > 85
    assert rows.verdict["hi", "zero-shot"] == "worse"  # it has never seen Devanagari
    assert (rows.seconds_per_1000 > 0).all()


def test_every_method_is_reported_on_all_examples(compared):
    rows = table("predictions", compared)
    assert (rows.groupby("example").fold.nunique() == 1).all()
    assert rows.example.nunique() == 80
    for row in table("ranking", compared).query("language != 'all'").itertuples():
        own = rows[(rows.language == row.language) & (rows.method == row.method)]
        assert row.n == len(own) == 80
        assert row.accuracy == pytest.approx(100 * accuracy_score(own.label, own.prediction))
        f1 = f1_score(own.label, own.prediction, average="macro")
        assert row.macro_f1 == pytest.approx(100 * f1)
    metrics = json.loads((compared / "metrics.json").read_text())
    reported = 100 * rows.query("method == 'zero-shot'").eval("label == prediction").mean()
    assert metrics["accuracy"]["own"]["zero-shot"] == pytest.approx(reported, abs=0.01)


def test_methods_that_do_the_same_work_cost_the_same_and_an_ensemble_is_their_sum(compared):
    cost = table("ranking", compared).query("language == 'hi'").set_index("method").seconds_per_1000
    assert cost["zero-shot"] == cost["translate-train"] < cost["translate-test"]
    assert cost["ensemble"] == pytest.approx(cost["translate-train"] + cost["translate-test"])


def test_predict_follows_each_languages_choice_and_an_ensemble_if_asked(own_data, tmp_path):
    unseen(["en", "de", "hi"], 24, 2, own_data.train).to_csv("t.csv", index=False)
    command = f"compare {own_data.models(tmp_path / 't.csv')} --out out"

    def kept(options):
        pivotlab(f"{command} --methods zero-shot,ensemble-translations {options}")
        pivotlab("predict out t.csv --out found.csv --exact")
        choice = table("choice").query("language != 'all'")[["language", "method"]]
        scored, found = choice.merge(table("predictions")), read_table("found.csv")
        assert list(found.prediction) == list(scored.prediction)
        raw = np.array([list(json.loads(x).values()) for x in scored.probabilities]).clip(1e-6)
        temperature = scored[["language"]].merge(table("calibration")).temperature.to_numpy()
        calibrated = softmax(np.log(raw) / temperature[:, None], axis=1).max(axis=1)
        assert list(found.probability) == pytest.approx(calibrated, abs=2e-3)
        return dict(choice.values)

    assert kept("")["hi"] == "translate-test"  # its ensemble costs four times as much
    assert set(kept("--keep ensemble-translations").values()) == {"ensemble-translations"}


def test_with_little_data_every_strategy_gets_a_probe_and_predict_repeats_it(own_data):
    options = f"{own_data.models()} -S finetune.probe.precision=int8"
    result = pivotlab(f"compare {options} --keep ensemble --out out")
    assert "fewer than 2,000 training examples" in result.stderr
    assert set(table("classifiers").learner) == {"probe"}
    rows = table("ranking").query("language == 'all'").set_index("method")
    assert rows.accuracy["translate-test"] > 85 > rows.accuracy["zero-shot"]
    pivotlab(f"predict out {own_data.folder / 'test.csv'} --out found.csv")
    scored = table("predictions").query("method == 'ensemble'")
    assert set(scored.precision) == {"int8"}
    assert list(read_table("found.csv").prediction) == list(scored.prediction)


ENOUGH = "-S leaders.examples=100 -S finetune.recipe.learning_rate=0.001 -S finetune.accumulate=1"


def test_only_the_leader_is_fine_tuned_after_the_probes_table_is_shown(own_data):
    command = f"compare {own_data.models()} {ENOUGH} --methods zero-shot,translate-test --out out"
    pivotlab(f"{command} --quick")
    assert set(table("ranking").learner) == {"probe"}
    log = pivotlab(command).stderr
    assert log.index("macro-F1") < log.index("Fine-tuning translate-test")
    tuned = table("classifiers").query("learner == 'finetune'")
    assert tuned[["method", "examples"]].values.tolist() == [["translate-test-finetuned", 144]]
    rows = table("ranking").query("language == 'all'").set_index("method")
    assert rows.accuracy["translate-test-finetuned"] > 85


def test_stopping_during_fine_tuning_keeps_the_probes_as_a_run(own_data, monkeypatch):
    monkeypatch.setenv("PIVOTLAB_CACHE", "own-cache")  # so that there is something to train

    def stop(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("pivotlab.training.loop.fit", stop)
    monkeypatch.setattr("os._exit", sys.exit)
    command = f"compare {own_data.models()} {ENOUGH} --methods translate-test --out out"
    assert CliRunner().invoke(app, command.split()).exit_code == 130
    assert "Fine-tuning had not finished" in Path("out/index.html").read_text()
    assert Predictor("out").predict(["25. Dezember 2020"], "de")[0].label == SCRIPT


def test_a_model_that_has_not_fitted_its_data_is_reported(own_data):
    options = "--methods zero-shot -S finetune.epochs=1 -S finetune.recipe.learning_rate=1e-7"
    result = pivotlab(f"compare {own_data.models()} {EVERY_EXAMPLE} {options} --out out")
    assert "has not fitted its training data" in result.stderr
    assert "have not fitted their training data" in " ".join(result.stdout.split())
    assert table("classifiers")[["examples", "updates"]].values.tolist() == [[160, 10]]


def test_data_frames_another_source_language_extra_labels_and_a_dev_set(own_data):
    """The engine translates only to and from English, so English is the one target here."""
    models = Models(own_data.engine, own_data.encoder)
    train = [labelled("hi", 160, 1), labelled("en", 45, 4)]
    test = {"en": unseen(["en"], 80, 2, pd.concat(train)).drop(columns="language")}
    dev = labelled("en", 60, 3)
    methods = "zero-shot,translate-test"
    result = compare(
        train, test, "out", dev=dev, methods=methods, models=models, rank_by="macro-F1"
    )
    assert set(zip(*table("translated_tasks")[["src", "tgt"]].values.T, strict=True)) == {
        ("en", "hi")
    }
    ranked = result.tables["ranking"].query("language == 'en'").set_index("method")
    assert set(ranked.n) == {80}
    assert ranked.accuracy["translate-test"] > 85
    on_dev = table("predictions").query("part == 'choose'").eval("right = label == prediction")
    assert ranked.choice_accuracy.to_dict() == pytest.approx(
        (100 * on_dev.groupby("method").right.mean()).to_dict()
    )
    worth = table("labelled_rows").query("language == 'all'").set_index("method")
    assert worth.verdict["zero-shot"] == "better"
    assert any("45 training rows in en are worth" in x for x in result.findings)
    scored = table("choice").dropna(subset="method")[["method"]].merge(table("predictions"))
    found = Predictor("out", exact=True).predict(list(test["en"].text), "en")
    assert [x.label for x in found] == list(scored.query("part == 'report'").prediction)


def test_one_file_for_each_language_with_a_partition_column(own_data):
    for code in ("en", "de", "hi"):
        parts = {"train": labelled(code, 30, 1), "test": labelled(code, 20, 2)}
        rows = pd.concat(parts, names=["partition"]).reset_index(level=0).drop(columns="language")
        rows.assign(id=range(50)).to_json(f"{code}.json", orient="records", indent=1)
    command = f"compare --train en.json --test de.json hi.json --engine {own_data.engine} "
    command += f"--encoder {own_data.encoder} --methods translate-train --out out --dry-run"
    assert "--where partition=train" in refusal(command)
    same_part = refusal(f"{command} --where partition=train --test-where partition=train")
    assert "has 0 examples in de" in same_part
    result = pivotlab(f"{command} --where partition=train --test-where Partition=TEST")
    assert "have the id and label" not in result.stderr
    assert "30 English examples" in result.stdout
    assert "de 20, hi 20; de, hi are linked by their ids" in result.stdout


def test_a_text_longer_than_the_classifier_reads_is_counted(own_data, compared):
    rows = labelled("de", 20, 2)
    rows.loc[:1, "text"] = "sehr " * 100
    rows.to_csv("t.csv", index=False)
    plan = pivotlab(f"compare {own_data.models(Path('t.csv').absolute())} --out out --dry-run")
    assert "2 of 180 examples are longer than the 256 tokens" in plan.stderr
    for exact in ("", "--exact"):
        found = pivotlab(f"predict {compared} - --from en {exact}", piped="May 5\n" + "so " * 100)
        assert "1 texts are longer than the classifier reads" in found.stderr


def test_rows_that_training_has_are_in_no_figure(own_data):
    copied = own_data.train.head(15).assign(language="de")
    test = pd.concat([read_table(own_data.folder / "test.csv").head(20), copied])
    models = Models(encoder=own_data.encoder)
    result = compare(own_data.folder / "train.csv", test, "out", methods="zero-shot", models=models)
    assert set(result.tables["ranking"].n) == {20}
    assert table("tasks").set_index("split").also_in_train["test"] == 15
    assert "15 test examples are also in the training data, and are left out" in result.findings[-1]


def test_diagnose_leaves_them_out_too(own_data):
    plan = pivotlab(f"diagnose {own_data.models('english.csv')} --languages de --out out --dry-run")
    trained = labelled("en", 60, 2).text.isin(own_data.train.text).sum()
    assert f"{trained} of 60 test rows are left out" in plan.stderr
    assert f"en {60 - trained}" in plan.stdout


@pytest.mark.parametrize(
    "command",
    [
        "inspect x.csv --label a --label b",
        "compare --train a.csv --test b.csv --out out --english-encoder a --english-encoder=b",
        "translate x.txt --from en --to de --to fr",
    ],
)
def test_an_option_that_takes_one_value_is_refused_twice(command):
    result = CliRunner().invoke(app, command.split())
    assert result.exit_code == 2
    assert "takes one value, and is given 2 times" in result.output


REMOTE = {"auto_map": {"AutoModel": "modeling.OwnModel"}}


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"model_type": "gpt2"}, "decoder-only"),
        ({"is_decoder": True}, "decoder-only"),
        ({"model_type": "t5"}, "encoder-decoder"),
        ({"model_type": "own", **REMOTE}, "remote code"),
        (REMOTE, "remote code"),
        ({"model_type": "vit"}, "cannot classify text"),
    ],
)
def test_a_model_that_is_no_encoder_is_refused_with_the_reason(own_data, config, reason):
    path = shutil.copytree(own_data.encoder, Path("model")) / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | config))
    data = f"--train {own_data.folder / 'train.csv'} --test {own_data.folder / 'test.csv'}"
    assert reason in refusal(
        f"compare {data} --methods zero-shot --encoder model --out o --dry-run"
    )


class AboutToTrainError(Exception):
    """Stops a run at the point where its learning rate is known."""


@pytest.mark.parametrize(
    ("width", "settings", "rate"),
    [
        (64, {}, 1e-4),
        (768, {}, 2e-5),
        (1024, {}, 6e-6),
        (1024, {"finetune.recipe.learning_rate": 1e-4}, 1e-4),
    ],
)
def test_the_learning_rate_suits_the_encoder_unless_it_is_set(
    own_data, monkeypatch, width, settings, rate
):
    def fit(model, data, recipe, state):
        raise AboutToTrainError(recipe.learning_rate)

    folder = shutil.copytree(own_data.encoder, Path("model"))
    config = AutoConfig.from_pretrained(folder, hidden_size=width, num_hidden_layers=1)
    AutoModel.from_config(config).save_pretrained(folder)
    monkeypatch.setattr("pivotlab.training.loop.fit", fit)
    with pytest.raises(AboutToTrainError) as started:
        compare(
            own_data.folder / "train.csv",
            own_data.folder / "test.csv",
            "out",
            methods="zero-shot",
            models=Models(encoder=folder),
            settings={"finetune.learner": "finetune"} | settings,
        )
    assert started.value.args == (rate,)


def test_a_dry_run_prints_the_plan_and_writes_nothing(own_data, tmp_path):
    plan = pivotlab(f"compare {own_data.options()} --out out --dry-run").stdout
    assert "160 English examples" in plan
    assert "de 80, hi 80" in plan
    # Ten epochs of 160 examples take 100 updates, and translate-train has three times as many.
    assert "3 classifiers, with at most 500 updates in all" in plan
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda x: x.assign(label=x.label.mask(x.index == 3, "new")), "", "line 5, has the label"),
        (lambda x: x.drop(columns="language"), "", "--from"),
        (lambda x: x.rename(columns={"text": "review"}), "", "--text"),
        (lambda x: x.assign(language="fr"), "", "does not translate en-fr, fr-en"),
        (lambda x: x.assign(language="en"), "", "Name the languages to translate from"),
        (lambda x: x.head(4), "", "4 examples in de"),
        (lambda x: x, "--languages hi", "no example in hi"),
        (lambda x: x.assign(text="Peru"), "", "too few different texts"),
        (lambda x: x, "--test-where language=fr", "no row whose language is fr"),
        (lambda x: x, "--where split=train", "no header with the columns text, label, split"),
        (lambda x: x, "--rank-by recall", "--rank-by must be"),
        (lambda x: x, "--quick", "--quick trains only probes"),
        (lambda x: x, "--methods zero", "No such method"),
        (lambda x: x, "--keep translate-test-domain", "--keep must name"),
        (lambda x: x, "-S finetune.epoch=1", "finetune.epoch: no such setting"),
        (lambda x: x, "-S encoders.multilingual=nowhere", "nowhere"),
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
    options = own_data.models(tmp_path / "t.csv").replace(str(own_data.engine), str(engine))
    result = pivotlab(f"compare {options} --methods translate-test --out out")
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
    rows = test.iloc[:, :3].values.tolist()
    for exact in (False, True):
        found = Predictor("out", exact=exact).predict(rows, "de")
        chosen = [row[1:].index(x.label) for row, x in zip(rows, found, strict=True)]
        assert_repeats(chosen, "translate-test-document", exact)
    assert table("ranking").accuracy.iloc[0] >= 90
