"""From a transducer's frames to the hypothesis that the verifier takes."""

from k2garb.decoding.transducer.decoder import TransducerDecoder

__all__ = ["TransducerDecoder"]
