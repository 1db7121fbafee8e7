"""Loading the user's files: what counts as their code, and what is refused."""

import os
import re
import sys
from pathlib import Path

import pytest

from pivotlab.classification.data.benchmarks.settings import Tasks, plan_tasks
from pivotlab.classification.strategies import STRATEGIES
from pivotlab.core.digests import digest
from pivotlab.core.errors import PivotlabError
from pivotlab.core.files import read_json
from pivotlab.core.settings import validate
from pivotlab.pipeline.additions import record_additions
from pivotlab.runtime.additions import load_additions, require_unchanged
from pivotlab.runtime.jobs import run_jobs, use_cluster
from pivotlab.runtime.own_code import addition_files
from pivotlab.runtime.workers import JobSettings
from pivotlab.translation.remedies.registry import RemedySettings
from pivotlab.translation.scoring.metrics.registry import METRICS
from pivotlab.translation.train.own_loss import LOSSES, chosen_loss
from pivotlab.translation.train.settings import DataSettings
from pivotlab.translation.trainers import TrainSettings
from tests.miniatures import train_settings
from tests.pipeline.additions.examples import code, load, settings

API = "from pivotlab.api import *\n"
SCALED = """from pivotlab.api import add_loss

@add_loss
def scaled(batch, table="", gamma=1):
    from parts.factors import factor
    return factor() * batch.cross_entropy
"""
PARTS = {
    "parts/factors": "from . import base\nfactor = lambda: base.ONE * int(open('n.txt').read())",
    "parts/base": "ONE = 1",
}


def key(**options):
    load_additions("methods.py")
    return digest(chosen_loss("scaled", {"scaled": options}).fingerprint())


def edit(name, old, new):
    """Keep the file's size and time, by which Python would take its bytecode for current."""
    path, status = Path(name), Path(name).stat()
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_loss_is_keyed_by_its_file_its_modules_its_data_and_its_options():
    Path("n.txt").write_text("2")
    Path("table.txt").write_text("a")
    load(SCALED, unrelated="X = 1", **PARTS)
    watched = ["methods.py", "n.txt", "parts/base.py", "parts/factors.py"]
    assert list(map(str, addition_files("methods.py"))) == watched

    keys = [key()]
    edit("unrelated.py", "1", "2")
    edit("methods.py", "@add_loss", "# A comment.\n\n@add_loss")
    assert key() == key(gamma=1) == keys[0]
    for change in [
        ("methods.py", "() *", "() +"),
        ("parts/base.py", "1", "3"),
        ("n.txt", "2", "5"),
    ]:
        edit(*change)
        keys.append(key())
    keys += [key(gamma=2), key(table="table.txt")]
    edit("table.txt", "a", "b")
    keys.append(key(table="table.txt"))
    assert len(set(keys)) == 7


def test_a_worker_runs_the_code_that_was_hashed_even_if_the_file_has_changed_since():
    load("def number(_):\n    import helper\n    return helper.N", helper="N = 1")
    edit("helper.py", "1", "2")
    use_cluster(JobSettings(workers=2))
    assert run_jobs("Running", sys.modules["methods"].number, [0, 0]) == [1, 1]
    load_additions("methods.py")
    assert sys.modules["methods"].number(0) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x = 1\ndef f(:\n", "methods.py, line 2: SyntaxError"),
        ("import helper", "helper.py, line 2: ZeroDivisionError"),
        ("\nimport absent_module", "line 2: ModuleNotFoundError: No module named 'absent_module'"),
        ("import sys\nsys.exit()", "methods.py, line 2: SystemExit"),
        ("__import__('hel' + 'per')", "be named in an import statement"),
        (API + "@add_loss\ndef cross_entropy(b): ...", "line 2: The name cross_entropy is taken"),
        (code("loss", "loss"), "The name focal is taken"),
        (API + "@add_loss\ndef f(batch, **options): ...", "each option by name"),
        (API + "@add_metric\ndef bleu(a, b, c): ...", "line 2: The name bleu is taken"),
        (API + "@add_metric\ndef lines(a, b, c): ...", "The name lines is taken"),
        (API + "@add_metric\ndef BLEU(a, b, c): ...", "'BLEU' cannot name a metric"),
        (API + "@add_metric\ndef same(a, b): ...", "its reference and their language"),
        (API + "@add_remedy\ndef pivot(model): ...", "The name pivot is taken"),
        (API + "@add_remedy\ndef copy(model): ...", "The name copy is taken"),
        (API + "@add_remedy\ndef valid(model): ...", "The name valid is taken"),
        (API + "add_strategy('zero-shot', '')", "line 2: The name zero-shot is taken"),
        (API + "add_strategy('x', '', test='beam')", "test cannot be 'beam'"),
        (API + "add_strategy('x', '', test='official')", "must end in -official"),
        (API + "add_strategy('x', '', members=['zero-shot', 'ensemble'])", "cannot be 'ensemble'"),
    ],
    ids=range(19),
)
def test_a_file_that_cannot_be_loaded_is_named_with_its_line_and_adds_nothing(text, message):
    with pytest.raises(PivotlabError, match=re.escape(message)):
        load(text, helper="\n1 / 0")
    assert not LOSSES


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("absent.py", "there is no file absent.py"),
        ("../methods.py", "within the repository"),
        ("my-methods.py", "needs a module's name"),
        ("statistics.py", "an installed module is called statistics"),
        ("tokenizers.py", "an installed module is called tokenizers"),
        ({"loss": "x.py"}, "or a list of such paths"),
    ],
)
def test_a_path_that_cannot_be_used_is_refused(setting, message):
    Path("statistics.py").touch()
    Path("tokenizers.py").touch()
    with pytest.raises(PivotlabError, match=message):
        load_additions(setting)


@pytest.mark.parametrize("use", ["import far", "def f():\n    import far", "__import__('far')"])
def test_code_from_another_folder_is_refused(use, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    folder = Path("elsewhere").resolve()
    try:
        with pytest.raises(PivotlabError, match=r"imports far from .* would go unnoticed"):
            load(f"import sys\nsys.path.append({str(folder)!r})\n{use}", **{"elsewhere/far": ""})
    finally:
        sys.modules.pop("far", None)


def test_installed_libraries_may_be_imported_and_their_versions_are_in_the_key(monkeypatch):
    load("import torch.distributed.nn, transformers, json\n" + SCALED, **PARTS)
    first = key()
    monkeypatch.setattr("pivotlab.runtime.additions.code_digest", lambda name: name + " 2.0")
    assert key() != first


@pytest.mark.parametrize(
    ("kind", "values", "message"),
    [
        (DataSettings, {"loss": "focl"}, "there is no loss focl; known: cross_entropy, focal"),
        (DataSettings, {"loss_options": {"gamma": {}}}, "loss_options.gamma names no loss"),
        (DataSettings, {"loss_options": {"focal": {"gama": 1}}}, "focal (methods.py, line 4)"),
        (DataSettings, {"loss_options": {"focal": {"gamma": "1,5"}}}, "must be a number"),
        (RemedySettings, {"run": ["distiled"]}, "multiparallel, distilled"),
        (RemedySettings, {"options": {"pivot": {}}}, "adds such a remedy"),
        (RemedySettings, {"options": {"distilled": {"line": 1}}}, "its options are lines, steps"),
        (Tasks, {"continent": {"methods": ["two-vote"]}}, "translate-both, two-votes"),
    ],
)
def test_a_setting_that_names_no_addition_or_option_is_refused(kind, values, message):
    load(code("loss", "remedy", "strategy"))
    with pytest.raises(PivotlabError, match=re.escape(message)):
        validate(kind, values, "")


@pytest.mark.parametrize(
    ("data", "others", "message"),
    [
        ({"loss": "focal"}, {"trainer": "fairseq"}, "use trainer pivotlab"),
        ({"tag": "decoder"}, {"trainer": "fairseq"}, "use trainer pivotlab"),
        ({"tag": "decoder"}, {"finetuned": {"m": {"checkpoint": "x"}}}, "mBART50 keeps the tags"),
    ],
)
def test_a_loss_or_a_tag_that_a_trainer_would_ignore_is_refused(data, others, message):
    load(code("loss"))
    recipe = {"learning_rate": 0.1, "schedule": "linear", "warmup": 1}
    values = {"models": {"tiny": {}}, "recipe": recipe, **others}
    validate(TrainSettings, values | {"data": {}}, "train")
    with pytest.raises(PivotlabError, match=message):
        validate(TrainSettings, values | {"data": data}, "train")


def test_a_strategy_runs_only_where_it_is_listed_and_on_the_sets_that_it_names():
    load(code("strategy"))
    tasks = validate(Tasks, settings("strategy")["tasks"] | {"spoken": {}}, "")
    plan = plan_tasks(tasks, {})
    assert plan.tasks["continent"].methods == ["zero-shot", "translate-both", "two-votes"]
    assert "translate-both" not in plan.tasks["spoken"].methods
    own = [x for x in plan.evaluations() if (x.method, x.language) == ("translate-both", "de")]
    assert [x.test.translation for x in own] == ["vanilla"]
    assert {split.translation for split in own[0].train} == {"original", "beam"}
    load_additions(None)
    assert "translate-both" not in STRATEGIES


def test_an_edit_changes_only_the_digests_of_the_additions_in_its_file(monkeypatch):
    Path("losses.py").write_text(code("loss"))
    Path("methods.py").write_text(code("metric", "strategy"))

    def changed(loss):
        load_additions(["losses.py", "methods.py"])
        out = Path("additions")
        before = {path.stem: read_json(path) for path in out.glob("*.json")}
        tasks = validate(Tasks, settings("strategy")["tasks"], "")
        record_additions(train_settings(1, loss=loss), RemedySettings(), tasks, out)
        after = {path.stem: read_json(path) for path in out.glob("*.json")}
        return {name for name in after if after[name] != before.get(name)} - {"files"}

    changed("cross_entropy")
    edit("losses.py", "2.0", "3.0")
    assert changed("cross_entropy") == set()
    assert changed("focal") == {"loss"}
    edit("losses.py", "3.0", "4.0")
    assert changed("focal") == {"loss"}
    edit("methods.py", "100", "10")
    assert changed("focal") == {"metrics"}
    edit("methods.py", '"beam"', '"sampled"')
    assert changed("focal") == {"metrics", "strategies"}

    monkeypatch.setenv("DVC_STAGE", "train@demo")
    require_unchanged(Path("additions"))
    edit("losses.py", "4.0", "5.0")
    load_additions(["losses.py", "methods.py"])
    with pytest.raises(PivotlabError, match=r"losses\.py has changed since the stage `check`"):
        require_unchanged(Path("additions"))


def test_a_file_that_is_run_by_itself_adds_nothing_and_says_so(warnings):
    names = {}
    exec(code("metric"), names)
    assert names["exact"]("a", "a", "de") == 100
    assert "exact" not in METRICS
    assert "only where `additions`" in warnings()
