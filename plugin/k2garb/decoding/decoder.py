"""From log-probs to results, for one language and one model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.decoding.alignment import Aligner
from k2garb.decoding.decision import decide
from k2garb.decoding.differences import find_matches
from k2garb.decoding.hypothesis import Hypothesis, PathWord, Rival
from k2garb.decoding.nbest import alternative, rescore
from k2garb.decoding.turn import TurnContext
from k2garb.errors import K2garbError, Place
from k2garb.fsa.fsa import Fsa
from k2garb.garbage.models import GarbageModel
from k2garb.graph.arcs import Role
from k2garb.graph.compile import compile_graph
from k2garb.inputs.log_probs import Loaded
from k2garb.language.language import Language
from k2garb.result import GARB, Result
from k2garb.search import Engine, Frames, Paths
from k2garb.settings import Settings

_RIVALS = 8
_SURE = -0.3  # A log-prob. Sure words have no close rival, and are spared the search for one.


class Decoder(ABC):
    """A language that is compiled for one model. It changes no state, so threads may share it."""

    def __init__(self, language: Language, model: AcousticModel) -> None:
        self.language = language
        self.model = model

    @property
    @abstractmethod
    def fsa(self) -> Fsa:
        """The automaton that is searched."""

    def decode(self, batch: Sequence[Loaded], settings: Settings) -> list[Result]:
        """Return a result for each input. Neighbours that are on one device are searched together."""
        results: list[Result] = []
        for device, group in groupby(batch, lambda one: None if one.error else getattr(one.log_probs, "device", "cpu")):
            inputs = list(group)
            if device is None:
                results += [Result(one.item.id, "error", str(one.error)) for one in inputs]
            else:
                results += self._decode([one.item.id for one in inputs], [one.log_probs for one in inputs], settings)
        return results

    @abstractmethod
    def _decode(self, ids: Sequence[str], log_probs: Sequence[Any], settings: Settings) -> list[Result]:
        """Search utterances that are on one device."""


class CtcDecoder(Decoder):
    """A compiled graph with its engine."""

    def __init__(
        self,
        language: Language,
        model: AcousticModel,
        garbage: GarbageModel,
        settings: Settings,
        engine: type[Engine],
        threads: int,
    ) -> None:
        super().__init__(language, model)
        self.graph = compile_graph(language.fsa, model.tokens, garbage, settings, language.lexicon, language.places)
        self.engine = engine(self.graph.fsa, model.tokens.blank, self.graph.fsa.symbols.index(GARB), threads)
        self._aligner = Aligner(self.graph, language.lexicon, model.frame_shift)

    @property
    def fsa(self) -> Fsa:
        return self.graph.fsa

    def lattices(self, batch: Sequence[Loaded], settings: Settings, output_beam: float) -> Any:
        """Return a ``k2.Fsa`` vector with a lattice for each input. It has no place for errors, so they are raised."""
        if not hasattr(self.engine, "lattices"):
            raise K2garbError("Only the k2 engine makes lattices", remedy='Give Recognizer engine="k2"')
        if not batch:
            raise K2garbError("There is nothing to make lattices of", remedy="Give at least one input")
        for one in batch:
            if one.error:
                raise one.error.placed(Place(one.item.id))
        return self.engine.lattices([one.log_probs for one in batch], self.graph, settings, output_beam)

    def hypotheses(self, log_probs: Sequence[Any], settings: Settings) -> tuple[list[Hypothesis], Frames, Paths]:
        """Search utterances that are on one device, and return what the verifier needs of each."""
        graph, language = self.graph, self.language
        frames = Frames.of(log_probs, graph.tokens.blank, graph.garbage)
        needed = language.nbest_needed()
        paths = self.engine.search(frames, settings.updated({"nbest": needed}) if needed > settings.nbest else settings)
        if needed > 1:
            rescore(paths, frames, graph, language, settings)
        hypotheses = self._aligner.hypotheses(frames, paths.arcs[0])
        has_meanings = language.grammar or language.parser
        unsure = [index for index, each in enumerate(hypotheses) if has_meanings and may_have_rivals(each)]
        if unsure:
            self._add_rivals([hypotheses[i] for i in unsure], [log_probs[i] for i in unsure], settings)
        return hypotheses, frames, paths

    def _add_rivals(self, hypotheses: Sequence[Hypothesis], log_probs: Sequence[Any], settings: Settings) -> None:
        frames = Frames.of(log_probs, self.graph.tokens.blank, self.graph.garbage)
        paths = self.engine.search(frames, settings.updated({"nbest": 1 + _RIVALS}))
        for index, hypothesis in enumerate(hypotheses):
            (_, best), *others = self._nbest(frames, paths, index)
            sentences = ([word.text for word in words if word.role <= Role.WILDCARD] for words, _ in others)
            hypothesis.rivals = [Rival(own, cost - best) for own, (_, cost) in zip(sentences, others, strict=True)]

    def _nbest(self, frames: Frames, paths: Paths, index: int) -> list[tuple[list[PathWord], float]]:
        """Return the words and cost of each of one utterance's paths."""
        arcs, costs = paths.arcs[:, frames.offsets[index] : frames.offsets[index + 1]], paths.costs[index]
        return [(self._aligner.path_words(arcs[rank]), float(costs[rank])) for rank in range(np.isfinite(costs).sum())]

    def _decode(self, ids: Sequence[str], log_probs: Sequence[Any], settings: Settings) -> list[Result]:
        hypotheses, frames, paths = self.hypotheses(log_probs, settings)
        results = []
        for index, (id, hypothesis) in enumerate(zip(ids, hypotheses, strict=True)):
            turn = TurnContext(hypothesis, self.language, settings)
            results.append(result := decide(id, turn))
            if settings.nbest > 1 and result.status != "no_speech":
                nbest = self._nbest(frames, paths, index)[: settings.nbest]
                result.alternatives = [alternative(words, cost, turn) for words, cost in nbest]
        return results


def may_have_rivals(hypothesis: Hypothesis) -> bool:
    """Whether a word of the path is not one that the acoustic model is sure of by itself."""
    spoken = [word for word in hypothesis.words if word.role == Role.WORD]
    matches = find_matches(spoken, hypothesis.greedy)
    return len(matches) < len(spoken) or any(hypothesis.greedy[at].log_prob < _SURE for at in matches.values())
