"""The sizes of a Parakeet encoder and of its features, read without torch."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

# transformers can build other variants, and is left to run them.
_FIXED = {
    "hidden_act": "silu",
    "subsampler_hidden_act": "relu",
    "subsampling_conv_kernel_size": 3,
    "subsampling_conv_stride": 2,
    "padding_side": "right",
}


@dataclass(frozen=True)
class Config:
    """The names and defaults are those of ``encoder_config`` and of the feature extractor's configuration."""

    hidden_size: int = 1024
    num_hidden_layers: int = 24
    num_attention_heads: int = 8
    subsampling_factor: int = 8
    scale_input: bool = True
    feature_size: int = 80
    sampling_rate: int = 16000
    hop_length: int = 160
    win_length: int = 400
    n_fft: int = 512
    preemphasis: float | None = 0.97

    @classmethod
    def read(cls, model: Mapping[str, Any], features: Mapping[str, Any]) -> "Config | None":
        """Return the sizes in a model's two configurations, or None if it is not a Parakeet of the usual form."""
        given = {**(model.get("encoder_config") or {}), **features}
        is_usual = all(given.get(key, value) == value for key, value in _FIXED.items())
        config = cls(**{field.name: given[field.name] for field in fields(cls) if field.name in given})
        shares_no_heads = given.get("num_key_value_heads") in (None, config.num_attention_heads)
        is_parakeet = str(model.get("model_type")).startswith("parakeet")
        return config if is_parakeet and is_usual and shares_no_heads else None

    def frames(self, samples: int) -> int:
        """Return how many frames the encoder gives for so many samples."""
        return -(-(samples // self.hop_length) // self.subsampling_factor)
