"""From a user's files to a stored language."""
