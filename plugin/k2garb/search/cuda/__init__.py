"""The ``cuda`` engine. Importing it needs neither numba-cuda nor torch."""

from k2garb.search.cuda.auto import AutoEngine
from k2garb.search.cuda.engine import CudaEngine, search_each

__all__ = ["AutoEngine", "CudaEngine", "search_each"]
