import io
import json
import os
import pickle
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, f1_score

from pivotlab.api import PivotlabError, Prediction, Predictor
from pivotlab.classification.learners import int8
from pivotlab.core.files import read_json, write_json, write_lines
from pivotlab.core.tables import read_table
from tests.commands import assert_repeats, pivotlab, refusal, table
from tests.conftest import ROOT
from tests.own_data import FORMULA, SCRIPT, labelled


@pytest.fixture(params=["compared", "finetuned"])
def run(request):
    """A run folder that keeps a probe, or one that keeps a fine-tuned classifier."""
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("exact", ["", "--exact"])
def test_a_moved_run_folder_gives_the_scored_predictions(own_data, run, tmp_path, exact):
    """With the models' own folders gone too, and a few rows at a time."""
    hidden = {x: tmp_path / x.name for x in (run, own_data.engine, own_data.encoder)}
    try:
        for old, new in hidden.items():
            old.rename(new)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("pivotlab.api.file_prediction.CHUNK", 50)
            output = pivotlab(f"predict {run.name} {own_data.folder / 'test.csv'} {exact}").stdout
    finally:
        for old, new in hidden.items():
            new.rename(old)
    found, given = read_table(io.StringIO(output)), read_table(own_data.folder / "test.csv")
    assert list(found) == [*given, "prediction", "probability"]
    assert found[list(given)].equals(given)
    assert_repeats(found.prediction, "translate-test", exact, run)


def test_lines_keep_their_places_and_their_language_is_identified(compared):
    lines = "25. Dezember 2020\n\n25 दिसंबर 2020\nΑυτή είναι μια πρόταση στα ελληνικά\n"
    result = pivotlab(f"predict {compared} -", piped=lines)
    found = read_table(io.StringIO(result.stdout)).astype(object).fillna("")
    assert list(found.language) == ["de", "", "hi", "el"]
    assert list(found.prediction) == [SCRIPT, "", SCRIPT, ""]
    assert "1 rows have no prediction" in result.stderr


def test_a_spreadsheet_gets_text_and_no_formula(compared):
    amount = labelled("de", 20, 3).query("label == @FORMULA").text.iloc[0]
    write_lines(Path("in.csv"), ["Text;Prediction;Code", f"{amount};=A1;007"])
    pivotlab(f"predict {compared} in.csv --from German --out out.xlsx")
    head, row = openpyxl.load_workbook("out.xlsx").active.rows
    assert [x.value for x in head] == ["Text", "Prediction", "Code", "prediction_2", "probability"]
    assert [(x.value, x.data_type) for x in row[1:4]] == [
        ("=A1", "s"),
        ("007", "s"),
        (FORMULA, "s"),
    ]
    assert f";'=A1;007;'{FORMULA};" in pivotlab(f"predict {compared} in.csv --from de").stdout


def test_other_columns_keep_their_types(compared):
    given = labelled("de", 3, 3).assign(stars=[1, 2, 3], tags=[["a"], [], ["b", "c"]])
    given.to_parquet("in.parquet")
    given.to_json("in.jsonl", orient="records", lines=True)
    pivotlab(f"predict {compared} in.parquet --out out.parquet")
    assert pd.read_parquet("out.parquet").stars.equals(given.stars)
    rows = map(json.loads, pivotlab(f"predict {compared} in.jsonl").stdout.splitlines())
    assert [(x["stars"], x["tags"]) for x in rows] == list(
        zip(given.stars, given.tags, strict=True)
    )


@pytest.mark.parametrize(
    ("last", "options", "message"),
    [
        ("Pérou,fr", "", "does not translate fr"),
        ("Peru,de,more", "", "line 3: 3 fields"),
        ("Peru,de", "--out in.csv", "another file than the input"),
        ("Peru,de", "--text text,more", "have the fields text"),
        ("Peru,de", "--language-column lang", "no header with the columns text, lang"),
    ],
)
def test_a_mistake_in_the_last_row_comes_before_any_output(compared, last, options, message):
    write_lines(Path("in.csv"), ["text,language", "Kenia,de", last])
    output = refusal(f"predict {compared} in.csv {options}")
    assert message in output
    assert output.startswith("error: ")


def test_a_run_folder_of_format_1_still_predicts(compared):
    model = shutil.copytree(compared / "model", Path("old", "model"))
    (model / "classifiers" / "translate-test").rename(model / "classifier")
    facts = read_json(model / "pivotlab.json") | {"version": 1}
    later = ("by_language", "classifiers", "sampling", "source", "temperatures")
    write_json(model / "pivotlab.json", {x: y for x, y in facts.items() if x not in later})
    texts = list(labelled("hi", 5, 3).text)
    old, new = (Predictor(run).predict(texts, "hi") for run in ("old", compared))
    assert [x.label for x in old] == [x.label for x in new]


def test_the_likeliest_labels_come_in_order_and_doubtful_ones_are_left_empty(compared):
    labelled("de", 12, 3).to_csv("in.csv", index=False)
    found = read_table(io.StringIO(pivotlab(f"predict {compared} in.csv --top 4").stdout))
    chances = found[["probability", "probability_top2", "probability_top3"]]
    assert chances.sum(axis=1).tolist() == pytest.approx([1] * 12, abs=1e-3)
    assert (chances.diff(axis=1).iloc[:, 1:] <= 0).all(axis=None)
    assert (found.prediction != found.prediction_top2).all()
    assert found.prediction_top4.isna().all()  # there are three labels
    least = found.probability.median()
    strict = Predictor(compared).predict(list(found.text), "de", min_probability=least)
    assert [x.label is not None for x in strict] == list(found.probability >= least)
    assert [x.probability for x in strict] == list(found.probability)


def test_a_data_frame_gets_one_prediction_for_each_row(compared):
    rows, predictor = labelled("hi", 4, 3), Predictor(compared)
    expected = predictor.predict(list(rows.text), "hi")
    rows.iloc[1] = None
    expected[1] = Prediction(None, None, None)
    assert predictor.predict(rows.rename(columns=str.upper)) == expected
    assert predictor.predict(rows.text, "hi") == expected


def test_every_form_of_rows_gets_one_prediction_for_each(compared):
    rows, predictor = pd.concat([labelled("hi", 2, 3), labelled("de", 1, 4)]), Predictor(compared)
    rows = rows[["text", "language"]].reset_index(drop=True)
    expected = predictor.predict(rows)
    assert [x.language for x in expected] == ["hi", "hi", "de"]
    for form in ("list", "records", "dict", "series"):
        assert predictor.predict(rows.to_dict(form)) == expected
    assert predictor.predict(list(rows.text), ["hi", "Hindi", "de"]) == expected
    assert predictor.predict(rows.text, rows.language) == expected
    with pytest.raises(PivotlabError, match="2 languages for 3 examples"):
        predictor.predict(list(rows.text), ["hi", "de"])
    with pytest.raises(PivotlabError, match="is one value"):
        predictor.predict({"text": "ja", "language": "de"})


def changed_run(compared, change):
    manifest = shutil.copytree(compared, Path("run")) / "model" / "pivotlab.json"
    write_json(manifest, change(read_json(manifest)))


@pytest.mark.parametrize("code", ["ti", "pt_br"])
def test_a_threshold_needs_the_language_that_cannot_be_identified(compared, code):
    """The run classifies without translating, so only the calibration depends on the language."""
    facts = {"method": "zero-shot", "classifiers": ["zero-shot"], "by_language": {}, "engines": {}}
    facts |= {"languages": ["en", code], "temperatures": {"": 9.0, code: 0.5}}
    changed_run(compared, lambda stored: stored | facts)
    Path("run/model/classifiers/translate-test").rename("run/model/classifiers/zero-shot")
    write_lines(Path("in.txt"), ["25 2020"])
    warned = pivotlab("predict run in.txt").stderr
    assert "changes no prediction" not in warned
    assert "calibrated for another language" in warned
    assert "--from" in refusal("predict run in.txt --min-probability 0.7")
    assert (
        "identified"
        not in pivotlab(f"predict run in.txt --min-probability 0.7 --from {code}").stderr
    )


@pytest.mark.parametrize("has_sizes", [True, False])
def test_a_truncated_file_of_the_run_is_named(run, has_sizes):
    """Run folders of earlier versions do not record the sizes of their files."""
    changed_run(run, lambda x: x if has_sizes else x | {"sizes": None})
    write_lines(Path("in.txt"), ["25. Dezember 2020"])
    suffixes = {".safetensors", ".model"}
    if has_sizes:  # every run folder with an encoder in ONNX has them
        suffixes |= {".onnx", ".weights"}
    patterns = ["tokenizer.json", "pivotlab.json", *(f"*{suffix}" for suffix in suffixes)]
    paths = [path for pattern in patterns for path in Path("run/model").rglob(pattern)]
    assert {path.suffix for path in paths} == {".json", *suffixes}
    for path in paths:
        whole = path.read_bytes()
        os.truncate(path, len(whole) // 2)
        int8._LOADED["encoder"].clear()  # a new process has no whole copy of the encoder in memory
        assert str(path) in refusal("predict run in.txt --from de")
        path.write_bytes(whole)


def test_a_truncated_ctranslate2_encoder_of_a_release_is_named():
    with tarfile.open(ROOT / "tests" / "release" / "418328a.tar.xz") as tar:
        tar.extractall(filter="data")
    manifest = Path("probe-int8/model/pivotlab.json")
    write_json(manifest, read_json(manifest) | {"sizes": None})
    (path,) = manifest.parent.rglob("model.bin")
    os.truncate(path, path.stat().st_size // 2)
    int8._LOADED["encoder"].clear()
    assert str(path) in refusal("predict probe-int8 test.csv")


def test_a_workbooks_formula_without_a_value_and_its_other_sheets_are_not_lost_in_silence(
    own_data, compared
):
    book = openpyxl.Workbook()
    for row in (["text", "total"], ["25. Dezember 2020", "=1+2"], ["=A2", 3], ["#REF!", 4]):
        book.active.append(row)
    book.create_sheet("Notes").append(["Keep this."])
    book.save("in.xlsx")
    for command in (f"translate --to en --model {own_data.engine}", f"predict {compared}"):
        warned = pivotlab(f"{command} in.xlsx --from de --out out.xlsx").stderr
        _, *rows = openpyxl.load_workbook("out.xlsx").active.values
        assert [rows[0][1], rows[1][0], rows[2][0]] == ["=1+2", "=A2", "#REF!"]
        assert warned.count("1 cells in the column total") == 1
        assert "2 cells in the column text" in warned
        assert "also of any output: Notes" in warned
    assert [row[2] for row in rows] == [SCRIPT, None, None]


def test_source_text_needs_no_engine_and_int8_needs_no_torch(run):
    """A column of labels that is still empty needs no pandas either."""
    shutil.rmtree(shutil.copytree(run, Path("run")) / "model" / "vanilla")
    script = """
import sys
from pivotlab.cli.main import app
app(["predict", "run", "-", "--from", "en"], standalone_mode=False)
assert not {"torch", "transformers", "pandas", "scipy", "matplotlib"} & set(sys.modules)
"""
    rows = b"text\tlabel\nDecember 25, 2020\t\n"
    output = subprocess.check_output([sys.executable, "-c", script], input=rows)
    assert SCRIPT in output.decode()


def test_a_folder_that_is_no_run_or_is_from_a_later_version_is_refused(compared):
    with pytest.raises(PivotlabError, match="finished `pivotlab compare`"):
        Predictor(".")
    manifest = shutil.copytree(compared, Path("later")) / "model" / "pivotlab.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"version": 99}))
    with pytest.raises(PivotlabError, match="99"):
        Predictor("later")


def test_the_test_file_gets_the_scores_that_compare_expected(own_data, compared):
    """Its languages are translations of each other, which widens the interval of their mean."""
    scores = Predictor(compared, exact=True).predict_file(own_data.folder / "test.csv", "out.csv")
    expected = table("choice", compared)
    assert list(scores.language) == list(expected.language) == ["all", "de", "hi"]
    for metric in ("accuracy", "macro_f1"):
        for name in (metric, f"{metric}_low", f"{metric}_high"):
            assert list(scores[name]) == pytest.approx(list(expected[name]), abs=1e-3)
            assert list(scores[f"expected_{name}"]) == list(expected[name])


def test_scores_are_scikit_learns_and_say_which_rows_they_leave_out(compared, warnings):
    rows = labelled("de", 30, 5)
    rows.loc[:2, "label"] = "refund"
    gold = rows.label[5:].tolist() + ["refund"] * 3
    rows.loc[3, "label"] = None
    rows.loc[4, "text"] = None
    rows.assign(label=rows.label.str.upper()).to_csv("in.csv", index=False)
    scores = Predictor(compared).predict_file("in.csv", "out.csv")
    found = read_table(Path("out.csv")).prediction
    found = [*found[5:], *found[:3]]
    assert scores[["language", "n"]].values.tolist() == [["de", 28]]
    assert scores.accuracy[0] == pytest.approx(100 * accuracy_score(gold, found))
    assert scores.macro_f1[0] == pytest.approx(100 * f1_score(gold, found, average="macro"))
    assert "3 of 28 scored rows have a label that the classifier cannot give" in warnings()
    assert "1 rows have no label" in warnings()
    assert "1 rows have a label but no prediction" in warnings()


def test_scores_go_to_standard_error_and_a_threshold_does_not_raise_them(compared):
    rows = labelled("de", 12, 3).drop(columns="language").rename(columns={"label": "gold"})
    rows.to_csv("in.csv", index=False)
    result = pivotlab(f"predict {compared} in.csv --from de --label gold --min-probability 1")
    assert len(read_table(io.StringIO(result.stdout))) == 12
    assert "expected accuracy" in result.stderr
    assert "of the 12 scored rows reach --min-probability 1" in result.stderr
    assert "columns text, truth" in refusal(f"predict {compared} in.csv --label truth")


def test_no_expectation_stands_beside_a_score_that_covers_other_languages(compared):
    rows = pd.concat([labelled(code, 10, seed) for seed, code in enumerate(["de", "hi", "en"])])
    rows = pd.concat([rows, labelled("de", 4, 7).assign(language=None)])
    rows.to_csv("in.csv", index=False)
    changed_run(compared, lambda stored: stored)
    choice = Path("run/tables/choice.csv")
    choice.write_text(choice.read_text().replace("\nhi,", "\nru,"))
    scores = Predictor("run").predict_file("in.csv", "out.csv").set_index("language")
    assert list(scores.index) == ["all", "de", "en", "hi", "not given"]
    assert scores.accuracy["all"] == pytest.approx(scores.accuracy[["de", "hi"]].mean())
    assert list(scores.expected_accuracy.dropna().index) == ["de"]
    choice.unlink()
    assert "expected_accuracy" not in Predictor("run").predict_file("in.csv", "out.csv")


def test_a_column_of_other_labels_is_not_scored(compared, warnings):
    labelled("de", 3, 3).assign(label=-1).to_csv("in.csv", index=False)
    assert Predictor(compared).predict_file("in.csv", "out.csv") is None
    assert read_table(Path("out.csv")).prediction.notna().all()
    assert "not scored" in warnings()


def test_a_language_that_is_expected_but_was_not_tested_gets_a_warning(compared):
    changed_run(compared, lambda stored: stored | {"tested": ["de"]})
    write_lines(Path("in.csv"), ["text,language", "Kenia,de", "केन्या,hi"])
    assert "did not test (hi 1)" in pivotlab("predict run in.csv").stderr


def test_a_pickle_holds_no_model_and_loads_in_another_folder(compared, monkeypatch):
    predictor = Predictor(os.path.relpath(compared), exact=True)
    texts = list(labelled("de", 4, 3).text)
    expected = predictor.predict(texts)
    pickled = pickle.dumps(predictor)
    assert len(pickled) < 1000
    monkeypatch.chdir(compared / "tables")
    assert pickle.loads(pickled).predict(texts) == expected


def test_probabilities_have_a_column_for_each_of_the_sorted_classes(own_data, run):
    predictor, texts = Predictor(run), [*labelled("de", 5, 3).text, ""]
    assert list(predictor.classes_) == list(np.unique(own_data.train.label))
    probabilities = predictor.predict_proba(texts, "de")
    assert probabilities.shape == (6, 3)
    assert np.isnan(probabilities[-1]).all()
    for row, best in zip(probabilities[:-1], predictor.top(texts[:-1], 3, "de"), strict=True):
        expected = {prediction.label: prediction.probability for prediction in best}
        assert dict(zip(predictor.classes_, row, strict=True)) == pytest.approx(expected, abs=1e-4)


class Dataset:
    """The part of `datasets.Dataset` that pivotlab uses."""

    def __init__(self, rows, features):
        self.rows, self.features = rows, features

    def select_columns(self, names):
        return Dataset(self.rows[names], self.features)

    def with_format(self, kind):
        assert "audio" not in self.rows
        return self.rows.to_dict("records")


def test_a_dataset_is_read_with_the_names_of_its_classes_and_without_its_audio(compared):
    rows, predictor = pd.concat([labelled("hi", 2, 3), labelled("de", 1, 4)]), Predictor(compared)
    features = {
        "text": SimpleNamespace(),
        "language": SimpleNamespace(names=["de", "hi"]),
        "audio": SimpleNamespace(decode=True),
    }
    dataset = Dataset(rows.assign(language=[1, 1, 0], audio=b""), features)
    assert predictor.predict(dataset) == predictor.predict(rows)


def test_multiple_choice_is_scored_by_its_answer_key_and_has_no_classes(compared, monkeypatch):
    columns = {"text": "question", "label": "answer", "choices": "first,second"}
    changed_run(compared, lambda stored: stored | {"columns": columns})
    monkeypatch.setattr(
        "pivotlab.classification.serving.deployment.Deployment.probabilities",
        lambda self, examples, languages: [{"0": 0.2, "1": 0.8}] * len(examples),
    )
    lines = ["question,first,second,answer", *(f"Why?,yes,no,{key}" for key in "BBAB")]
    write_lines(Path("in.csv"), lines)
    predictor = Predictor("run")
    scores = predictor.predict_file("in.csv", "out.csv", source="en")
    assert list(scores.accuracy) == [75]
    assert "macro_f1" not in scores
    assert not hasattr(predictor, "classes_")
    with pytest.raises(PivotlabError, match="no classes"):
        predictor.predict_proba([["Why?", "yes", "no"]])


def test_a_centred_method_needs_the_language_that_cannot_be_identified(compared):
    facts = {"method": "zero-shot-centred+labse", "by_language": {}, "languages": ["en", "pt_br"]}
    changed_run(compared, lambda stored: stored | facts)
    write_lines(Path("in.txt"), ["25 2020"])
    assert "pt_br cannot be identified" in refusal("predict run in.txt")
