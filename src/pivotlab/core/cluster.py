"""Where jobs run, and how they are handed to submitit: on this machine, or on Slurm."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pivotlab.core import hardware
from pivotlab.core.errors import PivotlabError
from pivotlab.core.settings import Count, Section

_SLURM_WORKERS = 16
_CORES_FOR_A_GPU = 4
_NO_LIMIT = 10**7  # minutes on this machine, and times that Slurm may requeue a job


class JobSettings(Section):
    """No stage depends on these, since they change where work is done and not what it is."""

    cluster: Literal["local", "slurm"] = "local"
    workers: Count | None = None  # processes that share a stage's items
    cores: Count | None = None  # for each process
    processes: Count | None = None  # on each node, that train one translation model together
    nodes: Count = 1
    gpus: bool | None = None  # whether to ask Slurm for them; by default, if it has any
    minutes: Count = 240  # after which Slurm requeues a job
    slurm: dict[str, str | int] = field(default_factory=dict)  # more options of sbatch

    def __post_init__(self) -> None:
        if self.nodes > 1 and self.cluster != "slurm":
            raise ValueError("several nodes need cluster: slurm")


@dataclass(frozen=True)
class Allocation:
    processes: int  # on each node
    cores: int  # for each process
    gpu: bool
    nodes: int = 1
    group: bool = False  # whether they work on one thing, and so must all run at once


class Local:
    """All of an allocation's processes are the tasks of one job."""

    shares_machine = True

    def __init__(self, settings: JobSettings) -> None:
        self.settings = settings

    def devices(self) -> list[str]:
        import torch

        count, named = torch.cuda.device_count(), os.environ.get("CUDA_VISIBLE_DEVICES")
        return named.split(",")[:count] if named else list(map(str, range(count)))

    def for_items(self, count: int, model: bool, cpu_limit: int) -> Allocation:
        gpus = len(self.devices()) if model else 0
        natural = gpus or min(cpu_limit, hardware.cores() // (self.settings.cores or 1))
        workers = max(1, min(count, self.settings.workers or natural))
        return Allocation(workers, self._cores(workers), bool(gpus))

    def for_group(self, processes: int | None, nodes: int, most: int) -> Allocation:
        gpus = len(self.devices())
        size = processes or min(most, gpus) or 1
        if 0 < gpus < size:
            raise PivotlabError(f"{size} processes need a GPU each, and there are {gpus}")
        return Allocation(size, self._cores(size), bool(gpus), group=True)

    def _cores(self, processes: int) -> int:
        return self.settings.cores or max(1, hardware.cores() // processes)

    def in_place(self, allocation: Allocation) -> bool:
        """Whether the calling process is all that the allocation asks for."""
        return allocation.processes == 1 and allocation.cores == hardware.cores()

    def submit(self, work: Callable[[], None], folder: Path, allocation: Allocation) -> Any:
        from submitit import LocalExecutor

        executor = LocalExecutor(folder, python=_python())
        executor.update_parameters(
            tasks_per_node=allocation.processes, timeout_min=_NO_LIMIT, stderr_to_stdout=True
        )
        # Its processes inherit the mask, so Ctrl-C reaches only the sender, and they follow that.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        try:
            return executor.submit(work)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def running(self, job: Any) -> bool:
        return not job.done()

    def end(self, job: Any) -> None:
        """Its processes leave by themselves once their owner lets go of its lock."""
        while self.running(job):
            time.sleep(0.02)


class Slurm:
    """Independent processes are a job array, so that each starts as soon as there is room."""

    shares_machine = False

    def __init__(self, settings: JobSettings) -> None:
        if not shutil.which("sbatch"):
            raise PivotlabError("jobs.cluster is slurm, but this machine has no sbatch")
        self.settings, self._asked = settings, time.monotonic()

    @cached_property
    def _gpus(self) -> bool:
        if self.settings.gpus is not None:
            return self.settings.gpus
        partition = self.settings.slurm.get("partition")
        among = [f"--partition={partition}"] if partition else []
        return "gpu" in _ask("sinfo", "--noheader", "--format=%G", *among).stdout

    def devices(self) -> list[str]:
        return []  # Slurm hands them out

    def for_items(self, count: int, model: bool, cpu_limit: int) -> Allocation:
        gpu = model and self._gpus
        return Allocation(
            min(count, self.settings.workers or _SLURM_WORKERS), self._cores(gpu), gpu
        )

    def for_group(self, processes: int | None, nodes: int, most: int) -> Allocation:
        return Allocation(processes or 1, self._cores(self._gpus), self._gpus, nodes, group=True)

    def _cores(self, gpu: bool) -> int:
        return self.settings.cores or (_CORES_FOR_A_GPU if gpu else 1)

    def in_place(self, allocation: Allocation) -> bool:
        return False

    def submit(self, work: Callable[[], None], folder: Path, allocation: Allocation) -> Any:
        from submitit import SlurmExecutor
        from submitit.core.utils import FailedJobError

        tasks, jobs = (allocation.processes, 1) if allocation.group else (1, allocation.processes)
        executor = SlurmExecutor(folder, max_num_timeout=_NO_LIMIT, python=_python())
        executor.update_parameters(
            job_name="pivotlab",
            time=self.settings.minutes,
            nodes=allocation.nodes,
            ntasks_per_node=tasks,
            cpus_per_task=allocation.cores,
            gres=f"gpu:{tasks}" if allocation.gpu else None,
            stderr_to_stdout=True,
            srun_args=["--kill-on-bad-exit", f"--cpus-per-task={allocation.cores}"],
            additional_parameters=self.settings.slurm,
        )
        try:
            return executor.submit_array([work] * jobs)[0].job_id.partition("_")[0]
        except FailedJobError as error:
            raise PivotlabError(f"Slurm refused the job: {str(error).strip()}") from error

    def running(self, job: str) -> bool:
        """submitit would ask sacct, which needs an accounting database that not every site has."""
        if time.monotonic() - self._asked < 10:
            return True
        self._asked, answer = time.monotonic(), _ask("squeue", "--noheader", f"--jobs={job}")
        busy = answer.returncode and "Invalid job id" not in answer.stderr
        return bool(answer.stdout or busy)

    def end(self, job: str) -> None:
        _ask("scancel", job)


def _python() -> str:
    """With -P, a user's own `random.py` in the current folder is not imported."""
    return shlex.join([sys.executable, "-P"])


def _ask(*command: str) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(command, capture_output=True, text=True)


_current: Local | Slurm = Local(JobSettings())


def use(settings: JobSettings) -> None:
    global _current
    _current = Slurm(settings) if settings.cluster == "slurm" else Local(settings)


def current() -> Local | Slurm:
    return _current
