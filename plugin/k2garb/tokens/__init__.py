"""An acoustic model's tokens, and spelling words with them."""
