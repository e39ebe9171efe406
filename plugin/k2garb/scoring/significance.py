"""Bootstrap intervals, and a paired test between two systems.

Most utterances have the same counts as many others, so what is drawn is how often each distinct row of counts
is taken. That is the same distribution as drawing utterances, at a cost that hardly grows with their number.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from k2garb.arrays import Array
from k2garb.scoring.metric import Counts, Figures, or_none

LEVEL = 0.95
_BATCH_CELLS = 2_000_000


@dataclass(frozen=True)
class Resampling:
    """How intervals and tests are drawn. The same settings give the same figures.

    :param by: a field, such as ``speaker``, whose utterances are drawn together.
    """

    samples: int = 1_000
    by: str | None = None
    seed: int = 0


class Resampler:
    """Draws from some utterances. Those with the same number in ``blocks`` are drawn together."""

    def __init__(self, settings: Resampling, rows: Array | slice, blocks: Array | None) -> None:
        self.settings, self.rows, self.blocks = settings, rows, blocks

    def intervals(self, counts: Counts) -> Figures:
        """Return the percentile interval of each rate."""
        rates = counts.rates(self._bootstrap(*self._distinct(counts.table)))
        return {name: _interval(values) for name, values in rates.items()}

    def paired(self, system: Counts, baseline: Counts) -> Figures:
        """Return each rate's baseline value, the system's difference from it, its interval and its p-value.

        The p-value is two-sided, from swapping the two systems' outputs at random.
        """
        names = list(dict.fromkeys([*system.names, *baseline.names]))
        system, baseline = system.with_names(names), baseline.with_names(names)

        def differences(totals: Array) -> dict[str, Array]:
            ours, theirs = (system.rates(half) for half in np.hsplit(totals, 2))
            return {name: ours[name] - theirs[name] for name in ours}

        rows, repeats = self._distinct(np.hstack([system.table, baseline.table]))
        totals = (repeats @ rows)[None]
        resampled = differences(self._bootstrap(rows, repeats))
        swap = np.roll(rows, len(names), axis=1) - rows
        swapped = differences(totals + self._draw(swap, lambda rng, n: rng.binomial(repeats, 0.5, (n, len(rows)))))
        before = baseline.rates(totals[:, len(names) :])
        found = {}
        for name, (difference,) in differences(totals).items():
            draws = swapped[name][~np.isnan(swapped[name])]
            as_large = np.sum(np.abs(draws) >= abs(difference) - 1e-12)
            found[name] = {
                "baseline": or_none(before[name][0]),
                "difference": or_none(difference),
                "interval": _interval(resampled[name]),
                "p_value": None if np.isnan(difference) else float((as_large + 1) / (len(draws) + 1)),
            }
        return found

    def _distinct(self, table: Array) -> tuple[Array, Array]:
        """Return the distinct rows of counts, each summed over a block, and how often each occurs."""
        table = table[self.rows]
        if self.blocks is not None:
            numbers, blocks = np.unique(self.blocks[self.rows], return_inverse=True)
            table = np.column_stack([np.bincount(blocks, column, len(numbers)) for column in table.T])
        table = table[np.lexsort(table.T)]
        firsts = np.flatnonzero(np.append(True, (table[1:] != table[:-1]).any(axis=1)))
        return table[firsts], np.diff(firsts, append=len(table))

    def _bootstrap(self, rows: Array, repeats: Array) -> Array:
        size = repeats.sum()
        return self._draw(rows, lambda rng, n: rng.multinomial(size, repeats / size, n))

    def _draw(self, rows: Array, weights: "Callable[[np.random.Generator, int], Array]") -> Array:
        """Return a weighted sum of the rows for each sample."""
        rng = np.random.default_rng(self.settings.seed)
        batch, samples = max(1, _BATCH_CELLS // len(rows)), self.settings.samples
        return np.vstack([weights(rng, min(batch, samples - done)) @ rows for done in range(0, samples, batch)])


def _interval(values: Array) -> list[float] | None:
    """Return None if the resamples are all alike: no error in 100 does not put a rate at exactly 0."""
    values = values[~np.isnan(values)]
    if not len(values) or np.ptp(values) < 1e-12:
        return None
    return list(np.quantile(values, [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist())
