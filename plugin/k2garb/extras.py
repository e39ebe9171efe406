"""Optional libraries, and other libraries' errors."""

from importlib import import_module
from typing import Any

from k2garb.errors import K2garbError


def import_extra(name: str, remedy: str) -> Any:
    """Return an optional library, or say how to get it."""
    try:
        return import_module(name)
    except (ImportError, OSError, RuntimeError) as error:  # The last two, from a build for another torch.
        raise K2garbError(f"{name} cannot be imported: {summary(error)}", remedy=remedy) from error


def summary(error: Exception, line: int = 0) -> str:
    """Return one line of another library's message, without its full stop."""
    return (str(error).strip().splitlines() or [type(error).__name__])[line].rstrip(". ")
