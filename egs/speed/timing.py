"""What the benchmarks share: timing side by side, and Markdown tables."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence


def best_times(jobs: Mapping[str, Callable[[], object]], repeats: int = 3) -> dict[str, float]:
    """Return each job's shortest wall time in seconds. The jobs take turns, so they meet the same load."""
    best = dict.fromkeys(jobs, float("inf"))
    for _ in range(repeats):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def print_section(title: str, method: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print one section of RESULTS.md."""
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, ["---"] * len(header), *rows)]
    print(f"## {title}", method, "\n".join(lines), sep="\n\n", end="\n\n", flush=True)
