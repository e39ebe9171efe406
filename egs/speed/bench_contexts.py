"""Switching the dialogue state, and replacing a list, at run time."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from lm_data import made_up_words
from timing import print_section

from k2garb import Recognizer
from k2garb.acoustic import load_model
from k2garb.building.build import build_language
from k2garb.building.config import read_config

MODELS = {"wav2vec2": "facebook/wav2vec2-base-960h", "parakeet": "nvidia/parakeet-ctc-0.6b"}
GRAMMAR = """#JSGF V1.0; grammar phone;
public <call> = [please] (call | ring | text) <name> {name} [at (home | work) {place}];
public <confirm> = yes | no;
<name> = anna | bob | carol smith;"""
CONFIG = "grammar: phone.jsgf\nlm: {lm}\nstates: {{who: {{rules: call}}, confirm: {{rules: confirm}}}}\n"
REPEATS = 9


def milliseconds(job: Callable[[int], object]) -> str:
    times = []
    for number in range(REPEATS):
        start = time.process_time()
        job(number)
        times.append(time.process_time() - start)
    return f"{1000 * statistics.median(times):.3g}"


def row(folder: Path, lm: str, model: str) -> list[object]:
    (folder / "phone.jsgf").write_text(GRAMMAR)
    (folder / "config.yaml").write_text(CONFIG.format(lm=lm))
    recognizer = Recognizer(build_language(read_config(folder / "config.yaml")), load_model(MODELS[model], "cpu"))
    words = np.reshape(made_up_words(REPEATS * 2000, np.random.default_rng(0)), (REPEATS, 1000, 2)).tolist()
    names = [[" ".join(name).title() for name in each] for each in words]
    return [
        lm,
        model,
        milliseconds(lambda n: recognizer.language_for(("who", "confirm")[n % 2])),
        milliseconds(lambda n: recognizer.language_for("who", {"name": names[n]})),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(Path(folder), lm, model) for lm in ("grammar", "auto") for model in MODELS]
    print_section(
        "States and lists at run time",
        f"Until the graph is ready to search, median of {REPEATS}. Each list has 1,000 two-word names, made up and "
        "never seen before.",
        ["--lm", "tokens", "switching state, ms", "replacing the list, ms"],
        rows,
    )


if __name__ == "__main__":
    main()
