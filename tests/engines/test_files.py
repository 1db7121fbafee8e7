"""Engine files for commands, saved translations and routes."""

import json
import pickle
import shutil
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from pivotlab.api import Translator
from pivotlab.core.files import read_lines, write_lines, write_text
from pivotlab.engines import registry
from pivotlab.engines.decoding import Decoding, Runtime
from pivotlab.engines.external.requesting import RequestingEngine, RequestSettings
from pivotlab.runtime.local import Local
from pivotlab.translation.translate import TranslateSettings, translate_systems
from tests.commands import pivotlab, refusal, table
from tests.miniatures import phrase_lines

LINES = ["uno. Dos", "", "=tres", "12:30", "uno. Dos"]
TRANSLATE = "translate in.txt --from es --to en --model"


@pytest.fixture(autouse=True)
def _lines(in_tmp_path):
    write_lines(Path("in.txt"), LINES)


def command(line, *arguments, name="engines/tool", **keys):
    """Write an engine file whose script runs `line` for each line `x` of its input."""
    script = f"import sys\nopen('runs', 'a').write('.')\nfor x in map(str.strip, sys.stdin): {line}"
    write_text(Path(f"{name}.py"), script)
    keys["command"] = [sys.executable, f"{Path(name).name}.py", *arguments]
    write_text(Path(f"{name}.yaml"), json.dumps(keys))
    return f"{name}.yaml"


def translated(engine, options=TRANSLATE):
    return pivotlab(f"{options} {engine}").stdout.splitlines()


def fill_in(path, function):
    rows = pd.read_csv(path, dtype=str, keep_default_na=False)
    return rows.assign(translation=rows.text.map(function))


@pytest.mark.parametrize(
    "line", ["print(x.upper())", "x and print(x.upper())", "print(x.upper() or 'x')"]
)
def test_a_command_gets_lines_whatever_it_makes_of_blank_ones(line):
    assert translated(command(line)) == [x.upper() for x in LINES]


def test_a_command_gets_its_arguments_as_they_are_and_runs_again_only_if_it_changed():
    arguments = "{source}>{target}", "$HOME;"
    engine = command("print(x and ' '.join(sys.argv[1:]))", *arguments, codes={"Spanish": "spa"})
    for _ in range(2):
        assert translated(engine)[2] == "spa>en $HOME;"
    assert "from an earlier run are reused" in pivotlab(f"{TRANSLATE} {engine}").stderr
    assert Path("engines/runs").read_text() == "."
    assert translated(command("print(x[::-1])", *arguments, codes={"es": "spa"}))[2] == "sert="


@pytest.mark.parametrize(
    ("line", "keys", "message"),
    [
        ("print(x); print(x)", {}, "was given 7 lines and wrote 14"),
        ("print(x, end=' ')", {}, "was given 7 lines and wrote 1"),
        ("sys.exit('no such pair')", {}, "status 1. no such pair"),
        ("sys.stdout.buffer.write(b'\\xff\\n')", {}, "not UTF-8"),
        ("__import__('time').sleep(60)", {"timeout": 0.2}, "took over 0.2 s"),
        ("print(x)", {"directions": ["en-*"]}, "does not translate es-en"),
        ("print(x)", {"directions": ["spanish"]}, "is not two languages"),
        ("print(x)", {"blank_line": False}, "blank_line: no such setting"),
    ],
)
def test_a_faulty_command_is_one_message(line, keys, message):
    assert message in refusal(f"{TRANSLATE} {command(line, **keys)}")


@pytest.mark.parametrize("lines", [LINES, ["uno"]])
def test_a_command_that_prints_a_banner_and_drops_its_last_line_is_an_error(lines):
    write_lines(Path("in.txt"), lines)
    write_text(Path("e.yaml"), json.dumps({"command": ["sh", "-c", "echo Welcome; sed '$d'"]}))
    assert "the blank lines between the texts came back with text" in refusal(f"{TRANSLATE} e.yaml")


@pytest.mark.parametrize("last", ["wait", "exit"])
def test_a_timeout_ends_a_wrappers_children_too(last):
    script = f"sleep 60 & echo $! > child; {last}"
    write_text(Path("e.yaml"), json.dumps({"command": ["sh", "-c", script], "timeout": 0.5}))
    assert "took over 0.5 s" in refusal(f"{TRANSLATE} e.yaml")
    child = int(Path("child").read_text())

    def is_running():
        try:
            return psutil.Process(child).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(100):
        time.sleep(0.05 if is_running() else 0)
    assert not is_running()


def test_a_commands_end_token_is_removed():
    assert translated(command("print(x and x.upper() + ' [end of text]')"))[2] == "=TRES"


def test_a_command_is_never_used_for_a_direction_that_it_may_not_have():
    assert translated(command("print(x)", "spa-eng")) == LINES
    assert "does not translate ca-en" in refusal(
        "translate in.txt --from ca --to en --model engines/tool.yaml"
    )
    both = f"translate in.txt --from es --to en,de --out out --model {command('print(x)')}"
    assert "would run the same command for es-de and es-en" in refusal(both)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("command: apertium -u spa-eng", "must be a list of arguments"),
        ("command: [no-such-program]", "no-such-program is not found"),
        ("model: x", "exactly one of the keys server, command, saved, routes"),
        ("server: localhost\nmodel: x", "server: String should match"),
        ("routes: {es: e.yaml}", "lead back to itself"),
        ("routes: {espanol: e.yaml}", "neither a language nor `default`"),
        ("routes: {es: absent.yaml}", "Cannot read absent.yaml"),
        ("routes: {es: in.txt}", "in.txt is not an engine"),
    ],
)
def test_a_mistake_in_an_engine_file_is_one_message(content, message):
    write_text(Path("e.yaml"), content)
    assert message in refusal(f"{TRANSLATE} e.yaml")


@pytest.mark.skipif(not shutil.which("apertium"), reason="needs apertium and apertium-eng-spa")
def test_apertium_keeps_each_texts_words_on_its_line():
    write_text(Path("a.yaml"), "command: [apertium, -u, spa-eng]")
    texts = ["veo una casa", "blanca es la nieve"]
    found = Translator("a.yaml").translate(texts, "es", "en")
    assert ["white" in text.lower() for text in found] == [False, True]


def test_a_dry_run_lists_exactly_the_texts_to_buy_and_a_missing_one_is_an_error():
    write_text(Path("bought.yaml"), "saved: bought.csv")
    assert "without a saved translation: 2" in pivotlab(f"{TRANSLATE} bought.yaml --dry-run").stderr
    bought = fill_in("bought.missing.csv", str.upper)
    assert list(bought.text) == ["uno. Dos", "'=tres"]
    bought[:1].to_csv("bought.csv", index=False)
    assert "without a saved translation: 1 (es-en 1; 5 characters)" in refusal(
        f"{TRANSLATE} bought.yaml"
    )
    bought[1:].to_csv("bought.missing.csv", index=False)
    assert "which holds translations" in refusal(f"{TRANSLATE} bought.yaml --dry-run")
    write_text(Path("bought.yaml"), "saved: [bought.csv, bought.missing.csv]")
    assert translated("bought.yaml") == [x.upper() for x in LINES]


def test_saved_translations_are_found_however_the_table_spells_them(warnings):
    write_text(Path("bought.yaml"), "Saved: bought.csv")
    rows = [
        "Bought in May",
        "SRC;Tgt;Text;Translation",
        "Spanish;pt-BR;cafe\u0301  solo;brasil",
        ";;;",
    ]
    rows += [
        "spa_Latn;pt-PT;café solo;portugal",
        "es;pt;ve a x@y.es;vai",
        "es;pt;ve a x@y.es;outra",
    ]
    write_lines(Path("bought.csv"), rows)
    translator = Translator("bought.yaml")
    texts = ["café solo", "ve a x@y.es"]
    assert translator.translate(texts, "es-MX", "pt-PT") == ["portugal", "vai"]
    assert translator.translate(texts, "es", "pt-BR") == ["brasil", "vai"]
    assert "rows with another: 1" in warnings()
    assert "check them (text 2)" in warnings()


def test_the_pivots_second_leg_is_listed_once_the_first_is_saved():
    write_text(Path("bought.yaml"), "saved: bought.csv")
    options, rows = "translate in.txt --from es --to de --remedy pivot --model", []
    for direction in (["es", "en"], ["en", "de"]):
        pivotlab(f"{options} bought.yaml --dry-run")
        rows.append(fill_in("bought.missing.csv", lambda x: f"{x}!"))
        assert rows[-1][["src", "tgt"]].values.tolist() == [direction] * 2
        pd.concat(rows).to_csv("bought.csv", index=False)
    assert translated("bought.yaml", options)[0] == "uno. Dos!!"


def test_routes_go_by_the_language_that_is_not_the_pivot(study):
    command("print(x.upper())", "spa-eng")
    command("print(x and sys.argv[1])", "to {target}", name="engines/other")
    shutil.copytree(study / "models" / "tiny", "engines/mt-de-en")
    routes = "routes:\n  es: tool.yaml\n  de: mt-{source}-{target}\n  no: {command: [rev]}\n"
    write_text(Path("engines/routes.yaml"), routes + "  default: other.yaml")
    translate, german = Translator("engines/routes.yaml").translate, phrase_lines("de", 3)
    assert translate(["hola"], "es-MX", "en") == ["HOLA"]
    assert translate(["hello"], "en", "es") == ["to es"]
    assert translate(["hei"], "nb", "en") == ["ieh"]
    assert translate(german, "de", "en") == Translator("engines/mt-de-en").translate(
        german, "de", "en"
    )
    write_text(Path("engines/routes.yaml"), routes)
    assert "does not translate fr-en" in refusal(
        "translate in.txt --from fr --to en --model engines/routes.yaml"
    )


@pytest.mark.parametrize("engine", ["routes.yaml", "mt-{source}-{target}"])
def test_a_model_behind_routes_works_in_jobs_and_a_command_does_not(study, engine, monkeypatch):
    """The cluster is a stand-in that runs a pickled copy of the work, as a job would."""
    for code in ("en", "de", "hi"):
        write_lines(Path(f"refs/{code}.txt"), phrase_lines(code, 3))
    for direction in ("de-en", "en-de"):
        shutil.copytree(study / "models" / "tiny", f"mt-{direction}")
    routes = {"de": "mt-{source}-{target}", "hi": {"command": ["cat"], "directions": ["*-hi"]}}
    write_text(Path("routes.yaml"), json.dumps({"routes": routes}))
    submitted = []

    def run(cluster, worker, queue, allocation, hear):
        submitted.extend(job.direction for jobs in queue for job in jobs)
        return list(map(pickle.loads(worker.pickled_function), queue))

    monkeypatch.setattr(Local, "in_place", lambda cluster, allocation: False)
    monkeypatch.setattr(Local, "run", run)
    settings = TranslateSettings(runtime=Runtime(), decoding=Decoding(splitter=None))
    references = {path.stem: read_lines(path) for path in sorted(Path("refs").iterdir())}
    opened = registry.open_engine(engine, Runtime())
    translate_systems({"routed": opened}, {}, settings, references, Path("out"))
    assert sorted(submitted) == [("de", "en"), ("en", "de")]
    expected = Translator("mt-de-en", beam=1, split=False).translate(references["de"], "de", "en")
    assert read_lines(Path("out/routed/de-en.txt")) == expected
    assert Path("out/routed/en-hi.txt").exists() == (engine == "routes.yaml")


def test_evaluate_scores_an_engine_file_in_the_directions_that_it_serves():
    write_lines(Path("refs/en.txt"), ["A B C D", "E F G H"])
    write_lines(Path("refs/es.txt"), ["a b c d", "e f g h"])
    engine = command("print(x.upper())", "spa-eng")
    pivotlab(f"evaluate --model {engine} --references refs --out out")
    rows = table("directions").query("system == 'tool'")
    assert rows[["src", "tgt", "bleu"]].values.tolist() == [["es", "en", 100]]
    assert read_lines(Path("out/translations/tool/es-en.txt")) == ["A B C D", "E F G H"]
    said = refusal(f"evaluate --model {engine} --references refs --out x --remedies contrastive")
    assert "needs a model's weights" in said


def test_a_further_kind_of_engine_is_one_class_and_one_entry(monkeypatch):
    class Suffix(RequestingEngine):
        def __init__(self, file):
            super().__init__(file.name, RequestSettings())
            self.suffix = file.values["suffix"]

        def fingerprint(self, direction, decoding):
            return self.suffix

        def request(self, texts, direction, decoding):
            return [text + self.suffix for text in texts]

    monkeypatch.setitem(registry.KINDS, "suffix", Suffix)
    write_text(Path("e.yaml"), "suffix: -ay")
    assert translated("e.yaml")[:3] == ["uno.-ay Dos-ay", "", "=tres-ay"]
