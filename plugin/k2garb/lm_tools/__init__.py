"""What the ``k2garb lm`` commands do with a stored language or an ARPA file."""
