"""The network's thread."""

import gc
import multiprocessing
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest

from k2garb.acoustic import CallableModel
from k2garb.batching import batcher, run_model
from k2garb.batching.batcher import shared_batcher
from k2garb.inputs.inputs import InMemory
from k2garb.inputs.log_probs import read
from tests.batching.stub import BatchingModel, audio

PIECES = [audio("a" * letters) for letters in (3, 9, 1, 9, 5, 2)]


def log_probs(model, samples):
    return run_model(read(InMemory("", samples), model), model).log_probs


def test_pieces_are_sorted_into_bounded_batches_and_come_back_in_order(monkeypatch):
    monkeypatch.setattr(batcher, "_BATCH", 1.0)
    model = BatchingModel()
    outputs = shared_batcher(model).run(model, PIECES)
    assert all(np.array_equal(output, model.forward(piece)) for output, piece in zip(outputs, PIECES, strict=True))
    assert [length for batch in model.seen for length in batch] == sorted(map(len, PIECES), reverse=True)
    assert [len(batch) for batch in model.seen] == [2, 3, 1]


def test_a_long_piece_is_not_padded_beside_many_short_ones():
    assert batcher.batch_size([40.0] + [2.0] * 100, most=1200) == 3
    assert batcher.batch_size([40.0], most=10) == 1


def test_callers_that_wait_for_a_busy_network_share_its_next_batch():
    model, busy, go_on = BatchingModel(), threading.Event(), threading.Event()
    model.forward = lambda samples: (busy.set(), go_on.wait(60), BatchingModel.forward(model, samples))[-1]
    with ThreadPoolExecutor(len(PIECES)) as streams:
        calls = [streams.submit(log_probs, model, PIECES[0])]
        busy.wait(60)
        calls += [streams.submit(log_probs, model, piece) for piece in PIECES[1:]]
        while len(shared_batcher(model)._waiting) < len(PIECES) - 1:
            time.sleep(0.001)
        go_on.set()
    assert [len(batch) for batch in model.seen] == [1, len(PIECES) - 1]
    assert all(np.array_equal(call.result(), model.forward(piece)) for call, piece in zip(calls, PIECES, strict=True))


def test_batches_shrink_until_they_fit_in_memory(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=SimpleNamespace(OutOfMemoryError=MemoryError)))
    model = BatchingModel()

    def forward_batch(utterances):
        if len(utterances) * len(utterances[0]) > 2 * len(PIECES[1]):
            raise MemoryError
        return BatchingModel.forward_batch(model, utterances)

    model.forward_batch = forward_batch
    assert len(shared_batcher(model).run(model, PIECES)) == sum(map(len, model.seen)) == len(PIECES)
    with pytest.raises(MemoryError):
        shared_batcher(model).run(model, [audio("a" * 50)])


def test_the_thread_ends_with_its_model():
    before, model = set(threading.enumerate()), BatchingModel()
    log_probs(model, PIECES[0])
    (thread,) = set(threading.enumerate()) - before
    del model
    gc.collect()
    thread.join(60)
    assert not thread.is_alive()


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("batches", [False, True])
def test_a_model_that_has_run_survives_a_fork(batches):
    import torch

    def on_several_threads(samples):
        torch.set_num_threads(2)
        torch.ones(1 << 20).exp().sum()
        return stub.forward(samples)

    stub, threads = BatchingModel(), torch.get_num_threads()
    model = stub if batches else CallableModel(lambda samples: on_several_threads(abs(samples)), stub.tokens, 0.02)
    try:
        expected = log_probs(model, PIECES[0])
        child = multiprocessing.get_context("fork").Process(
            target=lambda: np.testing.assert_array_equal(log_probs(model, PIECES[0]), expected)
        )
        child.start()
        child.join(60)
        child.kill()
    finally:
        torch.set_num_threads(threads)
    assert child.exitcode == 0
