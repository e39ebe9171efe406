"""Taking many inputs through the acoustic model in batches, for jobs, the API and live streams."""

from k2garb.batching.runner import map_batches
from k2garb.batching.stages import InContext, run_model, run_prepared

__all__ = ["InContext", "map_batches", "run_model", "run_prepared"]
