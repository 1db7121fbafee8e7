"""Tests reach no other machine, and each has a work cache of its own."""

import logging
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from hypothesis import settings

from pivotlab.core.errors import PivotlabError
from pivotlab.core.languages import LANGUAGES, register
from pivotlab.runtime import cache
from pivotlab.runtime.console import log
from pivotlab.runtime.environments import find_environment
from pivotlab.runtime.hardware import collect_garbage_rarely, limit_cores
from pivotlab.runtime.jobs import use_cluster
from pivotlab.runtime.workers import JobSettings
from tests.servers import serving

os.environ.update(
    HF_HUB_OFFLINE="1",
    # On an AMD CPU without VNNI, CTranslate2's other int8 kernels saturate, and round more.
    CT2_USE_MKL="1",
    DVC_NO_ANALYTICS="1",
    ORT_DISABLE_TELEMETRY="1",
    AWS_EC2_METADATA_DISABLED="true",
    NO_PROXY="127.0.0.1",
    TRANSFORMERS_VERBOSITY="error",
)
os.environ.pop("PIVOTLAB_MIRROR", None)
collect_garbage_rarely()  # as every stage and command does
if "PYTEST_XDIST_WORKER" in os.environ:  # each core has a worker, and more threads would stall it
    limit_cores(1)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

ROOT = Path(__file__).parents[1]
SLOW_FIXTURES = {"finished", "site", "fairseq", "comet", "tools", "slurm", "browser", "mirror"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Mark what needs an optional tool or a whole pipeline as slow. The longest tests go first."""
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")
    items.sort(key=lambda x: (x.path.stem != "test_paper", x.path.parent.name != "pipeline"))


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory):
    os.environ["PIVOTLAB_CACHE"] = str(tmp_path_factory.getbasetemp() / "session-cache")
    os.environ["HF_HUB_CACHE"] = str(tmp_path_factory.mktemp("hub"))


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PIVOTLAB_CACHE", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture(autouse=True)
def _own_languages():
    known = list(LANGUAGES.values())
    yield
    LANGUAGES.clear()
    register(known)


@pytest.fixture(autouse=True)
def _own_cluster():
    yield
    use_cluster(JobSettings())


@pytest.fixture
def mirror(monkeypatch):
    folder = ROOT.parent / "shared" / "mirror"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared/mirror")
    monkeypatch.setenv("PIVOTLAB_MIRROR", str(folder))


@pytest.fixture
def server(monkeypatch):
    """A loopback server. Downloads try three times, without a pause."""
    monkeypatch.setattr("pivotlab.runtime.downloads.PAUSES", (0, 0))
    with serving() as http:
        yield http


@pytest.fixture
def warnings(monkeypatch, caplog):
    """A function that returns the warnings logged so far, as one text."""
    monkeypatch.setattr(log, "handlers", [caplog.handler])
    monkeypatch.setattr(log, "propagate", False)
    return lambda: " ".join(x.getMessage() for x in caplog.records if x.levelno >= logging.WARNING)


def environment(name, library):
    try:
        return find_environment(name, library)
    except PivotlabError:
        pytest.skip(f"needs `make {name}`")


@pytest.fixture(scope="session")
def fairseq():
    return environment("fairseq", "fairseq")


@pytest.fixture(scope="session")
def comet():
    return environment("comet", "unbabel_comet")


@pytest.fixture(scope="session")
def comet_model(comet, tmp_path_factory):
    folder = tmp_path_factory.mktemp("comet")
    subprocess.run([comet.python, "-I", ROOT / "tests" / "miniature_comet.py", folder], check=True)
    return folder


@pytest.fixture(scope="session")
def study(tmp_path_factory, _session_cache):
    """A small translation study's data folder, up to a trained model called `tiny`."""
    from tests.miniatures import build_study

    return build_study(tmp_path_factory.mktemp("study"))


@pytest.fixture(scope="session")
def own_data(study, tmp_path_factory):
    from tests.own_data import OwnData

    return OwnData(tmp_path_factory.mktemp("own"), study)


@pytest.fixture(scope="session")
def compared(own_data):
    """The run folder of `pivotlab compare` on `own_data` with the default settings.

    With so few examples it trains only probes, in int8 as on the default encoders.
    translate-test is kept.
    """
    from tests.commands import pivotlab

    out = own_data.folder / "compared"
    options = f"{own_data.models()} -S finetune.probe.precision=int8"
    pivotlab(f"compare {options} --keep translate-test --out {out}")
    return out


@pytest.fixture(scope="session")
def finetuned(own_data):
    """The run folder of a `pivotlab compare` that fine-tuned and kept translate-test."""
    from tests.commands import pivotlab

    out = own_data.folder / "finetuned"
    pivotlab(f"compare {own_data.options()} --methods translate-test --out {out}")
    return out


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def no_drawing(monkeypatch):
    """Figures are built, but neither laid out nor saved. That is most of a small report's time."""
    monkeypatch.setattr(
        "matplotlib.layout_engine.ConstrainedLayoutEngine.execute", lambda engine, figure: None
    )
    monkeypatch.setattr(
        "matplotlib.figure.Figure.savefig", lambda figure, path, **options: Path(path).touch()
    )


@pytest.fixture
def shared_cache(_own_cache, tmp_path_factory, monkeypatch):
    """The session's work cache, but without what a command or a server has translated."""
    monkeypatch.setenv("PIVOTLAB_CACHE", str(tmp_path_factory.getbasetemp() / "session-cache"))
    shutil.rmtree(cache.root() / "sentences", ignore_errors=True)


@pytest.fixture(scope="session")
def tools():
    if not (ROOT / ".venv-tools" / "installed").exists():
        pytest.skip("needs `make tools`")
    return ROOT / ".venv-tools" / "bin"
