"""The processes that a piece of work is given, and one process's place among them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Allocation:
    processes: int  # on each node
    cores: int  # for each process
    gpu: bool
    nodes: int = 1
    group: bool = False  # whether the processes train one model, and so must all run at once
    gigabytes: float = 0  # an estimate of the main memory that each needs for its model


@dataclass(frozen=True)
class GroupMember:
    """One process's place in a torch.distributed group."""

    rank: int
    local_rank: int
    allocation: Allocation
    host: str  # the host name of rank 0
    rendezvous: str  # the URI of a file that all ranks can access
