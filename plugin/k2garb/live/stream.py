"""Recognising turn after turn, as audio or log-probs arrive."""

import math
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from k2garb.acoustic import TransducerModel
from k2garb.acoustic.frontend.denoise import denoised
from k2garb.acoustic.transducer.frames import PADDING
from k2garb.arrays import Array, to_numpy
from k2garb.batching import run_prepared
from k2garb.decoding.transducer import TransducerDecoder
from k2garb.decoding.warm_up import warm_up_verifier
from k2garb.errors import K2garbError
from k2garb.gestures import Gesture, read_gestures
from k2garb.live.buffered_model import BufferedModel
from k2garb.live.chunks import Chunk, Chunks
from k2garb.live.continuation import is_complete
from k2garb.live.defaults import COMPLETE_PAUSE, LONGEST, NO_INPUT, PAUSE
from k2garb.live.endpointer import End, Endpointer
from k2garb.live.protocol import Lists, Recognizes
from k2garb.live.result import TurnResult
from k2garb.result import Seconds

_BLOCK: Seconds = 4.0  # Of a large chunk of log-probs, so much is taken at a time.
_BETWEEN_PARTIALS: Seconds = 0.2
_NEAR_A_CUT: Seconds = 0.6


class Stream:
    """One speaker's turns. Make it with :meth:`Recognizer.stream`, and use it from one thread at a time.

    :param sampling_rate: of the audio; by default, the model's.
    :param channels: that are interleaved in chunks of bytes.
    :param pause: seconds without speech that end a turn.
    :param complete_pause: those that do once the grammar allows no continuation; None ends no turn sooner.
    :param no_input: seconds of waiting for speech that give a ``no_speech`` result; None waits for ever.
    :param longest: seconds of speech after which a turn is cut.
    :param partials: whether to give results while a turn goes on.
    :param scans: whether the model runs while someone speaks. Without, most turns cost one pass of it, and partial
        results come only at pauses.
    :param id: turns are numbered from 0, after this name if there is one.
    """

    def __init__(
        self,
        recognizer: Recognizes,
        *,
        sampling_rate: int | None = None,
        channels: int = 1,
        state: str | None = None,
        lists: Lists | None = None,
        nbest: int | None = None,
        pause: Seconds = PAUSE,
        complete_pause: Seconds | None = COMPLETE_PAUSE,
        no_input: Seconds | None = NO_INPUT,
        longest: Seconds = LONGEST,
        partials: bool = True,
        scans: bool = True,
        id: str | None = None,
    ) -> None:
        self._nbest, self._partials, self._scans, self._id = nbest, partials, scans, id
        self._chunks = Chunks(recognizer.model, sampling_rate or recognizer.model.sampling_rate, channels)
        self._turns = Endpointer(recognizer.model, pause, complete_pause, no_input, longest)
        self._buffered: BufferedModel | None = None
        self._gestures: list[Gesture] = []
        self._padding: list[int] = []  # A transducer's frames of added silence, which take no time.
        self._dropout = -math.inf
        self._completes: dict[tuple[int, int], bool] = {}
        self._count, self._finished, self._began_abruptly = 0, False, False
        self._shown, self._shown_until = "", 0
        self.switch(recognizer, state, lists)

    @property
    def state(self) -> str | None:
        """The dialogue state. Setting it, or ``lists``, counts for the turn that has not yet ended."""
        return self._state

    @state.setter
    def state(self, state: str | None) -> None:
        self.switch(self._recognizer, state, self._lists)

    @property
    def lists(self) -> Lists | None:
        return self._lists

    @lists.setter
    def lists(self, lists: Lists | None) -> None:
        self.switch(self._recognizer, self._state, lists)

    @property
    def time(self) -> Seconds:
        """How much has been fed."""
        return self._buffered.time if self._buffered else self._seconds(self._turns.scores.end)

    @property
    def in_turn(self) -> bool:
        """Whether a turn is going on, or there is new sound that may start one."""
        return bool(self._turns.span() or (self._buffered and self._buffered.has_new_sound()))

    def switch(self, recognizer: Recognizes, state: str | None = None, lists: Lists | None = None) -> None:
        """Change the language, the state and the lists at once. The recogniser must have the same model."""
        # A bad name fails here. The context holds its graph, however many other streams have lists of their own.
        self._context = recognizer.in_context(state, lists)
        self._recognizer, self._state, self._lists = recognizer, state, lists
        self._completes.clear()

    def warm_up(self) -> None:
        """Load the model and run it once, so that the first turn is as quick as the others."""
        model = self._recognizer.model
        noise = np.random.default_rng(0).normal(0, 0.01, model.sampling_rate).astype(np.float32)
        self._context.recognize(to_numpy(run_prepared(model.front_end.before(noise), model)))
        warm_up_verifier(self._context)
        if isinstance(decoder := self._context.decoder(), TransducerDecoder):
            decoder.warm_up(self._context.settings)
        if not model.exact:  # Only a voice is denoised, and that imports much of SciPy.
            denoised(noise, model.sampling_rate)

    def add_gestures(self, gestures: Any) -> None:
        """Take gestures that are timed from the start of the stream. Each goes with the turn that ends next."""
        self._gestures += read_gestures(gestures)
        self._completes.clear()

    def mark_dropout(self) -> None:
        """Say that audio was lost after what has been fed. A command in that turn is rejected, as it may lack words."""
        self._dropout = self.time

    def feed(self, chunk: Chunk) -> list[TurnResult]:
        """Take samples, bytes of 16-bit PCM or ``(frames, columns)`` log-probs. Return the results that they bring."""
        return list(self._feed(chunk))

    def end_turn(self) -> list[TurnResult]:
        """End the turn now, as when a button is released, and return at least one result. The stream goes on."""
        return list(self._end_turn(self._count))

    def finish(self) -> list[TurnResult]:
        """End the input, and return its last results. A stream that has given none gives ``no_speech``."""
        return list(self._finish())

    def run(self, chunks: Iterable[Chunk]) -> Iterator[TurnResult]:
        """Feed all of the chunks and finish. A turn is not searched until the one before has been taken."""
        for chunk in chunks:
            yield from self._feed(chunk)
        yield from self._finish()

    def _feed(self, chunk: Chunk) -> Iterator[TurnResult]:
        if self._finished:
            raise K2garbError("The stream has finished", remedy="Make another")
        data, turns = self._chunks(chunk), self._turns
        if not len(data):
            return
        if self.time and (data.ndim == 1) != bool(self._buffered):
            raise K2garbError("A stream takes audio or log-probs, not both", remedy="Make one for each")
        if data.ndim == 1 and not self._buffered:
            self._buffered = BufferedModel(self._recognizer.model, self._chunks.sampling_rate, turns, self._scans)
        for _ in self._buffered.feed(data, self._deadline) if self._buffered else self._write(data):
            yield from self._ended()
        if self._partials:
            yield from self._partial()

    def _write(self, log_probs: Array) -> Iterator[None]:
        size = self._turns.frames(_BLOCK)
        if isinstance(self._recognizer.model, TransducerModel):
            self._padding += (self._turns.scores.end + np.flatnonzero(log_probs[:, -1] == PADDING)).tolist()
        for begin in range(0, len(log_probs), size):
            block = log_probs[begin : begin + size]
            self._turns.write(block, self._turns.has_letter(block))
            yield

    def _finish(self) -> Iterator[TurnResult]:
        if not self._finished:
            self._finished = True
            yield from self._end_turn(0)

    def _end_turn(self, earlier_results: int) -> Iterator[TurnResult]:
        """Yield the results of all that has been fed; ``no_speech`` if there are only so many earlier ones."""
        if self._buffered:
            self._buffered.finish()
            self._buffered.settle()
        yield from self._ended()
        if self._buffered:
            self._buffered.settle()
        if self._turns.span() or self._count == earlier_results:
            yield self._close(End(self._turns.scores.end, "end"))

    def _ended(self) -> Iterator[TurnResult]:
        while end := self._turns.next_end(self._is_complete):
            if end.by == "no_input" or not (self._buffered and self._buffered.settle()):
                yield self._close(end)
        if self._gestures:
            oldest = self._seconds(self._turns.scores.start)
            self._gestures = [gesture for gesture in self._gestures if gesture.end >= oldest]

    def _close(self, end: End) -> TurnResult:
        turns = self._turns
        if end.by == "no_input":
            since, until = self._seconds(turns.waiting_since), self._seconds(end.frame)
            result = TurnResult(self._name(), "no_speech", "no input", start=since, end=until, ended_by=end.by)
        else:
            result = self._search(end.frame, self._nbest)
            result.ended_by = end.by
            if result.commands and self._context.settings.reject and (reason := self._doubt(result, end)):
                result.withhold(reason)
            self._gestures = [gesture for gesture in self._gestures if gesture.start >= self._seconds(end.frame)]
            if self._buffered:
                self._buffered.next_turn(end.frame, (end.frame - (turns.span(end.frame) or (0, 0))[1]) // 2)
            else:
                turns.forget(end.frame)
        self._count, self._began_abruptly, turns.waiting_since = self._count + 1, end.abrupt, end.frame
        self._shown, self._completes = "", {}
        return result

    def _doubt(self, result: TurnResult, end: End) -> str | None:
        """Return why the turn may be only a part of what was said, if it may."""
        if self._dropout >= result.start - self._turns.pause * self._turns.frame_shift:
            return "dropout: some of the turn's audio was lost"
        at_start = self._began_abruptly and result.commands[0].start - result.start < _NEAR_A_CUT
        if at_start or (end.abrupt and result.end - result.commands[-1].end < _NEAR_A_CUT):
            return "cut short: the turn was too long, and the command may be part of more"
        return None

    def _partial(self) -> Iterator[TurnResult]:
        turns, span = self._turns, self._turns.span()
        if span and span[1] > self._shown_until <= turns.scores.end - turns.frames(_BETWEEN_PARTIALS):
            self._shown_until = turns.scores.end
            result = self._search(turns.scores.end)
            if result.transcript != self._shown:
                self._shown, result.partial = result.transcript, True
                result.withhold("the turn is not over")
                yield result

    def _deadline(self) -> float:
        turns, span = self._turns, self._turns.span()
        return span[1] + (turns.complete_pause if self._is_complete(span[1]) else turns.pause) if span else math.inf

    def _is_complete(self, stop: int) -> bool:
        if self._buffered and not self._buffered.is_settled():
            return False
        key = stop, self._buffered.whole_pass_end if self._buffered else 0
        if key not in self._completes:
            end = stop + self._turns.complete_pause
            language = self._context.language(pen=bool(self._gestures_before(end)))
            self._completes[key] = not language.is_ngram and is_complete(self._search(end), language)
        return self._completes[key]

    def _search(self, end: int, nbest: int | None = None) -> TurnResult:
        """Recognise the turn's frames before ``end``, just as offline."""
        begin, log_probs = self._turns.turn(end)
        offset, span = self._seconds(begin), self._turns.span(end) or (begin, end)
        gestures = [gesture.shifted(-offset) for gesture in self._gestures_before(end) if gesture.end >= offset]
        result = self._context.recognize(log_probs, gestures, nbest)
        return TurnResult.of(result, offset, id=self._name(), start=self._seconds(span[0]), end=self._seconds(span[1]))

    def _gestures_before(self, end: int) -> list[Gesture]:
        return [gesture for gesture in self._gestures if gesture.start < self._seconds(end)]

    def _name(self) -> str:
        return f"{self._id}-{self._count:04d}" if self._id else str(self._count)

    def _seconds(self, frame: int) -> Seconds:
        return round((frame - bisect_left(self._padding, frame)) * self._turns.frame_shift, 3)
