"""The recent part of an endless array."""

from typing import Any

import numpy as np

from k2garb.arrays import Array


class RingBuffer:
    """Holds the rows ``start:end``, numbered from the first that was ever written.

    :param shape: of one row.
    """

    def __init__(self, dtype: Any, *shape: int) -> None:
        self._rows = np.empty((0, *shape), dtype)
        self._base = self.start = self.end = 0

    def __getitem__(self, rows: slice) -> Array:
        """Return a view of those of the rows that are held."""
        begin = min(max(rows.start or 0, self.start), self.end)
        end = self.end if rows.stop is None else min(max(rows.stop, begin), self.end)
        return self._rows[begin - self._base : end - self._base]

    def write(self, values: Any, at: int | None = None) -> None:
        """Put rows at the end, or from a row that is held."""
        at = self.end if at is None else at
        end = at + len(values)
        if end - self._base > len(self._rows):
            kept = self[:]
            self._rows = np.empty((2 * (end - self.start), *kept.shape[1:]), kept.dtype)
            self._rows[: len(kept)], self._base = kept, self.start
        self._rows[at - self._base : end - self._base] = values
        self.end = max(self.end, end)

    def forget(self, before: int) -> None:
        self.start = max(self.start, min(before, self.end))
