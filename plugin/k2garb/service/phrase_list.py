"""The language of a Vosk client's phrase list."""

from collections.abc import Sequence

from k2garb.errors import K2garbError, Place
from k2garb.grammar import Grammar
from k2garb.grammar.tree import Choice, Repeat, Rule, Token, Tree
from k2garb.language.language import Language
from k2garb.text.spoken import spoken_words

UNKNOWN = "[unk]"
"""Vosk's word for other speech."""


def phrase_language(phrases: Sequence[str], served: Language) -> Language:
    """Return the language of one phrase, or of their words in any order, with the served locale and lexicon.

    Vosk makes a bigram of the list, so clients send a bag of digits as one phrase. No grammar reader sees the text,
    so nothing in it can name a rule or a file.
    """
    locale = served.locale
    written = [
        [word for word in phrase.split() if word != UNKNOWN and spoken_words(word, locale)] for phrase in phrases
    ]
    sentences = dict.fromkeys(" ".join(words) for words in written if words)
    if not sentences:
        raise K2garbError("The phrase list has no words", remedy='Write it like ["yes", "no thanks"]')
    vocabulary = dict.fromkeys(word for words in written for word in words)
    body = Choice((Choice(tuple(map(Token, sentences))), Repeat(Choice(tuple(map(Token, vocabulary))), 1, None)))
    tree = Tree({"main": Rule("main", body, Place("phrase_list"), language=locale)}, ["main"], locale=locale)
    return Language.from_grammar(Grammar(tree), served.lexicon)
