"""The small files of a Hugging Face model, read without its weights and without torch."""

import json
from pathlib import Path
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.files import read_text


def model_folder(name: str) -> Path:
    """Return the folder of a model's JSON files. A name that is no folder is fetched from the Hub, once."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        cached = [try_to_load_from_cache(name, file) for file in ("config.json", "tokenizer_config.json")]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        return Path(snapshot_download(name, allow_patterns="*.json"))
    except Exception as error:  # The client raises its own errors and those of its HTTP library.
        raise K2garbError(
            f"Cannot get the model {name!r}: {str(error).splitlines()[0].rstrip('.')}",
            remedy="Give the name of a CTC model on the Hugging Face Hub, or a folder that holds one",
        ) from error


def read_json(path: Path) -> dict[str, Any]:
    """Return the object in a JSON file, or an empty one if there is no such file."""
    if not path.exists():
        return {}
    try:
        return dict(json.loads(read_text(path)))
    except (ValueError, TypeError) as error:
        place = Place(str(path), getattr(error, "lineno", None))
        raise K2garbError("This is not a JSON object", place, "Get a whole copy of the file") from error
