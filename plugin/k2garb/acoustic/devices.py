"""Choosing a torch device, and putting audio on it."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.extras import summary

if TYPE_CHECKING:
    import torch


def local_rank() -> int:
    """Return this process's number among those that torchrun or srun started on its machine."""
    rank = os.environ.get("LOCAL_RANK") or os.environ.get("SLURM_LOCALID") or ""
    return int(rank) if rank.isdecimal() else 0


def torch_device(name: str) -> "torch.device":
    """Return the device of that name, after checking that it works. ``auto`` prefers this rank's own GPU."""
    import torch

    if name == "auto":
        name = f"cuda:{local_rank() % torch.cuda.device_count()}" if torch.cuda.is_available() else "cpu"
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError) as error:
        cause = f"Cannot use the device {name!r}: {summary(error)}"
        raise K2garbError(cause, remedy="Use --device cpu, or install a torch build for your GPU") from error


def is_gpu(name: str) -> bool:
    """Whether :func:`torch_device` gives a CUDA device for that name."""
    if name != "auto":
        return name.startswith("cuda")
    import torch

    return bool(torch.cuda.is_available())


def padded_batch(utterances: Sequence[Array], device: "torch.device") -> "tuple[torch.Tensor, torch.Tensor]":
    """Return ``(batch, samples)`` audio padded with zeros, and its lengths. The host does not wait for a GPU."""
    import torch

    sizes, pinned = [len(samples) for samples in utterances], device.type == "cuda"
    batch = torch.empty((len(sizes), max(sizes)), dtype=torch.float32, pin_memory=pinned)
    for row, samples in zip(batch.numpy(), utterances, strict=True):
        row[: len(samples)], row[len(samples) :] = samples, 0
    lengths = torch.tensor(sizes, pin_memory=pinned)
    return batch.to(device, non_blocking=pinned), lengths.to(device, non_blocking=pinned)
