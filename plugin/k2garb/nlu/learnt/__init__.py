"""The built-in parser: an intent classifier and a slot tagger, learnt from labelled turns and from the grammar."""
