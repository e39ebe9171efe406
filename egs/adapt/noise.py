"""Training noise: scenes mixed from coloured noise, babble, recorded sounds and synthetic knocks."""

import numpy as np

RATE = 16000
SCENE = 5 * RATE


def scene(speech: list[np.ndarray], sounds: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Return five seconds of all four kinds of noise, each at a random level within 20 dB."""
    parts = [coloured(rng), babble(speech, rng), filtered(excerpt(sounds, rng), rng), knocks(rng)]
    mixed = sum(levelled(part) * 10 ** (rng.uniform(-20, 0) / 20) for part in parts)
    return levelled(mixed)


def coloured(rng: np.random.Generator) -> np.ndarray:
    """Steady noise, between white and brown."""
    return filtered(rng.normal(size=SCENE), rng, slope=rng.uniform(-6, 0))


def babble(speech: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    return filtered(sum(levelled(excerpt(speech, rng)) for _ in range(rng.integers(4, 9))), rng)


def knocks(rng: np.random.Generator) -> np.ndarray:
    """A few bursts of noise and damped tones."""
    samples, time = np.zeros(SCENE + RATE // 2), np.arange(RATE // 2) / RATE
    for start in rng.integers(SCENE, size=rng.integers(3, 25)):
        tones = np.sin(2 * np.pi * rng.uniform(200, 7000, (4, 1)) * time).sum(0)
        burst = filtered(rng.normal(size=len(time)), rng)
        sound = (rng.random() * levelled(tones) + levelled(burst)) * np.exp(-time / rng.uniform(0.005, 0.1))
        samples[start : start + len(time)] += sound * 10 ** (rng.uniform(-20, 0) / 20)
    return samples[:SCENE]


def excerpt(clips: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Return a random clip, looped from a random place, a little faster or slower."""
    clip = clips[rng.integers(len(clips))]
    places = (rng.integers(len(clip)) + np.arange(SCENE) * rng.uniform(0.8, 1.2)) % len(clip)
    return np.interp(places, np.arange(len(clip)), clip)


def filtered(samples: np.ndarray, rng: np.random.Generator, slope: float = 0.0) -> np.ndarray:
    """Apply a random equaliser, tilted by ``slope`` decibels an octave from 60 Hz up."""
    octaves = np.log2(np.maximum(np.fft.rfftfreq(len(samples), 1 / RATE), 60) / 60)
    gain = slope * octaves + np.interp(octaves, np.arange(8), rng.normal(0, 5, 8))
    return np.fft.irfft(np.fft.rfft(samples) * 10 ** (gain / 20), len(samples))


def levelled(samples: np.ndarray) -> np.ndarray:
    return samples / max(samples.std(), 1e-9)
