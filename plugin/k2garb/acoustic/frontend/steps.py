"""The one front end: what a network gets of a recording, and how its output is put back together."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from k2garb.acoustic.frontend import vad
from k2garb.acoustic.frontend.ctc_frames import certain_blank, restored
from k2garb.acoustic.frontend.denoise import denoised
from k2garb.acoustic.frontend.prepared import Matrix, Prepared, Window
from k2garb.arrays import Array, array_library
from k2garb.audio.samples import array_samples
from k2garb.result import Seconds

VERSION = 3
"""Part of a model's fingerprint. Raise it with any change to what the network gets."""

_SHORTEST: Seconds = 0.05
_SILENCE = 1e-4  # Peak to peak: about three steps of 16-bit audio.
_WINDOW: Seconds = 32.0
_CONTEXT: Seconds = 4.0
_FAINT = 0.01  # A lower peak is raised to this, or it would sink under the floor of a model's log spectra.
_SMOOTHING: Seconds = 0.08
_MARGIN: Seconds = 0.32  # Kept on each side of any sound.
_SHORT: Seconds = 3.0
_TIGHT: Seconds = 0.16  # A short recording with less than this before or after its speech gets a margin of silence.
_ABOVE_FLOOR = 4.0  # An energy ratio: 6 dB.


@dataclass(frozen=True)
class FrontEnd:
    """Two steps around a network, which any thread or process may run. Only :meth:`after` assumes CTC.

    :param exact: leave the samples as they are. Long audio is still cut into windows.
    :param reads_spectra: a network that reads samples, as wav2vec2 does, gains nothing from less noise, and is a
        little less accurate without its quiet pauses.
    """

    frame_shift: Seconds
    sampling_rate: int
    columns: int
    blank: int
    exact: bool = False
    reads_spectra: bool = True
    denoises: bool = True

    def before(self, samples: Array, voice: Array | None = None, pads: bool = True) -> Prepared:
        """Return the network's inputs for mono float32 samples. Digital silence, where models find words, gives none.

        Attention costs the square of the length, so long audio is cut into windows that overlap.

        :param voice: each frame's probability of a voice, if a live stream has already run the detector.
        :param pads: whether to put silence around a short recording that is tightly cut.
        """
        if len(samples) < _SHORTEST * self.sampling_rate or np.ptp(samples) < _SILENCE:
            return Prepared([], [])
        size, context = self._frames(_WINDOW), self._frames(_CONTEXT)
        if len(samples) <= (size + 2 * context) * self._hop:
            piece, window = self._prepare(samples, voice, pads)
            return Prepared([piece], [window])
        prepared = Prepared([], [])
        for frame in range(0, len(samples) // self._hop, size):
            begin, end = max(0, frame - context), frame + size + context
            stretch = samples[begin * self._hop : end * self._hop]
            piece, window = self._prepare(stretch, None if voice is None else voice[begin:end], pads=False)
            prepared.pieces.append(piece)
            prepared.windows.append(replace(window, own=(frame - begin, frame - begin + size)))
        return prepared

    def after(self, prepared: Prepared, outputs: Sequence[Matrix]) -> Matrix:
        """Return the recording's log-probs, from the network's output for each of the prepared pieces."""
        parts = [restored(output, window, self.blank) for output, window in zip(outputs, prepared.windows, strict=True)]
        if len(parts) > 1:
            return array_library(parts[0]).concatenate(parts)
        return parts[0] if parts else self.silence(0)

    def silence(self, frames: int) -> Array:
        """Return frames that hold no speech."""
        return certain_blank(frames, self.columns, self.blank)

    def _prepare(self, samples: Array, voice: Array | None, pads: bool) -> tuple[Array, Window]:
        """Give speech its margins: leave out what lies beyond them, and add them where a short recording has none.

        In a noisy recording, a pause is where there is no voice. In a quiet one, it is both near the noise floor and
        far below the peak, so faint speech beside a loud noise is kept. If all seems pause, all is kept.
        """
        whole, margin = Window(len(samples) // self._hop), self._frames(_MARGIN)
        if self.exact:
            return samples, whole
        samples = samples * np.float32(max(1, _FAINT / np.abs(samples).max(initial=1e-9)))
        energy = self._energy(samples)
        is_noisy, loud = vad.is_noisy(energy), energy > energy.max() / vad.QUIET
        if is_noisy:
            sound = self._voiced(samples, len(energy), voice)
        else:
            sound = loud | (energy > np.percentile(energy, 10) * _ABOVE_FLOOR)
        if pads and self._is_tightly_cut(sound if is_noisy and sound.any() else loud):
            # A constant offset would end in a click.
            return np.pad(samples - samples.mean(), margin * self._hop), replace(whole, padding=(margin, margin))
        if not (is_noisy or self.reads_spectra) or not sound.any():
            return samples, whole
        # With too little pause, speech would pass for the noise.
        if is_noisy and self.denoises and self.reads_spectra and (~sound).sum() >= margin:
            samples = denoised(samples, self.sampling_rate)
        kept = vad.moving_mean(sound, margin) > 0
        if kept.all():
            return samples, whole
        return samples[np.repeat(kept, self._hop)[: len(samples)]], replace(whole, kept=np.flatnonzero(kept))

    def _is_tightly_cut(self, speech: Array) -> bool:
        edge = max(1, self._frames(_TIGHT))
        return len(speech) <= self._frames(_SHORT) and bool(speech[:edge].any() or speech[-edge:].any())

    def _energy(self, samples: Array) -> Array:
        frames = np.pad(samples, (0, -len(samples) % self._hop), "symmetric").reshape(-1, self._hop)
        return vad.moving_mean(frames.var(axis=1, dtype=np.float64), int(_SMOOTHING / self.frame_shift) // 2)

    def _voiced(self, samples: Array, frames: int, voice: Array | None) -> Array:
        step = self.frame_shift
        if voice is None:
            samples = array_samples(samples - samples.mean(), self.sampling_rate, vad.SAMPLING_RATE)
            voice, step = vad.VoiceDetector()(samples, float(np.abs(samples).max())), vad.STEP
        times = (np.arange(frames) + 0.5) * self.frame_shift
        return vad.is_voiced(voice, step).take((times / step).astype(int), mode="clip")

    @property
    def _hop(self) -> int:
        return round(self.frame_shift * self.sampling_rate)

    def _frames(self, seconds: Seconds) -> int:
        return round(seconds / self.frame_shift)
