"""What the benchmarks share: timing side by side, and Markdown tables."""

import resource
import time
from collections.abc import Callable, Iterable, Mapping, Sequence

Jobs = Mapping[str, Callable[[], object]]


def cpu_time() -> float:
    """Return the CPU seconds of this process, and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def best_times(jobs: Jobs, repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> dict[str, float]:
    """Return each job's shortest time in seconds. The jobs take turns, so they meet the same load."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(repeats):
        for name, job in jobs.items():
            start = clock()
            job()
            best[name] = min(best[name], clock() - start)
    return best


def best_cpu_times(jobs: Jobs, repeats: int = 3) -> dict[str, float]:
    """As :func:`best_times`, for jobs on one thread. Other programs disturb CPU time far less than wall time."""
    return best_times(jobs, repeats, cpu_time)


def print_section(title: str, method: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print one section of RESULTS.md."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)]
    print(f"## {title}", method, "\n".join(lines), sep="\n\n", end="\n\n", flush=True)
