"""How much of what people really said a grammar covers."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from k2garb.grammar.grammar import Grammar
from k2garb.result import GARB
from k2garb.text.spoken import spoken_words


@dataclass(slots=True)
class Coverage:
    """``covered`` of the transcripts are a sentence, and ``several`` more are sentences in a row.

    :param phrasings: the rest, with slot values replaced by ``<slot>`` so that like ones count together.
    :param unknown_words: the words in those that the grammar lacks.
    """

    total: int
    covered: int
    several: int
    phrasings: Counter[str]
    unknown_words: Counter[str]

    def to_dict(self, top: int) -> dict[str, Any]:
        """Return the counts, with the ``top`` commonest phrasings and words."""
        counts = {"total": self.total, "covered": self.covered, "several": self.several}
        lists = {"phrasings": self.phrasings, "unknown_words": self.unknown_words}
        return counts | {name: dict(counter.most_common(top)) for name, counter in lists.items()}

    def report(self, top: int) -> list[str]:
        """Return the same as lines of text."""
        lines = [f"Coverage: {self.covered} of {self.total} transcripts ({self.covered / (self.total or 1):.1%})"]
        if self.several:
            lines.append(f"Another {self.several} are several sentences in a row.")
        for title, counter in (
            ("uncovered phrasings", self.phrasings),
            ("unknown words", self.unknown_words),
        ):
            if rows := counter.most_common(top):
                lines += [f"Commonest {title}:", *(f"{count:7}  {text}" for text, count in rows)]
        return lines


def measure_coverage(grammar: Grammar, transcripts: Iterable[str]) -> Coverage:
    """Match written transcripts. Those with no words are left out."""
    result = Coverage(0, 0, 0, Counter(), Counter())
    for text, count in Counter(transcripts).items():
        if not (words := spoken_words(text, grammar.main_rule.language)):
            continue
        result.total += count
        if grammar.match_text(text):
            result.covered += count
        elif grammar.segment(words):
            result.several += count
        else:
            result.phrasings[_phrasing(grammar, words)] += count
            result.unknown_words.update({word: count for word in words if word not in grammar.words and word != GARB})
    return result


def _phrasing(grammar: Grammar, words: list[str]) -> str:
    """Replace slot values from left to right, the longest first."""
    parts, position = [], 0
    for span in sorted(grammar.find_values(words), key=lambda span: (span.start, -span.end)):
        if span.start >= position:
            parts += [*words[position : span.start], f"<{span.name}>"]
            position = span.end
    return " ".join(parts + words[position:])
