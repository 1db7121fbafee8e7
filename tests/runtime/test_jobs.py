"""Real jobs on this machine. Their functions are nested, so that they are sent by value."""

import os
import re
import signal
import subprocess
import sys
import time

import psutil
import pytest

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime import cache, hardware
from pivotlab.runtime.console import log, progress
from pivotlab.runtime.jobs import run_group, run_jobs, use_cluster
from pivotlab.runtime.local import Local, map_ahead
from pivotlab.runtime.workers import Allocation, JobSettings


@pytest.fixture(autouse=True)
def _two_workers():
    use_cluster(JobSettings(workers=2, cores=1))


def test_items_are_shared_out_and_come_back_in_order_with_their_warnings(tmp_path, caplog):
    def square(number):
        (tmp_path / str(os.getpid())).touch()
        while len(list(tmp_path.iterdir())) < 2:  # until the other one has an item too
            time.sleep(0.01)
        log.warning("%d%% done", number)
        return number**2, hardware.cores()

    assert run_jobs("", square, [2, 5, 3, 4], size=float) == [(4, 1), (25, 1), (9, 1), (16, 1)]
    assert sorted(caplog.messages) == [f"{number}% done" for number in (2, 3, 4, 5)]
    assert cache.entries() == []


def test_a_jobs_own_bar_moves_the_senders(tmp_path, monkeypatch):
    def update(bar, steps):
        if 0 < steps < bar.total / 2:
            (tmp_path / "heard").touch()

    def wait(item):
        with progress("", total=4, done=3):
            while not (tmp_path / "heard").exists():
                time.sleep(0.01)
        return item

    monkeypatch.setattr("tqdm.tqdm.update", update)
    assert run_jobs("", wait, "ab") == ["a", "b"]


def test_an_error_arrives_as_itself_and_ends_the_other_jobs(tmp_path):
    def fail(number):
        (tmp_path / str(os.getpid())).touch()
        while not number or len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.01)
        raise PivotlabError("a mistake")

    with pytest.raises(PivotlabError) as caught:
        run_jobs("", fail, [0, 1])
    assert str(caught.value) == "a mistake"
    assert [psutil.pid_exists(int(path.name)) for path in tmp_path.iterdir()] == [False, False]


def test_workers_neither_run_a_users_script_again_nor_import_their_modules(tmp_path):
    (folder := tmp_path / "current").mkdir()
    (folder / "selectors.py").write_text("print('imported')")
    (script := tmp_path / "script.py").write_text(
        "from pivotlab.runtime import jobs, workers\n"
        "jobs.use_cluster(workers.JobSettings(workers=2))\n"
        "print(jobs.run_jobs('', abs, [-1, -2]))\n"
    )
    assert subprocess.check_output([sys.executable, script], cwd=folder, text=True) == "[1, 2]\n"


def test_workers_name_their_device_once_and_leave_no_warning():
    code = """if True:
        import threading
        from pivotlab.runtime import console, hardware, jobs, workers
        def work(_):
            hardware.announce()
            console.progress("", 1).close()
            threading.Timer(600, print).start()  # so that the worker cannot exit by itself
        jobs.use_cluster(workers.JobSettings(workers=2, cores=1))
        with console.terminal():
            jobs.run_jobs("", work, "ab")
    """
    options = {"env": os.environ | {"CUDA_VISIBLE_DEVICES": ""}, "stderr": subprocess.STDOUT}
    output = subprocess.check_output([sys.executable, "-c", code], text=True, **options)
    assert output.count("Running on 1 CPU core in each of 2 processes") == 1
    assert "Warning" not in output


def test_a_worker_that_grows_keeps_its_process_and_its_models():
    models = []

    def load(megabytes):
        models.append(b"x" * megabytes * 10**6)
        if megabytes:
            time.sleep(1.1)  # loky looks at a worker's memory once a second
        return len(models)

    use_cluster(JobSettings(workers=1, cores=hardware.cores() + 1))
    assert run_jobs("", load, [0, 320, 0]) == [1, 2, 3]


def test_a_consumer_that_stops_early_ends_the_workers_that_are_ahead_of_it():
    def process_of(chunk):
        if chunk[0] > 0:
            time.sleep(600)
        return os.getpid()

    results = map_ahead(process_of, (bytes([number]) * 10**6 for number in range(9)), workers=2)
    worker = next(results)
    results.close()
    assert not psutil.pid_exists(worker)


def test_a_job_that_is_killed_is_an_error_and_no_endless_wait():
    with pytest.raises(PivotlabError, match="ended without a result"):
        run_jobs("", lambda _: os.kill(os.getpid(), signal.SIGKILL), [0, 1])


@pytest.mark.parametrize("how", ["kill", "Ctrl-C"])
def test_jobs_end_quietly_with_their_sender(tmp_path, how):
    code = """if True:
        import os, pathlib, signal, time
        from pivotlab.runtime import console, jobs, workers
        signal.signal(signal.SIGINT, signal.default_int_handler)
        jobs.use_cluster(workers.JobSettings(workers=2))
        wait = lambda _: (pathlib.Path(str(os.getpid())).touch(), time.sleep(600))
        with console.terminal():
            jobs.run_jobs("", wait, "ab")
    """
    options = {"cwd": tmp_path, "stderr": subprocess.PIPE, "text": True, "process_group": 0}
    with subprocess.Popen([sys.executable, "-c", code], **options) as sender:
        while len(list(tmp_path.iterdir())) < 2:
            assert sender.poll() is None
            time.sleep(0.05)
        workers = [psutil.Process(int(path.name)) for path in tmp_path.iterdir()]
        if how == "kill":
            sender.kill()
        else:
            os.killpg(sender.pid, signal.SIGINT)
        errors = sender.stderr.read()
    assert "Traceback" not in errors
    assert "Warning" not in errors
    assert sender.returncode == (-signal.SIGKILL if how == "kill" else 130)
    assert psutil.wait_procs(workers, timeout=60)[1] == []


def test_a_group_adds_up_and_only_its_first_process_reports():
    def add(record):
        import torch

        from pivotlab.runtime import group

        torch.distributed.all_reduce(total := torch.tensor(10 + group.rank()))
        record({"rank": group.rank()})
        return total.item()

    points = []
    assert run_group("", add, points.append, processes=2) == 21
    assert points == [{"rank": 0}]


@pytest.mark.parametrize(
    ("settings", "gpus", "items", "limit", "expected"),
    [
        ({}, 0, 40, 99, (8, 1, False)),
        ({}, 0, 3, 99, (3, 2, False)),
        ({}, 0, 40, 2, (2, 4, False)),  # memory holds only two models
        ({"cores": 4}, 0, 40, 99, (2, 4, False)),
        ({}, 4, 40, 2, (4, 2, True)),
        ({"workers": 1}, 4, 40, 2, (1, 8, True)),
    ],
)
def test_eight_cores_are_shared_out(monkeypatch, settings, gpus, items, limit, expected):
    monkeypatch.setenv("PIVOTLAB_CORES", "8")
    monkeypatch.setattr("pivotlab.runtime.hardware.gpus", lambda: gpus)
    assert Local(JobSettings(**settings)).for_items(items, True, limit) == Allocation(*expected)


def test_each_job_gets_one_of_the_visible_gpus(monkeypatch, tmp_path):
    def device(item):
        (tmp_path / item).touch()
        while len(list(tmp_path.iterdir())) < 2:
            time.sleep(0.01)
        return os.environ["CUDA_VISIBLE_DEVICES"]

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,7")
    monkeypatch.setattr("pivotlab.runtime.hardware.gpus", lambda: 2)
    assert sorted(run_jobs("", device, "ab", model=True)) == ["5", "7"]
    with pytest.raises(PivotlabError, match="3 processes need a GPU each, and there are 2"):
        run_group("", None, None, processes=3)


def test_slurm_without_slurm_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(PivotlabError, match="no sbatch"):
        use_cluster(JobSettings(cluster="slurm"))


def test_a_group_splits_its_batches_together_when_one_process_runs_out_of_memory():
    def train(record):
        import torch

        from pivotlab.runtime import group
        from pivotlab.training.loop import TrainingData, fit
        from pivotlab.training.parallel import ReplicatedState
        from tests.training.test_loop import RECIPE, Cramped, data, weights

        models = []

        def build(folder):
            models.append(Cramped(room=3 if group.rank() else 6))
            training_data = TrainingData("", 1, 4, lambda step: data(step, parts=(6, 6)))
            fit(models[-1], training_data, RECIPE, folder / "state", kind=ReplicatedState)

        group.cached_together("models", "tests", "inputs", build)
        both = [None, None]
        torch.distributed.all_gather_object(both, weights(models[-1]).tolist())
        return len(models), both[0] == both[1]

    assert run_group("", train, lambda point: None, processes=2) == (2, True)


@pytest.mark.parametrize(
    ("module", "chosen", "spins"),
    [("pivotlab.api", None, False), ("pivotlab.runtime.workers", "ACTIVE", True)],
)
def test_threads_sleep_while_they_wait_unless_the_user_chose_otherwise(module, chosen, spins):
    """OpenMP prints its settings when torch loads it."""
    env = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    env["OMP_DISPLAY_ENV"] = "VERBOSE"
    if chosen:
        env["OMP_WAIT_POLICY"] = chosen
    command = [sys.executable, "-c", f"import {module}, torch"]
    shown = subprocess.run(command, env=env, capture_output=True, text=True, check=True).stderr
    if not (counts := re.findall(r"GOMP_SPINCOUNT = '(\d+)'", shown)):
        pytest.skip("needs a build of torch with GNU's OpenMP")
    assert {int(count) > 0 for count in counts} == {spins}


@pytest.mark.parametrize(("tokens", "width", "threads"), [(700, 80, 1), (5120, 1024, 3)])
def test_a_narrow_model_trains_on_one_thread_and_a_wide_one_on_all(tokens, width, threads):
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    with hardware.threads_for(tokens * width):
        during = torch.get_num_threads()
    after = torch.get_num_threads()
    torch.set_num_threads(before)
    assert (during, after) == (threads, 3)
