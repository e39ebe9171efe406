"""Lhotse manifests and JSON Lines, read and written without importing Lhotse."""
