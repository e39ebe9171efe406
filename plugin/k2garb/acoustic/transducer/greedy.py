"""Greedy decoding: what a transducer outputs with no language."""

from typing import NamedTuple

from k2garb.acoustic.transducer.joint import Joint, Prefix, Request, Search, Trellis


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


def greedy_search(trellis: Trellis, joint: Joint) -> Search[list[Emission]]:
    """Take the likeliest token and duration at each step."""
    emissions: list[Emission] = []
    prefix, frame, symbols, log_prob = trellis.root, 0, 0, 0.0
    while frame < len(trellis.vectors):
        (row,) = yield Request(trellis, [prefix], frame)
        token = int(row.tokens.argmax())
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
