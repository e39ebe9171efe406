"""One file from the command line: the whole process's time and peak memory, after a first run.

With --baseline, the folder that holds another version's `k2garb` package, the two take turns.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import click
from timing import print_section

from k2garb.acoustic import DEFAULT_MODEL

DEMO = Path(__file__).parents[1] / "demo"


def measure(model: str, source: Path | None) -> tuple[float, float, float]:
    """Return one run's wall seconds, CPU seconds and peak resident gigabytes."""
    command = ["-m", "k2garb", "decode", DEMO / "clips/order.flac", "--grammar", DEMO / "cafe.jsgf", "--model", model]
    environment = os.environ | ({"PYTHONPATH": str(source)} if source else {})
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, *command], env=environment, stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    if b'"accepted"' not in output:
        raise click.ClickException(f"The order was not accepted: {output.decode()}")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e9


@click.command(help=__doc__)
@click.option("--baseline", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", "models", multiple=True, default=[DEFAULT_MODEL, "facebook/wav2vec2-base-960h"])
@click.option("--runs", default=3, help="The fastest counts.")
def main(baseline: Path | None, models: tuple[str, ...], runs: int) -> None:
    versions = {"this": None} | ({"baseline": baseline} if baseline else {})
    rows = []
    for model in models:
        turns = [[measure(model, source) for source in versions.values()] for _ in range(runs)]
        for version, figures in zip(versions, zip(*turns, strict=True), strict=True):
            wall, cpu, peak = min(figures)
            rows.append([model, version, f"{wall:.1f}", f"{cpu:.1f}", f"{peak:.2f}"])
    print_section(
        "One file from the command line",
        f"The whole process, with the demo's order. The fastest of {runs} runs counts, so the caches are filled.",
        ["model", "version", "seconds", "CPU seconds", "peak GB"],
        rows,
    )


if __name__ == "__main__":
    main()
