"""Live and long audio, cut into turns. The names are imported when they are first used."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from k2garb.live.recordings import cut_into_turns
    from k2garb.live.result import TurnResult
    from k2garb.live.stream import Stream

__all__ = ["Stream", "TurnResult", "cut_into_turns"]

_MODULES = {"Stream": "stream", "TurnResult": "result", "cut_into_turns": "recordings"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
