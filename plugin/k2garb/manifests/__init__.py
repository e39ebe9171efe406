"""Lhotse manifests, JSON Lines and users' tables, read and written without importing Lhotse."""
