import numpy as np
import pytest
import soundfile


@pytest.fixture
def tone(tmp_path, monkeypatch):
    """Work in a folder that holds ``d1.wav``, ten seconds long, and return its samples."""
    monkeypatch.chdir(tmp_path)
    samples = (8000 * np.sin(np.arange(160_000) / 12)).astype("<i2")
    soundfile.write("d1.wav", samples, 16_000)
    return samples
