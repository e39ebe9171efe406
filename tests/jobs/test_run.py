"""However a job is split or interrupted, its results are those of a single run."""

import contextlib
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner
from filelock import FileLock, Timeout

from k2garb import K2garbError, Recognizer
from k2garb.cli.main import main
from k2garb.jobs.run import run_job
from k2garb.jobs.shards import Shard
from k2garb.jobs.tasks import Decode
from k2garb.manifests.jsonl import read_manifest
from tests.builders import character_model

K2GARB = [sys.executable, "-m", "k2garb"]


def cli(*arguments, **environment):
    return CliRunner().invoke(main, list(map(str, arguments)), env=environment, catch_exceptions=False)


def task(corpus):
    return Decode(partial(Recognizer.from_grammar, corpus.options[1], character_model()))


def test_shards_lose_and_repeat_nothing(corpus):
    whole = cli(*corpus.decode).stdout.splitlines()
    for total in (4, 30):
        parts = [cli(*corpus.decode, "--shard", f"{i}/{total}").stdout.splitlines() for i in range(total)]
        assert parts == [whole[first::total] for first in range(total)]


def test_a_slurm_array_of_ranks_writes_one_file(corpus, tmp_path):
    output = tmp_path / "out/results.jsonl"
    array = {"COUNT": "2", "MIN": "1", "MAX": "4", "STEP": "3"}
    versions = set()
    for id, rank in ((4, 1), (1, 0), (4, 0), (1, 1)):
        slurm = {f"SLURM_ARRAY_TASK_{name}": value for name, value in {**array, "ID": str(id)}.items()}
        assert cli(*corpus.decode, "-o", output, RANK=str(rank), WORLD_SIZE="2", **slurm).exit_code == 0
        versions.add(output.stat().st_mtime_ns)
    assert len(versions) == 1 and output.read_text() == cli(*corpus.decode).stdout
    assert sorted(os.listdir(output.parent)) == [f".{output.name}.slurm", output.name]


def test_slurm_tasks_that_run_at_once_share_the_work(corpus, tmp_path):
    job = partial(run_job, task(corpus), [corpus.manifest], tmp_path / "out.jsonl")
    slow = job(shard=Shard(0, 3, True, 3))
    first = next(slow)
    assert len(list(job(shard=Shard(1, 3, True, 3)))) == 15 and not (tmp_path / "out.jsonl").exists()
    assert len([first, *slow]) == 8 and list(job(shard=Shard(2, 3, True, 3))) == []
    assert (tmp_path / "out.jsonl").read_text().count("\n") == 23


def test_a_slurm_task_with_a_command_of_its_own_does_all_its_inputs(corpus, tmp_path):
    whole = cli(*corpus.decode).stdout
    for slurm in (
        {"SLURM_ARRAY_TASK_COUNT": "2", "SLURM_ARRAY_TASK_ID": "1"},
        {"SLURM_STEP_NUM_TASKS": "3", "SLURM_PROCID": "1"},
    ):
        output = tmp_path / f"{next(iter(slurm))}.jsonl"
        assert "shard 1/" in cli(*corpus.decode, "-o", output, **slurm).stderr
        assert output.read_text() == cli(*corpus.decode, **slurm).stdout == whole


def test_a_finished_shard_whose_files_have_changed_is_done_again(corpus, tmp_path):
    job = partial(run_job, task(corpus), [corpus.manifest], tmp_path / "out.jsonl")
    list(job(shard=Shard(0, 2, True)))
    arrays = [tmp_path / "arrays" / cut["custom"]["posteriors"]["array"]["storage_key"] for cut in corpus.cuts]
    arrays[0].write_bytes(arrays[3].read_bytes())
    list(job(shard=Shard(1, 2, True)))
    assert next(read_manifest(tmp_path / "out.jsonl"))["text"] == "stop"


def test_shards_and_jobs_never_replace_each_others_results(corpus, tmp_path):
    output = tmp_path / "out.jsonl"
    codes = [cli(*corpus.decode, "-o", output, "--shard", shard).exit_code for shard in ("0/2", "1/2", "0/2")]
    assert codes == [0, 1, 0] and output.read_text() == cli(*corpus.decode, "--shard", "0/2").stdout
    running = run_job(task(corpus), [corpus.manifest], output)
    next(running)
    assert "Another job" in cli(*corpus.decode, "-o", output, "--garbage-entry", 9).stderr
    assert len(list(running)) == 22


def test_a_run_with_no_results_keeps_the_earlier_ones(corpus, tmp_path):
    output = tmp_path / "out.jsonl"
    cli(*corpus.decode, "-o", output)
    before = output.read_text()
    failed = cli("decode", tmp_path / "typo.npz", *corpus.options, "-o", output)
    assert (failed.exit_code, "were kept" in failed.stderr, output.read_text()) == (1, True, before)
    assert not list(tmp_path.glob("out.jsonl.*"))


def test_no_lock_is_deleted_while_windows_would_refuse(corpus, tmp_path, monkeypatch):
    unlink = Path.unlink

    def as_on_windows(path, **options):
        if path.suffix == ".lock" and path.exists():
            with contextlib.suppress(Timeout), FileLock(path, blocking=False):
                return unlink(path, **options)
            raise PermissionError
        return unlink(path, **options)

    monkeypatch.setattr(Path, "unlink", as_on_windows)
    assert len(list(run_job(task(corpus), [corpus.manifest], tmp_path / "out.jsonl"))) == 23
    assert [path.name for path in tmp_path.glob("out.*")] == ["out.jsonl"]


def test_an_uneven_slurm_array_is_refused(monkeypatch):
    for name, value in {"COUNT": "3", "MIN": "1", "MAX": "7", "ID": "3"}.items():
        monkeypatch.setenv(f"SLURM_ARRAY_TASK_{name}", value)
    with pytest.raises(K2garbError, match="--shard"):
        Shard.from_environment()


def test_torchrun(corpus, tmp_path):
    launcher = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    subprocess.run([*launcher, "-m", "k2garb", *corpus.decode, "-o", tmp_path / "out.jsonl"], check=True)
    assert (tmp_path / "out.jsonl").read_text() == cli(*corpus.decode).stdout


def test_a_killed_job_resumes_but_not_with_other_settings(large_corpus, tmp_path):
    output = tmp_path / "out.jsonl"
    command = [*large_corpus.decode, "-o", str(output)]
    with subprocess.Popen([*K2GARB, *command]) as process:
        while process.poll() is None and not any(p.stat().st_size > 2000 for p in tmp_path.glob("*.partial")):
            time.sleep(0.005)
        process.kill()
    (journal,) = tmp_path.glob("*.partial")
    assert not output.exists()
    # The mark shows which lines were kept, and the last line is torn.
    journal.write_text(journal.read_text().replace("large tea", "MARK", 1) + '{"id": "cut')
    cli(*command, "--garbage-entry", 9)
    assert "MARK" not in output.read_text()
    cli(*command)
    assert output.read_text() == cli(*large_corpus.decode).stdout.replace("large tea", "MARK", 1)
    assert not list(tmp_path.glob("out.jsonl.*"))


def test_changed_inputs_start_again(corpus, tmp_path):
    job = run_job(task(corpus), [corpus.manifest], tmp_path / "out.jsonl")
    next(job)
    with pytest.raises(K2garbError, match="already running"):
        next(run_job(task(corpus), [corpus.manifest], tmp_path / "out.jsonl"))
    job.close()
    corpus.manifest.write_text(json.dumps(corpus.cuts[3]))
    assert [entry["id"] for entry in run_job(task(corpus), [corpus.manifest], tmp_path / "out.jsonl")] == ["cut3"]


def test_a_full_disk_leaves_whole_results(large_corpus, tmp_path):
    resource = pytest.importorskip("resource")
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))
    command = [*K2GARB, *large_corpus.decode, "-o", tmp_path / "out.jsonl"]
    failed = subprocess.run(command, preexec_fn=limit, capture_output=True, text=True)
    (journal,) = tmp_path.glob("*.partial")
    assert (failed.returncode, "Traceback" in failed.stderr, journal.name in failed.stderr) == (
        1,
        False,
        True,
    )
    assert len([json.loads(line) for line in journal.read_text().splitlines()]) > 1000


def test_any_executor(corpus):
    with ThreadPoolExecutor(2) as executor:
        spread = list(run_job(task(corpus), [corpus.manifest], executor=executor))
    assert spread == list(run_job(task(corpus), [corpus.manifest]))


def test_a_dask_cluster_survives_a_killed_worker(large_corpus):
    distributed = pytest.importorskip("distributed", reason="needs the extra 'dask'")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        command = [*K2GARB, *large_corpus.decode, "--dask", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            first = process.stdout.readline()
            os.kill(victim, 9)
            output = first + process.stdout.read()
    assert (process.returncode, output) == (0, cli(*large_corpus.decode).stdout)


def test_another_model_is_another_job(corpus):
    model = character_model()
    job = Decode(partial(Recognizer.from_grammar, corpus.options[1], model))
    before = job.identity()
    model.name = "other"
    assert job.identity() != before
