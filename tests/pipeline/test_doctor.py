"""`pivotlab doctor`, and what a first run says about its machine."""

import logging
import os
import subprocess
import sys

import pytest
import torch

from pivotlab.engines.model.architecture import Architecture, build_model
from pivotlab.pipeline.checks import CHECKS, Check
from pivotlab.pipeline.doctor import FAILED, OK, SKIPPED, run_checks
from pivotlab.runtime import cache, hardware
from pivotlab.translation.trainers import parameters
from scripts.supported import obstacle
from tests.commands import pivotlab, refusal


@pytest.mark.slow
def test_every_path_works_here_and_nothing_is_left_behind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PIVOTLAB_FAIRSEQ", "nowhere")
    lines = pivotlab("doctor").stdout.splitlines()
    assert f"torch {torch.__version__}" in lines[0]
    states = {line[8:22].strip(): line[:8].strip() for line in lines[4:]}
    assert list(states) == list(CHECKS)
    assert states.pop("fairseq") == SKIPPED
    assert states.pop("COMET") != FAILED
    assert set(states.values()) == {OK}
    assert cache.entries() == []


def test_a_crash_or_an_error_costs_only_the_checks_that_need_its_result(tmp_path):
    # Nested functions are sent by value, so the workers need not import this module and torch.
    def crash(folder):
        os.abort()

    def works(folder):
        return "fine"

    checks = {
        "a": Check(crash, ""),
        "b": Check(works, "", needs="a"),
        "c": Check(os.mkdir, ""),
        "d": Check(works, ""),
    }
    a, b, c, d = (x[1:] for x in run_checks(checks, tmp_path))
    assert (a, b, d) == ((FAILED, "The process crashed"), (SKIPPED, "it needs a"), (OK, "fine"))
    assert c[0] == FAILED
    assert c[1].startswith("FileExistsError")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_a_gpu_that_torch_cannot_use_fails_the_doctor_with_advice(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr("pivotlab.pipeline.doctor.CHECKS", {"Device": CHECKS["Device"]})
    said = refusal("doctor")
    assert "FAILED  Device        The GPU is not used" in said
    assert CHECKS["Device"].advice in said


@pytest.mark.parametrize("has_driver", [False, True])
def test_torch_is_imported_to_count_gpus_only_where_there_is_a_driver(has_driver):
    code = (
        "import sys; from pivotlab.runtime import hardware;"
        f"hardware._has_driver = lambda: {has_driver};"
        "hardware.device(); print('torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{has_driver}\n"


@pytest.mark.parametrize(
    ("variables", "level"),
    [
        ({"CUDA_VISIBLE_DEVICES": ""}, logging.INFO),
        ({"CUDA_VISIBLE_DEVICES": "2,3"}, logging.WARNING),
        ({"SLURM_JOB_ID": "7"}, logging.INFO),
        ({"SLURM_JOB_ID": "7", "SLURM_GPUS_ON_NODE": "1"}, logging.WARNING),
    ],
)
def test_a_process_names_its_device_once_and_warns_if_it_was_given_a_gpu(
    monkeypatch, caplog, warnings, variables, level
):
    monkeypatch.setattr(os, "environ", variables)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    hardware.announce.cache_clear()
    with caplog.at_level(logging.INFO, "pivotlab"):
        assert [hardware.announced_device() for _ in range(2)] == ["cpu", "cpu"]
    (record,) = caplog.records
    assert record.levelno == level
    assert "CPU core" in record.getMessage()


@pytest.mark.parametrize(
    ("given", "enabled"), [({}, "False"), ({"USE_HUB_KERNELS": "YES"}, "True")]
)
def test_transformers_fetches_no_kernels_unless_the_user_asks(given, enabled):
    code = (
        "import pivotlab.translation.train.training;"
        "from transformers.utils import is_env_variable_true;"
        "print(is_env_variable_true('USE_HUB_KERNELS', default='YES'))"
    )
    env = {x: y for x, y in os.environ.items() if x != "USE_HUB_KERNELS"} | given
    assert (
        subprocess.check_output([sys.executable, "-c", code], env=env, text=True).strip() == enabled
    )


def test_the_count_of_parameters_for_memory_is_within_a_percent():
    with torch.device("meta"):
        real = build_model(shape := Architecture(encoder_layers=12), 64_000).num_parameters()
    assert parameters(shape, 64_000) == pytest.approx(real, rel=0.01)


@pytest.mark.parametrize(
    ("machine", "has_compiler", "said"),
    [
        (((3, 11), "Linux", "x86_64", (2, 28)), False, ""),
        (((3, 13), "Linux", "x86_64", (2, 36)), False, ""),
        (((3, 10), "Linux", "x86_64", (2, 36)), True, "Python 3.11"),
        (((3, 14), "Linux", "x86_64", (2, 36)), False, "C++ compiler"),
        (((3, 12), "Linux", "x86_64", (2, 17)), True, "glibc 2.28"),
        (((3, 12), "Linux", "aarch64", (2, 36)), False, "C++ compiler"),
        (((3, 12), "Darwin", "arm64", ()), True, ""),
        (((3, 12), "Darwin", "x86_64", ()), True, "no build"),
    ],
)
def test_make_says_what_a_machine_lacks_before_it_installs(machine, has_compiler, said):
    found = obstacle(*machine, has_compiler)
    assert said in found
    assert bool(found) == bool(said)
