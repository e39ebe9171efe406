"""Lock files that are gone once they are released."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout


@contextmanager
def locked(path: Path, wait: bool = False) -> Iterator[bool]:
    """Yield whether the lock was free, and if so hold it for the block."""
    lock = FileLock(path, thread_local=False)
    with suppress(Timeout):
        lock.acquire(blocking=wait)
    if not lock.is_locked:
        yield False
        return
    try:
        yield True
    finally:
        _release(lock, path)


def is_held(path: Path) -> bool:
    with locked(path) as was_free:
        return not was_free


def _release(lock: FileLock, path: Path) -> None:
    """On POSIX, a file deleted after its release may already be another's lock. Windows deletes no open file."""
    try:
        path.unlink(missing_ok=True)
    except OSError:
        lock.release()
        with suppress(OSError):
            path.unlink()
    else:
        lock.release()
