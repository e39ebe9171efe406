"""Running a task over a user's inputs, into a file that a killed job can go on with."""

import glob
import hashlib
import json
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import version
from itertools import chain, islice, zip_longest
from pathlib import Path

from k2garb.errors import K2garbError, Place
from k2garb.files import Pathlike, check_output, file_stamp, write_text
from k2garb.inputs.inputs import Input
from k2garb.inputs.listing import input_files, read_inputs
from k2garb.jobs.cluster import run_on
from k2garb.jobs.journal import STAMP_SIZE, Journal, input_stamp
from k2garb.jobs.locks import is_held, locked
from k2garb.jobs.outputs import check_own_shard, check_replaceable, loses_results
from k2garb.jobs.shards import Shard, slurm_launch
from k2garb.jobs.tasks import Task
from k2garb.manifests.jsonl import Entry, read_manifest, write_manifest

WHOLE = Shard()

_DIGEST_SIZE = 12


def run_job(
    task: Task,
    inputs: Sequence[Pathlike],
    output: Pathlike | None = None,
    *,
    shard: Shard = WHOLE,
    executor: Executor | None = None,
    trusted: bool = False,
    depends_on: Sequence[Pathlike] = (),
) -> Iterator[Entry]:
    """Yield the task's object for each input of the shard, in order. ``output`` is written after the last.

    Until then the objects go to ``OUTPUT.<digest>.<shard>.partial``. The digest covers the task and the input
    files, so running the same job again goes on from there, and no other job does.

    :param executor: anything with the ``submit`` of ``concurrent.futures``.
    :param trusted: let manifests run commands and fetch URLs.
    :param depends_on: more files or folders that the job reads. If one changes, it is another job.
    """
    work = _Work(task, inputs, executor, trusted)
    if output is None:
        yield from work.results(shard.without_slurm())
        return
    target = Path(output)
    if not can_be_shared(target):
        with target.open("w", encoding="utf-8", errors="backslashreplace") as stream:
            for entry in work.results(shard.without_slurm()):
                print(json.dumps(entry, ensure_ascii=False), file=stream)
                yield entry
        return
    others = (sorted(path.iterdir()) if path.is_dir() else [path] for path in map(Path, depends_on))
    files = list(chain(*(input_files(Path(path)) for path in inputs), *others))
    check_output(target, files)
    check_replaceable(task, target)
    target.parent.mkdir(parents=True, exist_ok=True)
    yield from _ResumableJob(work, shard, target, work.digest(files)).run()


def can_be_shared(output: Pathlike | None) -> bool:
    """Return whether an output has a place beside it for journals, as a pipe or a device has not."""
    return output is not None and (not Path(output).exists() or Path(output).is_file() or Path(output).is_dir())


@dataclass(frozen=True)
class _Work:
    """A task, its inputs, and where it runs."""

    task: Task
    inputs: Sequence[Pathlike]
    executor: Executor | None
    trusted: bool

    def items(self, first: int = 0, step: int = 1) -> Iterator[Input]:
        return islice(read_inputs(self.inputs, self.trusted), first, None, step)

    def batches(self, items: Iterator[Input]) -> Iterator[list[Entry]]:
        return run_on(self.executor, self.task, items) if self.executor else self.task.run(items)

    def results(self, shard: Shard) -> Iterator[Entry]:
        return self.task.unpacked(chain.from_iterable(self.batches(self.items(shard.first, shard.total))))

    def digest(self, files: Sequence[Path]) -> str:
        digest = hashlib.sha256(json.dumps([version("k2garb"), self.task.identity(), self.trusted]).encode())
        for file in files:
            digest.update(ascii((str(file.resolve()), file_stamp(file))).encode())
        return digest.hexdigest()[:_DIGEST_SIZE]


class _ResumableJob:
    """One process's part in writing ``target``. It holds a shard's lock while it works on that shard's journal."""

    def __init__(self, work: _Work, shard: Shard, target: Path, digest: str) -> None:
        self._work, self._shard, self._target, self._digest = work, shard, target, digest
        indices = range(shard.total) if shard.joint else [shard.first]
        self._journals = {index: Journal(f"{target}.{digest}.{index}-of-{shard.total}") for index in indices}
        self._merge_lock = Path(f"{target}.{digest}.lock")
        self._receipt = target.with_name(f".{target.name}.slurm")

    def run(self) -> Iterator[Entry]:
        own, *others = self._shard.to_try()
        with locked(self._journals[own].lock) as was_free:
            if not was_free and self._shard.slurm_tasks == 1:
                raise K2garbError(
                    "The same job is already running", Place(str(self._target)), "Wait for it, or stop it"
                )
            self._check_others()
            if was_free:
                yield from self._run_shard(own)
        yield from self._take_over([index for index in others if not self._journals[index].done.exists()])
        yield from self._take_over(self._outdated())
        self._merge()

    def _check_others(self) -> None:
        own = {journal.lock.name for journal in self._journals.values()}
        pattern = f"{glob.escape(self._target.name)}.{'[0-9a-f]' * _DIGEST_SIZE}.*-of-*.lock"
        if any(lock.name not in own and is_held(lock) for lock in self._target.parent.glob(pattern)):
            remedy = "Give each job or shard its own output"
            raise K2garbError("Another job is writing this file", Place(str(self._target)), remedy)
        if self._shard.total > 1 and not self._shard.joint:
            check_own_shard(self._target, self._work.items(), self._shard)

    def _take_over(self, indices: list[int]) -> Iterator[Entry]:
        for index in indices:
            with locked(self._journals[index].lock) as was_free:
                if was_free:
                    yield from self._run_shard(index)

    def _run_shard(self, index: int) -> Iterator[Entry]:
        work, journal, step = self._work, self._journals[index], self._shard.total
        stamps: deque[bytes] = deque()

        def stamped(item: Input) -> Input:
            stamps.append(input_stamp(item))
            return item

        with locked(self._merge_lock, wait=True):
            if self._is_written():
                return
            journal.reopen()
        try:
            for entry in journal.recover(work.items(index, step)):
                index += step
                yield from work.task.unpacked([entry])
            for batch in work.batches(map(stamped, work.items(index, step))):
                journal.append(batch, [stamps.popleft() for _ in batch])
                yield from work.task.unpacked(batch)
            journal.finish()
        finally:
            journal.remove_if_empty()

    def _outdated(self) -> list[int]:
        """Once all shards are done, return those whose audio has changed since, perhaps in an earlier run."""
        if len(self._journals) == 1 or not self._are_all_done():
            return []
        with suppress(FileNotFoundError):  # Another process has just merged them.
            stamps = [journal.stamps.read_bytes() for journal in self._journals.values()]
            places = ((*divmod(position, len(stamps)), item) for position, item in enumerate(self._work.items()))
            return sorted(
                {i for row, i, item in places if not stamps[i].startswith(input_stamp(item), row * STAMP_SIZE)}
            )
        return []

    def _merge(self) -> None:
        """Put the shards back in the inputs' order, if they are all there: the last to finish does it."""
        task = self._work.task
        with locked(self._merge_lock, wait=True):
            if not self._are_all_done():
                return
            is_loss = loses_results(self._target, task.unpacked(self._entries()))
            if not is_loss:
                write_manifest(self._target, task.finished(self._entries()))
                if self._shard.slurm_tasks > 1:
                    write_text(self._receipt, self._receipt_text())
            for journal in self._journals.values():
                journal.remove()
        if is_loss:
            cause = "No input gave a result, so the earlier results were kept"
            raise K2garbError(cause, Place(str(self._target)), "Check the inputs' names")

    def _entries(self) -> Iterator[Entry]:
        rows = zip_longest(*(read_manifest(journal.done) for journal in self._journals.values()))
        return (entry for row in rows for entry in row if entry)

    def _are_all_done(self) -> bool:
        return all(journal.done.exists() for journal in self._journals.values())

    def _is_written(self) -> bool:
        """Return whether other tasks of this Slurm launch have done the whole job before this one started."""
        is_slurm = self._shard.slurm_tasks > 1
        return is_slurm and self._receipt.is_file() and self._receipt.read_bytes() == self._receipt_text().encode()

    def _receipt_text(self) -> str:
        return f"{slurm_launch()} {self._digest} {file_stamp(self._target)}\n"
