"""Which part of a job this process does."""

import os
from typing import NamedTuple

from k2garb.errors import K2garbError


class Shard(NamedTuple):
    """Every ``total``-th input, from the one at ``first``.

    :param joint: whether the other shards run the same command, so that their outputs are to be merged.
    """

    first: int = 0
    total: int = 1
    joint: bool = False

    @classmethod
    def from_environment(cls) -> "Shard":
        """Split among the tasks of a Slurm array, and within each among torchrun's ranks."""
        tasks, ranks = _number("SLURM_ARRAY_TASK_COUNT", 1), _number("WORLD_SIZE", 1)
        low, step = _number("SLURM_ARRAY_TASK_MIN", 0), max(1, _number("SLURM_ARRAY_TASK_STEP", 1))
        task = (_number("SLURM_ARRAY_TASK_ID", low) - low) // step if tasks > 1 else 0
        rank, last = _number("RANK", -1 if ranks > 1 else 0), low + step * (tasks - 1)
        if not (0 <= task < tasks and 0 <= rank < ranks) or _number("SLURM_ARRAY_TASK_MAX", last) != last:
            raise K2garbError("The Slurm array or the ranks are not an even range", remedy="Give --shard I/N")
        return cls(task * ranks + rank, tasks * ranks, tasks * ranks > 1)


def rank_device(device: str) -> str:
    """Under torchrun, turn ``auto`` and ``cuda`` into this rank's own GPU."""
    if device not in ("auto", "cuda") or "LOCAL_RANK" not in os.environ:
        return device
    import torch

    return f"cuda:{_number('LOCAL_RANK', 0) % torch.cuda.device_count()}" if torch.cuda.is_available() else device


def _number(name: str, default: int) -> int:
    value = os.environ.get(name, "")
    return int(value) if value.isdecimal() else default
