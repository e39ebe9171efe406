"""The stored language: all that recognition needs apart from the acoustic model."""
