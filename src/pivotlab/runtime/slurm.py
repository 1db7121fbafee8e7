"""Worker processes on Slurm, through submitit. They report progress in submitit's log files."""

import json
import math
import os
import pickle
import re
import shlex
import shutil
import subprocess
import sys
import time
import traceback
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime import cache, hardware
from pivotlab.runtime.allocation import Allocation, GroupMember
from pivotlab.runtime.console import log
from pivotlab.runtime.workers import JobSettings, Send, Worker

_WORKERS = 16
_CORES_FOR_A_GPU = 4
_REQUEUES = 10**7  # in effect, no limit
_EVENT = "pivotlab-event "  # starts a line of a job's log that is meant for the main process
_MEMORY_OPTIONS = {"mem", "mem-per-cpu", "mem-per-gpu"}
_OF_A_JOB = ("SLURM_", "SLURMD_", "SRUN_", "SUBMITIT_", "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_")
_OF_THE_CLUSTER = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT"}


def requested_gigabytes(estimate: float) -> int:
    """Add room for the data and for CUDA's libraries to the estimate for a process's model."""
    return math.ceil(estimate) + 6


@dataclass(frozen=True)
class _Nodes:
    """Nodes of one partition that are alike."""

    partition: str
    is_default: bool
    has_gpus: bool
    megabytes: int


def _describe_nodes(*options: str) -> list[_Nodes]:
    answer = _ask("sinfo", "--noheader", "--exact", "--format=%P %m %G", *options).stdout
    return [
        _Nodes(partition.removesuffix("*"), partition.endswith("*"), "gpu" in gres, int(megabytes))
        for partition, megabytes, gres in re.findall(r"^(\S+) (\d+)\S* (.*)", answer, re.MULTILINE)
    ]


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """Hide the variables that describe the job in which this process may itself be running.

    sbatch would pass them on, and srun would then ask for that job's memory, cores and GPUs.
    submitit's `clean_env` would also hide SLURM_CONF, and the user's own SBATCH_ACCOUNT.
    """
    hidden = {}
    if "SLURM_JOB_ID" in os.environ:
        inherited = {name for name in os.environ if name.startswith(_OF_A_JOB)} - _OF_THE_CLUSTER
        hidden = {name: os.environ.pop(name) for name in inherited}
    try:
        yield
    finally:
        os.environ.update(hidden)


class Slurm:
    def __init__(self, settings: JobSettings) -> None:
        if not shutil.which("sbatch"):
            raise PivotlabError("jobs.cluster is slurm, but there is no sbatch on the PATH")
        self.settings = settings

    @cached_property
    def _nodes(self) -> list[_Nodes]:
        """Describe the nodes of the partitions in which sbatch will put the jobs."""
        # sbatch prefers its variable to an option in the script, and else takes the default.
        chosen = os.environ.get("SBATCH_PARTITION") or self.settings.slurm.get("partition")
        if chosen:
            return _describe_nodes(f"--partition={chosen}")
        everywhere = _describe_nodes()
        return [nodes for nodes in everywhere if nodes.is_default] or everywhere

    @cached_property
    def _gpus(self) -> bool:
        if self.settings.gpus is not None:
            return self.settings.gpus
        if any(nodes.has_gpus for nodes in self._nodes):
            return True
        if others := sorted({nodes.partition for nodes in _describe_nodes() if nodes.has_gpus}):
            log.warning(
                "The jobs' partition has no GPUs, so models run on CPUs. To use GPUs, set "
                "jobs.slurm.partition to %s.",
                " or ".join(others),
            )
        return False

    def memory(self, allocation: Allocation, tasks: int) -> str | None:
        """Return sbatch's --mem, unless the user has set it or the cluster counts no memory."""
        options = {name.replace("_", "-") for name in self.settings.slurm}
        suitable = [nodes for nodes in self._nodes if nodes.has_gpus or not allocation.gpu]
        largest = max((nodes.megabytes for nodes in suitable), default=0)
        if self.settings.gigabytes == 0 or options & _MEMORY_OPTIONS or largest <= 1:
            return None
        if self.settings.gigabytes:
            return f"{1024 * self.settings.gigabytes * tasks}M"
        # A request above the largest node's memory would be refused.
        return (
            f"{min(1024 * requested_gigabytes(allocation.gigabytes) * tasks, largest * 9 // 10)}M"
        )

    def for_items(self, count: int, model: bool, cpu_limit: int) -> Allocation:
        gpu = model and self._gpus
        return Allocation(min(count, self.settings.workers or _WORKERS), self._cores(gpu), gpu)

    def for_group(self, processes: int | None, nodes: int, most: int) -> Allocation:
        return Allocation(processes or 1, self._cores(self._gpus), self._gpus, nodes, group=True)

    def _cores(self, gpu: bool) -> int:
        return self.settings.cores or (_CORES_FOR_A_GPU if gpu else 1)

    def in_place(self, allocation: Allocation) -> bool:
        return False

    def run(
        self, worker: Worker, items: Sequence[Any], allocation: Allocation, hear: Send
    ) -> list[Any]:
        """Submit items as a job array, or a process group as one job, and return the results."""
        results: dict[int, Any] = {}

        def work(folder: Path) -> None:
            results.update(self._submit(folder.absolute(), worker, items, allocation, hear))

        # As an entry under construction, the folder is safe from pruning, and outlives a failure.
        shutil.rmtree(cache.keyed("jobs", uuid.uuid4().hex, work), ignore_errors=True)
        return [results[index] for index in sorted(results)]

    def _submit(
        self, folder: Path, worker: Worker, items: Sequence[Any], allocation: Allocation, hear: Send
    ) -> dict[int, Any]:
        from submitit import SlurmExecutor
        from submitit.core.utils import FailedJobError

        tasks, size = (allocation.processes, 1) if allocation.group else (1, allocation.processes)
        python = shlex.join([sys.executable, "-P"])  # -P avoids importing a user's `random.py`
        executor = SlurmExecutor(folder, max_num_timeout=_REQUEUES, python=python)
        executor.update_parameters(
            job_name="pivotlab",
            time=self.settings.minutes,
            nodes=allocation.nodes,
            ntasks_per_node=tasks,
            cpus_per_task=allocation.cores,
            gres=f"gpu:{tasks}" if allocation.gpu else None,
            mem=self.memory(allocation, tasks),
            signal_delay_s=min(300, 15 * self.settings.minutes),  # time to save a checkpoint
            stderr_to_stdout=True,
            srun_args=["--kill-on-bad-exit", f"--cpus-per-task={allocation.cores}"],
            # With JobRequeue=0, a job that has not asked for it cannot be requeued at its limit.
            additional_parameters={"requeue": True} | self.settings.slurm,
        )
        shares = (pickle.dumps(list(enumerate(items))[n::size]) for n in range(size))
        try:
            with _outside_any_job():
                jobs = executor.submit_array([_Job(worker, x) for x in shares])
        except FailedJobError as error:
            raise PivotlabError(f"Slurm refused the job: {str(error).strip()}") from error
        array = jobs[0].job_id.partition("_")[0]
        try:
            return _wait([x.task(n) for x in jobs for n in range(x.num_tasks)], array, hear)
        finally:
            _ask("scancel", array)


@dataclass(frozen=True)
class _Job:
    worker: Worker
    pickled_items: bytes

    def checkpoint(self) -> Any:
        """Tell submitit to requeue the job as it is. Finished work is in the work cache."""
        from submitit.helpers import DelayedSubmission

        return DelayedSubmission(_Job(replace(self.worker), self.pickled_items))

    def __call__(self) -> dict[int, Any] | Exception:
        """Run the job's items. Errors are returned, since submitit would keep only their text."""
        from submitit import JobEnvironment

        self.worker.start(lambda event: print(f"\n{_EVENT}{json.dumps(event)}", flush=True))
        if (allocation := self.worker.allocation).gpu:
            hardware.announce()
        items, place = pickle.loads(self.pickled_items), JobEnvironment()
        if allocation.group:
            meeting = place.paths.folder / f"rendezvous-{os.environ.get('SLURM_RESTART_COUNT', 0)}"
            ranks, host = (place.global_rank, place.local_rank), place.hostnames[0]
            items = [(ranks[0], GroupMember(*ranks, allocation, host, meeting.as_uri()))]
        try:
            return {index: self.worker.run(index, item) for index, item in items}
        except Exception as error:
            error.add_note(f"In a Slurm job:\n{traceback.format_exc()}")
            return error


def _wait(tasks: list[Any], array: str, hear: Send) -> dict[int, Any]:
    results: dict[int, Any] = {}
    lines_read, folder = dict.fromkeys(tasks, 0), tasks[0].paths.folder
    for second in count(1):
        time.sleep(1)
        is_queued = bool(second % 10) or _is_queued(array)
        present = set(folder.iterdir())  # listing refreshes a network file system's cache
        finished = [task for task in lines_read if task.paths.result_pickle in present]
        for task, start in lines_read.items():
            *lines, _ = (task.stdout() or "").split("\n")
            lines_read[task] = len(lines)
            for line in lines[start:]:
                if line.startswith(_EVENT):
                    hear(json.loads(line.removeprefix(_EVENT)))
        # Read the oldest result first: in a group, later errors are consequences of the first.
        for task in sorted(finished, key=lambda x: x.paths.result_pickle.stat().st_mtime):
            if isinstance(result := task.result(), Exception):
                raise result
            results |= result
            del lines_read[task]
        if not lines_read or not is_queued:
            break
    if lines_read:
        raise PivotlabError(
            "A Slurm job ended without a result, perhaps for lack of memory or disk space. "
            f"Finished work is kept for the next run, and the logs are in {folder}"
        )
    return results


def _is_queued(job: str) -> bool:
    """Say whether squeue lists the job. submitit uses sacct, whose database some clusters lack."""
    answer = _ask("squeue", "--noheader", f"--jobs={job}")
    return bool(answer.stdout or (answer.returncode and "Invalid job id" not in answer.stderr))


def _ask(*command: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, capture_output=True, text=True)
