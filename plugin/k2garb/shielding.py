"""Keeping Lhotse from taking a dict under ``custom``, such as slots with a ``width``, for one of its manifests."""

from collections.abc import Mapping
from typing import Any

_LHOTSE_KEYS = frozenset(("width", "array", "storage_type", "sources"))


def shielded(value: Any) -> Any:
    """Return a value for ``custom``: as it is, or in a list of one if Lhotse would misread it."""
    return [value] if isinstance(value, Mapping) and _LHOTSE_KEYS & value.keys() else value


def unshielded(value: Any) -> Any:
    """Invert :func:`shielded`."""
    wrapped = isinstance(value, list) and len(value) == 1 and shielded(value[0]) is not value[0]
    return value[0] if wrapped else value
