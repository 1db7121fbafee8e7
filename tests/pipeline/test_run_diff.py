import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from pivotlab.core.files import write_json
from pivotlab.core.tables import write_table
from pivotlab.pipeline.run_diff import KeptPredictions, differences, paired
from tests.commands import pivotlab, refusal, table
from tests.conftest import ROOT

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def predictions(wrong, language="de", method="zero-shot", size=100, text="text"):
    """Predictions for examples with row numbers as ids, of which the first are wrong."""
    numbers = np.arange(size)
    labels = np.array(["a", "b", "c"])
    return pd.DataFrame(
        {
            "method": method,
            "language": language,
            "seed": 1,
            "id": numbers,
            "example": [f"{language}-{number}" for number in numbers],
            "label": labels[numbers % 3],
            "prediction": labels[(numbers + (numbers < wrong)) % 3],
            "part": "report",
            "place": [f"line {number + 2}" for number in numbers],
            "text_hash": [f"{text} {language} {number}" for number in numbers],
        }
    )


def store(name, *parts, by_language=None):
    folder = Path(name)
    settings = {"finetune": {"seeds": [1, 2]}}
    write_json(folder / "pivotlab.json", {"format": "run", "version": 1, "settings": settings})
    model = {"format": "strategy", "version": 5, "columns": {}, "languages": []}
    model |= {"method": "zero-shot", "by_language": by_language or {}}
    write_json(folder / "model" / "pivotlab.json", model)
    write_table(folder / "tables" / "predictions.csv", pd.concat(parts))
    return KeptPredictions.read(folder)


def printed(command):
    return " ".join(pivotlab(command).stdout.split())


def test_the_kept_methods_are_tested_by_mcnemars_test_and_corrected_together():
    old, new = predictions(30), predictions(21, method="ensemble")
    before = store("a", old, predictions(30, "hi"), predictions(0, method="ensemble"))
    other_seed = predictions(100, "hi").assign(seed=2)
    after = store("b", old, new, predictions(30, "hi"), other_seed, by_language={"de": "ensemble"})
    pairs, cautions = paired(before, after)
    tests = differences(pairs, ["de", "hi"], False).set_index(["metric", "language"])
    assert cautions == []
    assert tests.difference["accuracy"].to_dict() == pytest.approx({"all": 4.5, "de": 9, "hi": 0})
    gain = f1_score(new.label, new.prediction, average="macro")
    gain -= f1_score(old.label, old.prediction, average="macro")
    assert tests.difference["macro_f1", "de"] == pytest.approx(100 * gain)
    assert tests.p_adjusted.min() == pytest.approx(6 * binomtest(0, 9).pvalue)
    output = printed("diff a b")
    assert "de zero-shot ensemble" in output
    assert "accuracy is better on average and in de, on these test examples, for these" in output
    assert "a had no dev data" in output
    assert "accuracy is worse" in printed("diff b a")


def test_examples_are_paired_by_their_text_and_the_others_are_counted():
    rows = predictions(30)
    shuffled = rows.sample(90, random_state=0).assign(id=range(90), label=lambda x: x.label + " ")
    shuffled.iloc[0, shuffled.columns.get_loc("label")] = "another"
    dev = predictions(0, text="dev").assign(part="choose")
    before = store("a", rows, dev, predictions(0, method="ensemble"))
    pairs, _ = paired(before, store("b", shuffled, shuffled[1:2]))
    assert len(pairs) == 89
    assert pairs.prediction_before.equals(pairs.prediction_after)
    output = printed("diff a b")
    assert "11 of the 100 test examples of a are left out" in output
    assert "No difference between the two runs is clear" in output
    assert "no dev data" not in output


def test_other_texts_with_the_same_ids_and_labels_are_refused():
    store("a", predictions(30))
    store("b", predictions(10, text="other"))
    assert "no test example with the same" in refusal("diff a b")


def test_translations_count_as_one_example_if_either_run_has_linked_them():
    def width(*runs):
        tests = differences(paired(*runs)[0], ["de", "hi"], True)
        return list(tests.difference_high - tests.difference_low)

    apart = store("a", predictions(30), predictions(30, "hi"))
    rows = pd.concat([predictions(10), predictions(10, "hi")])
    linked = store("b", rows.assign(example=rows.id))
    mean, de, _ = width(apart, linked)
    assert mean == pytest.approx(de)
    assert width(linked, apart)[0] == pytest.approx(de)
    assert width(apart, store("c", rows))[0] < 0.8 * de


def test_a_run_without_its_texts_is_paired_by_place_only_if_ids_and_labels_agree():
    rows = predictions(30).drop(columns="text_hash")
    store("a", rows)
    store("b", predictions(10))
    assert "holds only if both runs were given the same texts" in printed("diff a b")
    store("c", rows.assign(label=rows.label.shift(fill_value="a")))
    assert "line 3 has another id or label" in refusal("diff c b")
    store("d", rows, rows)
    assert "cannot be told apart" in refusal("diff d b")


def test_a_folder_without_whole_predictions_is_refused():
    store("a", predictions(30))
    assert "Name a second one" in refusal("diff a")
    assert "finished `pivotlab compare`" in refusal("diff a nowhere")
    path = Path("a/tables/predictions.csv")
    path.write_bytes(path.read_bytes()[:-30])
    assert f"{path} is damaged" in refusal("diff a a")
    path.unlink()
    assert "nothing to test" in refusal("diff a a")


def test_two_real_runs_get_the_scores_that_they_report(compared, finetuned):
    runs = [KeptPredictions.read(folder) for folder in (compared, finetuned)]
    tests = differences(paired(*runs)[0], ["de", "hi"], False).query("metric == 'accuracy'")
    for scores, folder in ((tests.before, compared), (tests.after, finetuned)):
        assert list(scores) == pytest.approx(list(table("choice", folder).accuracy), abs=1e-3)


def test_the_run_folders_of_two_releases_are_compared():
    for release in ("96daa05", "418328a"):
        with tarfile.open(ROOT / "tests" / "release" / f"{release}.tar.xz") as tar:
            tar.extractall(release, filter="data")
    output = printed("diff 96daa05/run 418328a/run")
    assert "de accuracy 10 30.0" in output
    assert "10 of the 20 test examples of 418328a/run are left out" in output
