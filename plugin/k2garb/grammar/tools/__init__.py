"""Tools for the writer of a grammar."""
