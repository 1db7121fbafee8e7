"""Detection of the available cores, memory and accelerator."""

import ctypes
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from pivotlab.core.errors import PivotlabError
from pivotlab.runtime.console import log

CORES = "PIVOTLAB_CORES"
# Threads sleep between operations. With less work than this for each, two were slower than one.
_ACTIVATIONS_PER_THREAD = 100_000
processes = 1  # how many share the work that this process is doing


def cores() -> int:
    """Return how many cores this process may use, which on a cluster is fewer than the node has."""
    wanted = os.environ.get(CORES)
    if wanted:
        if not wanted.isdecimal() or int(wanted) == 0:
            raise PivotlabError(f"{CORES} must be a number of cores, not {wanted!r}")
        return int(wanted)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def limit_cores(count: int) -> None:
    """Limit the threads of child processes, and of libraries that are not yet imported."""
    os.environ[CORES] = str(count)
    for library in ("OMP", "MKL", "OPENBLAS", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = str(count)


@contextmanager
def threads_for(activations: int) -> Iterator[None]:
    """Use only the threads that a batch keeps busy. `activations` is its tokens times the width."""
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(max(1, min(before, activations // _ACTIVATIONS_PER_THREAD)))
    try:
        yield
    finally:
        torch.set_num_threads(before)


def use_huge_pages() -> None:
    """Enable huge pages before torch's first tensor, or page faults take 20% of CPU training."""
    if Path("/sys/kernel/mm/transparent_hugepage").exists():
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")


def collect_garbage_rarely() -> None:
    """Run the garbage collector less often. By default it takes a fifth of torch's import."""
    gc.set_threshold(50_000)


def gpus() -> int:
    """Count the GPUs that torch can use, sparing its import where there is no driver for any."""
    if "torch" not in sys.modules and not _has_driver():
        return 0
    import torch

    return torch.cuda.device_count() if torch.cuda.is_available() else 0


@cache
def _has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return Path("/dev/kfd").exists() or Path("/dev/dxg").exists()  # AMD's, and WSL's
    return True


def device() -> str:
    return "cuda" if gpus() else "cpu"


def announced_device() -> str:
    """Return the device for a model. The first call names it, or warns of a GPU left unused."""
    announce()
    return device()


@cache
def announce() -> None:
    where = describe()
    if processes > 1:
        where += f" in each of {processes} processes"
    reason = unused_gpu()
    if reason:
        log.warning("Running on %s, not on the GPU: %s", where, reason)
    else:
        log.info("Running on %s", where)


def unused_gpu() -> str:
    """Say why torch cannot use a GPU that this process seems to have, or else return ""."""
    if device() == "cuda" or not expects_gpu():
        return ""
    import torch

    if torch.version.cuda is None:
        return "this build of torch has no CUDA. Install one that has"
    return f"torch needs a driver for CUDA {torch.version.cuda}. See what `nvidia-smi` reports"


def expects_gpu() -> bool:
    """Say whether Slurm or the user has assigned a GPU or, outside Slurm, the machine has one."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is not None:
        return visible not in ("", "-1", "NoDevFiles")
    if "SLURM_JOB_ID" in os.environ:
        return "SLURM_GPUS_ON_NODE" in os.environ
    return any(Path("/proc/driver/nvidia/gpus").glob("*"))


def multiplies_bfloat16() -> bool:
    """Say whether the device has instructions for bfloat16, and does not just emulate it."""
    import torch

    if device() == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    features = torch.cpu.get_capabilities()
    return bool(features.get("avx512_bf16") or features.get("amx_bf16"))


def describe() -> str:
    if device() == "cuda":
        import torch

        return torch.cuda.get_device_name()
    return "1 CPU core" if cores() == 1 else f"{cores()} CPU cores"
