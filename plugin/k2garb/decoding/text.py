"""Understanding typed text, or another recogniser's output, by the same decision as speech."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from k2garb.decoding.decision import decide
from k2garb.decoding.hypothesis import GreedyWord, Hypothesis, PathWord
from k2garb.decoding.turn import TurnContext
from k2garb.errors import K2garbError
from k2garb.grammar import Grammar
from k2garb.language.language import Language
from k2garb.locales.writing import find_writing
from k2garb.result import Command, Result, Word
from k2garb.settings import Settings
from k2garb.text.abbreviations import ABBREVIATIONS
from k2garb.text.compounds import regroup
from k2garb.text.spoken import numerals_said_as_one, spoken_words, written_tokens

MAX_CHARACTERS = 10_000

_STOPS = ".!?…。"
_INITIALS = re.compile(r"([^\W\d]\.)+")
_ELLIPSIS = re.compile(r"(…|(^|[ .])\.)$")
_MAX_EDGE_TOKENS = 12  # Of a request's carrier or a courtesy, around a sentence of the grammar.
_WORD_TIME, _STOP_TIME = 1.0, 2.0  # Words and full stops stand in for times and pauses.


class _Sentence(NamedTuple):
    """:param breaks_off: whether it ends in an ellipsis or a stop on its own, so that side talk may follow."""

    words: list[str]
    breaks_off: bool = False


def parse_text(language: Language, text: str, settings: Settings, id: str = "0") -> Result:
    """Return the result of one turn's text. The end of a sentence counts as a pause, and all times are 0."""
    if not isinstance(text, str):
        raise K2garbError(f"The text is of the type {type(text).__name__}", remedy="Give one turn's text as a str")
    if len(text) > MAX_CHARACTERS:
        raise K2garbError(f"The text has over {MAX_CHARACTERS:,} characters", remedy="Give one turn at a time")
    settings = settings.updated({"phrase_pause": _WORD_TIME})

    def understand(sentences: Sequence[_Sentence]) -> Result:
        greedy = _timed(sentences)
        hypothesis = Hypothesis([PathWord(word.text, word.start, word.end) for word in greedy], greedy)
        return decide(id, TurnContext(hypothesis, language, settings, text))

    sentences = _sentences(text, language)
    result = understand(sentences)
    if result.status == "accepted" and (joined := _with_afterthoughts(sentences, result.commands)) != sentences:
        result = understand(joined)
    if settings.reject and (numerals := _merged_numerals(text, result.commands, language.locale)):
        result.withhold(f"extra words: {numerals[0]} and {numerals[1]} may be two numbers or one")
        result.confidence = 0.0
    timed: list[Word | Command] = [*result.words, *(result.candidate or result).commands]
    for word_or_command in timed:
        word_or_command.start = word_or_command.end = 0.0
    return result


def _merged_numerals(text: str, commands: Sequence[Command], locale: str) -> tuple[int, int] | None:
    """Return two numerals, such as "20 5", that were read as one number, unless the commands have both."""
    values = " ".join(str(value) for command in commands for value in command.slots.values())
    numbers = set(re.findall(r"\d+", values))
    pairs = numerals_said_as_one(text, locale) if commands else []
    return next((pair for pair in pairs if not numbers.issuperset(map(str, pair))), None)


def _timed(sentences: Sequence[_Sentence]) -> list[GreedyWord]:
    greedy, clock = [], 0.0
    for sentence in sentences:
        for word in sentence.words:
            greedy.append(GreedyWord(word, clock, clock + _WORD_TIME))
            clock += _WORD_TIME
        clock += _STOP_TIME
    return greedy


def _with_afterthoughts(sentences: Sequence[_Sentence], commands: Sequence[Command]) -> list[_Sentence]:
    """Join to a command the sentences after it that hold none: "Delete the photos. Just the old ones." """
    joined: list[_Sentence] = []
    start, is_open = 0.0, False
    for sentence in sentences:
        end = start + len(sentence.words) * _WORD_TIME
        has_command = any(command.start < end and start < command.end for command in commands)
        if is_open and not has_command:
            joined[-1] = sentence._replace(words=[*joined[-1].words, *sentence.words])
        else:
            joined.append(sentence)
        start, is_open = end + _STOP_TIME, (is_open or has_command) and not sentence.breaks_off
    return joined


def _sentences(text: str, language: Language) -> list[_Sentence]:
    """A full stop may also end an abbreviation, so text that the grammar's own words match is one sentence."""
    grammar = language.grammar
    if grammar and grammar.match_text(text) and all(word in grammar.words for word in grammar.reading(text)):
        return [_Sentence(grammar.reading(text))]
    written = _split(text, language.locale)
    return [_Sentence(_reading(each, grammar, language.locale), bool(_ELLIPSIS.search(each))) for each in written]


def _split(text: str, locale: str) -> Iterator[str]:
    """Cut at the end of each line and sentence. An abbreviation ends none, and the next starts with a capital."""
    has_capitals = text != text.lower()
    for line in text.splitlines():
        sentence: list[str] = []
        for token, following in pairwise([*line.split(), ""]):
            sentence.append(token)
            is_short_form = _is_abbreviation(token.lower().rstrip("."), locale) or _INITIALS.fullmatch(token)
            goes_on = following[:1].isdigit() or (has_capitals and following[:1].islower())
            if not following or (token[-1] in _STOPS and not (token[-1] == "." and is_short_form) and not goes_on):
                yield " ".join(sentence)
                sentence = []


def _is_abbreviation(word: str, locale: str) -> bool:
    """Where ordinals are written like "3.", a number with a full stop is one too."""
    if locale == "en":
        return word in ABBREVIATIONS
    writing = find_writing(locale)
    return word in writing.units or (word.isdigit() and "." in writing.ordinal_marks)


def _reading(sentence: str, grammar: Grammar | None, locale: str) -> list[str]:
    """Say written forms such as "415" in the way that makes the longest stretch a sentence of the grammar."""
    tokens = written_tokens(sentence, locale)
    is_plain = locale == "en" and all(token.strip(",.!?;:").replace("'", "").isalpha() for token in tokens)
    if grammar is None or is_plain:
        return spoken_words(sentence, locale)
    starts, stops = range(min(len(tokens), _MAX_EDGE_TOKENS)), range(len(tokens), 0, -1)[:_MAX_EDGE_TOKENS]
    for start, stop in sorted(((a, b) for a in starts for b in stops if a < b), key=lambda span: span[0] - span[1]):
        before, core, after = (" ".join(tokens[a:b]) for a, b in pairwise([0, start, stop, len(tokens)]))
        if grammar.match_text(core):
            return [*spoken_words(before, locale), *grammar.reading(core), *spoken_words(after, locale)]
    return [each.word for each in regroup(spoken_words(sentence, locale), grammar.words, locale)]
