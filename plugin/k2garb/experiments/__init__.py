"""Tuning, and comparisons of systems."""
