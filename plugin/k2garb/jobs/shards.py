"""Which part of a job this process does."""

import os
from typing import NamedTuple

from k2garb.errors import K2garbError


class Shard(NamedTuple):
    """Every ``total``-th input, from the one at ``first``.

    :param joint: whether a launcher started the other shards, so that their outputs are to be merged.
    :param slurm_tasks: how many Slurm tasks the shards are spread over. Such a task may have a command of its own,
        so it cannot count on the others.
    """

    first: int = 0
    total: int = 1
    joint: bool = False
    slurm_tasks: int = 1

    @classmethod
    def from_environment(cls) -> "Shard":
        """Split among the tasks of a Slurm array, and within each among torchrun's ranks or else srun's tasks."""
        task, tasks = _array_task()
        ranks = _number("WORLD_SIZE", 1)
        rank = _number("RANK", -1 if ranks > 1 else 0)
        if "WORLD_SIZE" not in os.environ:
            steps = _number("SLURM_STEP_NUM_TASKS", _number("SLURM_NTASKS", 1))
            task, tasks = task * steps + _number("SLURM_PROCID", 0), tasks * steps
        if not (0 <= task < tasks and 0 <= rank < ranks):
            raise _uneven()
        return cls(task * ranks + rank, tasks * ranks, tasks * ranks > 1, tasks)

    def without_slurm(self) -> "Shard":
        """Return this process's shard if its Slurm task does the whole job."""
        ranks = self.total // self.slurm_tasks
        return Shard(self.first % ranks, ranks, self.joint and ranks > 1)

    def to_try(self) -> list[int]:
        """Return its own shard and then, under Slurm, the others, which it takes over if nobody has started them."""
        return [(self.first + step) % self.total for step in range(self.total if self.slurm_tasks > 1 else 1)]


def slurm_launch() -> str:
    """Return a name that the tasks of one Slurm array or step share, and no later ones."""
    step = os.environ.get("SLURM_STEP_ID", "")
    return f"{os.environ.get('SLURM_ARRAY_JOB_ID') or os.environ.get('SLURM_JOB_ID', '')}.{step}"


def rank_device(device: str) -> str:
    """Under torchrun or srun, turn ``auto`` and ``cuda`` into this rank's own GPU."""
    local_rank = _number("LOCAL_RANK", _number("SLURM_LOCALID", 0) or -1)
    if device not in ("auto", "cuda") or local_rank < 0:
        return device
    import torch

    return f"cuda:{local_rank % torch.cuda.device_count()}" if torch.cuda.is_available() else device


def _array_task() -> tuple[int, int]:
    """Return this task's position in its Slurm array, and the array's size."""
    tasks = _number("SLURM_ARRAY_TASK_COUNT", 1)
    low, step = _number("SLURM_ARRAY_TASK_MIN", 0), max(1, _number("SLURM_ARRAY_TASK_STEP", 1))
    last = low + step * (tasks - 1)
    if _number("SLURM_ARRAY_TASK_MAX", last) != last:
        raise _uneven()
    return (_number("SLURM_ARRAY_TASK_ID", low) - low) // step if tasks > 1 else 0, tasks


def _uneven() -> K2garbError:
    return K2garbError("The Slurm array or the ranks are not an even range", remedy="Give --shard I/N")


def _number(name: str, default: int) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else default
