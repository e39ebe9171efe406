"""What ``decode`` and ``posteriors`` share: running a job, with its progress and its failures."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import Any

import click

from k2garb.cli.output import with_progress
from k2garb.files import Pathlike
from k2garb.jobs.shards import Shard
from k2garb.live.defaults import LONGEST, PAUSE
from k2garb.manifests.jsonl import Entry


def turn_options(command: Callable[..., None]) -> Any:
    """Add ``--turns``, ``--pause`` and ``--longest``, for :func:`in_turns`."""
    options = (
        click.option("--longest", type=float, help=f"Cut a turn after so many seconds.  [default: {LONGEST:g}]"),
        click.option("--pause", type=float, help=f"Seconds without speech that end a turn.  [default: {PAUSE:g}]"),
        click.option("--turns", is_flag=True, help="Cut long recordings into turns, with a result for each."),
    )
    for option in options:
        command = option(command)
    return command


def in_turns(task: Any, turns: bool, pause: float | None, longest: float | None) -> Any:
    """Return the task that ``turn_options`` make of a ``Decode``."""
    from k2garb.jobs.tasks import Turns

    timing = {name: value for name, value in (("pause", pause), ("longest", longest)) if value is not None}
    if timing and not turns:
        raise click.UsageError("--pause and --longest go with --turns.")
    return Turns(task, timing) if turns else task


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
