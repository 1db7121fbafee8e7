"""`compare`, `diagnose` and `predict` with engines that are not models, and with several."""

import json
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest

from pivotlab import api
from pivotlab.core.files import read_json, write_json, write_lines, write_text
from pivotlab.core.tables import read_table
from tests.commands import assert_repeats, pivotlab, refusal, table
from tests.own_data import SCRIPT, labelled

pytestmark = pytest.mark.usefixtures("no_drawing", "shared_cache")


@pytest.fixture
def options(own_data):
    """Write a command that copies, and right translations as a table and as a command."""
    sets = [
        {x: labelled(x, *size).text for x in ("en", "de", "hi")}
        for size in ((160, 1), (80, 2), (60, 2))
    ]
    pairs = [("en", "de"), ("en", "hi"), ("de", "en"), ("hi", "en")]
    rows = [
        (x, y, *texts) for z in sets for x, y in pairs for texts in zip(z[x], z[y], strict=True)
    ]
    pd.DataFrame(rows, columns=["src", "tgt", "text", "translation"]).to_csv(
        "right.csv", index=False
    )
    write_text(Path("human.yaml"), "saved: right.csv")
    write_json(Path("right.json"), {f"{y} {text}": other for _, y, text, other in rows})
    script = (
        "import json, sys\nopen('runs', 'a').write('.')\nknown = json.load(open('right.json'))\n"
    )
    write_text(
        Path("look.py"),
        script + "for x in sys.stdin: print(known.get(f'{sys.argv[2]} {x[:-1]}', ''))",
    )
    arguments = [sys.executable, "look.py", "{source}", "{target}"]
    write_text(Path("tool.yaml"), json.dumps({"command": arguments, "split": False}))
    write_text(Path("copying.yaml"), "command: [cat]\ndirections: ['*-en']")
    return own_data.models().replace(f" --engine {own_data.engine}", "") + " --quick --out out"


def test_engines_are_ranked_together_and_predict_needs_the_kept_one_named_again(own_data, options):
    engines = (
        f"--engine copying.yaml --engine human.yaml --engine tool.yaml --engine {own_data.engine}"
    )
    result = pivotlab(f"compare {options} {engines} --keep translate-test@tool")
    assert "translate-train-beam replaces translate-train: tool.yaml cannot sample" in result.stderr
    assert "translate-train is left out: copying.yaml does not translate en-de" in result.stderr
    rows = table("ranking").query("language == 'all'").set_index("method")
    counts = {"copying": 1, "human": 3, "tool": 3, "tiny": 3}
    assert (rows.engine.value_counts().to_dict(), len(rows)) == (counts, 11)
    accuracy = {x: rows.accuracy[f"translate-test@{x}"] for x in counts}
    assert accuracy["human"] == accuracy["tool"] > accuracy["copying"] + 5
    assert (
        rows.seconds_per_1000["translate-test@tool"] > rows.seconds_per_1000["translate-test@human"]
    )
    assert Path("runs").read_text() == "...."  # once for each direction, and not again for timing

    assert "look.py" not in "".join(x.read_text("latin-1") for x in Path("out").rglob("*.json"))
    assert "name that engine again with --engine" in refusal(
        f"predict out {own_data.folder}/test.csv"
    )
    for exact in ("", "--exact"):
        pivotlab(f"predict out {own_data.folder}/test.csv --engine tool.yaml --out new.csv {exact}")
        assert_repeats(read_table("new.csv").prediction, "translate-test@tool", exact)


def test_an_engine_that_lacks_a_language_is_ranked_and_can_be_kept_in_the_others(own_data, options):
    write_json(Path("hindi.yaml"), read_json(Path("tool.yaml")) | {"directions": ["hi-en"]})
    options += " --methods zero-shot,translate-test --engine hindi.yaml --engine copying.yaml"
    assert "It lacks de, and is ranked only in the other" in pivotlab(f"compare {options}").stderr
    assert list(table("ranking").query("engine == 'hindi'").language) == ["hi"]
    assert "translate-test@hindi" not in set(table("methods").method)
    kept = table("choice").set_index("language").method
    assert kept["hi"] == "translate-test@hindi" != kept["de"]
    assert "--keep must name" in refusal(f"compare {options} --keep translate-test@hindi")


def test_a_text_without_a_translation_is_never_classified_in_silence(options):
    texts = list(labelled("de", 80, 2).text)
    known = read_json(Path("right.json"))
    write_json(Path("right.json"), known | {f"en {texts[1]}": ""})
    said = pivotlab(f"compare {options} --engine tool.yaml --methods translate-test").stdout
    assert "Caution: the engine tool.yaml gave no translation for" in " ".join(said.split())

    write_lines(Path("new.txt"), texts[:3])
    predict = "predict out new.txt --from de --engine tool.yaml --out"
    assert "there is no prediction, for line 2" in refusal(f"{predict} out/new.csv")
    assert list(pd.read_csv("out/new.csv").prediction.isna()) == [False, True, False]
    found = api.Predictor("out", engine="tool.yaml").predict(texts[:3], "de")
    assert [x.label is None for x in found] == [False, True, False]


def test_predict_replaces_no_file_of_its_run_or_its_engine(compared, own_data, options):
    shutil.copytree(compared, "run")
    predict = f"predict run {own_data.folder / 'test.csv'} --engine human.yaml --out"
    for read in ("run/tables/predictions.csv", "run/metrics.json", "right.csv"):
        assert f"this command reads {read}" in refusal(f"{predict} {read}")


def test_a_stored_folder_cannot_name_an_engine_file(own_data, options):
    pivotlab(f"compare {options} --engine tool.yaml --methods translate-test")
    Path("runs").unlink()
    facts = read_json(manifest := Path("out/model/pivotlab.json"))
    write_lines(Path("new.txt"), ["ein neuer Text"])
    for stored in (
        "tool.yaml",
        str(Path("tool.yaml").resolve()),
        {"name": "tool.yaml", "revision": ""},
    ):
        write_json(manifest, facts | {"engines": {"vanilla": stored}})
        refusal("predict out new.txt --from de")
    assert not Path("runs").exists()


def test_saved_translations_are_ranked_but_kept_only_if_there_is_no_other_engine(options):
    compare = f"compare {options} --methods translate-test --engine human.yaml"
    said = " ".join(pivotlab(f"{compare} --engine copying.yaml").stdout.split())
    assert "translate-test@copying is kept" in said
    assert "translate-test@human has no translations of new text" in said
    pivotlab(compare)
    write_lines(Path("new.txt"), ["ein neuer Text", labelled("de", 1, 2).text[0]])
    predict = "predict out new.txt --from de --engine human.yaml"
    assert "without a saved translation: 1" in pivotlab(f"{predict} --dry-run").stderr
    assert list(pd.read_csv("right.missing.csv").text) == ["ein neuer Text"]
    assert "without a saved translation: 1" in refusal(predict)


def test_a_dry_run_lists_all_that_compare_would_translate(own_data, options):
    write_text(Path("new.yaml"), "saved: new.csv")
    pivotlab(f"compare {options} --engine new.yaml --dry-run")
    found = (
        pd.read_csv("new.missing.csv", dtype=str).groupby(["src", "tgt"]).text.agg(set).to_dict()
    )
    tests = {(x, "en"): set(labelled(x, 80, 2).text) for x in ("de", "hi")}
    assert found == tests | {("en", x): set(labelled("en", 160, 1).text) for x in ("de", "hi")}
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("method", "message"),
    [
        ("translate-train", "tool.yaml cannot sample translations. Use translate-train-beam"),
        (
            "translate-test-domain",
            "translate-test-domain cannot run: tool.yaml cannot be fine-tuned",
        ),
    ],
)
def test_a_method_that_needs_more_than_the_engine_offers_is_refused(options, method, message):
    assert message in refusal(f"compare {options} --engine tool.yaml --methods {method}")
    assert not Path("runs").exists()


def test_diagnose_finds_nothing_lost_in_right_translations(own_data, options):
    options = options.replace("test.csv", "english.csv").replace(
        "--quick", "-S finetune.learner=probe"
    )
    pivotlab(f"diagnose {options} --engine human.yaml --languages de")
    assert table("gap").mt_information.tolist() == [0]


def test_functions_are_engines_and_regions_are_groups(own_data):
    english = dict(zip(labelled("de", 80, 2).text, labelled("en", 80, 2).text, strict=True))

    def right(texts, source, target):
        assert (source, target) == ("de", "en")
        return [english.get(text, text) for text in texts]

    def wrong(texts, source, target):
        return ["Peru"] * len(texts)

    test = {x: labelled("de", 80, 2).drop(columns="language") for x in ("de-DE", "de-CH")}
    models = api.Models([wrong, right], own_data.encoder, own_data.encoder)
    settings = {"translate_tasks.beam.splitter": None}
    settings |= {"leaders.examples": 0, "leaders.per_label": 0}
    result = api.compare(
        own_data.folder / "train.csv",
        test,
        "out",
        methods="translate-test",
        models=models,
        settings=settings,
    )
    ranking = result.tables["ranking"]
    assert set(ranking.language) == {"all", "de_ch", "de_de"}
    methods = {"translate-test@wrong", "translate-test@right", "translate-test-finetuned@right"}
    assert set(ranking.method) == methods
    date = labelled("de", 80, 2).query("label == @SCRIPT").text.iloc[0]
    (found,) = api.Predictor("out", engine=right).predict([date], "de-CH")
    assert (found.label, found.language) == (SCRIPT, "de_ch")
