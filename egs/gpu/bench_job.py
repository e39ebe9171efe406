"""The ``decode`` command, from audio files to results. It fails if a result differs from that of the order alone."""

import json
import subprocess
import sys
import time
from itertools import cycle

from timing import print_section
from workload import CONDITIONS, DATA, DEVICE, FILES, SCRATCH, audio_folder, durations, posteriors, random_model

from k2garb import Recognizer

PROGRESS = 3000  # Results between lines of the log, which gives the speed even of a job that is cut short.


def row(condition: str) -> list[object]:
    recognizer = Recognizer.load(DATA / "lang", DATA / "model")  # This also fills Numba's cache for the job.
    alone = [recognizer.recognize(log_probs) for log_probs in posteriors(condition).values()]
    folder = audio_folder(condition)
    command = ["k2garb", "decode", folder, "--lang", DATA / "lang", "--model", "replayed", "--device", DEVICE]
    start, lines = time.perf_counter(), []
    with subprocess.Popen([sys.executable, "-m", *command], stdout=subprocess.PIPE) as job:
        for line in job.stdout:
            lines.append((time.perf_counter() - start, line))
            if len(lines) % PROGRESS == 1:
                print(f"{condition}: result {len(lines):,} came after {lines[-1][0]:.1f} s.", file=sys.stderr)
    elapsed, times = time.perf_counter() - start, [time for time, _ in lines]
    if job.returncode or len(lines) != FILES:
        sys.exit(f"The job gave {len(lines)} results for {FILES} files, and the exit status {job.returncode}.")

    results = [json.loads(line) for _, line in lines]
    for result, expected in zip(results, cycle(alone)):
        if (result["status"], result["text"]) != (expected.status, expected.text):
            sys.exit(f"The job's result {result} is not that of the order alone, {expected}.")

    seconds, half = durations(sorted(folder.iterdir())), FILES // 2
    return [
        condition,
        f"{sum(seconds) / 3600:.1f}",
        f"{sum(result['status'] == 'accepted' for result in results) / FILES:.0%}",
        f"{times[0]:.1f}",
        f"{elapsed:.1f}",
        f"{sum(seconds) / elapsed:,.0f}",
        f"{sum(seconds[half:]) / (times[-1] - times[half - 1]):,.0f}",
    ]


def install() -> None:
    """Let the checkout stand in for an installed k2garb, with the model of replayed.py as a plugin."""
    folder = SCRATCH / "site/k2garb-0.dist-info"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "METADATA").write_text("Metadata-Version: 2.1\nName: k2garb\nVersion: 0\n")
    (folder / "entry_points.txt").write_text("[k2garb.models]\nreplayed = replayed:load\n")


def main() -> None:
    install()
    random_model()
    print_section(
        "A whole job",
        f"`k2garb decode` with the coffee grammar and default settings, on a folder of {FILES:,} FLAC files in the "
        f"page cache, which repeat {len(posteriors('clean'))} real orders. The noisy ones have kitchen noise at 6 dB. "
        "The model is parakeet-ctc-0.6b's architecture with **random weights**. It does all of its work, and then each "
        "order's real posteriors take the place of its output, so that the search and the verifier have real input.",
        [
            "audio",
            "hours",
            "accepted",
            "first result, s",
            "whole command, s",
            "times real time, whole command",
            "times real time, second half",
        ],
        [row(condition) for condition in CONDITIONS],
    )


if __name__ == "__main__":
    main()
