"""What ``decode`` and ``posteriors`` share: running a job, with its progress and its failures."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import click

from k2garb.cli.output import with_progress
from k2garb.corpus.manifests import Entry
from k2garb.files import Pathlike
from k2garb.jobs.shards import Shard


def run_and_exit(
    task: Any,
    inputs: Sequence[str],
    output: Pathlike | None,
    shard: Shard,
    dask: str | None,
    show: Callable[[Iterable[Entry]], None] | None = None,
    **options: Any,
) -> None:
    """Run the job, reporting each failed input as it passes. The exit status is 1 if there was one.

    :param show: takes the job's objects, if they do not go to ``output``.
    """
    from k2garb.jobs.cluster import dask_executor
    from k2garb.jobs.run import run_job
    from k2garb.jobs.tasks import failure

    failed = False

    def watched(entries: Iterable[Entry]) -> Iterator[Entry]:
        nonlocal failed
        for entry in with_progress(entries):
            if reason := failure(entry):
                failed = True
                click.echo(f"Error: {entry['id']}: {reason}", err=True)
            yield entry

    if shard.joint:
        merged = f" The last to finish writes {output}." if output else ""
        click.echo(f"Doing shard {shard.first}/{shard.total}, as the launcher says.{merged}", err=True)
    with dask_executor(dask) if dask else nullcontext() as executor:
        entries = watched(run_job(task, inputs, output, shard=shard, executor=executor, **options))
        if show:
            show(entries)
        for _ in entries:
            pass
    sys.exit(failed)
