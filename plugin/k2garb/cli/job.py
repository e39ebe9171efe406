"""What ``decode`` and ``posteriors`` share: running a job, with its progress and its failures."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any

import click

from k2garb.cli.output import with_progress
from k2garb.errors import K2garbError, with_id
from k2garb.files import Pathlike, check_output
from k2garb.jobs.shards import Shard
from k2garb.live.defaults import LONGEST, PAUSE
from k2garb.manifests.jsonl import Entry
from k2garb.terminal import printable

if TYPE_CHECKING:
    from k2garb.jobs.tasks import Decode, Task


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


def in_turns(task: "Decode", turns: bool, pause: float | None, longest: float | None) -> "Task":
    """Return the task that ``turn_options`` make of a ``Decode``."""
    from k2garb.jobs.tasks import Turns

    timing = {name: value for name, value in (("pause", pause), ("longest", longest)) if value is not None}
    if timing and not turns:
        raise click.UsageError("--pause and --longest go with --turns.")
    return Turns(task, timing) if turns else task


def run_and_exit(
    task: "Task",
    inputs: Sequence[str],
    output: Pathlike | None,
    shard: Shard,
    dask: str | None,
    show: Callable[[Iterable[Entry]], None] | None = None,
    trusted: bool = False,
    depends_on: Sequence[Pathlike] = (),
    also_read: Iterable[Pathlike | None] = (),
) -> None:
    """Run the job, reporting each failed input as it passes. The exit status is 1 if there was one.

    :param show: takes the job's objects, if they do not go to ``output``.
    :param also_read: files that ``output`` must not replace, and that the task's identity already covers.
    """
    from k2garb.jobs.cluster import dask_executor
    from k2garb.jobs.run import can_be_shared, run_job
    from k2garb.jobs.tasks import failure

    try:
        check_output(output, [*inputs, *depends_on, *also_read])
    except K2garbError as error:
        raise click.UsageError(printable(str(error))) from error
    failed = False

    def watched(entries: Iterable[Entry]) -> Iterator[Entry]:
        nonlocal failed
        for entry in with_progress(entries):
            if reason := failure(entry):
                failed = True
                click.echo(printable(f"Error: {with_id(str(entry['id']), reason)}"), err=True)
            yield entry

    if shard.slurm_tasks > 1 and not can_be_shared(output):
        click.echo("Without -o FILE, each Slurm task does all of its inputs. Give --shard I/N to split them.", err=True)
        shard = shard.without_slurm()
    if shard.joint:
        merged = f" The last to finish writes {output}." if output else ""
        click.echo(f"Doing shard {shard.first}/{shard.total}, as the launcher says.{merged}", err=True)
    with dask_executor(dask) if dask else nullcontext() as executor:
        entries = watched(
            run_job(task, inputs, output, shard=shard, executor=executor, trusted=trusted, depends_on=depends_on)
        )
        if show:
            show(entries)
        for _ in entries:
            pass
    sys.exit(failed)
