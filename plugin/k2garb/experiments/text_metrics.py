"""What a language makes of the references themselves, with no audio: their probability, and their meaning."""

from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np

from k2garb.arrays import Array
from k2garb.building.texts import TextReader
from k2garb.corpus.turns import is_silent
from k2garb.language.language import Language
from k2garb.lm_tools.models import state_scores
from k2garb.scoring import Comparison, Conventions, Metric
from k2garb.scoring.metric import Counts
from k2garb.scoring.transcripts import Transcripts
from k2garb.scoring.understanding import Understanding

Contexts = Sequence[tuple[str | None, bool]]
"""Each turn's dialogue state, and whether it has a gesture."""


class TextScores(Metric):
    """Unknown words are left out of the perplexity."""

    name = "text"
    COUNTS = ("log_prob", "words", "oov", "impossible")

    def rates(self, totals: Mapping[str, Array]) -> Mapping[str, Array]:
        perplexity = np.exp(-totals["log_prob"] / (totals["words"] - totals["oov"]))
        return {
            "perplexity": np.where(totals["impossible"], np.nan, perplexity),
            "oov_rate": totals["oov"] / totals["words"],
        }


def text_scores(language: Language, references: Transcripts, contexts: Contexts) -> Counts:
    scores, words, oov = state_scores(language, [text or "" for text in references.texts], contexts)
    possible = np.isfinite(scores)
    said = np.array([not (text is None or is_silent(text)) for text in references.texts])
    table = np.column_stack([np.where(possible, scores, 0), words, oov, ~possible]) * said[:, None]
    return Counts(TextScores(), list(TextScores.COUNTS), table)


def parsed(language: Language, references: Transcripts, contexts: Contexts) -> Counts:
    """Return the counts of :class:`Understanding` for the best parse of each transcript, with no rejection."""
    sentences = TextReader((), language.locale).sentences([text or "" for text in references.texts]).to_lists()
    parse = cache(lambda own, words: own.parse(words, [None] * len(words)))  # Most turns of a dialogue repeat.
    results = []
    for id, words, context in zip(references.ids, sentences, contexts, strict=True):
        found = parse(language.for_state(*context), tuple(words)).commands
        commands = [{"intent": match.intent, "slots": match.slots} for *_, match in found]
        first = commands[0] if commands else {"intent": None}
        results.append({"id": id, "text": " ".join(words), **first, "commands": commands})
    return Counts.of(Understanding(), Comparison(references, results, Conventions(language=language.locale)))


TEXT_METRICS = {TextScores.name: text_scores, "parsed": parsed}
