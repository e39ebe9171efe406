"""Results in the form of vosk-server's replies."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from k2garb.live import TurnResult
from k2garb.result import GARB, Result
from k2garb.service.phrase_list import UNKNOWN
from k2garb.service.session import Session


def final_reply(turns: Sequence[TurnResult], session: Session, text_of: Callable[[Result], str]) -> dict[str, Any]:
    """Return one reply for all the turns that a message ended, since a Vosk client reads one for each message."""
    other_speech = UNKNOWN if UNKNOWN in session.turn_options.phrase_list else ""
    texts = [text_of(turn) or (other_speech if turn.status == "rejected" else "") for turn in turns]
    reply: dict[str, Any] = {"text": " ".join(filter(None, texts))}
    if session.options.words and (words := [word for turn in turns for word in _words(turn)]):
        reply["result"] = words
    if count := session.options.max_alternatives:
        best = {**reply, "confidence": min(turn.confidence for turn in turns)}
        reply["alternatives"] = [best, *(_others(turns[0]) if len(turns) == 1 else ())][:count]
    return reply | {"turns": [turn.to_dict() for turn in turns]}


def _words(turn: TurnResult) -> list[dict[str, Any]]:
    """Return the words that were said during an accepted turn's commands."""
    if turn.status != "accepted":
        return []
    spans = [(command.start, command.end) for command in turn.commands] or [(0, math.inf)]
    return [
        {"word": word.heard or word.word, "start": word.start, "end": word.end, "conf": word.confidence}
        for word in turn.words
        if any(word.start < end and start < word.end for start, end in spans)
    ]


def _others(turn: TurnResult) -> list[dict[str, Any]]:
    """Return the rest of the n-best list. It is not verified, so a rejected turn has none for a client to act on."""
    if turn.status != "accepted" or not turn.alternatives:
        return []
    best, *others = turn.alternatives
    return [
        {"text": other.text, "confidence": round(turn.confidence * math.exp(other.score - best.score), 4)}
        for other in others
        if other.text and GARB not in other.text
    ]
