"""From a sentence of a grammar to its intent and slots."""
