"""A decoder for each dialogue state and each set of run-time lists, compiled when it is first needed."""

import threading
from collections import deque
from collections.abc import Callable, Mapping
from copy import deepcopy
from weakref import WeakValueDictionary

from k2garb.decoding.decoder import Decoder
from k2garb.errors import K2garbError
from k2garb.grammar import ListEntry, list_entries
from k2garb.language.kinds import Lists
from k2garb.language.language import Language

_LISTS_KEPT = 16


FrozenLists = frozenset[tuple[str, tuple[ListEntry, ...]]]


def frozen(lists: Lists | None) -> FrozenLists:
    """Return run-time lists in a hashable form, which later changes to their values do not reach."""
    if lists and not isinstance(lists, Mapping):
        raise K2garbError("The lists have no names", remedy='Write lists={"drink": ["tea", "chai"]}')
    return frozenset((name, tuple(map(_copied, list_entries(own, name)))) for name, own in (lists or {}).items())


def _copied(entry: ListEntry) -> ListEntry:
    if entry.value is None and not entry.context:
        return entry
    return ListEntry(entry.name, deepcopy(entry.value), deepcopy(dict(entry.context)))


class DecoderCache:
    """Compiles each context once. No decoder is ever changed, so one caller's context cannot touch another's.

    A state's decoder is kept. One with run-time lists is kept while a caller holds it, or is among the latest used.
    """

    def __init__(self, compile: Callable[[Language], Decoder]) -> None:
        self._compile = compile
        self._plain: dict[Language, Decoder] = {}
        self._with_lists: WeakValueDictionary[tuple[Language, FrozenLists], Decoder] = WeakValueDictionary()
        self._latest: deque[Decoder] = deque(maxlen=_LISTS_KEPT)
        self._lock = threading.Lock()  # It is not held during compilation, which would stall every other caller.

    def __reduce__(self) -> tuple[type["DecoderCache"], tuple[Callable[[Language], Decoder]]]:
        return DecoderCache, (self._compile,)

    def get(self, language: Language, lists: FrozenLists) -> Decoder:
        """Return the decoder of a state's language, with these lists."""
        if not lists:
            return self._plain.get(language) or self._plain.setdefault(language, self._compile(language))
        key = language, lists
        decoder = self._with_lists.get(key) or self._compile(language.with_lists(dict(sorted(lists))))
        with self._lock:
            decoder = self._with_lists.setdefault(key, decoder)
            if decoder in self._latest:
                self._latest.remove(decoder)
            self._latest.append(decoder)
        return decoder
