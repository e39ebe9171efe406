"""The served language, which is read again when its files change."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from k2garb.errors import K2garbError
from k2garb.files import Pathlike, file_stamp, files_read
from k2garb.recognizer import Recognizer

_log = logging.getLogger("k2garb.service")

_Stamps = dict[Path, str | None]


class Reloader:
    """Holds the latest recogniser that could be made.

    :param load: makes one. Each must have the same model object.
    :param folders: those that ``load`` searches for files, so that a new file there counts as a change.
    """

    def __init__(self, load: Callable[[], Recognizer], folders: Iterable[Pathlike] = ()) -> None:
        self._load, self._folders = load, [Path(folder) for folder in folders]
        with files_read() as paths:
            self.recognizer = load()
        self.version = 1
        self.failed = False
        """Whether the files are newer than the recogniser, since they could not be loaded."""
        self._loaded = self._polled = _stamps(self._with_folders(paths))

    def poll(self) -> None:
        """Reload if the files have changed, and have stayed as they are since the last poll."""
        before, self._polled = self._polled, _stamps(self._loaded)
        if self._loaded != self._polled == before:
            self.reload()

    def reload(self) -> None:
        """Make the recogniser again. If that fails, the last one stays."""
        before = _stamps(self._loaded)  # A file that is written during the load is then loaded again.
        with files_read() as paths:
            try:
                self.recognizer = self._load()
            except Exception as error:
                self.failed = True
                is_bug = not isinstance(error, K2garbError | OSError)
                _log.error("The language stays as it was. %s", error, exc_info=is_bug)
            else:
                self.version, self.failed = self.version + 1, False
                _log.info("The language is reloaded, as version %d.", self.version)
        self._loaded = self._polled = _stamps(self._with_folders(paths)) | before

    def _with_folders(self, paths: set[Path]) -> set[Path]:
        inner = {parent for path in paths for parent in path.parents if any(map(parent.is_relative_to, self._folders))}
        return paths | inner | set(self._folders)


def _stamps(paths: Iterable[Path]) -> _Stamps:
    return {path: file_stamp(path) for path in paths}
