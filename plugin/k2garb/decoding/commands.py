"""The commands that a hypothesis's words parse into, before they are verified."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, pairwise
from typing import Any

from k2garb.decoding.differences import find_matches, overlapping, positions
from k2garb.decoding.hypothesis import GreedyWord, PathWord, texts
from k2garb.grammar import Grammar, Match
from k2garb.graph.arcs import Role
from k2garb.language.language import Language
from k2garb.locales import Locale, find_locale
from k2garb.nlu.parser import Certainty
from k2garb.text.marks import filled_pauses
from k2garb.text.spoken import spoken_variants

_MAX_QUOTING = 8  # Of a turn's commands, so that the time stays linear in their number.


@dataclass(slots=True)
class ParsedCommand:
    """A command that is still to be verified.

    :param match: None where the language gives its sentences no meaning.
    :param words: in order of time. A wildcard is replaced by the greedy words that it stands for.
    :param slots: for each of ``match.spans``, its part of ``words``.
    :param retracted: the greedy words that a self-correction took back, and its editing term.
    :param certainty: the parser's, that these words have this meaning.
    :param on_best_path: whether the best path has its meaning. If not, the search's rivals say nothing of it.
    :param repaired: ``words`` in the order of the sentence, where a self-correction put later words in its middle.
    """

    match: Match | None
    words: list[PathWord]
    slots: list[list[PathWord]] = field(default_factory=list)
    retracted: frozenset[int] = frozenset()
    certainty: Certainty = field(default_factory=Certainty)
    on_best_path: bool = False
    repaired: Sequence[PathWord] = ()

    @property
    def intent(self) -> str | None:
        return self.match.intent if self.match else None

    @property
    def meaning(self) -> tuple[str | None, dict[str, Any]] | None:
        return (self.match.intent, self.match.slots) if self.match else None

    @property
    def slot_names(self) -> list[str]:
        """The name of each of ``slots``."""
        return [span.name for span in self.match.spans] if self.match else []

    @property
    def slot_words(self) -> set[PathWord]:
        return {word for slot in self.slots for word in slot}

    def sentence(self, locale: str) -> str:
        """Return the words as text. A slot's value stands for words that read it out, as "Lamp 2" for "lamp two"."""
        written: dict[PathWord, str] = {}
        for span, slot in zip(self.match.spans if self.match else (), self.slots, strict=False):
            said = tuple(texts(slot))
            differs = bool(said) and isinstance(span.value, str) and span.value != " ".join(said)
            if differs and written.keys().isdisjoint(slot) and said in spoken_variants(span.value, locale):
                written |= dict.fromkeys(slot, "") | {slot[0]: span.value}
        return " ".join(filter(None, [written.get(word, word.text) for word in self.repaired or self.words]))


def parse_path(
    path: Sequence[PathWord], greedy: Sequence[GreedyWord], phrases: Sequence[range], language: Language
) -> tuple[list[ParsedCommand], bool]:
    """Return the path's commands, and whether they are sentences of the grammar.

    Outer garbage separates commands, and inner garbage is passed over.
    """
    under = _under_wildcards(path, greedy, phrases, find_locale(language.locale))
    stretches: list[list[PathWord]] = [[]]
    for word in path:
        if word.role == Role.OUTER:
            stretches.append([])
        elif word.role != Role.INNER:
            stretches[-1].append(word)
    parsed = [parse_words(stretch, language, under) for stretch in stretches if stretch]
    commands = [replace(command, on_best_path=True) for own, _ in parsed for command in own]
    return commands, bool(parsed) and all(in_grammar for _, in_grammar in parsed)


def parse_words(
    words: Sequence[PathWord], language: Language, under: dict[PathWord, list[PathWord]] | None = None
) -> tuple[list[ParsedCommand], bool]:
    """Return the commands in words that have no boundary garbage, and whether they are sentences of the grammar."""
    under = under or {}
    parse = language.parse(texts(words), [" ".join(texts(under[w])) if w in under else None for w in words])

    def said(start: int, end: int) -> list[PathWord]:
        kept = [words[index] for index in range(start, end) if index not in parse.skipped]
        return [part for word in kept for part in under.get(word, [word])]

    commands = []
    for number, (start, end, match) in enumerate(parse.commands):
        slots = [said(span.start, span.end) for span in match.spans]
        empty = [span.name for span, slot in zip(match.spans, slots, strict=True) if span.end > span.start and not slot]
        if own := said(start, end):
            certainty = parse.certainty(number)
            if empty and parse.in_grammar:  # Its wildcard stands for no word.
                certainty = replace(certainty, missing=tuple(empty))
            commands.append(ParsedCommand(match, own, slots, certainty=certainty))
    if len(commands) > 1 and not under and language.grammar:
        return _with_quoted_commands(commands, words, language.grammar), parse.in_grammar
    return commands, parse.in_grammar


def whole_sentence(words: list[PathWord], grammar: Grammar) -> ParsedCommand | None:
    """Return the words as one command, if they are a sentence of the grammar."""
    match = grammar.match(texts(words))
    return ParsedCommand(match, words, [words[span.start : span.end] for span in match.spans]) if match else None


def _with_quoted_commands(
    commands: list[ParsedCommand], words: Sequence[PathWord], grammar: Grammar
) -> list[ParsedCommand]:
    """Let a wildcard that has plain words take those of the commands after it too: "tell Bob not to call Mom"."""
    for index, command in enumerate(commands[:-1]):
        ends_in_slot = command.words[-1] in command.slot_words
        if (
            ends_in_slot
            and index < _MAX_QUOTING
            and (whole := whole_sentence(list(words[words.index(command.words[0]) :]), grammar))
        ):
            return [*commands[:index], whole]
    return commands


def _under_wildcards(
    path: Sequence[PathWord], greedy: Sequence[GreedyWord], phrases: Sequence[range], locale: Locale
) -> dict[PathWord, list[PathWord]]:
    """Return the greedy words that each wildcard stands for: those between its neighbours, but for side talk."""
    if not any(word.role == Role.WILDCARD for word in path):
        return {}
    own = [word for word in path if word.role <= Role.WILDCARD]
    matches = find_matches([word for word in own if word.role == Role.WORD], greedy)
    phrase_of = [phrase for phrase in phrases for _ in phrase]
    under, free = {}, 0
    for index, word in enumerate(own):
        if word.role == Role.WORD:
            free = max(free, positions(word, matches, greedy).stop)
            continue
        following = own[index + 1] if index + 1 < len(own) else None
        stop = len(greedy)
        if following is not None:
            stop = positions(following, matches, greedy).start
        covered = range(free, max(free, stop))
        if covered and following is None and index > 0:
            covered = range(covered.start, min(covered.stop, phrase_of[covered.start].stop))
        elif covered and following is not None and index == 0:
            covered = range(max(covered.start, phrase_of[covered.stop - 1].start), covered.stop)
        said = [PathWord(greedy[i].text, greedy[i].start, greedy[i].end, Role.WILDCARD) for i in covered]
        under[word] = dictated(list(dropwhile(lambda each: each.text in filled_pauses(locale.code), said)), locale)
        free = max(free, covered.stop)
    return under


def dictated(words: Sequence[PathWord], locale: Locale) -> list[PathWord]:
    """Return the words without a hesitation or a "please" at their end."""
    kept = [index for index, word in enumerate(words) if word.text not in locale.not_dictated]
    return list(words[: kept[-1] + 1]) if kept else []


def with_whole_wildcards(
    path: Sequence[PathWord], commands: Sequence[ParsedCommand], greedy: Sequence[GreedyWord], phrases: Sequence[range]
) -> list[PathWord] | None:
    """Let a wildcard that fills a slot at a command's end run on to the end of its phrase; None if none is cut short.

    The search prefers words to garbage, so it finds the command "stop" in "play don't stop me now".
    """
    phrase_ends = [greedy[phrase.stop - 1].end for phrase in phrases for _ in phrase]
    swallowed: list[tuple[float, float]] = []
    for command, following in pairwise(commands):
        last = command.words[-1]
        is_open = (last.role == Role.WILDCARD and last in command.slot_words) or bool(command.certainty.missing)
        reached = overlapping(last, greedy)
        if is_open and reached and following.words[0].start < phrase_ends[reached.start]:
            swallowed.append((following.words[0].start, phrase_ends[reached.start]))
    kept = [word for word in path if not any(start <= word.start < end for start, end in swallowed)]
    return kept if swallowed else None
