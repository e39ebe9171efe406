"""Parakeet's log-mel features, for a batch on any device."""

import numpy as np
import torch
from torch import Tensor

from k2garb.acoustic.parakeet.config import Config
from k2garb.arrays import Array

_LEAST_POWER = 2**-24
_LEAST_DEVIATION = 1e-5

# Slaney's mel scale is linear up to a knee, and logarithmic above it.
_KNEE_HERTZ, _KNEE_MELS = 1000.0, 15.0
_LOG_STEP = np.log(6.4) / 27


class LogMel:
    """Each band has a mean of 0 and a variance of 1 over its own utterance, and padding is 0."""

    def __init__(self, config: Config, device: torch.device) -> None:
        self._config = config
        self._window = torch.hann_window(config.win_length, periodic=False, device=device)
        self._filters = torch.from_numpy(_mel_filters(config)).to(device)

    def __call__(self, samples: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Map padded ``(batch, samples)`` audio to ``(batch, frames, bands)`` features and each one's frames."""
        config = self._config
        if config.preemphasis is not None:
            samples = torch.cat([samples[:, :1], samples[:, 1:] - config.preemphasis * samples[:, :-1]], 1)
            samples = samples * within(lengths, samples.shape[1])
        sizes = config.n_fft, config.hop_length, config.win_length
        spectra = torch.stft(samples, *sizes, self._window, pad_mode="constant", return_complex=True)
        magnitudes = torch.view_as_real(spectra).square().sum(-1).sqrt()
        features = (self._filters @ magnitudes.square() + _LEAST_POWER).log().transpose(1, 2)
        lengths = lengths // config.hop_length
        mask, count = within(lengths, features.shape[1])[..., None], lengths[:, None, None]
        centred = (features - (features * mask).sum(1, keepdim=True) / count) * mask
        deviation = (centred.square().sum(1, keepdim=True) / (count - 1)).sqrt()
        return centred / (deviation + _LEAST_DEVIATION), lengths


def within(lengths: Tensor, size: int) -> Tensor:
    """Return the ``(batch, size)`` mask of what is not padding."""
    return torch.arange(size, device=lengths.device) < lengths[:, None]


def _mel_filters(config: Config) -> Array:
    """Return ``(bands, frequencies)`` triangles of equal area, from 0 to half the sampling rate."""
    top = config.sampling_rate / 2
    mels = np.linspace(0, _KNEE_MELS + np.log(top / _KNEE_HERTZ) / _LOG_STEP, config.feature_size + 2)
    corners = _KNEE_HERTZ * np.where(mels < _KNEE_MELS, mels / _KNEE_MELS, np.exp(_LOG_STEP * (mels - _KNEE_MELS)))
    hertz = np.linspace(0, top, config.n_fft // 2 + 1)
    triangles = [np.interp(hertz, corners[band : band + 3], (0, 1, 0)) for band in range(config.feature_size)]
    return np.array(np.array(triangles, np.float32) * (2 / (corners[2:] - corners[:-2]))[:, None], np.float32)
