"""Deciding what a turn's result is."""

from collections.abc import Sequence

from k2garb.grammar import Grammar
from k2garb.graph.arcs import Role
from k2garb.result import Command, Result
from k2garb.settings import Settings
from k2garb.understanding.confidence import fit, prominence, slot_confidence, word_confidence
from k2garb.understanding.english import HUMS
from k2garb.understanding.guards import negation, objection
from k2garb.understanding.shown import shown_words
from k2garb.understanding.turn import Candidate, Turn

_WORD = int(Role.WORD)


def judge(id: str, turn: Turn, grammar: Grammar | None, settings: Settings) -> Result:
    """Accept the sure commands, unless a guard objects to one. Beside them, doubtful ones become garbage."""
    if not turn.heard or (len(turn.heard) == 1 and turn.heard_texts[0] in HUMS.difference(turn.texts)):
        return Result(id, "no_speech", "no speech was heard")
    confidences = [word_confidence(word) for word in turn.words]
    candidates = turn.candidates
    if not candidates and (grammar is None or not settings.reject):
        spoken = [index for index, word in enumerate(turn.words) if word.role == _WORD]
        candidates = [Candidate(spoken, [], None)] if spoken else []
    strays = turn.strays(candidates)
    rated = [_rate(turn, candidate, strays, confidences) for candidate in candidates]
    sure = [i for i, (command, _) in enumerate(rated) if command.confidence >= settings.threshold]

    reason, dropped = None, set()
    if not rated:
        reason = "no command was heard"
    elif settings.reject and not sure:
        best = max(range(len(rated)), key=lambda index: rated[index][0].confidence)
        reason = negation(turn, candidates[best], turn.around(candidates[best], strays)) or rated[best][1]
    elif settings.reject:
        if len(sure) < len(rated):
            dropped = {index for candidate in candidates for index in candidate.indices}
            candidates, rated = [candidates[i] for i in sure], [rated[i] for i in sure]
            dropped.difference_update(*(candidate.indices for candidate in candidates))
            strays = turn.strays(candidates)
        if strays or turn.heard_texts != turn.texts:
            objections = (objection(turn, c, turn.around(c, strays), grammar) for c in candidates if c.match)
            reason = next(filter(None, objections), None)

    words = shown_words(turn, confidences, dropped, settings.garbage)
    result = Result(
        id,
        "rejected" if reason else "accepted",
        reason,
        0.0 if reason and sure else min([command.confidence for command, _ in rated], default=0.0),
        turn.in_grammar,
        " ".join([word.word for word in words]),
        " ".join([text for word in words if (text := word.word if word.heard is None else word.heard)]),
        words=words,
    )
    commands = [command for (command, _), candidate in zip(rated, candidates, strict=True) if candidate.match]
    if not reason:
        result.commands = commands
    elif commands:
        first = commands[0]
        result.candidate = {
            "intent": first.intent,
            "slots": first.slots,
            "commands": [c.to_dict() for c in commands],
        }
    return result


def _rate(turn: Turn, candidate: Candidate, strays: Sequence[int], confidences: Sequence[float]) -> tuple[Command, str]:
    """Return the command, and the reason to give if its confidence is too low."""
    match, slots = candidate.match, {}
    for span, indices in zip(match.spans if match else (), candidate.slots, strict=True):
        slots[span.name] = round(min(slots.get(span.name, 1.0), slot_confidence(turn, indices, confidences)), 3)
    confidence, doubt = fit(turn, candidate, confidences), "low confidence: the words do not match the speech"
    if slots and min(slots.values()) < confidence:
        name = min(slots, key=slots.__getitem__)
        confidence, doubt = slots[name], f"low confidence: the slot {name!r} does not match the speech"
    if strays and (level := prominence(turn, candidate, turn.around(candidate, strays))) < confidence:
        confidence, doubt = level, "low confidence: the command is too small a part of what was said"
    start, end = (round(frame * turn.frame_shift, 3) for frame in turn.span(candidate.indices))
    intent, values = (match.intent, match.slots) if match else (None, {})
    return Command(intent, values, slots, start, end, round(confidence, 3)), doubt
