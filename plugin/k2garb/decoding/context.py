"""Decoding in a dialogue state, with run-time lists."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from k2garb.arrays import Array
from k2garb.decoding.cache import DecoderCache, FrozenLists
from k2garb.decoding.decoder import Decoder
from k2garb.errors import K2garbError
from k2garb.gestures import Gesture, pair
from k2garb.inputs.inputs import InMemory
from k2garb.inputs.log_probs import Loaded, read
from k2garb.language.language import Language
from k2garb.result import Result
from k2garb.settings import Settings


@dataclass(frozen=True, eq=False)
class Context:
    """A language with one set of run-time lists. It holds its decoders, so the cache cannot drop them.

    :param general: the language of a turn that has no state.
    :param state: of :meth:`recognize`, :meth:`language` and :meth:`decoder`.
    """

    general: Language
    cache: DecoderCache
    settings: Settings
    state: str | None
    lists: FrozenLists
    _held: dict[Language, Decoder] = field(default_factory=dict, init=False, repr=False)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_held": {}}

    def decoder(self, pen: bool = False) -> Decoder:
        """Return the state's decoder, for turns with a gesture or without."""
        return self._decoder(self.state, pen)

    def language(self, pen: bool = False) -> Language:
        """Return the language that is searched, for turns with a gesture or without."""
        return self.decoder(pen).language

    def recognize(self, log_probs: Array, gestures: Sequence[Gesture] = (), nbest: int | None = None) -> Result:
        """Return the result of one turn's ``(frames, columns)`` log-probs."""
        loaded = read(InMemory("0", log_probs), self.decoder().model)
        return self.decode([replace(loaded, state=self.state, gestures=gestures)], nbest)[0]

    def decode(self, batch: Sequence[Loaded], nbest: int | None = None) -> list[Result]:
        """Return each input's result in its own state. The inputs of one state are searched together."""
        settings = self.settings.updated({"nbest": nbest}) if nbest else self.settings
        results: dict[int, Result] = {}
        groups: dict[Decoder, list[int]] = {}
        for index, one in enumerate(batch):
            try:
                self.general.resolve_state(one.state)
            except K2garbError as error:  # A cut that names an unknown state spoils only its own result.
                results[index] = Result(one.item.id, "error", str(one.error or error))
            else:
                groups.setdefault(self._decoder(one.state, bool(one.gestures)), []).append(index)
        for decoder, indices in groups.items():
            for index, result in zip(indices, decoder.decode([batch[i] for i in indices], settings), strict=True):
                one = batch[index]
                result.state = decoder.language.state
                result.gestures = pair(one.gestures, result.words)
                results[index] = result
        return [results[index] for index in range(len(batch))]

    def _decoder(self, state: str | None, pen: bool) -> Decoder:
        language = self.general.for_state(state, pen)
        return self._held.get(language) or self._held.setdefault(language, self.cache.get(language, self.lists))
