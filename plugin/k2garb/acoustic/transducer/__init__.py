"""Transducers, RNN-T and TDT: an encoder, whose frames stand in for log-probs, a predictor and a joiner."""
