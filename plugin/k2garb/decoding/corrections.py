"""Carrying out a self-correction in a phrase of the transcript."""

from collections.abc import Iterator, Sequence

from k2garb.decoding.commands import ParsedCommand
from k2garb.decoding.differences import overlapping
from k2garb.decoding.hypothesis import PathWord, texts
from k2garb.decoding.turn import TurnContext
from k2garb.grammar import Grammar
from k2garb.nlu.self_correction import corrections, editing_terms

MAX_WORDS = 40
"""A longer phrase with a self-correction is refused."""


def find_editing_terms(words: Sequence[PathWord], commands: Sequence[ParsedCommand], turn: TurnContext) -> list[range]:
    """Return the editing terms in a phrase that follow something to correct, and are no part of a longer command."""
    locale, said = turn.locale, texts(words)
    own = {
        (word.text, position)
        for command in commands
        if not locale.editing_terms.cover(texts(command.words))
        for word in command.words
        for position in overlapping(word, turn.greedy)
    }
    first = turn.harmless.before.runs(said)[-1]

    def is_in_command(word: PathWord) -> bool:
        return any((word.text, position) in own for position in overlapping(word, turn.greedy))

    terms = [term for term in editing_terms(said, locale) if term.start > first]
    terms = [term for term in terms if not is_in_command(words[term.start])]
    return [term for term in terms if not turn.harmless.after.cover(said[term.start :])]


def corrected_command(words: Sequence[PathWord], term: range, turn: TurnContext) -> ParsedCommand | None:
    """Return the command that the speaker ended with, or None unless every reading gives the same."""
    grammar, said = turn.language.grammar, texts(words)
    if grammar is None or len(words) > MAX_WORDS or said[term.start - 1] in turn.locale.joiners:
        return None
    cores = [(start, stop) for start, stop in turn.harmless.cores(said) if start < term.start and term.stop < stop]
    readings = [each for core in cores for each in _readings(words, range(*core), term, grammar, turn)]
    meanings = [each and each.meaning for each in readings]
    return readings[0] if readings and all(meaning == meanings[0] for meaning in meanings) else None


def _readings(
    words: Sequence[PathWord], core: range, term: range, grammar: Grammar, turn: TurnContext
) -> Iterator[ParsedCommand | None]:
    """Yield the readings of the words that are left when some harmless ones are cut from both ends."""
    fillers = turn.locale.fillers
    fluent = [words[i] for i in core if i in term or words[i].text not in fillers or words[i].text in grammar.words]
    said, start = texts(fluent), fluent.index(words[term.start])
    if not 0 < start < len(said) - len(term):
        return
    own_term = range(start, start + len(term))
    for found in corrections(said, own_term, lambda kept: grammar.match([said[i] for i in kept]), turn.locale):
        if found is None:
            yield None
            continue
        sentence = [fluent[index] for index in found.kept]
        dropped = {words[index] for index in core} - set(sentence)
        yield ParsedCommand(
            found.meaning,
            sorted(sentence, key=lambda word: word.start),
            [sentence[span.start : span.end] for span in found.meaning.spans],
            frozenset(position for word in dropped for position in overlapping(word, turn.greedy)),
            repaired=sentence,
        )
