"""Lhotse manifests: reading them, and making them from corpora."""
