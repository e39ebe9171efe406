"""Running a model that needs whole utterances on live audio.

This is buffered inference. Once a second the model *scans* the last two seconds, to find speech and to give partial
results. When the speaker seems to stop, it runs on the whole turn, so that the result is ready before the pause is
over. If the pause is not silent, one short scan then checks that nothing was said in it. All of this goes by the
audio's own clock.

Without scans, the model waits for the speaker to stop, so that most turns cost one pass. The voice detector then
rests too, while the background is steady.
"""

import math
from collections.abc import Callable, Iterator

import numpy as np

from k2garb.acoustic import AcousticModel, TransducerModel
from k2garb.acoustic.frontend.vad import POSSIBLE
from k2garb.arrays import Array, to_numpy
from k2garb.audio.samples import array_samples
from k2garb.batching import run_prepared
from k2garb.live.endpointer import Endpointer
from k2garb.live.levels import WINDOW, Meter
from k2garb.live.ring_buffer import RingBuffer
from k2garb.live.voices import NoiseGate
from k2garb.result import Seconds

_TICK: Seconds = 0.04
_HOP: Seconds = 1.0  # Between scans, and of earlier audio in one.
_EDGE: Seconds = 0.24  # The model may miss what is said in the last of its input.
_AFTER: Seconds = 0.08  # A pass that ends so long after its last token has all of that word.
_LULL: Seconds = 0.3  # A sign that the speaker has stopped: so long without loud sound...
_NO_TOKENS: Seconds = 0.4  # ...or so long without a token.
_FADE: Seconds = 0.5  # Without scans, a pass waits up to so long for the sound to die away, which saves a second one.
_UNSCANNED: Seconds = 8.0  # Sound with no lull is scanned after so long all the same.
_MARGIN: Seconds = 0.4  # Of silence before a turn's first sound.
_ALLOWANCE = 2  # For passes over turns that have not ended: seconds of the model's input for each second of audio...
_MOST_SAVED: Seconds = 12.0  # ...which can be saved up to this.


class BufferedModel:
    """Writes log-probs for audio into an :class:`Endpointer`, and revises them. Its times are frames."""

    def __init__(self, model: AcousticModel, sampling_rate: int, turns: Endpointer, scans: bool = True) -> None:
        self._scans = scans
        self._model, self._rate, self._turns, self._frames = model, sampling_rate, turns, turns.frames
        self._tick = turns.frames(_TICK)
        self._meter = Meter(sampling_rate, self._tick * model.frame_shift)
        self._gate = None if model.exact else NoiseGate(sampling_rate, self._tick * model.frame_shift)
        self._samples, self._audible, self._loud = RingBuffer(np.float32), RingBuffer(bool), RingBuffer(bool)
        self._voice = RingBuffer(np.float32)
        self._now = self._last_loud = self._last_rise = self._pass_end = 0
        self._last_audible = -turns.frames(_EDGE)
        self._allowance = turns.frames(_MOST_SAVED)
        self.whole_pass_end = 0
        """Where the model's last pass over a whole turn ended."""

    @property
    def time(self) -> Seconds:
        return self._samples.end / self._rate

    def feed(self, samples: Array, deadline: Callable[[], float]) -> Iterator[None]:
        """Take mono samples, and yield whenever there are new frames.

        :param deadline: gives the frame at which the turn will end, if nothing more is said.
        """
        while len(samples):
            wanted = self._sample(self._now + self._tick) - self._samples.end
            self._samples.write(samples[:wanted])
            if len(samples) < wanted:
                return
            samples, before = samples[wanted:], (self._turns.speech.end, self._pass_end)
            self._measure(self._tick)
            self._decide(deadline())
            if (self._turns.speech.end, self._pass_end) != before:
                yield

    def has_new_sound(self) -> bool:
        """Whether there is sound that the model has not yet been run on."""
        return self._last_audible > self._pass_end - self._frames(_EDGE)

    def is_settled(self) -> bool:
        """Whether all of the turn's speech comes from one pass of the model."""
        span = self._turns.span()
        return span is None or self.whole_pass_end >= min(span[1] + self._frames(_AFTER), self._now)

    def settle(self) -> bool:
        """Run the model on the whole turn, unless that is done. Return whether the frames have changed."""
        if self.is_settled():
            return False
        self._run_whole_turn()
        return True

    def finish(self) -> None:
        """Run the model on what is left of the audio."""
        if left := self._samples.end - self._sample(self._now):
            self._measure(math.ceil(left / self._rate / self._model.frame_shift))
        if self.has_new_sound() or not self._pass_end:
            self._run_whole_turn()
        else:
            self._write_background()

    def next_turn(self, end: int, overlap: int) -> None:
        """Let the next turn start up to ``overlap`` before ``end``, where its first sound may have passed for pause."""
        self._turns.forget(end - min(overlap, self._frames(_MARGIN)))
        self.whole_pass_end = 0

    def _measure(self, frames: int) -> None:
        self._now += frames
        window = self._samples[self._samples.end - round(WINDOW * self._rate) :]
        audible, loud = self._meter(window)
        self._last_rise = self._now if audible else self._last_rise
        is_steady = not self._scans and self._now - self._last_rise > self._frames(_HOP)
        voice, is_noise = self._gate(window, is_steady) if self._gate else (0.0, False)
        if is_noise:
            audible = loud = False
        # At first there is no background to compare with. Without scans, only a voice there is worth a pass of its own.
        is_start = self._now <= self._frames(_LULL)
        self._audible.write([audible or is_start] * frames)
        audible = audible or (is_start and (self._scans or not self._gate or voice > POSSIBLE))
        self._voice.write([voice] * frames)
        self._loud.write([loud] * frames)
        self._last_audible = self._now if audible else self._last_audible
        self._last_loud = self._now if loud else self._last_loud
        self._allowance = min(self._allowance + _ALLOWANCE * frames, self._frames(_MOST_SAVED))
        start = self._turns.speech.start
        for track in (self._audible, self._loud, self._voice):
            track.forget(start)
        self._samples.forget(self._sample(start - self._frames(WINDOW)))

    def _decide(self, deadline: float) -> None:
        """Run the model if it is time to."""
        now, known, span, frames = self._now, self._turns.speech.end, self._turns.span(), self._frames
        is_quiet, lull = now - self._last_audible >= frames(_LULL), now - self._last_loud
        if not self._scans and not is_quiet and lull < frames(_FADE) and now - known < frames(_UNSCANNED):
            return
        if not self._scans and self._last_loud > self._pass_end and lull >= frames(_LULL):
            has_stopped = True
        elif span is None:
            has_stopped = is_quiet and self.has_new_sound()
        else:
            has_stopped = not self.is_settled() and (lull >= frames(_LULL) or known - span[1] >= frames(_NO_TOKENS))
        if has_stopped and now - self.whole_pass_end >= frames(_LULL) and self._afford(now - self._turn_begin()):
            self._run_whole_turn()
        elif not self.has_new_sound():
            self._write_background()
        elif now >= deadline:
            if lull or now >= deadline + frames(_EDGE):  # A word may just be starting.
                self._scan(min(known - frames(WINDOW), now - frames(_HOP)))
        elif span and is_quiet and self._afford(frames(_HOP)):
            self._scan(min(known - frames(WINDOW), now - frames(_HOP)))
        elif now - known >= frames(_HOP) + (frames(_LULL) if span and lull else 0):
            self._scan(known - frames(_HOP))  # In a lull it waits, so as not to hold up the whole turn.

    def _write_background(self) -> None:
        frames = self._now - self._turns.speech.end
        self._turns.write(self._blank(frames), np.zeros(frames, bool))

    def _afford(self, frames: int) -> bool:
        if frames > self._allowance:
            return False
        self._allowance -= frames
        return True

    def _turn_begin(self) -> int:
        """Return where the turn's audio starts. A scan may have missed its first word."""
        speech = self._turns.speech
        first = (self._turns.span() or (speech.end,))[0]
        begin = max(speech.start, first - self._frames(_HOP))
        onset = begin + int(np.argmax(np.append(self._audible[begin:first], True)))
        return max(begin, onset - self._frames(_MARGIN))

    def _run_whole_turn(self) -> None:
        begin = self._turn_begin()
        self._run(self._model, begin, begin, is_whole=True)
        self.whole_pass_end = self._now

    def _scan(self, begin: int) -> None:
        begin = max(begin, self._turns.speech.start)
        self._run(self._model.hurried(), begin, max(begin, self._turns.speech.end - self._frames(_EDGE)))

    def _run(self, model: AcousticModel, begin: int, keep_from: int, is_whole: bool = False) -> None:
        """Run the model from ``begin`` until now, and keep its output from ``keep_from``.

        A token marks one instant of a word, so loud sound that runs on from it counts as speech too.
        """
        samples = array_samples(self._samples[self._sample(begin) :].copy(), self._rate, model.sampling_rate)
        pads = is_whole and not isinstance(model, TransducerModel)  # Its padding would stay among the frames.
        prepared = model.front_end.before(samples, self._voice[begin:] if self._gate else None, pads)
        log_probs = self._blank(self._now - begin)
        output = to_numpy(run_prepared(prepared, model))[: len(log_probs)]
        log_probs[: len(output)] = output
        speech, loud = self._turns.has_letter(log_probs), self._loud[begin:]
        for _ in range(self._frames(_EDGE)):
            beside = np.pad(speech, 1)
            speech |= loud & (beside[:-2] | beside[2:])
        self._turns.write(log_probs[keep_from - begin :], speech[keep_from - begin :], keep_from)
        self._pass_end = self._now

    def _blank(self, frames: int) -> Array:
        return self._model.front_end.silence(frames)

    def _sample(self, frame: int) -> int:
        return round(frame * self._model.frame_shift * self._rate)
