"""Name the machine, and launch the kernel once: the first thing that can go wrong on a new host."""

import platform
from importlib.metadata import version

import torch
from workload import DEVICE, REHEARSAL

from k2garb import Settings
from k2garb.fsa import Fsa
from k2garb.jit import available_cores
from k2garb.search import Frames
from k2garb.search.cuda import CudaEngine


def main() -> None:
    machine = "the CPU, at toy size: the times mean nothing" if REHEARSAL else f"one {torch.cuda.get_device_name()}"
    versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "numba-cuda"))
    print(f"Measured on {machine}, with {available_cores()} CPU cores.")
    print(f"Python {platform.python_version()}, {versions}.\n")
    engine = CudaEngine(Fsa.from_arrays([0], [0], [1], [0.5], [0.0]), blank=0)
    paths = engine.search(Frames.of([torch.full((3, 2), -1.0, device=DEVICE)]), Settings())
    if paths.costs.tolist() != [[4.5]]:
        raise SystemExit(f"The kernel found the costs {paths.costs.tolist()}, where the right one is 4.5.")


if __name__ == "__main__":
    main()
