"""Estimating language models from text and from grammars."""
