"""What the runner itself costs the network's thread and its process, with a network that does nothing."""

import time
from collections.abc import Sequence
from itertools import cycle, islice

import numpy as np
from replayed import ReplayedModel
from timing import print_section
from workload import CONDITIONS, DATA, REHEARSAL, posteriors

from k2garb import Recognizer

FILES = 4 if REHEARSAL else 8000


class StubModel(ReplayedModel):
    """It notes its thread's CPU time at each batch."""

    batches = True

    def __init__(self) -> None:
        super().__init__(str(DATA / "model"), "cpu")
        self.flat = np.full((1000, len(self.tokens)), -np.log(len(self.tokens)), np.float32)
        self.thread_time, self.utterances = 0.0, 0

    def prepare(self) -> None:
        pass

    def forward_batch(self, utterances: Sequence[np.ndarray]) -> list[np.ndarray]:
        self.thread_time, self.utterances = time.thread_time(), self.utterances + len(utterances)
        return [self.flat[: round(len(samples) / self.sampling_rate / self.frame_shift)] for samples in utterances]


def row(condition: str) -> list[object]:
    model = StubModel()
    results = Recognizer.load(DATA / "lang", model).recognize_all(islice(cycle(posteriors(condition)), FILES))
    for _ in islice(results, FILES // 2):
        pass
    start, rest = time.process_time(), sum(1 for _ in results)
    in_process = (time.process_time() - start) / rest
    return [condition, f"{1000 * model.thread_time / model.utterances:.3f}", f"{1000 * in_process:.2f}"]


def main() -> None:
    print_section(
        "The runner's own cost",
        f"Milliseconds of CPU time for each of {FILES:,} files in `Recognizer.recognize_all`, with a network that does "
        "nothing. The main process is timed over the second half of the run, with all of its threads.",
        ["audio", "the network's thread", "the main process"],
        [row(condition) for condition in CONDITIONS],
    )


if __name__ == "__main__":
    import bench_thread  # Worker processes cannot import a class from __main__.

    bench_thread.main()
