"""The translation model that `dvc pull data/released/small` fetches from `released/`."""

import shutil

import pytest
import sacrebleu

from pivotlab.core.files import write_lines
from pivotlab.core.settings import read_params
from tests.conftest import ROOT
from tests.pipeline.projects import Project

REQUESTS = {
    "schick eine email an meine schwester": "send an email to my sister",
    "mach bitte die lampen in der küche aus": "please turn off the kitchen lamps",
    "stell einen wecker für sieben uhr": "set an alarm for seven o'clock",
}


def files(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def test_the_remote_holds_at_most_15_megabytes():
    assert sum(path.stat().st_size for path in files(ROOT / "released")) <= 15e6


@pytest.mark.slow
def test_a_fresh_clone_pulls_the_model_and_translates_with_it(tmp_path):
    (folder := tmp_path / "clone").mkdir()
    clone = Project.create(folder, tmp_path / "cache", read_params(ROOT / "params.yaml"))
    remote = shutil.copytree(ROOT / "released", folder / "released")
    clone.run("dvc pull data/released/small")
    card = (folder / "data/released/small/README.md").read_text()
    assert "MASSIVE" in card
    assert "CC BY 4.0" in card

    write_lines(folder / "de.txt", REQUESTS)
    done = clone.run("pivotlab translate de.txt --from de --to en --model data/released/small")
    assert sacrebleu.corpus_chrf(done.stdout.splitlines(), [list(REQUESTS.values())]).score > 50

    released = files(remote)
    clone.run("dvc add de.txt")
    clone.run(f"dvc remote add --default store {tmp_path / 'store'}")
    clone.run("dvc push de.txt.dvc released/small.dvc")
    assert files(remote) == released
    assert len(files(tmp_path / "store")) == 1
