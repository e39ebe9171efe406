"""A decoder for each dialogue state and each set of run-time lists."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, lru_cache
from typing import Any

from k2garb.decoding.decoder import Decoder
from k2garb.errors import K2garbError
from k2garb.language.language import Language

Lists = Mapping[str, Sequence[str]]

_ARCS_AHEAD = 20_000_000  # States are compiled at the start up to this size in all, and the rest at first use.
_LISTS_KEPT = 16


class Decoders:
    """Compiles each context once. No decoder is ever changed, so one caller's context cannot touch another's."""

    def __init__(self, language: Language, compile: Callable[[Language], Decoder]) -> None:
        self._language = language
        self._plain = cache(compile)
        self._with_lists = lru_cache(_LISTS_KEPT)(lambda base, lists: compile(base.with_lists(_thawed(lists))))
        arcs = self._plain(language).graph.fsa.num_arcs
        for state in language.states:
            if arcs < _ARCS_AHEAD:
                arcs += self._plain(language.for_state(state)).graph.fsa.num_arcs

    def using(self, lists: Lists | None) -> Callable[[str | None, bool], Decoder]:
        """Return the function from a state, and whether the pen is in use, to its decoder with these lists."""
        frozen = _frozen(lists or {})

        def decoder(state: str | None, pen: bool) -> Decoder:
            language = self._language.for_state(state, pen)
            return self._with_lists(language, frozen) if frozen else self._plain(language)

        return decoder


def _frozen(lists: Lists) -> tuple[Any, ...]:
    if any(isinstance(values, str) for values in lists.values()):
        raise K2garbError("A list cannot be one string", remedy='Write lists={"drink": ["tea", "chai"]}')
    return tuple(
        (name, isinstance(values, Mapping), tuple(values.items() if isinstance(values, Mapping) else values))
        for name, values in lists.items()
    )


def _thawed(lists: tuple[Any, ...]) -> Lists:
    return {name: dict(values) if is_mapping else values for name, is_mapping, values in lists}  # type: ignore[misc]
