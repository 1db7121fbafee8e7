"""No command replaces a file that it reads, loses another run's files, or removes a user's."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from pivotlab import api
from pivotlab.core.files import read_json, write_lines, write_text
from pivotlab.core.manifests import Format
from pivotlab.runtime import cache
from pivotlab.userfiles.run_folder import RunFolder
from tests.commands import pivotlab, refusal

TRANSLATE = "translate in.csv --from es --to en"
SAVED = "src,tgt,text,translation\nes,en,uno,one\n"


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_lines(Path("in.csv"), ["text", "uno"])
    write_text(Path("engines/bought.csv"), SAVED)
    write_text(Path("engines/saved.yaml"), "saved: bought.csv")
    write_text(Path("engines/es-en.sed"), "s/uno/one/\n")
    write_text(Path("engines/sed.yaml"), 'command: [sed, "--file={source}-{target}.sed"]')
    write_text(Path("engines/routes.yaml"), "routes: {es: sed.yaml, de: saved.yaml}")
    write_text(Path("engines/es.yaml"), "saved: bought.csv")
    write_text(Path("languages.csv"), "code,name\ngsw,Swiss German\n")


@pytest.mark.parametrize(
    ("options", "read"),
    [
        ("--model engines/saved.yaml", "engines/bought.csv"),
        ("--model engines/saved.yaml --remedy pivot", "engines/bought.csv"),
        ("--model engines/sed.yaml", "engines/es-en.sed"),
        ("--model engines/routes.yaml", "engines/sed.yaml"),
        ("--model engines/routes.yaml", "engines/bought.csv"),
        ("--model engines/{source}.yaml", "engines/bought.csv"),
        ("--model engines/sed.yaml --language-table languages.csv", "languages.csv"),
    ],
)
def test_out_may_name_no_file_that_the_command_reads(options, read):
    before = Path(read).read_bytes()
    os.link(read, "link.csv")
    for out in (read, "link.csv"):
        assert f"this command reads {out}" in refusal(f"{TRANSLATE} {options} --out {out}")
    assert Path(read).read_bytes() == before
    for _ in range(2):
        pivotlab(f"{TRANSLATE} {options} --out engines/new.csv")


def test_out_may_not_name_the_file_on_standard_input():
    write_lines(Path("in.txt"), ["uno"])
    program = [sys.executable, "-c", "from pivotlab.cli.main import app; app()"]
    options = "translate - --from es --to en --model engines/sed.yaml --out in.txt"
    with Path("in.txt").open() as file:
        done = subprocess.run([*program, *options.split()], stdin=file, capture_output=True)
    assert (done.returncode, Path("in.txt").read_text()) == (1, "uno\n")
    assert b"this command reads in.txt" in done.stderr


def test_an_earlier_result_that_an_engine_reads_is_not_replaced():
    write_lines(Path("in.csv"), ["src,tgt,text,translation", "es,en,uno,one"])
    pivotlab(f"{TRANSLATE} --model engines/sed.yaml --out out/")
    write_text(Path("again.yaml"), "saved: [engines/bought.csv, out/in.en.csv]")
    assert "which is an input" in refusal(f"{TRANSLATE} --model again.yaml --out out/")


@pytest.mark.parametrize("adds", [True, False])
def test_runs_that_share_a_folder_all_finish_and_record_their_files(adds):
    barrier, names = Barrier(3), [f"{x}{n}.txt" for x in "abc" for n in range(20)]

    def run(own):
        for name in own:
            barrier.wait(20)
            try:
                with RunFolder("out", "test", adds=[name] if adds else ()).writing() as folder:
                    write_text(folder / name, name)
                    Format("test", 1).write(folder, command="test")
            except Exception:
                barrier.abort()
                raise

    with ThreadPoolExecutor(3) as pool:
        runs = [pool.submit(run, names[first : first + 20]) for first in (0, 20, 40)]
    assert [run.exception() for run in runs] == [None] * 3
    listed = read_json(Path("out/pivotlab.json"))["files"]
    assert listed == sorted(path.name for path in Path("out").iterdir())
    assert len(listed) == (61 if adds else 2)


def test_three_translations_into_one_folder_at_once_are_all_recorded():
    barrier = Barrier(3)

    def engine(texts, source, target):
        barrier.wait(20)
        return [f"{text} {target}" for text in texts]

    def translate(target):
        api.Translator(engine).translate_file("in.csv", "out/", to=target, source="es")

    for _ in range(5):  # a file that was not recorded would be refused as the user's own
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(translate, ["de", "fr", "it"]))
    names = ["in.de.csv", "in.fr.csv", "in.it.csv", "pivotlab.json"]
    assert read_json(Path("out/pivotlab.json"))["files"] == names


def test_a_users_folder_with_a_name_like_a_temporary_one_is_kept():
    write_text(Path(".pivotlab-notes/todo.txt"), "mine")
    pivotlab(f"{TRANSLATE} --model engines/sed.yaml --out out.csv")
    assert [path.name for path in Path(".pivotlab-notes").iterdir()] == ["todo.txt"]


def test_pruning_the_cache_removes_only_its_own_entries():
    def fail(folder):
        raise KeyboardInterrupt

    write_text(mine := cache.root() / "thesis" / "chapters" / "one.txt", "mine")
    cache.keyed("kind", "finished", lambda folder: None)
    with pytest.raises(KeyboardInterrupt):
        cache.keyed("kind", "unfinished", fail)
    assert "Removed 2 entries" in pivotlab("cache --prune 0").output
    assert mine.read_text() == "mine"
    assert [path for path in (cache.root() / "kind").iterdir() if path.suffix != ".lock"] == []


def test_deeply_nested_yaml_is_one_message():
    write_text(Path("deep.yaml"), f"routes: {'{a: ' * 5000}{'}' * 5000}")
    assert "deep.yaml: its values are nested too" in refusal(f"{TRANSLATE} --model deep.yaml")


def test_another_user_can_read_all_of_a_run_folder_and_of_a_trained_model(compared, study):
    os.umask(umask := os.umask(0))
    files = [path for x in (compared, study / "models") for path in x.rglob("*") if path.is_file()]
    assert any(path.suffix == ".safetensors" for path in files)
    assert [path for path in files if path.stat().st_mode & 0o666 != 0o666 & ~umask] == []
