"""From log-probs to results, for one language and one model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from k2garb.acoustic import AcousticModel
from k2garb.errors import K2garbError
from k2garb.garbage.models import GarbageModel, array_library
from k2garb.graph.compile import compile_graph
from k2garb.graph.language import Language
from k2garb.result import GARB, Result
from k2garb.search import Engine, Frames
from k2garb.settings import Settings
from k2garb.understanding.nbest import alternative, rescore
from k2garb.understanding.trace import Tracer
from k2garb.understanding.turn import Turn
from k2garb.understanding.verdict import judge

_NORMALISED = 0.02  # How far from 1 a frame's probabilities may sum, as they do in half precision.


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
        self.graph = compile_graph(
            language.fsa, model.tokens, garbage, settings, language.lexicon, language.places
        )
        self.engine = engine(self.graph.fsa, model.tokens.blank, self.graph.fsa.symbols.index(GARB), threads)
        self._tracer = Tracer(self.graph)

    def decode(self, ids: Sequence[str], log_probs: Sequence[Any], settings: Settings) -> list[Result]:
        """Decode matrices that :func:`checked` has passed."""
        graph, language = self.graph, self.language
        frames = Frames.of(log_probs, graph.tokens.blank, graph.garbage)
        needed = language.nbest_needed()
        paths = self.engine.search(
            frames, settings.updated({"nbest": needed}) if needed > settings.nbest else settings
        )
        if needed > 1:
            rescore(paths, frames, graph, language, settings)

        def turns(rank: int) -> list[Turn]:
            shift, traces = self.model.frame_shift, self._tracer(frames, paths.arcs[rank])
            return [Turn(trace, graph.fsa.symbols, graph.tokens, shift, language) for trace in traces]

        best = turns(0)
        results = [judge(id, turn, language.grammar, settings) for id, turn in zip(ids, best, strict=True)]
        for rank in range(settings.nbest if settings.nbest > 1 else 0):
            for result, turn, cost in zip(
                results, turns(rank) if rank else best, paths.costs[:, rank], strict=True
            ):
                if np.isfinite(cost) and result.status != "no_speech":
                    result.alternatives.append(alternative(turn, cost))
        return results


def checked(log_probs: Any, width: int) -> Any:
    """Return a ``(frames, width)`` matrix of log-probs, or say what is wrong with it. Logits are normalised."""
    xp, shape = array_library(log_probs), tuple(log_probs.shape)
    if len(shape) == 3 and shape[0] == 1:
        log_probs, shape = log_probs[0], shape[1:]
    if xp is not np:
        log_probs = log_probs.detach().float()
        log_probs = log_probs.numpy() if log_probs.device.type == "cpu" else log_probs
        xp = array_library(log_probs)
    elif log_probs.dtype.kind not in "fiu":
        raise K2garbError(
            f"The posteriors are of type {log_probs.dtype}", remedy="Give floating-point numbers"
        )
    if shape[:1] == (0,):
        return log_probs.reshape(0, width)
    if len(shape) != 2 or shape[1] != width:
        raise K2garbError(
            f"The posteriors have the shape {shape}, and the model has {width} columns",
            remedy="Give (frames, columns) log-probs, with the --model or --tokens that made them",
        )
    highest = float(log_probs.max())
    if not abs(highest) < np.inf:
        raise K2garbError("The posteriors hold NaN or infinity", remedy="Compute them again, in float32")
    if highest <= _NORMALISED and abs(float(xp.exp(log_probs[0]).sum()) - 1) <= _NORMALISED:
        return log_probs
    if float(log_probs.min()) >= 0 and highest <= 1 + _NORMALISED:
        raise K2garbError("The posteriors look like probabilities", remedy="Give their natural logarithms")
    shifted = log_probs - xp.amax(log_probs, -1)[:, None]
    return shifted - xp.log(xp.exp(shifted).sum(-1))[:, None]
