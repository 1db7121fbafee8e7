from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from pivotlab.classify.tasks.examples import Example
from pivotlab.classify.user_data.examples import Labelled
from pivotlab.classify.user_data.task import UserTask

TRAIN = [Example(x, (f"trained {x}",), x) for x in "abc"]
LABELS = st.lists(st.sampled_from("abc"), min_size=10, max_size=40)


def task(**languages):
    tests = {
        code: [
            Labelled(Example("", (text,), x), code, f"line {n}") for n, (text, x) in enumerate(rows)
        ]
        for code, rows in languages.items()
    }
    return UserTask.checked(TRAIN, tests, Path("test.csv"))


def numbered(prefix, labels):
    return [(f"{prefix} {number}", label) for number, label in enumerate(labels)]


@given(LABELS, LABELS)
def test_each_language_and_label_is_halved(german, french):
    parts = task(de=numbered("de", german), fr=numbered("fr", french)).parts()
    excess = parts.assign(n=parts.part.map({"choose": 1, "report": -1}))
    assert excess.groupby("language").n.sum().abs().max() <= 1
    assert excess.groupby(["language", "label"]).n.sum().abs().max() <= 1


@given(LABELS)
def test_translations_and_twins_are_in_one_half(labels):
    german = numbered("de", labels)
    parts = task(de=german + german[:3], fr=numbered("fr", labels + labels[:3])).parts()
    first, second = (list(rows.part) for _, rows in parts.groupby("language"))
    assert first == second
    assert first[:3] == first[-3:]


@given(LABELS)
def test_the_order_of_the_rows_does_not_pick_the_halves(labels):
    rows = numbered("de", labels)
    assert list(task(de=rows).parts().part) == list(task(de=rows[::-1]).parts().part)[::-1]


def test_test_examples_that_training_has_are_counted():
    sizes = task(en=[("Trained a!", "A"), *numbered("en", "abc" * 3)]).sizes()
    assert sizes.also_in_train.iloc[-1] == 1
