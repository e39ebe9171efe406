"""What an icefall script needs to decode with an exported ``HLG.pt``."""

import os
from collections.abc import Sequence
from itertools import zip_longest

from k2garb.acoustic import AcousticModel
from k2garb.arrays import Scores, array_library
from k2garb.errors import K2garbError, Place
from k2garb.export.folder import read_description
from k2garb.export.k2 import column_order
from k2garb.files import Pathlike
from k2garb.garbage.columns import garbage_columns
from k2garb.garbage.models import GarbageModel, find_garbage_model
from k2garb.tokens.tokens import Tokens

_EXPORT_AGAIN = "Export the language again, with this model as --model"


class GarbageColumns:
    """Lays a model's log-probs out for a k2 export: blank first, and the garbage columns last.

    k2 does not check labels against columns, so a graph for other tokens is refused here.

    :param lang_dir: the export's folder.
    :param tokens: the *model's* ``tokens.txt``, its :class:`Tokens`, or the model.
    :param garbage_model: the one that the export was made with, if it has no registered name.
    """

    def __init__(
        self,
        lang_dir: Pathlike,
        tokens: Pathlike | Tokens | AcousticModel,
        garbage_model: GarbageModel | None = None,
    ) -> None:
        self._place = Place(os.fspath(lang_dir))
        about = read_description(lang_dir, "k2")
        if not about:
            raise K2garbError("This is no k2 export", self._place, "Make one with k2garb export --format k2")
        self._tokens = Tokens(about["tokens"], about["blank"])
        if isinstance(tokens, AcousticModel):
            tokens = tokens.tokens
        elif not isinstance(tokens, Tokens):
            tokens = Tokens.from_file(tokens, about["blank"] or None)
        for column, (ours, theirs) in enumerate(zip_longest(self._tokens.symbols, tokens.symbols)):
            if ours != theirs:
                cause = f"Column {column} is {ours!r} in the graph's tokens, and {theirs!r} in the model's"
                raise K2garbError(cause, self._place, _EXPORT_AGAIN)
        self._garbage = None
        if about["garbage_class"]:
            self._garbage = garbage_model or find_garbage_model(about["garbage_model"])
            kind = type(self._garbage)
            if f"{kind.__module__}.{kind.__qualname__}" != about["garbage_class"]:
                cause = f"The graph was made for the garbage model {about['garbage_class']}"
                raise K2garbError(cause, self._place, "Pass an instance of it as garbage_model")

    def __call__(self, log_probs: Scores, lengths: Sequence[int] | None = None) -> Scores:
        """Map ``(batch, frames, columns)`` log-probs, as a tensor on any device or an array, to the graph's.

        :param lengths: each utterance's frames, for a garbage model that looks across frames.
        """
        tokens, garbage = self._tokens, self._garbage
        if log_probs.ndim != 3 or log_probs.shape[2] != len(tokens):
            cause = f"The log-probs have the shape {tuple(log_probs.shape)}, not (batch, frames, {len(tokens)})"
            raise K2garbError(cause, self._place, _EXPORT_AGAIN)
        scores = log_probs[..., column_order(tokens)]
        if garbage is None:
            return scores
        return array_library(scores).concatenate(
            [scores, garbage_columns(garbage, log_probs, tokens.blank, lengths)], -1
        )
