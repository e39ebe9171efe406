"""From written text to spoken words: numbers, abbreviations and transcribers' marks."""
