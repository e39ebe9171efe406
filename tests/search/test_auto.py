"""How ``auto`` chooses, with a made-up clock and made-up costs."""

import sys
from types import SimpleNamespace

import pytest

from k2garb import K2garbError, Settings
from k2garb.search import Frames, auto
from k2garb.search.cpu import CpuEngine
from tests.search.cases import scores_of, tangle


@pytest.fixture
def machine(monkeypatch):
    """An utterance takes its CPU 1 ms. Its GPU takes 10 s to compile, and then 10 ms for any batch."""
    machine = SimpleNamespace(now=0.0, used=[], broken=False)

    class Cpu(CpuEngine):
        def run(self, frames, attempt, paths):
            super().run(frames, attempt, paths)
            machine.now += 0.001 * len(attempt.utterances)
            machine.used.append("cpu")

    class Cuda(CpuEngine):
        def run(self, frames, attempt, paths):
            if machine.broken:
                raise K2garbError("numba-cuda cannot build or launch the kernel")
            super().run(frames, attempt, paths)
            machine.now += 0.01 if "cuda" in machine.used else 10
            machine.used.append("cuda")

    monkeypatch.setattr(auto, "time", SimpleNamespace(perf_counter=lambda: machine.now))
    monkeypatch.setattr(auto, "CpuEngine", Cpu)
    monkeypatch.setattr("k2garb.search.cuda.CudaEngine", Cuda)
    monkeypatch.setitem(sys.modules, "torch.cuda", SimpleNamespace(is_initialized=lambda: True))
    engine = auto.AutoEngine(tangle(0, 4), 0)

    def search(utterances, times):
        frames, first = Frames.of(scores_of(0, [3]) * utterances), len(machine.used)
        for _ in range(times):
            assert (engine.search(frames, Settings()).arcs >= 0).all()
        return machine.used[first:]

    machine.search = search
    return machine


def test_each_size_of_batch_goes_to_the_engine_that_is_faster_for_it(machine):
    assert machine.search(1000, 10)[-3:] == ["cuda"] * 3
    assert machine.search(4, 7) == ["cpu", "cpu", "cuda", "cuda", "cpu", "cpu", "cpu"]
    assert machine.search(1, 7) == ["cpu"] * 7
    assert machine.search(1000, 1) == ["cuda"]


def test_a_short_job_never_waits_for_the_kernel_to_compile(machine):
    assert machine.search(1000, 5) == ["cpu"] * 5


def test_a_process_that_uses_no_gpu_takes_none(machine, monkeypatch):
    monkeypatch.delitem(sys.modules, "torch.cuda")
    assert machine.search(1000, 10) == ["cpu"] * 10


def test_a_kernel_that_cannot_be_built_leaves_the_work_to_the_cpu(machine):
    machine.broken = True
    assert machine.search(1000, 10) == ["cpu"] * 10
