"""Running a task over a user's inputs, into a file that a killed job can go on with."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import version
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike
from k2garb.inputs.inputs import Input
from k2garb.inputs.listing import input_files, read_inputs
from k2garb.jobs.cluster import run_on
from k2garb.jobs.journal import Journal
from k2garb.jobs.shards import Shard
from k2garb.jobs.tasks import Task
from k2garb.manifests.jsonl import Entry, read_manifest, write_manifest

WHOLE = Shard()


def run_job(
    task: Task,
    inputs: Sequence[Pathlike],
    output: Pathlike | None = None,
    *,
    shard: Shard = WHOLE,
    executor: Any = None,
    trusted: bool = False,
    depends_on: Sequence[Pathlike] = (),
) -> Iterator[Entry]:
    """Yield the task's object for each input of the shard, in order. ``output`` is written after the last.

    Until then the objects go to ``OUTPUT.<digest>.<shard>.partial``. The digest covers the task and the input
    files, so running the same job again goes on from there, and no other job does.

    :param executor: anything with the ``submit`` of ``concurrent.futures``.
    :param trusted: let manifests run commands and fetch URLs.
    :param depends_on: more files or folders whose change makes this another job.
    """

    def run(done: int) -> Iterator[list[Entry]]:
        items: Iterable[Input] = islice(
            read_inputs(inputs, trusted), shard.first + done * shard.total, None, shard.total
        )
        return run_on(executor, task, items) if executor else task.run(items)

    if output is None:
        yield from task.unpacked(chain.from_iterable(run(0)))
        return
    target = Path(output)
    if target.is_dir():
        raise K2garbError("This is a folder", Place(str(target)), "Give the name of a file")
    if target.exists() and not target.is_file():  # A pipe or a device has no place beside it for a journal.
        with target.open("w", encoding="utf-8", errors="backslashreplace") as stream:
            for entry in task.unpacked(chain.from_iterable(run(0))):
                print(json.dumps(entry, ensure_ascii=False), file=stream)
                yield entry
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    stem = f"{target}.{_digest(task, inputs, trusted, depends_on)}"
    own = f"{stem}.{shard.first}-of-{shard.total}"
    journal, finished = Journal(Path(own + ".partial")), Path(own + ".done")
    lock = _lock(own + ".lock")
    try:
        if finished.exists():
            finished.replace(journal.path)
        done = 0
        for entry in journal.recover():
            done += 1
            yield from task.unpacked([entry])
        for batch in run(done):
            journal.append(batch)
            yield from task.unpacked(batch)
        journal.path.replace(finished)
    finally:
        if journal.path.exists() and not journal.path.stat().st_size:
            journal.path.unlink()
        lock.release()
        Path(lock.lock_file).unlink(missing_ok=True)
    indices = range(shard.total) if shard.joint else [shard.first]
    _merge(task, [Path(f"{stem}.{index}-of-{shard.total}.done") for index in indices], target, stem)


def _merge(task: Task, parts: Sequence[Path], target: Path, stem: str) -> None:
    """Put the shards back in the inputs' order, if they are all there: the last to finish does it."""
    with FileLock(stem + ".lock"):
        if all(part.exists() for part in parts):
            rows = zip_longest(*map(read_manifest, parts))
            write_manifest(target, task.finished(entry for row in rows for entry in row if entry))
            for path in (*parts, Path(stem + ".lock")):
                path.unlink(missing_ok=True)


def _lock(path: str) -> FileLock:
    lock = FileLock(path, thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise K2garbError("The same job is already running", Place(path), "Wait for it, or stop it") from error
    return lock


def _digest(task: Task, inputs: Sequence[Pathlike], trusted: bool, depends_on: Sequence[Pathlike]) -> str:
    digest = hashlib.sha256(json.dumps([version("k2garb"), task.identity(), trusted]).encode())
    others = (sorted(path.iterdir()) if path.is_dir() else [path] for path in map(Path, depends_on))
    for file in chain(*(input_files(Path(path)) for path in inputs), *others):
        stat = file.stat() if file.exists() else None
        digest.update(repr((str(file.resolve()), stat and (stat.st_size, stat.st_mtime_ns))).encode())
    return digest.hexdigest()[:12]
