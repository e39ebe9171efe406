"""Putting a CTC network's frames back on the recording's clock."""

from typing import Any

import numpy as np

from k2garb.acoustic.frontend.prepared import Matrix, Window
from k2garb.arrays import Array, to_numpy

_SKIPPED = -30.0  # Each token's log-prob in a frame that the network did not get.
_SURE_BLANK = 0.95


def certain_blank(frames: int, columns: int, blank: int) -> Array:
    """Return the log-probs of frames that hold no speech."""
    log_probs = np.full((frames, columns), _SKIPPED, np.float32)
    log_probs[:, blank] = 0
    return log_probs


def restored(output: Matrix, window: Window, blank: int) -> Matrix:
    """Return a window's own frames, without its padding, and with certain blank in the pauses that were skipped."""
    if any(window.padding):
        output = output[_rows_without_padding(to_numpy(output), window.padding, blank)]
    if window.kept is not None:
        output = _spread_out(output, window.kept, window.length, blank)
    return output[slice(*window.own)]


def _rows_without_padding(log_probs: Array, padding: tuple[int, int], blank: int) -> Array:
    """Return the rows that are left when as many frames are dropped at each end as were added there.

    A network may put a word's first or last token in the padding. So only frames of sure blank are dropped, from
    the outside in, and such a token moves inside the recording. A blank that parts two equal tokens stays.
    """
    best = log_probs.argmax(1)
    is_blank = log_probs[:, blank] - np.logaddexp.reduce(log_probs, 1) > np.log(_SURE_BLANK)
    rows = list(range(len(best)))
    for count in padding:
        index = 0
        while count and index < len(rows):
            parts_equals = 0 < index < len(rows) - 1 and best[rows[index - 1]] == best[rows[index + 1]] != blank
            if is_blank[rows[index]] and not parts_equals and len(rows) > 1:
                del rows[index]
                count -= 1
            else:
                index += 1
        rows.reverse()
    return np.array(rows)


def _spread_out(output: Any, kept: Array, length: int, blank: int) -> Any:
    rows = np.append(kept, kept[-1] + 1 + np.arange(len(output) - len(kept)))[: len(output)]
    shape = max(length, rows[-1] + 1), output.shape[1]
    whole = np.full(shape, _SKIPPED, np.float32) if isinstance(output, np.ndarray) else output.new_full(shape, _SKIPPED)
    whole[:, blank] = 0
    starts = np.flatnonzero(np.diff(rows, prepend=-2) > 1)
    for begin, end in zip(starts, [*starts[1:], len(rows)], strict=True):  # An index array would make a GPU wait.
        whole[rows[begin] : rows[begin] + end - begin] = output[begin:end]
    return whole
