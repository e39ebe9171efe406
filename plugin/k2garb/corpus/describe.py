"""A corpus in figures: who spoke, how much, in which modality, and how much of it a grammar covers."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from k2garb.corpus.turns import Corpus, Turn
from k2garb.errors import K2garbError
from k2garb.result import GARB
from k2garb.text.marks import without_marks
from k2garb.text.spoken import spoken_words

if TYPE_CHECKING:
    from k2garb.grammar import Grammar

GrammarOf = Callable[[str | None, bool], "Grammar | None"]
"""The grammar of a dialogue state, with or without the pen."""

Figures = dict[str, Any]
ALL = "all"

_MODALITIES = {
    (True, False): "speech_only",
    (True, True): "speech_and_pen",
    (False, True): "pen_only",
    (False, False): "neither",
}


def describe(
    corpora: Sequence[Corpus], by: str | None = None, grammar_of: GrammarOf | None = None
) -> dict[str, Figures]:
    """Return the figures of each group of turns and, if there are several, of ``all``.

    :param by: the field to group by. Without it a group is a corpus, or a ``database`` or ``part`` of the only one.
    """
    turns = [turn for corpus in corpora for turn in corpus.turns]
    if by is None and len(corpora) == 1:
        by = next((name for name in ("database", "part") if any(turn.get(name) for turn in turns)), None)
    groups: dict[str, list[Turn]] = {}
    if by is None:
        for number, corpus in enumerate(corpora, 1):
            groups[f"{corpus.name} ({number})" if corpus.name in groups else corpus.name] = corpus.turns
    else:
        for turn in turns:
            groups.setdefault("(none)" if turn.get(by) is None else str(turn.get(by)), []).append(turn)
        if list(groups) == ["(none)"]:
            known = dict.fromkeys(name for turn in turns for name in ("speaker", *(turn.get("custom") or ())))
            raise K2garbError(f"No turn has the field {by!r}", remedy=f"Choose one of: {', '.join(known)}")
        groups = dict(sorted(groups.items(), key=lambda group: (len(group[0]) * group[0].isdigit(), group[0])))
    if len(groups) > 1:
        groups[f"({ALL})" if ALL in groups else ALL] = turns
    counter = _Counter(grammar_of)
    return {name: counter.figures(members) for name, members in groups.items()}


class _Counter:
    def __init__(self, grammar_of: GrammarOf | None) -> None:
        self._grammar_of = grammar_of
        self._words = cache(lambda text: spoken_words(without_marks(text)))
        self._covered = cache(self._is_covered)

    def figures(self, turns: list[Turn]) -> Figures:
        spoken = [turn for turn in turns if not turn.silent]
        transcribed = [turn for turn in spoken if turn.get("text") is not None]
        words = Counter(word for turn in transcribed for word in self._words(turn.get("text")))
        speakers = {str(turn.get("speaker")): turn.get("expertise") for turn in turns if turn.get("speaker")}
        said = {id(turn) for turn in spoken}
        modality = Counter(_MODALITIES[id(turn) in said, bool(turn.get("gestures"))] for turn in turns)
        figures: Figures = {
            "speakers": len(speakers),
            "expertise": dict(Counter(str(level) for level in speakers.values() if level).most_common()),
            "dialogues": len({(str(t.get("database")), str(t.get("dialogue"))) for t in turns if t.get("dialogue")}),
            "states": len({str(turn.get("state")) for turn in turns if turn.get("state")}),
            "utterances": len(turns),
            "non_silent": len(spoken),
            "off_topic": sum(bool(turn.get("off_topic")) for turn in spoken),
            "transcribed": len(transcribed),
            "words": words.total(),
            "vocabulary": len(words),
            "seconds": round(sum(turn.end - turn.start for turn in turns if turn.recording), 3),
            "modality": {name: modality[name] for name in _MODALITIES.values()},
            "gestures": sum(len(turn.gestures) for turn in turns),
        }
        if self._grammar_of:
            states = [None if turn.get("state") is None else str(turn.get("state")) for turn in transcribed]
            figures["grammatical"] = sum(
                self._covered(turn.get("text"), state, bool(turn.get("gestures")))
                for turn, state in zip(transcribed, states, strict=True)
            )
            figures["coverage"] = figures["grammatical"] / len(transcribed) if transcribed else None
        return figures

    def _is_covered(self, text: str, state: str | None, pen: bool) -> bool:
        grammar = self._grammar_of(state, pen) if self._grammar_of else None
        return bool(grammar and grammar.match_text(without_marks(text, GARB)))


def as_rows(groups: dict[str, Figures]) -> list[list[str]]:
    """Return a header and a row a group, without the columns that say nothing of this corpus."""

    def share(count: int, total: int) -> str:
        return f"{count:,} ({count / total:.0%})" if count else "0"

    def speakers(figures: Figures) -> str:
        levels = [f"{count:,} {level}" for level, count in figures["expertise"].items()]
        rest = figures["speakers"] - sum(figures["expertise"].values())
        return ", ".join([*levels, *([f"{rest:,} other"] if rest else [])]) if levels else f"{rest:,}"

    rows = {}
    has_pen = any(figures["gestures"] for figures in groups.values())
    for name, figures in groups.items():
        rows[name] = row = {"speakers": speakers(figures)}
        row |= {key: f"{figures[key]:,}" for key in ("dialogues", "states", "utterances")}
        row["non-silent"] = f"{figures['non_silent']:,}"
        row["off-topic"] = share(figures["off_topic"], figures["non_silent"])
        if "grammatical" in figures:
            row["grammatical"] = f"{figures['grammatical']:,} ({figures['coverage'] or 0:.0%})"
        row |= {key.replace("_", " "): f"{count:,}" for key, count in figures["modality"].items() if has_pen}
        row |= {key: f"{figures[key]:,}" for key in ("words", "vocabulary")}
        row["minutes"] = f"{figures['seconds'] / 60:,.1f}" if figures["seconds"] else "0"
    shown = [key for key in row if key == "non-silent" or any(each[key] != "0" for each in rows.values())]
    return [["", *shown], *([name, *(cells[key] for key in shown)] for name, cells in rows.items())]
