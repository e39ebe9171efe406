"""References paired with hypotheses: what a metric is given."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from k2garb.arrays import Array
from k2garb.errors import K2garbError
from k2garb.scoring.alignment import SCLITE, Alignment, Costs, Step, align_garbage, align_texts
from k2garb.scoring.fields import Labels, ResultFields
from k2garb.scoring.formats import ids_or_sentences
from k2garb.scoring.markup import first_reading
from k2garb.scoring.normalise import Conventions, fold
from k2garb.scoring.readers import Source, load
from k2garb.scoring.records import merge_recordings
from k2garb.scoring.symbols import GARBAGE, Symbols
from k2garb.scoring.timed import deal_into_segments
from k2garb.scoring.transcripts import NIST_FORMATS, Record, Transcripts, name_ids

_AS_WRITTEN = (*NIST_FORMATS, "recogs")


class Comparison:
    """Every reference with its hypothesis, in the references' order. Alignments are made when first used.

    A reference with no hypothesis is compared with an empty one, and its id is listed in ``missing``.
    One with no transcript has empty alignments, and is false in ``transcribed``.

    :param vocabulary: the words that the recogniser knows.
    """

    def __init__(
        self,
        ref: Source,
        hyp: Source,
        conventions: Conventions | None = None,
        vocabulary: Iterable[str] | None = None,
    ) -> None:
        self.ref, self.hyp = _same_units(*ids_or_sentences(load(ref, "ref"), load(hyp, "hyp")))
        self.ids = self.ref.ids
        self.vocabulary = None if vocabulary is None else list(vocabulary)
        self.conventions = conventions or Conventions()
        if self.conventions.spoken is None:
            written = self.ref.format in _AS_WRITTEN and self.hyp.format in _AS_WRITTEN
            self.conventions = replace(self.conventions, spoken=not written)
        self._hyp_index = _pair(self.ref, self.hyp)
        self.missing = [name for name, index in zip(self.ids, self._hyp_index, strict=True) if index < 0]
        self.transcribed: Array = np.array([text is not None for text in self.ref.texts], bool)
        self.has_transcript = any(record.get("transcript") is not None for record in self.hyp.records or ())
        """Whether the hypotheses also come with their garbage filled in."""

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator["Utterance"]:
        return (Utterance(self, index) for index in range(len(self)))

    def result(self, index: int) -> Record:
        """Return the fields of the hypothesis for reference ``index``; none if it is missing."""
        return self.hyp.record(self._hyp_index[index]) if self._hyp_index[index] >= 0 else {}

    def hyp_text(self, index: int) -> str:
        """Return the hypothesis for reference ``index``, before it is normalised."""
        return (self.hyp.texts[self._hyp_index[index]] or "") if self._hyp_index[index] >= 0 else ""

    @cached_property
    def symbols(self) -> Symbols:
        """The normalised references, hypotheses and, if there are any, transcripts."""
        columns = [self.hyp.texts]
        if self.has_transcript:
            columns.append([record.get("transcript") or record.get("text") for record in self.hyp.records or ()])
        wanted = np.where(self.transcribed, np.array(self._hyp_index, int), -1).tolist()
        sides = [([text or "" for text in self.ref.texts], self.ref.format in NIST_FORMATS)]
        for texts in columns:
            padded = [*texts, None]
            sides.append(([padded[index] or "" for index in wanted], self.hyp.format in NIST_FORMATS))
        return Symbols(sides, self.conventions, exact_garb=self.has_transcript)

    def align(self, costs: Costs) -> Alignment:
        """Return the alignment under any costs, with GARB as an ordinary word."""
        return align_texts(self.symbols.texts[0], self.symbols.texts[1], self.symbols, self.ids, costs)

    @cached_property
    def nist(self) -> Alignment:
        """sclite's alignment."""
        return self.align(SCLITE)

    @cached_property
    def garb(self) -> Alignment:
        """The alignment in which a run of GARBs stretches or shrinks to the words it covers."""
        refs, hyps = self.symbols.texts[:2]
        return align_garbage(refs, hyps, self.symbols, self.ids) if GARBAGE in hyps.symbols else self.nist

    @cached_property
    def transcript(self) -> Alignment:
        """sclite's alignment of the transcripts, in which garbage is filled with what was heard."""
        return align_texts(self.symbols.texts[0], self.symbols.texts[-1], self.symbols, self.ids)


@dataclass(frozen=True)
class Utterance:
    """One pair of a :class:`Comparison`."""

    comparison: Comparison
    index: int

    @property
    def id(self) -> str:
        return self.comparison.ids[self.index]

    @property
    def labels(self) -> Labels:
        """The reference's fields, with those under ``custom``, such as ``speaker`` and ``intent``."""
        return cast(Labels, self.comparison.ref.record(self.index))

    @property
    def result(self) -> ResultFields:
        """The hypothesis's fields, as ``k2garb decode`` writes them."""
        return cast(ResultFields, self.comparison.result(self.index))

    @property
    def written(self) -> str | None:
        """The reference as written, with the first branch of any alternation. None if untranscribed."""
        text = self.comparison.ref.texts[self.index]
        return " ".join(first_reading(text)) if text and self.comparison.ref.format in NIST_FORMATS else text

    @property
    def nist(self) -> list[Step]:
        return self.comparison.nist[self.index]

    @property
    def garb(self) -> list[Step]:
        return self.comparison.garb[self.index]

    @property
    def reference(self) -> list[str]:
        """The normalised reference words, along the branches that ``nist`` chose."""
        return [step.ref for step in self.nist if step.ref is not None]

    @property
    def hypothesis(self) -> list[str]:
        """The normalised hypothesis words, along the branches that ``nist`` chose."""
        return [step.hyp for step in self.nist if step.hyp is not None]


def align(ref: str, hyp: str, garbage: bool = False) -> list[Step]:
    """Align two texts as sclite does or, with ``garbage``, so that GARBs fit the words they cover."""
    comparison = Comparison({"": ref}, {"": hyp})
    return (comparison.garb if garbage else comparison.nist)[0]


def _same_units(ref: Transcripts, hyp: Transcripts) -> tuple[Transcripts, Transcripts]:
    """Return both sides in the same utterances, where one has recordings and the other their segments."""
    if not ref.ids:
        raise K2garbError("There are no references", ref.place(), "Give the references first, then the hypotheses")
    if ref.format == "stm":
        if hyp.format == "ctm":
            hyp = deal_into_segments(hyp, ref)
        ignored = {name for name, text in zip(ref.ids, ref.texts, strict=True) if text is None}
        ref, hyp = ref.without(ignored), hyp.without(ignored)
    if ref.records and not set(hyp.ids) <= ref.positions().keys():
        recordings = {record.get("recording_id") for record in ref.records}
        if len(recordings.intersection(hyp.ids)) > len(set(ref.ids).intersection(hyp.ids)):
            ref = merge_recordings(ref)
    return ref, hyp


def _pair(ref: Transcripts, hyp: Transcripts) -> list[int]:
    """Return each reference's index among the hypotheses, or -1. Ids may differ in letter case."""
    references = ref.positions()
    if ref.ids == hyp.ids:
        return list(range(len(ref.ids)))
    hypotheses = hyp.positions()
    if not hypotheses.keys() <= references.keys():
        folded = {fold(name): name for name in ref.ids if name not in hypotheses}
        names = [name if name in references else folded.get(fold(name), name) for name in hyp.ids]
        unknown = [index for index, name in enumerate(names) if name not in references]
        if unknown:
            raise K2garbError(
                f"No reference has the {name_ids([names[index] for index in unknown])}",
                hyp.place(unknown[0]),
                f"Use the references' ids, such as {ref.ids[0][:100]!r}{hyp.no_ids_remedy()}",
            )
        hypotheses = replace(hyp, ids=names).positions()
    return [hypotheses.get(name, -1) for name in ref.ids]
