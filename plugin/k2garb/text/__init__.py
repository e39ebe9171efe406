"""Written text, spoken words and a model's tokens."""
