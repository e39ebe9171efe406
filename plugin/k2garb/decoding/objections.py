"""What a phrase's structure says against its commands, however well their words were recognised."""

from collections.abc import Sequence
from itertools import pairwise

from k2garb.decoding.commands import ParsedCommand
from k2garb.decoding.hypothesis import texts
from k2garb.decoding.phrases import silence_before, takes_back
from k2garb.decoding.turn import TurnContext
from k2garb.decoding.verification import Verification
from k2garb.graph.arcs import Role


def is_discourse(command: ParsedCommand, turn: TurnContext) -> bool:
    """Whether, beside another command, this one is only a manner of speaking, as "okay" is in "okay, picked two"."""
    words = texts(command.words)
    return turn.harmless.between.cover(words) and not turn.locale.affirmations.cover(words)


def raise_objections(verifications: Sequence[Verification], turn: TurnContext) -> None:
    """Set the objection of each of a phrase's commands that has one."""
    for each in verifications:
        certainty = each.command.certainty
        if certainty.missing:
            each.objection = f"missing slot: nothing was heard for {certainty.missing[0]!r}"
        elif certainty.objection:
            each.objection = certainty.objection
        elif name := _empty_slot(each.command, turn):
            each.objection = f"missing slot: nothing was heard for {name!r}"
        elif word := _swallowed_negation(each.command, turn) or _swallowed_retraction(each, turn):
            each.objection = f"negation: {word!r} was heard with the command"
        elif term := _swallowed_correction(each.command, turn):
            each.objection = f"self-correction: it is not clear whether {term!r} is a part of the slot's text"
        elif _says_yes_and_no(each, turn):
            each.objection = "self-correction: one answer contradicts the other"
    for earlier, later in pairwise(verifications):
        said = texts(later.command.words)
        answers = [turn.locale.negations.cover(texts(each.command.words)) for each in (earlier, later)]
        is_other_answer = answers[1] != answers[0] and (answers[1] or earlier.command.intent == later.command.intent)
        if is_other_answer or (answers[0] and turn.locale.affirmations.cover(said)):
            earlier.objection = later.objection = "self-correction: one answer contradicts the other"
        elif turn.locale.retractions.ends(said) and not turn.locale.joiners.occur_in(_between(earlier, later, turn)):
            earlier.objection = later.objection = f"negation: {' '.join(said)!r} may take back the command before it"
        elif answers[0] and _may_negate(earlier, later, turn):
            earlier.objection = later.objection = "negation: the first word may negate the command after it"
        elif not _has_pause(earlier, later, turn):
            earlier.objection = earlier.objection or _not_two_commands(earlier, later, turn)


def _not_two_commands(earlier: Verification, later: Verification, turn: TurnContext) -> str | None:
    """Return why two commands with no pause between them may be one."""
    first, second = earlier.command, later.command
    bare = [_is_bare_value(each, turn) for each in (earlier, later)]
    if any(bare) and (not all(bare) or turn.locale.numbers.occur_in(texts([*first.words, *second.words]))):
        return "extra words: a value on its own may be a part of the command beside it"
    if first.words[-1].text in turn.locale.joiners:
        return "extra words: the second command may be a part of the first"
    is_joined = turn.locale.joiners.occur_in(_between(earlier, later, turn))
    if not any(bare) and not is_joined and first.intent == second.intent and texts(first.words) != texts(second.words):
        return "self-correction: the second command may be a correction of the first"
    return None


def is_repetition(earlier: Verification, later: Verification, turn: TurnContext) -> bool:
    """Whether a command is only said again in one breath, as in "stop, stop". To act on it twice would be wrong."""
    is_spotted = turn.settings.extra_words_for(later.command.intent) == "any"
    is_joined = turn.locale.joiners.occur_in(_between(earlier, later, turn))
    is_same = texts(earlier.command.words) == texts(later.command.words)
    return is_same and not (is_spotted or is_joined or _has_pause(earlier, later, turn))


def _says_yes_and_no(each: Verification, turn: TurnContext) -> bool:
    if not each.span or not turn.locale.negations.cover(texts(each.command.words)):
        return False
    before = turn.greedy_texts[turn.phrase_of[each.span.start].start : each.span.start]
    return turn.settings.extra_words_for(each.command.intent) != "any" and turn.locale.affirmations.occur_in(before)


def _may_negate(answer: Verification, later: Verification, turn: TurnContext) -> bool:
    """Whether an answer may be the "not" of the command after it, as in "no need to call" or "no abras la puerta"."""
    locale = turn.locale
    if any(end > answer.span.stop for end in locale.negations.ends(turn.greedy_texts, answer.span.start)):
        return True
    return not (locale.negative_answers.cover(texts(answer.command.words)) or _has_pause(answer, later, turn))


def _swallowed_negation(command: ParsedCommand, turn: TurnContext) -> str | None:
    """Return a negation that a wildcard outside the slots has taken."""
    grammar, slot_words = turn.language.grammar, command.slot_words
    if grammar is None or turn.settings.extra_words_for(command.intent) == "any":
        return None
    for word in command.words:
        is_exact = command.certainty.probability == 1
        is_foreign = word.role == Role.WILDCARD or (is_exact and word.text not in grammar.words)
        if is_foreign and word.text in turn.locale.negations and word not in slot_words:
            return word.text
    return None


def _empty_slot(command: ParsedCommand, turn: TurnContext) -> str | None:
    """Return a slot whose wildcard has only a hesitation."""
    known = turn.language.grammar.words if turn.language.grammar else ()
    for name, slot in zip(command.slot_names, command.slots, strict=True):
        if slot and all(word.text in turn.locale.not_dictated and word.text not in known for word in slot):
            return name
    return None


def _swallowed_retraction(each: Verification, turn: TurnContext) -> str | None:
    """Return the first word of a retraction that follows a pause, and that a wildcard has taken for more text."""
    grammar = turn.language.grammar
    for position in each.span[1:] if grammar and not each.command.retracted else ():
        if silence_before(position, turn.greedy) > turn.settings.phrase_pause and grammar:
            rest = turn.greedy_texts[position : each.span.stop]
            if takes_back(rest, turn.locale, ()) and not all(word in grammar.words for word in rest):
                return rest[0]
    return None


def _swallowed_correction(command: ParsedCommand, turn: TurnContext) -> str | None:
    """Return words under a wildcard that more likely correct the command, or start it again, than are its text."""
    grammar, locale = turn.language.grammar, turn.locale
    for said in map(texts, command.slots):
        if grammar and all(word in grammar.words for word in said):
            continue
        for start in range(1, len(said)):
            ends = [*locale.editing_terms.ends(said, start), *locale.retractions.ends(said, start)]
            if said[start] in locale.joiners and said[start + 1 : start + 2] == [command.words[0].text]:
                ends.append(start + 2)
            if ends and max(ends) - start > 1:
                return " ".join(said[start : max(ends)])
    return None


def _between(earlier: Verification, later: Verification, turn: TurnContext) -> list[str]:
    return turn.greedy_texts[earlier.span.stop : later.span.start]


def _has_pause(earlier: Verification, later: Verification, turn: TurnContext) -> bool:
    gaps = range(max(1, earlier.span.stop), min(later.span.start + 1, len(turn.greedy)))
    edges = [earlier.command.words[-1].text, later.command.words[0].text]
    is_linked = turn.locale.links.occur_in(_between(earlier, later, turn)) or turn.locale.numbers.cover(edges)
    return not is_linked and any(silence_before(index, turn.greedy) > turn.settings.phrase_pause for index in gaps)


def _is_bare_value(each: Verification, turn: TurnContext) -> bool:
    """Whether a command has no word of its own, as the second has none in "turn off the lamp and the heater"."""
    command, locale = each.command, turn.locale
    said = texts(command.words)
    if turn.settings.extra_words_for(command.intent) == "any" or not command.slots:
        return False
    if locale.affirmations.cover(said) or locale.negations.cover(said):
        return False
    return all(word in command.slot_words or word.text in locale.articles for word in command.words)
