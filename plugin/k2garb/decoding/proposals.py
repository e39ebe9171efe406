"""The commands that a turn may hold: those of the best path, and those of its transcript."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, product

from k2garb.decoding.commands import (
    ParsedCommand,
    dictated,
    parse_path,
    parse_words,
    whole_sentence,
    with_whole_wildcards,
)
from k2garb.decoding.differences import overlapping
from k2garb.decoding.hypothesis import PathWord, texts
from k2garb.decoding.turn import TurnContext
from k2garb.decoding.words import Transcript
from k2garb.grammar import Grammar
from k2garb.graph.arcs import Role
from k2garb.locales.sounds import homophones

MAX_PARSED_WORDS = 60
"""A longer phrase of the transcript is not parsed again."""

_MAX_VARIANTS = 32


def path_commands(turn: TurnContext) -> tuple[list[ParsedCommand], bool]:
    """Return the best path's commands, and whether they are sentences of the grammar."""
    path = turn.hypothesis.words
    if turn.is_typed:  # It has no garbage to part its phrases.
        parses = [_typed_commands(path[phrase.start : phrase.stop], turn) for phrase in turn.phrases]
        return [command for own, _ in parses for command in own], all(in_grammar for _, in_grammar in parses)
    commands, in_grammar = parse_path(path, turn.greedy, turn.phrases, turn.language)
    if len(commands) > 1 and (whole := with_whole_wildcards(path, commands, turn.greedy, turn.phrases)):
        turn.hypothesis = replace(turn.hypothesis, words=whole)
        commands, in_grammar = parse_path(whole, turn.greedy, turn.phrases, turn.language)
    return commands, in_grammar


def _typed_commands(words: Sequence[PathWord], turn: TurnContext) -> tuple[list[ParsedCommand], bool]:
    commands, in_grammar = parse_words(dictated(words, turn.locale) or words, turn.language)
    return (commands, in_grammar) if in_grammar else parse_words(words, turn.language)


def transcript_phrases(turn: TurnContext, transcript: Transcript) -> dict[range, list[PathWord]]:
    """Return the transcript's words in each phrase, all as plain words."""
    phrases: dict[range, list[PathWord]] = {phrase: [] for phrase in turn.phrases}
    for word in transcript.words:
        phrases[phrase_at(word, turn)].append(word._replace(role=Role.WORD))
    return phrases


def phrase_at(word: PathWord, turn: TurnContext) -> range:
    return turn.phrase_of[min(overlapping(word, turn.greedy).start, len(turn.greedy) - 1)]


def transcript_commands(words: Sequence[PathWord], turn: TurnContext) -> Iterator[tuple[list[ParsedCommand], bool]]:
    """Yield parses of one phrase of the transcript, most trusted first, each with whether it is in the grammar.

    The search may have bent a harmless word into one of the grammar's, and a learnt parser reads words that it lacks.
    """
    grammar = turn.language.grammar
    if not words or len(words) > MAX_PARSED_WORDS:
        return
    fluent = _without_disfluencies(words, turn)
    if grammar and (command := _sentence(words, grammar, turn) or _sentence(fluent, grammar, turn)):
        yield [command], True
    if turn.language.parser is not None:
        yield parse_words(words, turn.language)
    if turn.is_typed and grammar:  # There was no search to find sentences among other words.
        yield list(_spotted(fluent, grammar)), True


def _sentence(words: Sequence[PathWord], grammar: Grammar, turn: TurnContext) -> ParsedCommand | None:
    """Return the longest sentence of the grammar that has only harmless words around it."""
    cores = turn.harmless.cores(texts(words))
    cores.sort(key=lambda core: words[core[1] - 1].text in turn.locale.not_dictated)
    for start, stop in cores:
        if command := whole_sentence(list(words[start:stop]), grammar):
            return command
    for start, stop in cores:
        core, choices = words[start:stop], []
        for word in core:
            choices.append(_equivalents(word, grammar, turn))
            if not choices[-1]:
                break
        for variant in islice(product(*choices), _MAX_VARIANTS):
            if command := whole_sentence(list(variant), grammar):
                return command
    return None


def _equivalents(word: PathWord, grammar: Grammar, turn: TurnContext) -> list[PathWord]:
    """Return the grammar's words that count as this one: itself, its homophones in speech, or another article."""
    if word.text in turn.locale.articles:
        others = turn.locale.articles.texts
    else:
        others = [] if turn.is_typed else homophones(word.text, turn.locale)
    return [word._replace(text=text) for text in dict.fromkeys([word.text, *others]) if text in grammar.words]


def _without_disfluencies(words: Sequence[PathWord], turn: TurnContext) -> list[PathWord]:
    """Drop fillers, and an article that is said twice."""
    said, position = texts(words), 0
    kept: list[PathWord] = []
    while position < len(words):
        if ends := turn.locale.fillers.ends(said, position):
            position = ends[-1]
            continue
        if said[position] in turn.locale.articles and texts(kept[-1:]) == [said[position]]:
            kept.pop()
        kept.append(words[position])
        position += 1
    return kept


def _spotted(words: list[PathWord], grammar: Grammar) -> Iterator[ParsedCommand]:
    """Yield, from the left, the longest stretches that are sentences of the grammar."""
    start = 0
    while start < len(words):
        found = (whole_sentence(words[start:stop], grammar) for stop in range(len(words), start, -1))
        command = next(filter(None, found), None)
        start += len(command.words) if command else 1
        yield from [command] if command else []
