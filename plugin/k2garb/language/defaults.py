"""The default weights of each kind of language, as changes to those of :class:`~k2garb.settings.Settings`.

In order, a decoder takes the defaults of ``Settings``, those here, the build's, those tuned for its acoustic model,
and its own.
"""

GRAMMAR_SUBWORD = {"word_bonus": 1.5, "command_penalty": 3.5}
"""A strict grammar, with a model whose tokens are subwords.

A word of one token is dropped whole, where letters would leave a trace. A command's first word gains nothing.
"""

NGRAM = {
    "multiple_commands": False,
    "lm_scale": 1.25,
    "word_bonus": 2.5,
    "blank_penalty": 1.5,
    "separator_penalty": 8.0,
}
"""An n-gram reads a whole turn as one sentence, and the parser then finds the commands in it.

Unlike a grammar it may drop a word to save its cost, or spell one word as several short ones, or fill a
pause with a short word if blanks are costly.
"""

NGRAM_SUBWORD = {"lm_scale": 0.7, "word_bonus": 2.0}
"""A word in subwords has few frames of acoustic evidence, so a heavier n-gram deletes clearly spoken words."""

IMPORTED_G = {"multiple_commands": False}
"""A finished G says for itself whether sentences may follow each other."""

PRESET = {"garbage": False, "reject": False}
"""The systems of ten Bosch's paper have only the garbage that their n-gram was trained with, and reject nothing."""
