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
from pivotlab.runtime.console import log
from pivotlab.runtime.workers import Allocation, GroupMember, JobSettings, Send, Worker

_DEFAULT_WORKERS = 16
_CORES_FOR_A_GPU = 4
_REQUEUES = 10**7  # in effect, no limit
_EVENT = "pivotlab-event "  # starts a line of a job's log that is meant for the main process
_MEMORY_OPTIONS = {"mem", "mem-per-cpu", "mem-per-gpu"}
_JOB_VARIABLES = (
    "SLURM_",
    "SLURMD_",
    "SRUN_",
    "SUBMITIT_",
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_",
)
_CLUSTER_VARIABLES = {"SLURM_CONF", "SLURM_CONF_SERVER", "SLURM_CLUSTERS", "SLURM_JWT"}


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
    answer = _run("sinfo", "--noheader", "--exact", "--format=%P %m %G", *options).stdout
    described = []
    for partition, megabytes, gres in re.findall(r"^(\S+) (\d+)\S* (.*)", answer, re.MULTILINE):
        is_default = partition.endswith("*")
        name = partition.removesuffix("*")
        described.append(_Nodes(name, is_default, "gpu" in gres, int(megabytes)))
    return described


@contextmanager
def _outside_any_job() -> Iterator[None]:
    """Hide the variables that describe the job in which this process may itself be running.

    sbatch would pass them on, and srun would then ask for that job's memory, cores and GPUs.
    submitit's `clean_env` would also hide SLURM_CONF, and the user's own SBATCH_ACCOUNT.
    """
    hidden = {}
    if "SLURM_JOB_ID" in os.environ:
        for name in list(os.environ):
            if name.startswith(_JOB_VARIABLES) and name not in _CLUSTER_VARIABLES:
                hidden[name] = os.environ.pop(name)
    try:
        yield
    finally:
        os.environ.update(hidden)


class Slurm:
    """A Slurm cluster. `local.Local` has the same methods."""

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
        others = sorted({nodes.partition for nodes in _describe_nodes() if nodes.has_gpus})
        if others:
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
        megabytes = 1024 * requested_gigabytes(allocation.gigabytes) * tasks
        # A request above the largest node's memory would be refused.
        return f"{min(megabytes, largest * 9 // 10)}M"

    def for_items(self, count: int, model: bool, cpu_limit: int) -> Allocation:
        gpu = model and self._gpus
        workers = min(count, self.settings.workers or _DEFAULT_WORKERS)
        return Allocation(workers, self._cores(gpu), gpu)

    def for_group(self, processes: int | None, nodes: int, most: int) -> Allocation:
        return Allocation(processes or 1, self._cores(self._gpus), self._gpus, nodes, group=True)

    def _cores(self, gpu: bool) -> int:
        return self.settings.cores or (_CORES_FOR_A_GPU if gpu else 1)

    def in_place(self, allocation: Allocation) -> bool:
        return False

    def run(
        self, worker: Worker, items: Sequence[Any], allocation: Allocation, on_event: Send
    ) -> list[Any]:
        """Submit items as a job array, or a process group as one job, and return the results."""
        results: dict[int, Any] = {}

        def work(folder: Path) -> None:
            results.update(self._submit(folder.absolute(), worker, items, allocation, on_event))

        # As an entry under construction, the folder is safe from pruning, and outlives a failure.
        shutil.rmtree(cache.keyed("jobs", uuid.uuid4().hex, work), ignore_errors=True)
        return [results[index] for index in sorted(results)]

    def _submit(
        self,
        folder: Path,
        worker: Worker,
        items: Sequence[Any],
        allocation: Allocation,
        on_event: Send,
    ) -> dict[int, Any]:
        from submitit import SlurmExecutor
        from submitit.core.utils import FailedJobError

        if allocation.group:
            job_count, tasks = 1, allocation.processes
        else:
            job_count, tasks = allocation.processes, 1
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
            additional_parameters={"requeue": True, **self.settings.slurm},
        )
        numbered = list(enumerate(items))
        shares = [numbered[first::job_count] for first in range(job_count)]
        try:
            with _outside_any_job():
                jobs = executor.submit_array(
                    [_Job(worker, pickle.dumps(share)) for share in shares]
                )
        except FailedJobError as error:
            raise PivotlabError(f"Slurm refused the job: {str(error).strip()}") from error
        array = jobs[0].job_id.partition("_")[0]
        try:
            all_tasks = [job.task(number) for job in jobs for number in range(job.num_tasks)]
            return _wait(all_tasks, array, on_event)
        finally:
            _run("scancel", array)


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
        if self.worker.allocation.gpu:
            hardware.announce()
        items = pickle.loads(self.pickled_items)
        if self.worker.allocation.group:
            job = JobEnvironment()
            restarts = os.environ.get("SLURM_RESTART_COUNT", "0")
            rendezvous = (job.paths.folder / f"rendezvous-{restarts}").as_uri()
            member = GroupMember(job.global_rank, job.local_rank, job.hostnames[0], rendezvous)
            items = [(member.rank, member)]
        try:
            return {index: self.worker.run(index, item) for index, item in items}
        except Exception as error:
            error.add_note(f"In a Slurm job:\n{traceback.format_exc()}")
            return error


def _wait(tasks: list[Any], array: str, on_event: Send) -> dict[int, Any]:
    """Pass on the events in the tasks' logs until all have ended, and return their results."""
    results: dict[int, Any] = {}
    lines_read = dict.fromkeys(tasks, 0)  # for each task that has no result yet
    folder = tasks[0].paths.folder
    for second in count(1):
        time.sleep(1)
        has_left_queue = second % 10 == 0 and not _is_queued(array)
        present = set(folder.iterdir())  # listing refreshes a network file system's cache
        finished = [task for task in lines_read if task.paths.result_pickle in present]
        for task, start in lines_read.items():
            lines = (task.stdout() or "").split("\n")[:-1]  # the last one may be unfinished
            lines_read[task] = len(lines)
            for line in lines[start:]:
                if line.startswith(_EVENT):
                    on_event(json.loads(line.removeprefix(_EVENT)))
        # Read the oldest result first: in a group, later errors are consequences of the first.
        for task in sorted(finished, key=lambda task: task.paths.result_pickle.stat().st_mtime):
            result = task.result()
            if isinstance(result, Exception):
                raise result
            results.update(result)
            del lines_read[task]
        if not lines_read or has_left_queue:
            break
    if lines_read:
        raise PivotlabError(
            "A Slurm job ended without a result, perhaps for lack of memory or disk space. "
            f"Finished work is kept for the next run, and the logs are in {folder}"
        )
    return results


def _is_queued(job: str) -> bool:
    """Say whether squeue lists the job. submitit uses sacct, whose database some clusters lack."""
    answer = _run("squeue", "--noheader", f"--jobs={job}")
    if answer.stdout:
        return True
    # If squeue fails for another reason, such as a busy controller, the job may still be there.
    return answer.returncode != 0 and "Invalid job id" not in answer.stderr


def _run(*command: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, capture_output=True, text=True)
