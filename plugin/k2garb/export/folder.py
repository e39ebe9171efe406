"""Writing an export's files together, and never over files that are not an earlier export's."""

import json
from collections.abc import Callable, Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, check_output, write_text
from k2garb.hub import read_json

FORMAT_VERSION = 1


def write_export(folder: Pathlike, format: str, write: Callable[[Path], object], **about: Any) -> list[Path]:
    """Let ``write`` fill a scratch folder, then move its files into ``folder``. Return them.

    :param about: what to record in the export's description, beside the names of its files.
    """
    folder = Path(folder)
    if folder.exists() and not folder.is_dir():
        raise K2garbError("This is a file", Place(str(folder)), "Give a folder for the export")
    earlier = set(read_description(folder, format).get("files", ()))
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".export-", dir=folder) as scratch:
        write(Path(scratch))
        names = sorted(file.name for file in Path(scratch).iterdir())
        if taken := [name for name in names if name not in earlier and (folder / name).exists()]:
            cause = f"The export would replace {', '.join(taken)}, which no {format} export wrote"
            raise K2garbError(cause, Place(str(folder)), "Give it a folder of its own")
        for file in folder.iterdir():  # If the run dies here, files are missing rather than mismatched.
            if file.name in earlier:
                file.unlink()
        description = {"version": FORMAT_VERSION, "files": names, **about}
        write_text(description_path(folder, format), json.dumps(description, ensure_ascii=False) + "\n")
        return [Path(scratch, name).replace(folder / name) for name in names]


def check_inputs(folder: Pathlike, format: str, inputs: Collection[Pathlike]) -> None:
    """Refuse to replace an earlier export if one of its files is an input of the new one."""
    for name in read_description(folder, format).get("files", ()):
        check_output(Path(folder, name), inputs)


def description_path(folder: Pathlike, format: str) -> Path:
    return Path(folder, f"k2garb-{format}.json")


def read_description(folder: Pathlike, format: str) -> dict[str, Any]:
    """Return what :func:`write_export` recorded, or nothing if the folder has no export in that format."""
    path = description_path(folder, format)
    description = read_json(path)
    if description and description.get("version") != FORMAT_VERSION:
        raise K2garbError(f"The format version is {description.get('version')}", Place(str(path)), "Upgrade k2garb")
    return description
