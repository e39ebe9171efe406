"""From log-probs to results, for one language and one model."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.decoding.alignment import Tracer
from k2garb.decoding.decision import judge
from k2garb.decoding.hypothesis import Hypothesis
from k2garb.decoding.nbest import alternative, rescore
from k2garb.errors import K2garbError, Place
from k2garb.garbage.models import GarbageModel
from k2garb.graph.compile import compile_graph
from k2garb.inputs.log_probs import Loaded
from k2garb.language.language import Language
from k2garb.result import GARB, Result
from k2garb.search import Engine, Frames
from k2garb.settings import Settings


class Decoder:
    """A compiled graph with its engine. It changes no state, so threads may share it."""

    def __init__(
        self,
        language: Language,
        model: AcousticModel,
        garbage: GarbageModel,
        settings: Settings,
        engine: type[Engine],
        threads: int,
    ) -> None:
        self.language = language
        self.model = model
        self.graph = compile_graph(language.fsa, model.tokens, garbage, settings, language.lexicon, language.places)
        self.engine = engine(self.graph.fsa, model.tokens.blank, self.graph.fsa.symbols.index(GARB), threads)
        self._tracer = Tracer(self.graph)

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

    def lattices(self, batch: Sequence[Loaded], settings: Settings, output_beam: float) -> Any:
        """Return a ``k2.Fsa`` vector with a lattice for each input. It has no place for errors, so they are raised."""
        if not hasattr(self.engine, "lattices"):
            raise K2garbError("Only the k2 engine makes lattices", remedy='Give Recognizer engine="k2"')
        if not batch:
            raise K2garbError("There is nothing to make lattices of", remedy="Give at least one input")
        for one in batch:
            if one.error:
                raise one.error.placed(Place(one.item.id))
        return self.engine.lattices([one.log_probs for one in batch], self.graph.garbage, settings, output_beam)

    def _decode(self, ids: Sequence[str], log_probs: Sequence[Any], settings: Settings) -> list[Result]:
        graph, language = self.graph, self.language
        frames = Frames.of(log_probs, graph.tokens.blank, graph.garbage)
        needed = language.nbest_needed()
        paths = self.engine.search(frames, settings.updated({"nbest": needed}) if needed > settings.nbest else settings)
        if needed > 1:
            rescore(paths, frames, graph, language, settings)

        def turns(rank: int) -> list[Hypothesis]:
            shift, traces = self.model.frame_shift, self._tracer(frames, paths.arcs[rank])
            return [Hypothesis(trace, graph.fsa.symbols, graph.tokens, shift, language) for trace in traces]

        best = turns(0)
        results = [judge(id, turn, language.grammar, settings) for id, turn in zip(ids, best, strict=True)]
        for rank in range(settings.nbest if settings.nbest > 1 else 0):
            for result, turn, cost in zip(results, turns(rank) if rank else best, paths.costs[:, rank], strict=True):
                if np.isfinite(cost) and result.status != "no_speech":
                    result.alternatives.append(alternative(turn, cost))
        return results
