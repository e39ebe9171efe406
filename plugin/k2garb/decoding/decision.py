"""Deciding what a turn's result is."""

from collections.abc import Sequence

from k2garb.decoding.confidence import confidences, word_confidences
from k2garb.decoding.guards import negation, objection
from k2garb.decoding.hypothesis import Candidate, Hypothesis
from k2garb.decoding.words import shown_words
from k2garb.grammar import Grammar
from k2garb.graph.arcs import Role
from k2garb.nlu.english import HUMS
from k2garb.result import Command, Result
from k2garb.settings import Settings

_WORD = int(Role.WORD)
_DOUBTS = {
    "words": "the words do not match the speech",
    "prominence": "the command is too small a part of what was said",
}


def judge(id: str, turn: Hypothesis, grammar: Grammar | None, settings: Settings) -> Result:
    """Accept the sure commands, unless a guard objects to one. Beside them, doubtful ones become garbage."""
    if not turn.heard or (len(turn.heard) == 1 and turn.heard_texts[0] in HUMS.difference(turn.texts)):
        return Result(id, "no_speech", "no speech was heard")
    candidates = turn.candidates
    if not candidates and (grammar is None or not settings.reject):
        spoken = [index for index, word in enumerate(turn.words) if word.role == _WORD]
        candidates = [Candidate(spoken, [], None)] if spoken else []
    strays = turn.strays(candidates)
    rated = [_rate(turn, candidate, strays) for candidate in candidates]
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

    words = shown_words(turn, word_confidences(turn.words), dropped, settings.garbage, bool(reason))
    result = Result(
        id,
        "accepted",
        None,
        0.0 if reason and sure else min([command.confidence for command, _ in rated], default=0.0),
        turn.in_grammar,
        " ".join([word.word for word in words]),
        " ".join([text for word in words if (text := word.word if word.heard is None else word.heard)]),
        words=words,
    )
    result.commands = [command for (command, _), candidate in zip(rated, candidates, strict=True) if candidate.match]
    if reason:
        result.withhold(reason)
    return result


def _rate(turn: Hypothesis, candidate: Candidate, strays: Sequence[int]) -> tuple[Command, str]:
    """Return the command, and the reason to give if its confidence is too low."""
    match = candidate.match
    confidence, levels, weakest = confidences(turn, candidate, turn.around(candidate, strays) if strays else None)
    names = [span.name for span in match.spans] if match else []
    slots: dict[str, float] = {}
    for name, level in zip(names, levels, strict=True):
        slots[name] = min(slots.get(name, 1.0), round(level, 3))
    doubt = _DOUBTS[weakest] if isinstance(weakest, str) else f"the slot {names[weakest]!r} does not match the speech"
    start, end = (round(frame * turn.frame_shift, 3) for frame in turn.span(candidate.indices))
    intent, values = (match.intent, match.slots) if match else (None, {})
    return Command(intent, values, slots, start, end, round(confidence, 3)), f"low confidence: {doubt}"
