"""The ``cuda`` engine. Importing it needs neither numba-cuda nor torch."""

from k2garb.search.cuda.engine import CudaEngine, search_each

__all__ = ["CudaEngine", "search_each"]
