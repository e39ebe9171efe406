"""Live recognition: how soon a result follows the pause, and memory over ten hours of frames."""

import resource
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import click
import numpy as np
import soundfile
from timing import print_section

from k2garb import AcousticModel, Recognizer
from k2garb.acoustic import DEFAULT_MODEL
from k2garb.inputs.listing import read_inputs
from k2garb.live import TurnResult
from k2garb.live.defaults import COMPLETE_PAUSE, PAUSE

DEMO = Path(__file__).parents[1] / "demo"
RATE, CHUNK = 16000, 320
HOURS = 10
SHORT = 3.5


def recordings(source: str | None, count: int) -> Iterator[np.ndarray]:
    """Yield a source's first recordings, or the demo's order after ever longer silences, in faint noise."""
    if source:
        for item in islice(read_inputs([source]), count):
            samples = item.samples(RATE)
            yield np.concatenate([samples, np.pad(samples[-RATE // 2 :], (0, 2 * RATE), "reflect")[RATE // 2 :]])
        return
    order, rng = soundfile.read(DEMO / "clips/order.flac", dtype="float32")[0], np.random.default_rng(0)
    for before in np.linspace(1, 2, count, endpoint=False):
        samples = np.pad(order, (round(before * RATE), 2 * RATE))
        yield (samples + rng.normal(0, 0.001, len(samples))).astype(np.float32)


def live(recognizer: Recognizer, samples: np.ndarray) -> tuple[list[tuple[TurnResult, float]], float]:
    """Return each final result with the time at which it came, and the seconds of work.

    A chunk is taken once it has been spoken and the work on the last is done; the waits are skipped.
    """
    stream, clock, busy, results = recognizer.stream(), 0.0, 0.0, []
    for begin in range(0, len(samples), CHUNK):
        start, new = time.process_time(), stream.feed(samples[begin : begin + CHUNK])
        spent = time.process_time() - start
        clock, busy = max(clock, stream.time) + spent, busy + spent
        results += [(result, clock) for result in new if not result.partial]
    return results, busy


def latency_row(recognizer: Recognizer, source: str | None, count: int) -> list[object]:
    delays, lengths, same, busy, offline, seconds = [], [], [], 0.0, 0.0, 0.0
    for samples in recordings(source, count):
        results, spent = live(recognizer, samples)
        start, whole = time.process_time(), recognizer.recognize(samples)
        busy, offline, seconds = busy + spent, offline + time.process_time() - start, seconds + len(samples) / RATE
        same.append([c.slots for result, _ in results for c in result.commands] == [c.slots for c in whole.commands])
        for result, clock in results:
            if result.commands:
                delays.append(clock - result.end - (COMPLETE_PAUSE if result.ended_by == "complete" else PAUSE))
                lengths.append(result.end - result.start)
    in_time = np.array(delays) <= 0.2
    return [
        recognizer.model.name,
        "/".join(Path(source).parts[-2:]) if source else "the demo's order, synthetic",
        *(f"{delay:.2f}" for delay in np.percentile(delays or [np.nan], [50, 90, 100])),
        *(f"{own.sum()} of {len(own)}" for own in (in_time, in_time[np.array(lengths) <= SHORT])),
        f"{sum(same)} of {len(same)}",
        f"{busy / seconds:.2f}",
        f"{offline / seconds:.3f}",
    ]


def memory_rows() -> Iterator[list[object]]:
    from lm_tasks import TOKENS, spoken

    rng, recognizer = np.random.default_rng(0), Recognizer.from_grammar(DEMO / "cafe.jsgf", AcousticModel(TOKENS, 0.02))
    turns = [spoken(text, rng) for text in ("can i get a large tea", "well erase this", "how are you today", "stop")]
    minute = np.concatenate([np.pad(turn, ((0, 750 - len(turn)), (0, 0)), "edge") for turn in turns])
    stream, start, count = recognizer.stream(), time.process_time(), 0
    for hour in range(1, HOURS + 1):
        for chunk in np.split(minute, 300) * 60:
            count += sum(bool(result.words) and not result.partial for result in stream.feed(chunk))
        if hour in (1, HOURS):
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            yield [hour, f"{count:,}", f"{peak:.1f}", f"{stream.time / (time.process_time() - start):,.0f}"]


@click.command(help=__doc__)
@click.argument("sources", nargs=-1)
@click.option("--grammar", default=str(DEMO / "cafe.jsgf"), help="For the recordings in SOURCES: manifests or folders.")
@click.option("--model", "models", multiple=True, default=["facebook/wav2vec2-base-960h", DEFAULT_MODEL])
@click.option("--count", default=30, help="Recordings from each source.")
def main(sources: tuple[str, ...], grammar: str, models: tuple[str, ...], count: int) -> None:
    print_section(
        "Ten hours of frames",
        "One stream of synthetic log-probs, 50 a second in chunks of 0.2 s, with partial results.",
        ["hours", "turns", "peak memory, MB", "x real time"],
        list(memory_rows()),
    )
    rows = []
    for model in models:
        recognizer = Recognizer.from_grammar(grammar, model)
        recognizer.stream().warm_up()
        rows += [latency_row(recognizer, source, count) for source in sources or [None]]
    in_time = "within 0.2 s", f"of turns up to {SHORT} s"
    print_section(
        "Live results",
        "Seconds from the end of the pause that ends a turn to its accepted result, with audio in chunks of 20 ms "
        "and default settings. The last two columns are seconds of work for a second of audio.",
        ["model", "audio", "median", "90%", "longest", *in_time, "slots as offline", "live", "offline"],
        rows,
    )


if __name__ == "__main__":
    main()
