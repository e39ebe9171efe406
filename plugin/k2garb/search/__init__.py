"""From a graph and log-probs to best paths, by any of several engines."""

from importlib import import_module

from k2garb.errors import K2garbError
from k2garb.search.engine import Engine, Paths
from k2garb.search.frames import Frames

ENGINES = {"auto": "AutoEngine", "cpu": "CpuEngine", "cuda": "CudaEngine", "k2": "K2Engine"}

__all__ = ["ENGINES", "Engine", "Frames", "Paths", "engine_class"]


def engine_class(name: str) -> type[Engine]:
    """Return the engine of that name."""
    if name not in ENGINES:
        raise K2garbError(f"There is no engine {name!r}", remedy=f"Choose one of: {', '.join(ENGINES)}")
    engine: type[Engine] = getattr(import_module(f"k2garb.search.{name}"), ENGINES[name])
    return engine
