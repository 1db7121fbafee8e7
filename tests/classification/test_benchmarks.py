"""Each reader on real rows: whole files from the mirror, or samples served in their place."""

import json
import zipfile
from collections import Counter

import pytest

from pivotlab.classification.data.benchmarks import readers
from pivotlab.classification.data.benchmarks.building import is_flawed
from pivotlab.classification.data.benchmarks.registry import BENCHMARKS
from pivotlab.classification.data.examples import NO_ANSWER
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_lines
from tests.benchmark_files import parquet, serve
from tests.conftest import ROOT

TRAINING_SETS = {name: read for x in BENCHMARKS.values() for name, read in x.training.items()}

SAMPLES = ROOT.parent / "shared" / "samples"
real = pytest.mark.usefixtures("mirror")


@pytest.fixture
def place(server, monkeypatch):
    def put(files):
        for name, entry in serve(server, files).items():
            monkeypatch.setitem(readers.FILES, name, entry)

    return put


def sample(archive, ending):
    (path,) = SAMPLES.glob(archive + "/**/dummy_data.zip")
    with zipfile.ZipFile(path) as file:
        return file.read(next(x for x in file.namelist() if x.endswith(ending)))


def records(name):
    return list(map(json.loads, read_lines(SAMPLES / name)))


def answer(example):
    return example.choices[int(example.label)]


def parallel(benchmark, split="test"):
    """The English examples, after making sure that every language has the same."""
    english = benchmark.read(split, "en")
    for language in benchmark.languages:
        found = benchmark.read(split, language)
        assert [(x.id, x.label, x.cue) for x in found] == [(x.id, x.label, x.cue) for x in english]
    return english


def test_the_papers_numbers_of_languages():
    sizes = {"xnli": 15, "pawsx": 7, "marc": 6, "xcopa": 10, "xstorycloze": 11, "exams": 16}
    assert {name: len(BENCHMARKS[name].languages) for name in sizes} == sizes


@real
def test_sib200():
    train = TRAINING_SETS["sib200"]()
    assert len({example.label for example in train}) == 7
    assert any(x.texts[0].startswith('"She’s very cute') for x in train)
    assert len(parallel(BENCHMARKS["sib200"])) == 204


@real
def test_xcopa_is_copas_test_set_which_is_never_trained_on():
    xcopa = BENCHMARKS["xcopa"]
    english = parallel(xcopa)
    assert (answer(english[0]), english[0].cue) == ("It was fragile.", "What was the cause?")
    assert parallel(xcopa, "dev")[0].texts == ("The man turned on the faucet.",)
    assert not {x.fields for x in english} & {x.fields for x in TRAINING_SETS["copa"]()}
    for language in xcopa.languages[1:]:
        official = xcopa.official["test"]("test", language)
        assert [(x.id, x.label) for x in official] == [(x.id, x.label) for x in english]
    assert answer(xcopa.official["test"]("test", "it")[0]) == "It was delicate."


@real
def test_xstorycloze():
    benchmark = BENCHMARKS["xstorycloze"]
    assert (len(parallel(benchmark)), len(parallel(benchmark, "dev"))) == (1511, 360)
    assert answer(benchmark.read("test", "es")[0]) == "Al final, los vi todos."
    assert "。 " not in benchmark.read("test", "zh")[0].texts[0]
    assert any('"Buffy' in " ".join(x.fields) for x in benchmark.read("test", "eu"))


@real
def test_exams_and_openbookqa():
    exams = BENCHMARKS["exams"]
    found = {language: exams.read("test", language) for language in exams.languages}
    every = [example for examples in found.values() for example in examples]
    assert (len(every), len(found["mk"]), len(found["es"])) == (13_510, 1032, 235)
    assert {len(example.choices) for example in every} == {3, 4, 5}
    assert [x.label for x in every if is_flawed(x)] == [NO_ANSWER] * 3  # their key is @
    assert answer(TRAINING_SETS["openbookqa"]()[0]) == "plants sprouting, blooming and wilting"
    assert answer(BENCHMARKS["openbookqa"].read("test", "en")[0]) == "quit eating lunch out"


@real
def test_xnli_and_its_official_translations(place):
    files = {"xnli/test": 1, "xnli/official/test": 4, "xnli/official/train/de": 4}
    place({x: (sample("xnli", readers.FILES[x]["member"]), rows) for x, rows in files.items()})
    xnli = BENCHMARKS["xnli"]
    (arabic,), official = xnli.read("test", "ar"), xnli.official["test"]("test", "ar")[0]
    assert (arabic.id, arabic.label) == (official.id, official.label) == ("4", "contradiction")
    assert official.texts[1] == "I never talked to him again."
    assert xnli.official["train"]("train", "de")[0].label == "neutral"


@real
def test_multinli(place):
    rows = map(json.loads, sample("format-samples/multi_nli", "train.jsonl").splitlines())
    numbers = {"entailment": 0, "neutral": 1, "contradiction": 2}
    hub = [(x["sentence1"], x["sentence2"], x["gold_label"]) for x in rows]
    body = parquet({"premise": a, "hypothesis": b, "label": numbers[c]} for a, b, c in hub)
    place({"multinli": (body, 5)})
    assert [(*x.texts, x.label) for x in TRAINING_SETS["multinli"]()] == hub


@real
def test_paws_and_the_placeholders_of_pawsx(place):
    def on_hub(content):
        return parquet(row | {"label": int(row["label"])} for row in readers.tsv(content))

    german = (SAMPLES / "pawsx/tsv_files/test-de.tsv").read_bytes()
    place(
        {
            "paws": (on_hub(sample("format-samples/paws", "final/train.tsv")), 4),
            "pawsx/train/de": (on_hub(sample("format-samples/paws-x/dummy/de", "train.tsv")), 4),
            "pawsx/test/de": (on_hub(german), 2000),
        }
    )
    pawsx = BENCHMARKS["pawsx"]
    assert Counter(map(is_flawed, pawsx.read("test", "de"))) == {False: 1968, True: 32}
    english, official = TRAINING_SETS["paws"](), pawsx.official["train"]("train", "de")
    assert [(x.id, x.label) for x in english] == [(x.id, x.label) for x in official]


@real
def test_the_multiple_choice_training_sets(place):
    labels = map(int, read_lines(SAMPLES / "piqa/data/valid-labels.lst"))
    piqa = [x | {"label": y} for x, y in zip(records("piqa/data/valid.jsonl"), labels, strict=True)]
    arc = [
        row
        | {"question": row["question"]["stem"]}
        | {"choices": {k: [x[k] for x in row["question"]["choices"]] for k in ("text", "label")}}
        for row in records("arc/ARC-Challenge-Dev.jsonl")
    ]
    place(
        {
            "siqa": (sample("format-samples/social_i_qa", "/train.jsonl"), 2),
            "siqa/labels": (sample("format-samples/social_i_qa", "/train-labels.lst"), 2),
            "swag": (sample("format-samples/swag", "/val.csv"), 4),
            "piqa": (parquet(piqa), 1838),
            **dict.fromkeys(("arc/easy", "arc/challenge"), (parquet(arc), len(arc))),
        }
    )
    found = {name: TRAINING_SETS[name]() for name in ("siqa", "swag", "piqa", "arc")}
    assert answer(found["siqa"][0]) == "Find somewhere to go"
    assert answer(found["swag"][0]) == "walks slowly towards someone."
    assert answer(found["piqa"][1]) == "finish, woodgrain with  bobby pin "
    assert answer(found["arc"][1]) == "drought"
    assert not any(map(is_flawed, found["arc"]))


def test_an_unclosed_quote_loses_no_row_unnoticed(place):
    body = b'premise\thypo\tlabel\r\n"Never closed\tNA\tcontradictory\r\n007\ta\rb\tneutral'
    place({"xnli/official/train/de": (body, 2), "sib200/dev/de": (body, 2)})
    assert [(*x.texts, x.label) for x in BENCHMARKS["xnli"].official["train"]("train", "de")] == [
        ('"Never closed', "NA", "contradiction"),
        ("007", "a\rb", "neutral"),
    ]
    with pytest.raises(PivotlabError, match="1 rows where 2 are expected"):
        BENCHMARKS["sib200"].read("dev", "de")


def test_an_answer_key_may_be_a_digit(place):
    choices = {"text": ["ice", "rain", "fog"], "label": ["1", "2", "3"]}
    body = parquet([{"id": "1", "question": "Which?", "choices": choices, "answerKey": "2"}])
    place(dict.fromkeys(("arc/easy", "arc/challenge"), (body, 1)))
    assert answer(TRAINING_SETS["arc"]()[0]) == "rain"


def test_marc_reads_the_same_from_the_hub_and_from_amazons_files(place, server, tmp_path):
    place({"marc/test/de": (parquet([{"text": "Gut\n\nNA", "label": 4}]), 1)})
    server.faults[next(iter(server.files))] = [b"<html>An error page</html>"]
    marc, path = BENCHMARKS["marc"], tmp_path / "test" / "dataset_de_test.json"
    path.parent.mkdir()
    review = {"review_id": "de_1", "review_title": "Gut", "review_body": "NA", "stars": "5"}
    path.write_text(json.dumps(review) + "\r\n\r\n", encoding="utf-8-sig")
    for (example,) in (marc.read("test", "de"), marc.own_copy(tmp_path, "test", "de")):
        assert (example.texts, example.label) == (("Gut\n\nNA",), "5")
    path.write_text('{"stars": 5}')
    with pytest.raises(PivotlabError, match="line 1, is not a JSON object with review_id"):
        marc.own_copy(tmp_path, "test", "de")
    with pytest.raises(PivotlabError, match=r"one file called dataset_fr_test\.json"):
        marc.own_copy(tmp_path, "test", "fr")
