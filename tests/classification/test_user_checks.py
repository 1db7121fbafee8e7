"""What is left out of a user's task, refused or warned of, so that no figure is wrong."""

import random
from pathlib import Path

import pandas as pd
import pytest

from pivotlab.api import Columns, PivotlabError, diagnose, inspect
from pivotlab.classification.data.benchmarks.settings import Tasks
from pivotlab.classification.data.user.inputs import Input
from pivotlab.classification.data.user.task import read_task
from pivotlab.core.settings import validate
from tests.classification.test_user_task import TRAIN, numbered, task
from tests.miniatures import read_all

pytestmark = pytest.mark.usefixtures("in_tmp_path")

GERMAN = [
    (f"{start} {end}", label)
    for start in ("Ich finde, die Lieferung war", "Das Essen ist heute", "Unser Zimmer war wieder")
    for end, label in (("wirklich schlecht", "a"), ("nicht zu gebrauchen", "a"), ("schön", "b"))
]
FRESH = numbered("fresh", "ab" * 5)


def saved(name, rows):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    pd.DataFrame(rows, columns=["text", "label"]).to_csv(name, index=False)
    return name


def texts(rows):
    return [row.example.texts[0] for row in rows]


def test_a_lone_training_file_is_in_the_language_that_its_name_and_text_agree_on():
    assert task({"fr": FRESH}, saved("de.csv", GERMAN)).source == "de"


@pytest.mark.parametrize("name", ["train.csv", "en.csv", "it.csv", None])
def test_other_german_training_rows_are_not_taken_for_english(name):
    with pytest.raises(PivotlabError, match=r"seem to be German.*--train-language"):
        task({"fr": FRESH}, saved(name, GERMAN) if name else GERMAN)


def test_diagnose_does_not_take_german_for_english():
    with pytest.raises(PivotlabError, match="seem to be German"):
        diagnose(GERMAN, FRESH, "out", languages="fr", dry_run=True)


def test_test_rows_that_training_has_are_left_out_and_counted(warnings):
    found = task({"de": [("Trained  a 1!", "A"), *FRESH], "en": TRAIN[:2]})
    assert {code: len(rows) for code, rows in found.tests.items()} == {"de": 10}
    counts = {x["language"]: (x["examples"], x["also_in_train"]) for x in found.sizes()[1:]}
    assert counts == {"de": (10, 1), "en": (0, 2)}
    assert "3 of 13 test rows are left out" in warnings()


def test_a_text_that_differs_in_a_symbol_or_a_number_is_another_text():
    train = [*TRAIN, ("👍", "a"), ("fine :)", "a"), ("C++", "b"), ("take 1.5", "c")]
    test = [("👎", "b"), ("fine :(", "b"), ("C#", "b"), ("take 15", "c"), *FRESH]
    assert task({"de": test}, train).sizes()[-1]["also_in_train"] == 0


def test_dev_rows_that_training_or_the_test_set_has_are_left_out():
    own = numbered("dev", "abc")
    dev = Input("dev", {"de": [TRAIN[0], FRESH[0], *own]})
    found = read_task(Input("train", TRAIN), Input("test", {"de": FRESH}), dev, Columns(), "utf-8")
    assert texts(found.dev["de"]) == [text for text, _ in own]
    assert len(found.tests["de"]) == 10


def with_ids(prefix, labels, first=0):
    rows = pd.DataFrame(numbered(prefix, labels), columns=["text", "label"])
    return rows.assign(id=rows.index + first)


def test_translations_of_training_rows_are_left_out():
    labels = random.Random(0).choices("abc", k=60)
    found = task({"de": with_ids("de", labels[20:], 20)}, with_ids("trained", labels[:40]))
    assert [row.given_id for row in found.tests["de"]] == list(map(str, range(40, 60)))


@pytest.mark.parametrize("weights", [(1, 1), (97, 3)])
def test_ids_that_are_row_numbers_leave_nothing_out_however_common_a_label_is(warnings, weights):
    train, test = (random.Random(seed).choices("ab", weights, k=400) for seed in (1, 2))
    assert len(task({"de": with_ids("de", test)}, with_ids("trained", train)).tests["de"]) == 400
    assert warnings() == ""


@pytest.mark.parametrize(
    ("train", "test"), [("ab" * 99, "ab" * 99), ("abcdefg" * 20, "abcdefg" * 20 + "a")]
)
def test_nor_do_the_row_numbers_of_files_that_are_sorted_by_label(train, test):
    found = task({"de": with_ids("de", sorted(test))}, with_ids("trained", sorted(train)))
    assert len(found.tests["de"]) == len(test)


def test_rows_of_the_training_part_and_of_another_must_be_selected(warnings):
    rows = with_ids("trained", "ab" * 6).assign(split=["train", "train", "test"] * 4)
    with pytest.raises(PivotlabError, match="--where split=train"):
        task({"de": FRESH}, rows)
    train, test = Input("train", rows, "Split=train,test"), Input("test", {"de": FRESH})
    assert len(read_task(train, test, None, Columns(), "utf-8").train["en"]) == 12
    assert warnings() == ""


def test_a_pipelines_own_task_leaves_out_the_rows_that_training_has():
    files = {"train": saved("inputs/tasks/train.csv", TRAIN)}
    files["test"] = saved("inputs/tasks/de.csv", [*TRAIN[:3], *FRESH])
    tasks = validate(Tasks, {"mine": {"files": files, "methods": ["zero-shot"]}}, "tasks")
    sizes = read_all(tasks)[2].set_index("split")
    assert list(sizes.loc["test", ["examples", "also_in_train"]]) == [10, 3]


def test_one_text_under_two_labels_is_named(warnings):
    task({"de": FRESH}, saved("train.csv", [*TRAIN, ("Trained a 0.", "b")]))
    assert "1 of 9 different texts have more than one label" in warnings()
    assert "line 2, is 'a' there, and 'b' in train.csv, line 11" in warnings()


@pytest.mark.parametrize(
    ("labels", "warned"),
    [
        (["price|quality", "quality|price", "other"], True),
        (["price", "quality", "Price, quality"], True),
        (["science/technology", "science", "travel"], False),
        (["billing/refund", "billing/invoice", "1,5"], False),
    ],
)
def test_labels_that_join_several_are_named(warnings, labels, warned):
    rows = numbered("trained", labels * 4)
    for read in (
        lambda: task({"de": numbered("de", labels * 4)}, rows),
        lambda: inspect(saved("x.csv", rows)),
    ):
        before = warnings()
        read()
        assert ("seem to join several labels" in warnings().removeprefix(before)) == warned
