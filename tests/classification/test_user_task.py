import random
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pivotlab.api import Columns, PivotlabError, inspect
from pivotlab.classification.data.user.folds import example_table
from pivotlab.classification.data.user.inputs import Input
from pivotlab.classification.data.user.task import read_task

TRAIN = [(f"trained {x} {n}", x) for x in "abc" for n in range(3)]
LABELS = st.lists(st.sampled_from("abc"), min_size=10, max_size=40)


def task(test, train=TRAIN, **options):
    return read_task(
        Input("train", train), Input("test", test), None, Columns(), "utf-8", **options
    )


def numbered(prefix, labels):
    return [(f"{prefix} {number}", label) for number, label in enumerate(labels)]


def parallel():
    labels = random.Random(0).choices("abc", k=300)
    return pd.DataFrame(
        {"text": f"{code} {number}", "label": label, "language": code, "original": number}
        for code in ("de", "fr", "hi", "ru")
        for number, label in enumerate(labels)
    )


def with_a_blank(rows):
    return rows.assign(text=rows.text.mask(rows.index == 305, ""))


@pytest.mark.parametrize(
    ("change", "how", "warned"),
    [
        (lambda x: x, "by their order", False),
        (lambda x: x.assign(id=x.index), "by their order", True),
        (lambda x: x.sort_values("original", kind="stable").assign(id=range(1200)), "order", True),
        (with_a_blank, "by their order", False),
        (lambda x: with_a_blank(x).assign(id=x.original), "by their ids", False),
        (lambda x: x.assign(id=x.original).sample(1100, random_state=0), "by their ids", False),
        (lambda x: x.assign(label=x.label.mask(x.index == 5, "a")), "by their order", False),
    ],
)
def test_translations_share_an_id_and_a_fold(warnings, change, how, warned):
    found = task(change(parallel()))
    rows = [row.example for rows in found.tests.values() for row in rows]
    assert len({(x.id, x.texts[0].split()[1]) for x in rows}) == len({x.id for x in rows}) == 300
    assert example_table(found).groupby("id").fold.nunique().max() == 1
    assert how in found.linked
    assert ("ids and the order" in warnings()) == warned


def test_row_numbers_do_not_link_unrelated_examples(warnings):
    rows = parallel().assign(id=lambda x: x.original)
    rows["label"] = random.Random(1).choices("abc", k=1200)
    ids = [row.example.id for rows in task(rows).tests.values() for row in rows]
    assert len(set(ids)) == 1200
    assert "de and fr share ids, but" in warnings()


def test_translations_that_nothing_links_are_warned_of(warnings):
    task(parallel().sample(frac=1, random_state=0))
    assert "give each example one id in all languages" in warnings()


@given(LABELS)
def test_repeats_share_a_fold_whatever_the_order_of_the_rows(labels):
    rows = numbered("de", labels) + numbered("DE", labels[:3])
    folds = list(example_table(task({"de": rows})).fold)
    assert folds[:3] == folds[-3:]
    assert len(set(folds)) == 10
    assert folds == list(example_table(task({"de": rows[::-1]})).fold)[::-1]


def test_every_form_of_data_gives_the_same_task(tmp_path):
    rows = parallel().query("original < 12").drop(columns="original")
    by_language = {code: x.drop(columns="language") for code, x in rows.groupby("language")}
    names = {
        "de": "test.de-DE.csv",
        "fr": "French.csv",
        "hi": "test_hin_Deva.csv",
        "ru": "ru/x.csv",
    }
    for code, name in names.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        by_language[code].to_csv(tmp_path / name, index=False)
    forms = [
        rows,
        rows.convert_dtypes(),
        rows.to_dict("records"),
        rows.to_dict("list"),
        rows.values.tolist(),
        by_language,
        [tmp_path / name for name in names.values()],
    ]
    found = [{k: [x.example for x in rows] for k, rows in task(x).tests.items()} for x in forms]
    assert all(tests == found[0] for tests in found)
    assert list(found[0]) == list(names)


def test_a_single_training_file_of_english_text_is_english_whatever_its_name(tmp_path, warnings):
    pd.DataFrame(TRAIN, columns=["text", "label"]).to_csv(tmp_path / "hr.csv", index=False)
    assert task(parallel(), tmp_path / "hr.csv").source == "en"
    assert "--train-language" in warnings()


def test_invisible_characters_make_no_new_label():
    train = [*TRAIN, ("more", "a\u200b"), ("and more", "\u200e A")]
    found = task({"de": numbered("de", ["a\u200b"] * 10)}, train)
    assert {row.example.label for row in found.train["en"] + found.tests["de"]} == set("abc")


def test_placeholders_and_rare_labels_are_named(warnings):
    task(parallel(), [*TRAIN * 2, *numbered("x", ["-1"] * 3), *numbered("y", ["tpyo"] * 2)])
    assert "'-1' (3 rows)" in warnings()
    assert warnings().endswith("too few to learn them: 'tpyo'")


def test_unknown_labels_are_counted_and_listed_or_left_out(warnings):
    test = {"de": numbered("de", [*"abc" * 4, *(f"new{n:02}" for n in range(25))])}
    with pytest.raises(PivotlabError, match=r"25 of 37 rows.*'new19' and 5 more.*--drop-unknown"):
        task(test)
    assert len(task(test, drop_unknown_labels=True).tests["de"]) == 12
    assert "25 of 37 rows" in warnings()


CONLL = "-DOCSTART- -X- O\n\nEU NNP B-ORG\nrejects VBZ O\nGerman JJ B-MISC\ncalls NNS O\n"
CONLLU = "# text = Hi there\n" + "".join(f"{n}\tHi\thi\tX\t_\t_\t0\troot\t_\t_\n" for n in (1, 2))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("x.jsonl", '{"text": "a", "label": ["b", "c"]}', "several labels for one text"),
        ("x.csv", "text,label\na,\"['b', 'c']\"", "several labels for one text"),
        ("x.csv", 'text,label\na,"[1, 2]"', "several labels for one text"),
        ("x.txt", CONLL, "Tagging is not supported"),
        ("x.tsv", CONLLU, "Tagging is not supported"),
        ("x.conll", "Hi INTJ\n", "Tagging is not supported"),
        ("x.json", '[{"text": "a", "label": "b"}, 3]', "item 2"),
    ],
)
def test_what_is_not_supported_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    for read in (inspect, lambda path: task(path)):
        with pytest.raises(PivotlabError, match=message):
            read(tmp_path / name)


def test_rows_are_selected_however_their_value_is_typed(tmp_path):
    values = ["test", " TEST.", "ｔｅｓｔ", "dev", "train", "test 2", ""]
    (path := tmp_path / "x.csv").write_text(
        "text,Split\n" + "".join(f"{n},{x}\n" for n, x in enumerate(values))
    )
    for where in ("split=test,dev", {"split": ["Test", "dev"]}, ["SPLIT = dev, test"]):
        assert [row["text"] for row in inspect(path, where=where)] == list("0123")
    with pytest.raises(PivotlabError, match="--test-where"):
        inspect(path, where=["split=train", "split=test"])


def test_a_label_in_brackets_is_no_list(tmp_path):
    (path := Path(tmp_path, "x.csv")).write_text("text,label\na,[spam]\n")
    assert inspect(path) == [{"text": "a", "label": "[spam]"}]


def test_rows_that_a_stray_quote_joins_are_announced(tmp_path, warnings):
    lines = ["label\ttext\tnote", 'a\t"so it starts\t', "b\tplain", 'c\t5 feet 3"\t', "a\tlast\t"]
    (path := tmp_path / "x.tsv").write_text("\n".join(lines))
    assert len(inspect(path)) == 2
    assert "join line 2 to line 4 into one row" in warnings()


@pytest.mark.parametrize(
    ("tags", "languages", "groups"),
    [
        ("pt-BR pt-PT de-DE", (), {"de": 12, "pt_br": 12, "pt_pt": 12}),
        ("de de-CH de-DE", (), {"de": 24, "de_ch": 12}),
        ("zh-CN zh-TW en-US", (), {"en": 12, "zh": 12, "zh_hant": 12}),
        ("pt-BR pt-PT de-DE", ["pt"], {"pt": 24}),
        ("pt-BR pt-PT de-DE", ["pt_br", "de"], {"de": 12, "pt": 12}),
    ],
)
def test_regions_are_groups_where_several_occur(tags, languages, groups):
    test = [(*row, tag) for tag in tags.split() for row in numbered(tag, "abc" * 4)]
    found = task(test, [(*row, "en-US") for row in TRAIN], languages=languages)
    assert (found.source, list(found.train)) == ("en", ["en"])
    assert {code: len(rows) for code, rows in found.tests.items()} == groups
