"""Folders in Hugging Face's format, of tiny networks with random weights."""

import json

import numpy as np
import torch

from tests.builders import character_model, subword_model

LETTERS, PIECES = character_model().tokens, subword_model().tokens
SIZES = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}


def utterances(*sizes):
    rng = np.random.default_rng(0)
    return [
        (rng.normal(0, 0.1, size) * rng.uniform(0, 1, size // 800 + 1).repeat(800)[:size]).astype("f4")
        for size in sizes
    ]


def saved(folder, network, extractor, tokens=LETTERS):
    network.save_pretrained(folder)
    extractor.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({symbol: i for i, symbol in enumerate(tokens.symbols)}))
    return network.float().eval(), extractor


def parakeet(folder, seed=0):
    from transformers import ParakeetCTCConfig, ParakeetFeatureExtractor, ParakeetForCTC

    torch.manual_seed(seed)
    encoder = {**SIZES, "subsampling_conv_channels": 8, "initializer_range": 0.15}
    config = ParakeetCTCConfig(
        vocab_size=len(PIECES), pad_token_id=PIECES.blank, encoder_config=encoder, initializer_range=0.15
    )
    network = ParakeetForCTC(config)
    for name, values in network.state_dict().items():  # Or a bias or a moment that is left out would not show.
        if name.endswith(("bias", "running_mean", "running_var")):
            values += 0.2 * torch.rand_like(values)
    return saved(folder, network, ParakeetFeatureExtractor(), PIECES)


def wav2vec2(folder, **options):
    from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2ForCTC

    torch.manual_seed(0)
    config = Wav2Vec2Config(vocab_size=len(LETTERS), conv_dim=[4] * 7, initializer_range=0.15, **SIZES, **options)
    return saved(folder, Wav2Vec2ForCTC(config), Wav2Vec2FeatureExtractor())


def through_transformers(network, extractor, samples):
    with torch.no_grad():
        return network(**extractor(samples, sampling_rate=16000, return_tensors="pt")).logits[0].log_softmax(-1).numpy()
