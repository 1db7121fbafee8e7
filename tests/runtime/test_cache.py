import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from typer.testing import CliRunner

from pivotlab.cli.main import app
from pivotlab.core.digests import digest
from pivotlab.runtime import cache, fingerprints
from pivotlab.runtime.fingerprints import code_digest


def fill(folder):
    (folder / "result").write_text("whole")


def fail(folder):
    (folder / "half").write_text("half")
    raise KeyboardInterrupt


def test_a_path_counts_by_its_content(tmp_path):
    for name in ("one", "two"):
        (tmp_path / name / "inner").mkdir(parents=True)
        (tmp_path / name / "inner" / "file").write_text("same")
    assert digest(tmp_path / "one") == digest(tmp_path / "two")
    (tmp_path / "two" / "inner" / "file").write_text("sane")
    assert digest(tmp_path / "one") != digest(tmp_path / "two")


@pytest.mark.parametrize(("resumes", "left"), [(False, {"result"}), (True, {"half", "result"})])
def test_an_interrupted_entry_is_never_a_hit(resumes, left):
    with pytest.raises(KeyboardInterrupt):
        cache.keyed("kind", "key", fail, resumes)
    assert {path.name for path in cache.keyed("kind", "key", fill, resumes).iterdir()} == left
    assert (cache.keyed("kind", "key", fail, resumes) / "result").read_text() == "whole"


def test_two_runs_build_an_entry_once():
    built = []

    def slow(folder):
        built.append(folder)
        time.sleep(0.2)
        fill(folder)

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda _: cache.keyed("kind", "key", slow), range(2))
    assert (len(built), first) == (1, second)


@pytest.fixture
def edit(tmp_path, monkeypatch):
    """Appends to a file in a copy of the package, and returns the training code's new digest."""
    package = shutil.copytree(fingerprints.PACKAGE, tmp_path / "pivotlab")
    monkeypatch.setattr(fingerprints, "PACKAGE", package)

    def append(name, text):
        assert (package / name).is_file()
        with (package / name).open("a") as file:
            file.write(text)
        return code_digest.__wrapped__("pivotlab.translation.train.training")

    return append


@pytest.mark.parametrize(
    ("name", "text", "matters"),
    [
        ("translation/train/training.py", "X = 1\n", True),
        ("training/optimizers.py", "X = 1\n", True),  # imported by what a function imports
        ("core/languages.csv", "xx,X,,,,,,,,\n", True),
        ("translation/train/training.py", "# a comment\n", False),
        ("translation/train/training.py", "if start:\n    log.info('%d', start)\n", False),
        ("translation/train/training.py", "if start:\n    log.info('')\nelse:\n    X = 1\n", True),
        ("translation/train/training.py", "if X := 1:\n    log.info('')\n", True),
        (
            "translation/train/training.py",
            "with progress('', 1) as bar:\n    bar.update()\n",
            False,
        ),
        ("translation/train/training.py", "with progress('', 1) as bar:\n    X = 1\n", True),
        ("runtime/console.py", "X = 1\n", False),
        ("core/digests.py", "X = 1\n", True),  # seeds come from it
        ("report/page.py", "X = 1\n", False),
        ("classification/learners/finetuning.py", "X = 1\n", False),
    ],
)
def test_a_key_follows_the_code_that_makes_the_entry(edit, name, text, matters):
    assert (edit(name, "") != edit(name, text)) == matters


@pytest.mark.parametrize("library", ["torch", "sentencepiece", "tokenizers"])
def test_a_key_follows_library_versions(monkeypatch, library):
    before, real = code_digest("pivotlab.translation.train.training"), fingerprints._versions
    assert real(library)
    monkeypatch.setattr(fingerprints, "_versions", lambda x: {x: "0"} if x == library else real(x))
    assert code_digest.__wrapped__("pivotlab.translation.train.training") != before


def test_pruning_spares_what_is_recent_or_being_built():
    old, recent = cache.keyed("kind", "old", fill), cache.keyed("kind", "recent", fill)
    os.utime(old, (0, 0))
    output = CliRunner().invoke(app, ["cache", "--prune", "30"]).output
    assert "Removed 1 entries" in output
    assert (old.exists(), recent.exists()) == (False, True)

    def prune_meanwhile(folder):
        fill(folder)
        subprocess.run([sys.executable, "-c", "import pivotlab.runtime.cache as c; c.prune(0)"])

    assert (cache.keyed("kind", "busy", prune_meanwhile) / "result").exists()
    assert not recent.exists()
