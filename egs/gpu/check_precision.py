"""How far the log-probs of a masked batch, in the working precision, are from those of each order alone in float32."""

import sys

import numpy as np
import soundfile
from timing import print_section
from workload import DEVICE, posteriors, random_model

from k2garb.acoustic import AcousticModel, load_model
from k2garb.batching.batcher import shared_batcher

LIMIT = 0.05  # Of the spread of the log-probs. A fault in the masks or the copy would be near 1.


def main() -> None:
    fast, exact = (load_model(str(random_model()), DEVICE, exact) for exact in (False, True))
    audio = [soundfile.read(path, dtype="float32")[0] for path in posteriors("clean")]
    pieces = [piece for samples in audio for piece in fast.front_end.before(samples).pieces]

    def log_probs(model: AcousticModel, together: bool) -> np.ndarray:
        batches = [pieces] if together else [[piece] for piece in pieces]
        return np.concatenate([output for batch in batches for output in shared_batcher(model).run(model, batch)])

    reference = log_probs(exact, together=False)
    others = {
        "float32, batched": log_probs(exact, together=True),
        "working precision, alone": log_probs(fast, together=False),
        "working precision, batched": log_probs(fast, together=True),
    }
    errors = {name: float((own - reference).std() / reference.std()) for name, own in others.items()}
    print_section(
        "Precision",
        "The difference between the log-probs of the clean orders and those of each alone in float32, as a share of "
        "their standard deviation. The weights are random, so this checks the arithmetic and not the accuracy.",
        ["run", "difference"],
        [[name, f"{error:.2g}"] for name, error in errors.items()],
    )
    in_float32, alone, batched = errors.values()
    if not (in_float32 < LIMIT and batched < 2 * alone + LIMIT):
        sys.exit("Batching changes the log-probs by more than rounding does.")


if __name__ == "__main__":
    main()
