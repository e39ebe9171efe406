"""A decoder for each dialogue state and each set of run-time lists, compiled when it is first needed."""

import threading
from collections import deque
from collections.abc import Callable, Hashable, Iterable, Mapping
from copy import deepcopy
from weakref import WeakValueDictionary

from k2garb.decoding.decoder import Decoder
from k2garb.errors import K2garbError
from k2garb.language.kinds import Lists
from k2garb.language.language import Language

_LISTS_KEPT = 16


class FrozenLists:
    """A copy of run-time lists that their owner can no longer change. Equal lists have the same ``key``."""

    def __init__(self, lists: Lists | None) -> None:
        if lists and not isinstance(lists, Mapping):
            raise K2garbError("The lists have no names", remedy='Write lists={"drink": ["tea", "chai"]}')
        self.values = {name: _copied(name, entries) for name, entries in (lists or {}).items()}
        self.key = _key(self.values)


class DecoderCache:
    """Compiles each context once. No decoder is ever changed, so one caller's context cannot touch another's.

    A state's decoder is kept. One with run-time lists is kept while a caller holds it, or is among the latest used.
    """

    def __init__(self, compile: Callable[[Language], Decoder]) -> None:
        self._compile = compile
        self._plain: dict[Language, Decoder] = {}
        self._with_lists: WeakValueDictionary[tuple[Language, Hashable], Decoder] = WeakValueDictionary()
        self._latest: deque[Decoder] = deque(maxlen=_LISTS_KEPT)
        self._lock = threading.Lock()  # It is not held during compilation, which would stall every other caller.

    def __reduce__(self) -> tuple[type["DecoderCache"], tuple[Callable[[Language], Decoder]]]:
        return DecoderCache, (self._compile,)

    def get(self, language: Language, lists: FrozenLists) -> Decoder:
        """Return the decoder of a state's language, with these lists."""
        if not lists.values:
            return self._plain.get(language) or self._plain.setdefault(language, self._compile(language))
        key = language, lists.key
        decoder = self._with_lists.get(key) or self._compile(language.with_lists(lists.values))
        with self._lock:
            decoder = self._with_lists.setdefault(key, decoder)
            if decoder in self._latest:
                self._latest.remove(decoder)
            self._latest.append(decoder)
        return decoder


def _copied(name: str, entries: Iterable[str] | Mapping[str, object]) -> list[str] | dict[str, object]:
    if isinstance(entries, Mapping):
        return deepcopy(dict(entries))
    if isinstance(entries, str | bytes) or not isinstance(entries, Iterable):
        cause = f"The list {name} is one {'string' if isinstance(entries, str) else type(entries).__name__}"
        raise K2garbError(cause, remedy=f'Write lists={{"{name}": ["tea", "chai"]}}')
    return list(entries)


def _key(value: object) -> Hashable:
    """Return a key that tells apart values which Python takes as equal, such as ``True``, ``1`` and ``1.0``."""
    if type(value) is str:
        return value
    if isinstance(value, Mapping):
        return type(value), tuple((_key(name), _key(entry)) for name, entry in value.items())
    if isinstance(value, list | tuple):
        return type(value), tuple(map(_key, value))
    return type(value), repr(value)
