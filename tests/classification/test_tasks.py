import pytest

from pivotlab.classification.data.benchmarks.building import check_labels
from pivotlab.classification.data.benchmarks.registry import BENCHMARKS, Benchmark
from pivotlab.classification.data.benchmarks.settings import TaskSettings
from pivotlab.classification.data.examples import Example, write_examples
from pivotlab.classification.data.splits import TaskSplit
from pivotlab.core.errors import PivotlabError
from tests.miniatures import read_all

TRAIN = [Example("1", ("Good film.",), "positive"), Example("2", ("Dull.",), "negative")]


def test_examples_come_back_as_written(tmp_path):
    examples = [Example("007", ("NA", "two\nlines\u2028"), "1", ("null", "007"), "Why?")]
    stored = write_examples(tmp_path / "examples.jsonl", examples)
    assert (list(stored), len(stored)) == (examples, 1)


@pytest.mark.parametrize(
    ("example", "message"),
    [
        (Example("x9", ("Fine.",), "neutral"), r"row 2 \(id x9\).*'neutral'.*training never saw"),
        (Example("x9", ("Why?",), "2", ("a", "b")), r"row 2 \(id x9\).*none of its choices"),
    ],
)
def test_a_label_that_cannot_be_predicted_is_named_with_its_row(example, message):
    with pytest.raises(PivotlabError, match=message):
        check_labels(TRAIN, [TRAIN[0], example], "reviews")


@pytest.fixture
def reviews(monkeypatch):
    flawed = Example("5", ("NS",), "negative")
    test = [Example("3", ("good film",), "positive"), Example("4", ("Fine.",), "positive"), flawed]
    official = {"test": lambda split, language: test[::-1]}
    training = {"reviews": lambda: [*TRAIN, flawed]}
    benchmark = Benchmark(lambda split, language: test, ("en", "de"), training, official)
    monkeypatch.setitem(BENCHMARKS, "reviews", benchmark)


@pytest.mark.usefixtures("reviews")
def test_flawed_and_repeated_examples_are_counted():
    _, splits, table = read_all({"reviews": TaskSettings(methods=("zero-shot",))})
    counts = table[["examples", "available", "flawed", "also_in_train"]].fillna(0)
    assert counts.to_numpy().tolist() == [[2, 3, 1, 0], [3, 3, 1, 1], [3, 3, 1, 1]]
    assert len(splits[TaskSplit("reviews", "train")]) == 2


@pytest.mark.usefixtures("reviews")
def test_official_translations_out_of_order_are_refused():
    with pytest.raises(PivotlabError, match="official translation has other examples"):
        read_all({"reviews": TaskSettings()})


@pytest.mark.parametrize("task", ["continent", "mention", "spoken"])
def test_the_demos_tasks_are_parallel_and_held_out(task):
    read = BENCHMARKS[task].read
    english, hindi = read("test", "en"), read("test", "hi")
    assert [(x.id, x.label) for x in english] == [(x.id, x.label) for x in hindi]
    assert all(a.texts != b.texts for a, b in zip(english, hindi, strict=True))
    assert not {x.texts for x in english} & {
        x.texts for x in read("train", "en") + read("dev", "en")
    }


def test_the_right_choice_is_the_countrys_language():
    examples = [x for x in BENCHMARKS["spoken"].read("train", "en") if "Brazil" in x.texts[0]]
    assert {x.choices[int(x.label)] for x in examples} == {"Portuguese"}
    assert {len(x.choices) for x in examples} == {2, 3, 4}
