"""A locale's file, as TOML gives it."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def read_table(language: str) -> dict[str, Any]:
    """Return a language's file, or nothing if it has none. Callers share it, and must not change it."""
    if not language.isalpha():
        return {}
    path = files(__package__) / f"{language}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}
