"""`k2garb serve` with a model that hears "a tea" at the end of any sound, for bench_service.py."""

import string

import numpy as np

from k2garb import AcousticModel, Tokens
from k2garb.cli import serve

TOKENS = Tokens(["<pad>", "|", "'", *string.ascii_uppercase], 0)
SAID = [TOKENS.symbols.index(symbol) for symbol in "A|TEA"]
HOP = 320


class StubModel(AcousticModel):
    def forward(self, samples: np.ndarray) -> np.ndarray:
        columns = np.full(len(samples) // HOP, TOKENS.blank)
        if len(columns) > 2 * len(SAID):
            columns[-2 * len(SAID) :: 2] = SAID
        return np.log(np.where(np.eye(len(TOKENS))[columns], 1 - 1e-6 * (len(TOKENS) - 1), 1e-6), dtype=np.float32)


if __name__ == "__main__":
    serve.chosen_model = lambda *arguments, **options: StubModel(TOKENS, 0.02, "stub")
    serve.serve()
