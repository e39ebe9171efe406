"""Greedy decoding: what a transducer outputs with no language."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from k2garb.acoustic.transducer.joint import Joint, Prefix, Request, Search, Trellis
from k2garb.arrays import Array


class Emission(NamedTuple):
    """A token at a frame of the encoder.

    :param prefix: the tokens up to and with this one.
    :param duration: the frames that the search then moves on by.
    :param log_prob: of the token, and of the blanks since the one before. That of their durations is left out.
    """

    prefix: Prefix
    frame: int
    duration: int
    log_prob: float = 0.0


def greedy_search(trellis: Trellis, joint: Joint, is_barred: Array | None = None) -> Search[list[Emission]]:
    """Take the likeliest token and duration at each step.

    :param is_barred: the tokens in whose place the likeliest other one but blank is taken.
    """
    emissions: list[Emission] = []
    prefix, frame, symbols, log_prob = trellis.root, 0, 0, 0.0
    while frame < len(trellis.vectors):
        (row,) = yield Request(trellis, [prefix], frame)
        token = int(row.tokens.argmax())
        if is_barred is not None and is_barred[token]:
            allowed = np.where(is_barred, -np.inf, row.tokens)
            allowed[joint.blank] = -np.inf
            token = int(allowed.argmax())
        duration = joint.durations[row.durations.index(max(row.durations))]
        log_prob, symbols = log_prob + float(row.tokens[token]), symbols + 1
        if token == joint.blank or symbols == joint.symbols_per_frame:
            duration = max(1, duration)
        if token != joint.blank:
            prefix = trellis.extended(prefix, token)
            emissions.append(Emission(prefix, frame, duration, log_prob))
            log_prob = 0.0
        frame, symbols = frame + duration, 0 if duration else symbols
    return emissions


def window(trellis: Trellis, greedy: Sequence[Emission], tokens: range) -> tuple[Prefix, range]:
    """Return the prefix and the frames from which to search for other tokens in place of some of the greedy ones.

    The frames start just after that of the token before, so that a word that greedy decoding jumped has room.
    """
    stop = len(trellis.vectors)
    if tokens.stop < len(greedy):
        stop = max(greedy[tokens.stop].frame, greedy[tokens.stop - 1].frame + 1)
    if not tokens.start:
        return trellis.root, range(stop)
    before = greedy[tokens.start - 1]
    return before.prefix, range(min(before.frame + min(1, before.duration), stop), stop)
