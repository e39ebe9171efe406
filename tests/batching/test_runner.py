"""Runs of inputs through threads and worker processes."""

import os
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import pytest

from k2garb import K2garbError, Recognizer
from k2garb.batching import map_batches, runner, workers
from k2garb.batching.channel import Channel, Message
from k2garb.inputs.inputs import InMemory
from tests.batching.stub import HOP, BatchingModel, audio, described, dies_in_a_worker

CAFE = Path(__file__).parents[2] / "egs/demo/cafe.jsgf"
SAID = [audio(text) for text in ("a large tea", "stop", "what is that", "um a small latte please")]
UTTERANCES = [*SAID, np.zeros(8000, np.float32), np.full(8000, np.nan, np.float32)]


def inputs(length=None):
    return (InMemory(str(number), samples) for number, samples in zip(islice(count(), length), cycle(UTTERANCES)))


@pytest.fixture
def started(monkeypatch):
    """The workers, which start at once. The run waits for them, and then they do all of its work."""
    started, start_workers = [], runner._Runner._start_workers

    def start_and_wait(self):
        threads = set(threading.enumerate())
        start_workers(self)
        started.extend(self._workers)
        for thread in set(threading.enumerate()) - threads:
            if getattr(thread, "_target", None) == self._join:
                thread.join(120)

    monkeypatch.setattr(runner, "_INPUTS_BEFORE_WORKERS", 1)
    monkeypatch.setattr(runner, "_LARGEST_CHUNK", 8)
    monkeypatch.setattr(runner._Runner, "_start_workers", start_and_wait)
    return started


def test_workers_give_each_inputs_output_in_order_and_then_end(started):
    made = [one for batch in map_batches(described, inputs(300), BatchingModel(), workers=2) for one in batch]
    assert [id for id, _, _ in made] == [str(number) for number in range(300)]
    assert [frames for _, frames, _ in made[-6:-1]] == [*(len(samples) // HOP for samples in SAID), 0]
    assert "NaN" in made[-1][1] and made[-1][2] != os.getpid()
    assert len(started) == 2 and all(worker._process.poll() is not None for worker in started)


def test_batched_results_are_those_of_each_input_alone(started, monkeypatch, caplog):
    monkeypatch.setattr("k2garb.batching.stages._MOST_INPUTS", 6)
    recognizer = Recognizer.from_grammar(CAFE, BatchingModel(), threads=2)
    items = {str(number): samples for number, samples in enumerate(UTTERANCES * 20)}
    options = {"lists": {"drink": ["latte"]}, "nbest": 2}
    gestures = [[{"time": 0.1, "target": id}] for id in items]
    together = recognizer.recognize(items, gestures=gestures, **options)
    assert started and not caplog.text and max(map(len, recognizer.model.seen)) > 1
    assert together[3].slots["drink"] == "latte"
    for (id, samples), own, result in zip(items.items(), gestures, together, strict=True):
        assert [result] == recognizer.recognize({id: samples}, gestures=[own], **options)


def test_work_that_cannot_be_pickled_is_done_here(started, caplog):
    made = map_batches(lambda batch: described(batch), inputs(100), BatchingModel(), workers=2)
    assert [pid for batch in made for _, _, pid in batch] == [os.getpid()] * 100
    assert "more slowly" in caplog.text


def test_a_worker_that_dies_is_an_error_and_no_hang(started):
    with pytest.raises(K2garbError, match="worker process died"):
        list(map_batches(partial(dies_in_a_worker, os.getpid()), inputs(), BatchingModel(), workers=2))


def test_long_recordings_start_no_workers(started, monkeypatch):
    monkeypatch.setattr(runner, "_LONGEST_FOR_WORKERS", 0.1)
    assert list(map_batches(described, inputs(100), BatchingModel(), workers=2, read_ahead=False)) and not started


@pytest.mark.parametrize("read_ahead", [False, True])
def test_reading_ahead_is_bounded_and_a_failure_comes_after_all_before_it(monkeypatch, read_ahead):
    monkeypatch.setattr(runner, "_LARGEST_CHUNK", 8)
    monkeypatch.setattr("k2garb.batching.stages._MOST_INPUTS", 8)
    taken, received = [], []

    def failing():
        for item in inputs(101):
            taken.append(item.id)
            yield item
        raise K2garbError("Broken")

    with pytest.raises(K2garbError, match="Broken"):
        for batch in map_batches(described, failing(), BatchingModel(), workers=0, read_ahead=read_ahead):
            received += [id for id, _, _ in batch]
            assert len(taken) <= len(received) + 4 * 8
    assert received == taken


def test_on_a_cpu_the_api_takes_no_input_before_the_last_ones_result():
    model, events = BatchingModel(), []
    model.batches = False
    items = (events.append("taken") or samples for samples in SAID)
    for _ in Recognizer.from_grammar(CAFE, model).recognize_all(items):
        events.append("result")
    assert events == ["taken", "result"] * len(SAID)


def test_large_inputs_are_held_one_at_a_time(monkeypatch):
    monkeypatch.setattr("k2garb.batching.stages._MOST_SAMPLES", 1000)
    items = [InMemory("", samples) for samples in SAID * 10]
    assert {len(batch) for batch in map_batches(described, items, BatchingModel(), workers=0)} == {1}


@pytest.mark.skipif(not workers.AVAILABLE, reason="needs POSIX")
def test_a_channel_carries_many_arrays_of_any_layout():
    rng, (near, far) = np.random.default_rng(0), map(Channel, socket.socketpair())
    arrays = [rng.random(size).astype(kind) for size in range(400) for kind in (np.int8, np.float64)]
    arrays += [rng.random((1000, 1000)), rng.random((9, 7)).T, rng.random((9, 7))[::2]]
    with ThreadPoolExecutor(1) as thread:
        received = thread.submit(far.receive)
        near.send(Message(arrays))
    for own, sent in zip(received.result(), arrays, strict=True):
        assert np.array_equal(own, sent) and own.flags.aligned and own.flags.writeable
    near.close()
    with pytest.raises(EOFError):
        far.receive()
    far.close()
