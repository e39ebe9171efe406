"""From words to an intent and slots, for sentences inside the grammar and outside it."""
