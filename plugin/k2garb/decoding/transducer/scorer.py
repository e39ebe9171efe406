"""A transducer's likelihoods of other words in place of some of the greedy ones."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from k2garb.acoustic.transducer.greedy import Emission, window
from k2garb.acoustic.transducer.joint import Joint, Prefix, Trellis
from k2garb.decoding.hypothesis import Family, Mismatch
from k2garb.decoding.transducer.timing import WrittenWord
from k2garb.errors import K2garbError
from k2garb.search.transducer.beam import Beam, BeamSearch, Found
from k2garb.search.transducer.reader import Reader

_GREEDY = Beam(width=2, threshold=4.0, lookahead=1.0)
_FORCED = Beam(width=3, threshold=25.0, lookahead=1.0)


@dataclass(slots=True)
class TransducerScorer:
    """The :class:`~k2garb.decoding.hypothesis.AcousticScorer` of one utterance's frames.

    :param reader_of: gives a reader of exactly one sentence.
    :param spoken: the greedy words, and ``sources`` the position in ``written`` of each.
    """

    trellis: Trellis
    joint: Joint
    reader_of: Callable[[Sequence[str]], Reader]
    emissions: Sequence[Emission]
    written: Sequence[WrittenWord]
    spoken: Sequence[str]
    sources: Sequence[int]
    _known: dict[tuple[range, tuple[str, ...]], list[Found]] = field(default_factory=dict)

    @property
    def family(self) -> Family:
        return "transducers"

    def mismatch(self, first: int, stop: int, words: Sequence[str]) -> Mismatch:
        """Each reading is searched for in any of its written forms, with the greedy word after it as its context."""
        spoken, sources = self.spoken, self.sources
        begin = sources.index(sources[first]) if first < len(spoken) else first
        end = stop + 1 if stop < len(spoken) else stop
        while 0 < end < len(spoken) and sources[end] == sources[end - 1]:
            end += 1
        tokens = (self.written[sources[at]].first if at < len(spoken) else len(self.emissions) for at in (begin, end))
        prefix, frames = window(self.trellis, self.emissions, range(*tokens))
        other = self._paths(prefix, frames, (*spoken[begin:first], *words, *spoken[stop:end]), _FORCED)
        greedy = other and self._paths(prefix, frames, tuple(spoken[begin:end]), _GREEDY)
        if not greedy:
            return Mismatch(math.inf, math.inf)
        return Mismatch(_total(greedy) - _total(other), max(other, key=lambda found: found.log_prob).peak)

    def _paths(self, prefix: Prefix, frames: range, sentence: tuple[str, ...], beam: Beam) -> list[Found]:
        if (frames, sentence) not in self._known:
            try:
                reader = self.reader_of(sentence)
            except K2garbError:  # A reading has a letter that the model lacks.
                return []
            search = BeamSearch(self.trellis, self.joint, reader, beam).run(prefix, frames)
            (self._known[frames, sentence],) = self.joint.run([search])
        return self._known[frames, sentence]


def _total(paths: Sequence[Found]) -> float:
    return float(np.logaddexp.reduce([found.log_prob for found in paths]))
