"""The graph loss: minus the log-probability of all the token sequences that a supervision allows."""

import json
import logging
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import torch

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.fsa import Fsa, optimize
from k2garb.fsa.k2 import import_k2, to_k2_dict
from k2garb.garbage import GarbageModel, find_garbage_model
from k2garb.garbage.columns import garbage_columns
from k2garb.grammar import Grammar, load_grammar
from k2garb.graph.compile import TokenGraph, apply_ctc
from k2garb.settings import Settings
from k2garb.shielding import unshielded
from k2garb.tokens.lexicon import Lexicon, read_lexicon
from k2garb.tokens.tokens import Tokens
from k2garb.training.graphs import supervision_graph
from k2garb.training.log_sum import log_sums
from k2garb.training.sentences import SentenceFinder
from k2garb.training.transcripts import transcript_fsa, transcript_readings

if TYPE_CHECKING:
    import k2
    from lhotse import SupervisionSegment

MAX_CELLS = 100_000_000
"""The most frames times states and arcs of one utterance. Each takes 16 bytes."""

_GRAPHS_KEPT = 20_000
_MAX_LOG_MASS = 0.05  # Of one frame's probabilities, which bfloat16 rounds.
_NO_PATH = Fsa.from_arrays([], [], [], [], [math.inf])
_NO_PENALTIES = Settings(blank_penalty=0.0, garbage_penalty=0.0)
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BatchLoss:
    """The loss of a batch.

    :param losses: one for each utterance; 0, with no gradient, for a skipped one.
    :param frames: how many frames the utterances that were not skipped have.
    :param skipped: the reason for each supervision that was skipped, by its id.
    """

    losses: torch.Tensor
    frames: int
    skipped: dict[str, str]

    @property
    def total(self) -> torch.Tensor:
        return self.losses.sum()


class GraphLoss:
    """The CTC loss of supervisions that may each stand for many token sequences.

    A supervision's ``text`` is its transcript, with ``GARB`` for unknown words. One that has no text stands for all
    the grammar's sentences with the ``intent`` and ``slots`` in its ``custom``.

    :param garbage_penalty: the cost of a frame of ``GARB``; by default, the garbage model's own.
    :param locale: the language in which digits in transcripts are read; by default, the grammar's or English.
    :param normalised: False admits scores whose probabilities sum to more than 1, as they do after label priors.
    """

    def __init__(
        self,
        tokens: Tokens,
        grammar: Grammar | Pathlike | None = None,
        *,
        lexicon: Lexicon | Pathlike | None = None,
        garbage_model: GarbageModel | str = "star",
        garbage_penalty: float | None = None,
        locale: str | None = None,
        normalised: bool = True,
    ) -> None:
        self.tokens = tokens
        self.grammar = load_grammar(grammar) if isinstance(grammar, str | os.PathLike) else grammar
        self.lexicon = read_lexicon(lexicon) if isinstance(lexicon, str | os.PathLike) else lexicon or {}
        self.garbage = find_garbage_model(garbage_model) if isinstance(garbage_model, str) else garbage_model
        self.garbage_penalty = self.garbage.penalty(tokens) if garbage_penalty is None else garbage_penalty
        self.locale = locale or (self.grammar and self.grammar.locale) or "en"
        self.normalised = normalised
        if not 0 <= self.garbage_penalty < math.inf:
            raise K2garbError(f"The garbage penalty is {garbage_penalty}", remedy="Give a finite cost of 0 or more")

    def __getstate__(self) -> dict[str, object]:
        """A copy, such as that of a worker process, starts with empty caches."""
        return {name: value for name, value in vars(self).items() if name not in ("_compiled", "_sentences")}

    def __call__(
        self,
        log_probs: torch.Tensor,
        lengths: Sequence[int] | torch.Tensor,
        supervisions: "Sequence[SupervisionSegment]",
    ) -> BatchLoss:
        """Return the loss of ``(batch, frames, columns)`` log-probs, with one length and supervision for each row.

        A supervision that cannot be used is skipped, and logged as a warning.
        """
        frames = self._checked_lengths(log_probs, lengths, len(supervisions))
        if not all(hasattr(one, "id") and hasattr(one, "text") for one in supervisions):
            raise K2garbError("A supervision has no id or text field", remedy="Give Lhotse SupervisionSegments")
        graphs, reasons = [], {}
        for row, supervision in enumerate(supervisions):
            try:
                graphs.append(_within_limit(self.graph(supervision).fsa, frames[row]))
            except K2garbError as error:
                graphs.append(_NO_PATH)
                reasons[row] = str(K2garbError(error.cause, remedy=error.remedy))
        reads_garbage = any(graph.label.max(initial=0) >= len(self.tokens) for graph in graphs)
        extra = self._garbage_columns(log_probs, frames) if reads_garbage else log_probs.detach()[..., :0]
        sums = log_sums(log_probs, extra, frames, graphs, self.tokens.blank)
        for row, value in enumerate(sums.tolist()):
            if math.isnan(value):
                reasons.setdefault(row, "Its log-probs hold NaN or infinity.")
            elif math.isinf(value):
                reasons.setdefault(row, f"It is too long for its {frames[row]} frames, or needs an impossible token.")
        for row, reason in reasons.items():
            _log.warning("Skipped %r: %s", supervisions[row].id, reason)
        return BatchLoss(
            torch.where(sums.isfinite(), -sums, torch.zeros_like(sums)),
            sum(length for row, length in enumerate(frames) if row not in reasons),
            {supervisions[row].id: reason for row, reason in sorted(reasons.items())},
        )

    def graph(self, supervision: "SupervisionSegment") -> TokenGraph:
        """Return a supervision's graph, or raise a :class:`K2garbError` with its id."""
        text, custom = supervision.text, getattr(supervision, "custom", None) or {}
        labels = None
        if not isinstance(text, str | None):
            raise K2garbError(f"Its text, {text!r}, is no string", Place(supervision.id), "Give a string or None")
        if not text and custom.get("intent"):
            labels = json.dumps([custom["intent"], unshielded(custom.get("slots")) or {}], sort_keys=True, default=str)
        try:
            return self._compiled(text, labels)
        except K2garbError as error:
            raise K2garbError(error.cause, Place(supervision.id), error.remedy) from error

    def to_k2(self, supervisions: "Sequence[SupervisionSegment]", device: str | torch.device = "cpu") -> "k2.Fsa":
        """Return the graphs, with the CTC topology, as a ``k2.Fsa`` vector that reads :meth:`with_garbage`."""
        k2 = import_k2()
        stored = (to_k2_dict(apply_ctc(self.graph(one), _NO_PENALTIES).fsa) for one in supervisions)
        return k2.create_fsa_vec([k2.Fsa.from_dict({"arcs": one["arcs"]}) for one in stored]).to(device)

    def with_garbage(self, log_probs: torch.Tensor, lengths: Sequence[int] | torch.Tensor) -> torch.Tensor:
        """Append the garbage columns, less the penalty, keeping the gradients."""
        return torch.cat([log_probs, self._garbage_columns(log_probs, lengths)], -1)

    def _garbage_columns(self, log_probs: torch.Tensor, lengths: Sequence[int] | torch.Tensor) -> torch.Tensor:
        columns = garbage_columns(self.garbage, log_probs, self.tokens.blank, lengths)
        if not (
            is_valid := columns < math.inf
        ).all():  # Even a gradient of 0 would come back through such a frame as NaN.
            finite = log_probs.nan_to_num(nan=0.0, posinf=0.0, neginf=-math.inf)
            columns = garbage_columns(self.garbage, finite, self.tokens.blank, lengths).masked_fill(~is_valid, math.nan)
        return columns - self.garbage_penalty

    @cached_property
    def _compiled(self) -> Callable[[str | None, str | None], TokenGraph]:
        return lru_cache(_GRAPHS_KEPT)(self._compile)

    @cached_property
    def _sentences(self) -> SentenceFinder:
        if self.grammar is None:
            raise K2garbError("It has an intent and no text", remedy="Give GraphLoss the grammar")
        return SentenceFinder(self.grammar)

    def _compile(self, text: str | None, labels: str | None) -> TokenGraph:
        if labels:
            intent, slots = json.loads(labels)
            if not (isinstance(intent, str) and isinstance(slots, dict)):
                raise K2garbError("Its labels are malformed", remedy="Give the intent as text, and the slots as a dict")
            words = optimize(self._sentences(intent, slots))
        elif text is None:
            raise K2garbError("It has neither text nor an intent", remedy='Give one; the text "GARB" is any speech')
        else:
            words = transcript_fsa(transcript_readings(text, self.locale, self.tokens, self.lexicon))
        return supervision_graph(words, self.tokens, self.garbage, self.lexicon)

    def _checked_lengths(self, log_probs: torch.Tensor, lengths: Sequence[int] | torch.Tensor, count: int) -> list[int]:
        """Return the lengths as a list, if they and the log-probs fit ``count`` supervisions."""
        if not isinstance(log_probs, torch.Tensor) or not log_probs.is_floating_point():
            raise K2garbError("The log-probs are no tensor of floats", remedy="Give the model's output as it is")
        shape, frames = (
            tuple(log_probs.shape),
            [] if lengths is None else torch.as_tensor(lengths).long().flatten().tolist(),
        )
        if not count or len(shape) != 3 or (shape[0], shape[2]) != (count, len(self.tokens)):
            cause = f"The log-probs have the shape {shape}, for {count} supervisions and {len(self.tokens)} tokens"
            raise K2garbError(cause, remedy="Give (batch, frames, columns), with one supervision for each row")
        if len(frames) != count or not all(0 <= length <= shape[1] for length in frames):
            cause = f"The lengths {frames} do not fit log-probs of the shape {shape}"
            raise K2garbError(cause, remedy="Give each row's number of output frames, after subsampling")
        masses = log_probs.detach()[:, :1].float().logsumexp(2).flatten().tolist()  # Of each row's first frame.
        if self.normalised and any(
            length and _MAX_LOG_MASS < mass < math.inf for length, mass in zip(frames, masses, strict=False)
        ):
            raise K2garbError("The scores are not log-probs", remedy="Apply log_softmax, or pass normalised=False")
        return frames


def _within_limit(graph: Fsa, frames: int) -> Fsa:
    if frames * (graph.num_states + graph.num_arcs) > MAX_CELLS:
        cause = f"Its {graph.num_arcs:,} arcs over {frames:,} frames need too much memory"
        raise K2garbError(cause, remedy="Cut the recording into shorter supervisions")
    return graph
