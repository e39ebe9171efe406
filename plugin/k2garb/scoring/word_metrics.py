"""The built-in metrics over words."""

from collections.abc import Mapping

import numpy as np

from k2garb.arrays import Array
from k2garb.scoring.alignment import Alignment
from k2garb.scoring.comparison import Comparison
from k2garb.scoring.metric import Metric
from k2garb.scoring.symbols import GARBAGE


class WordErrors(Metric):
    """sclite's figures. A subclass overrides :meth:`alignment` to get them for an alignment of its own."""

    name = "nist"

    def alignment(self, comparison: Comparison) -> Alignment:
        return comparison.nist

    def count_all(self, comparison: Comparison) -> Mapping[str, Array]:
        alignment = self.alignment(comparison)
        correct, substitutions, deletions, insertions = (alignment.count(alignment.edits == n) for n in range(4))
        errors = substitutions + deletions + insertions
        return {
            "sentences": comparison.transcribed,
            "words": correct + substitutions + deletions,
            "correct": correct,
            "substitutions": substitutions,
            "deletions": deletions,
            "insertions": insertions,
            "errors": errors,
            "wrong_sentences": errors > 0,
        }

    def rates(self, totals: Mapping[str, Array]) -> Mapping[str, Array]:
        return {
            "word_correct": totals["correct"] / totals["words"],
            "word_accuracy": (totals["correct"] - totals["insertions"]) / totals["words"],
            "wer": totals["errors"] / totals["words"],
            "sentence_error": totals["wrong_sentences"] / totals["sentences"],
        }


class GarbErrors(WordErrors):
    """The same figures when a run of GARBs stretches or shrinks to the words it covers."""

    name = "garb"

    def alignment(self, comparison: Comparison) -> Alignment:
        return comparison.garb


class TranscriptErrors(WordErrors):
    """The same figures when garbage is filled with what was heard."""

    name = "transcript"

    def alignment(self, comparison: Comparison) -> Alignment:
        return comparison.transcript

    def count_all(self, comparison: Comparison) -> Mapping[str, Array]:
        return super().count_all(comparison) if comparison.has_transcript else {}


class GarbageDetection(Metric):
    """GARB as a detector of the reference words that are not in the vocabulary."""

    name = "oov"

    def count_all(self, comparison: Comparison) -> Mapping[str, Array]:
        if comparison.vocabulary is None:
            return {}
        alignment = comparison.garb
        unknown = np.append(~comparison.symbols.among(comparison.vocabulary), False)[alignment.ref]
        garbage = alignment.hyp == GARBAGE
        return {
            "oov_words": alignment.count(unknown),
            "detected": alignment.count(garbage & unknown),
            "false_alarms": alignment.count(garbage & ~unknown),
        }

    def rates(self, totals: Mapping[str, Array]) -> Mapping[str, Array]:
        return {
            "precision": totals["detected"] / (totals["detected"] + totals["false_alarms"]),
            "recall": totals["detected"] / totals["oov_words"],
        }
