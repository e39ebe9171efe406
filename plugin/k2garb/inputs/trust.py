"""Keeping a manifest from running commands and fetching URLs, which Lhotse would do for it."""

import re

from k2garb.errors import K2garbError, Place
from k2garb.manifests.jsonl import Entry

_ACTIVE = re.compile(r"pipe:|\w+://")


def check_local(cut: Entry, place: Place) -> None:
    """Refuse a cut that names anything but local files."""
    pending: list[object] = [cut]
    while pending:
        node = pending.pop()
        if isinstance(node, list):
            pending += node
        elif isinstance(node, dict):
            if _is_active(node):
                cause = "The cut would run a command or fetch a URL"
                raise K2garbError(cause, place, "Pass --trust-manifest if you trust it")
            pending += node.values()


def _is_active(fields: Entry) -> bool:
    if "source" in fields and fields.get("type") in ("command", "url"):
        return True
    places = (fields.get(key) for key in ("source", "storage_path", "storage_key"))
    return any(isinstance(place, str) and _ACTIVE.match(place) for place in places)
