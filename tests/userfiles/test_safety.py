"""The rows under "Files and interruptions": nothing of a user's is lost, and nothing is left."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from pivotlab import api
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import MAX_LINE, read_lines, write_lines
from pivotlab.core.scratch import scratch_folder
from pivotlab.runtime import cache
from pivotlab.userfiles.tables import read_user_table
from tests.commands import pivotlab, refusal
from tests.miniatures import phrase_lines

pytestmark = pytest.mark.usefixtures("in_tmp_path")


@pytest.fixture
def translate(study):
    for name in "ab":
        write_lines(Path(f"{name}.txt"), phrase_lines("en", 3, name))
    return f"translate --from en --model {study / 'models' / 'tiny'}"


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def python(code, **options):
    return subprocess.Popen([sys.executable, "-c", code], text=True, **options)


def test_a_second_translation_into_a_folder_keeps_the_first_and_the_users_files(translate):
    pivotlab(f"{translate} a.txt --to de --out new/")
    Path("new/notes.md").write_text("mine")
    pivotlab(f"{translate} b.txt --to de,hi --out new")
    pivotlab(f"{translate} a.txt --to de --out new")
    pivotlab(f"{translate} new/a.de.txt --to hi --out new")
    names = ["a.de.hi.txt", "a.de.txt", "b.de.txt", "b.hi.txt", "notes.md", "pivotlab.json"]
    assert sorted(path.name for path in Path("new").iterdir()) == names


def test_a_users_file_with_the_name_of_a_translation_is_not_replaced(translate):
    write_lines(Path("mine/a.de.txt"), ["by hand"])
    assert "did not write, such as a.de.txt" in refusal(f"{translate} a.txt --to de --out mine")
    assert read_lines(Path("mine/a.de.txt")) == ["by hand"]


def test_an_input_inside_the_output_folder_is_never_replaced():
    rows = [f"{x},{y},{ord(x[0]) % ord(y[1])}" for x in ("en", "de", "fr") for y in ("hi", "ru")]
    write_lines(Path("scores.csv"), ["src,tgt,bleu", *rows])
    pivotlab("explain scores.csv --out out")
    Path("link.csv").symlink_to("out/tables/directions.csv")
    before = contents("out")
    for scores in ("out/tables/directions.csv", "link.csv"):
        assert "which is an input" in refusal(f"explain {scores} --out out")
    assert contents("out") == before


def test_a_run_folder_keeps_the_models_and_tables_that_a_command_reads(own_data, compared):
    before, data = contents(compared), [own_data.folder / f"{x}.csv" for x in ("train", "test")]
    with pytest.raises(PivotlabError, match="which is an input"):
        api.compare(*data, compared, models=api.Models(engine=compared / "model" / "vanilla"))
    with pytest.raises(PivotlabError, match="which is an input"):
        api.compare(data[0], {"de": [compared / "tables" / "confusions.csv"]}, compared)
    for out, message in (compared / "model" / "pivotlab.json", "than the input"), ("x/", "folder"):
        assert message in refusal(f"predict {compared} {data[1]} --out {out}")
    assert contents(compared) == before


def test_a_killed_runs_temporary_folder_is_removed_and_a_running_ones_is_not(translate):
    code = (
        "import pathlib, time; from pivotlab.core.scratch import scratch_folder\n"
        "with scratch_folder(pathlib.Path('.')) as x: print(x, flush=True); time.sleep(60)"
    )
    with python(code, stdout=subprocess.PIPE) as other:
        folder = Path(other.stdout.readline().strip())
        with scratch_folder(Path()):
            assert folder.is_dir()
        other.kill()
    pivotlab(f"{translate} a.txt --to de --out a.de.txt")
    assert sorted(path.name for path in Path().iterdir()) == ["a.de.txt", "a.txt", "b.txt"]


def test_ctrl_c_does_not_wait_for_threads_that_are_still_at_work():
    code = (
        "import signal, threading, time; from pivotlab.runtime.console import terminal\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # a shell's & ignores it
        "with terminal():\n"
        "    threading.Thread(target=time.sleep, args=[600]).start()\n"
        "    print('started', flush=True); time.sleep(600)"
    )
    with python(code, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert "Finished work is kept" in process.communicate(timeout=120)[1]
    assert process.returncode == 130


def test_every_truncated_file_in_the_work_cache_is_made_again(own_data):
    command = f"compare {own_data.models()} --quick --methods translate-test"
    pivotlab(f"{command} --out one")
    for path in contents(cache.root()):
        os.truncate(path, path.stat().st_size // 2)
    for path in cache.root().glob("embeddings/*.sizes"):  # so that their files alone are damaged
        path.write_text("{}")
    assert "is made again" in pivotlab(f"{command} --out two").stderr
    assert len({Path(x, "tables/predictions.csv").read_bytes() for x in ("one", "two")}) == 1


def test_a_file_that_has_lost_its_end_is_noticed():
    def build(folder):
        (folder / "text").write_text(f"made at {time.time_ns()}")

    os.truncate(cache.keyed("kind", "key", build) / "text", 4)
    assert (cache.keyed("kind", "key", build) / "text").read_text().startswith("made at ")


FULL = {
    "book": "io.open = lambda x, *a, **k: open('/dev/full' if 'xlsx' in str(x) else x, *a, **k)",
    "sheet": "os.symlink('/dev/full', '../full'); writer.create_temporary_file = lambda: '../full'",
}


@pytest.mark.parametrize("part", FULL)
def test_a_full_disk_under_a_workbook_is_one_message(part, monkeypatch):
    Path("inner").mkdir()
    monkeypatch.chdir("inner")
    code = f"""
import io, os, pathlib, openpyxl.worksheet._writer as writer
from pivotlab.runtime.console import terminal
from pivotlab.userfiles import formats, output, tables
{FULL[part]}
like = tables.Table(pathlib.Path("in.csv"), formats.TableSource(["text"], list))
with terminal():
    output.write_rows(pathlib.Path("out.xlsx"), like, [], ([str(x)] for x in range(9000)))
"""
    message = python(code, stderr=subprocess.PIPE).communicate()[1]
    assert message.startswith("error: no space is left")
    assert len(message.splitlines()) == 1
    assert not list(Path().iterdir())


def test_pruning_a_read_only_cache_is_one_message(monkeypatch):
    def refuse(path, target):
        raise OSError(30, "Read-only file system", str(path))

    cache.keyed("kind", "key", lambda folder: None)
    monkeypatch.setattr(Path, "rename", refuse)
    assert refusal("cache --prune 0").endswith("key: Read-only file system\n")


def test_a_large_table_with_cr_line_ends_is_refused_for_them_and_not_for_its_length():
    Path("mac.csv").write_bytes(b"text,label\r" + (b"x" * 1097 + b",a\r") * 10_000)
    with pytest.raises(PivotlabError, match="with a carriage return"):
        read_user_table(Path("mac.csv"), ["text"])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", ""])
def test_a_line_may_be_as_long_as_the_limit_and_no_longer(end):
    Path("full").write_bytes(("\ufeff" + "x" * MAX_LINE + end).encode())
    assert list(map(len, read_lines(Path("full")))) == [MAX_LINE]
    Path("over").write_bytes(("x" * (MAX_LINE + 1) + end).encode())
    with pytest.raises(PivotlabError, match="line 1, is over the limit"):
        read_lines(Path("over"))


def test_a_cell_of_many_lines_over_the_limit_is_refused_for_its_length():
    Path("in.csv").write_text('text,label\n"' + ("x" * 999 + "\n") * 10_001 + '",a\n')
    with pytest.raises(PivotlabError, match="line 2: a cell is over the limit"):
        read_user_table(Path("in.csv"), ["text"])
