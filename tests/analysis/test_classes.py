import pandas as pd

from pivotlab.classification.analysis.f1 import by_class


def test_a_label_without_test_examples_is_untested_and_comes_last():
    predictions = pd.DataFrame({"label": ["b", "c", "c"], "prediction": ["b", "c", "d"]})
    table = by_class(predictions, trained=["a", "b", "c", "d"])
    assert table[["label", "n", "predicted", "tested"]].values.tolist() == [
        ["c", 2, 1, "yes"],
        ["b", 1, 1, "yes"],
        ["d", 0, 1, "untested"],
        ["a", 0, 0, "untested"],
    ]
    assert list(table.recall.isna()) == [False, False, True, True]
