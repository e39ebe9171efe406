"""The ``cuda`` engine against ``cpu``, arc for arc. On a real GPU the cases are larger."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest

from k2garb import K2garbError, Language, Recognizer
from k2garb.fsa import Fsa
from k2garb.garbage import BestToken
from k2garb.search import Frames, engine_class
from k2garb.search.cpu import CpuEngine
from k2garb.search.cuda import CudaEngine, runtime, search_each
from k2garb.search.cuda.workspace import Room
from k2garb.settings import Settings
from tests.builders import character_model, log_softmax, speak, subword_model
from tests.engines import SIMULATED
from tests.search.cases import COLUMNS, scores_of, tangle

pytestmark = pytest.mark.cuda
DEVICE = "cpu" if SIMULATED else "cuda"


def on_device(batch):
    import torch

    return [torch.tensor(scores, device=DEVICE) for scores in batch]


def assert_same(paths, expected):
    assert np.isfinite(expected.costs).any()
    np.testing.assert_array_equal(paths.costs, expected.costs)
    np.testing.assert_array_equal(paths.arcs, expected.arcs)


def assert_as_cpu(engine, batch, settings):
    expected = CpuEngine(engine.fsa, 0).search(Frames.of(batch), settings)
    assert_same(engine.search(Frames.of(on_device(batch)), settings), expected)


@pytest.fixture
def launches(monkeypatch):
    """Each launch's utterance lengths."""
    lengths, launch = [], runtime.launch

    def counted(device, blocks, threads, groups, *scalars):
        lengths.append((groups[1].end - groups[1].begin).tolist())
        launch(device, blocks, threads, groups, *scalars)

    monkeypatch.setattr(runtime, "launch", counted)
    return lengths


@pytest.mark.parametrize("nbest", [1, 4])
@pytest.mark.parametrize("whole", [False, True], ids=["any costs", "ties"])
def test_a_narrow_beam_gives_the_paths_of_cpu(nbest, whole):
    for seed in range(8 if SIMULATED else 100):
        batch = scores_of(seed, [9, 0, 3, 6], whole)
        assert_as_cpu(CudaEngine(tangle(seed, 12, whole), 0), batch, Settings(search_beam=3, nbest=nbest))


@pytest.mark.parametrize("nbest", [1, 3])
@pytest.mark.parametrize("whole", [False, True], ids=["any costs", "ties"])
def test_a_large_graph_outgrows_its_room_and_its_active_states(nbest, whole, launches):
    states, most, lengths = (900, 100, [12]) if SIMULATED else (250_000, 10_000, range(20, 60))
    engine, batch = CudaEngine(tangle(0, states, whole), 0), scores_of(0, lengths, whole)
    settings = Settings(search_beam=12, max_active_states=most, nbest=nbest)
    assert_as_cpu(engine, batch, settings)
    first = len(launches)
    assert_as_cpu(engine, batch, settings)
    assert len(launches) - first < first, "the room that was needed is remembered"


def test_a_crowded_frame_outgrows_its_links(launches):
    arcs = np.arange(3000)
    fan = Fsa.from_arrays(arcs * 0, arcs * 0, arcs % COLUMNS, np.cos(arcs), [0], aux=arcs * 0)
    assert_as_cpu(CudaEngine(fan, 0), scores_of(0, [2]), Settings())
    assert len(launches) == 2


def test_a_batch_is_sorted_by_length_and_split_to_fit(launches):
    engine = CudaEngine(tangle(1, 10), 0)
    engine.memory = 2 * Room.of(10, 40, 8, 64, False).size
    assert_as_cpu(engine, scores_of(0, [5, 8, 6, 7]), Settings())
    assert launches == [[8, 7], [6, 5]]


def test_a_batch_is_split_when_the_gpu_is_full(launches, monkeypatch):
    import torch

    def allocate(room, blocks, device, allocate=Room.allocate):
        if blocks > 2:
            raise torch.cuda.OutOfMemoryError
        return allocate(room, blocks, device)

    monkeypatch.setattr(Room, "allocate", allocate)
    assert_as_cpu(CudaEngine(tangle(1, 10), 0), scores_of(0, [4] * 5), Settings())
    assert launches == [[4, 4], [4, 4], [4]]


@pytest.mark.parametrize("nbest", [1, 2])
def test_an_utterance_too_long_for_the_gpu_is_searched_on_the_cpu(nbest, launches):
    engine = CudaEngine(tangle(1, 10), 0)
    engine.memory = 10_000
    assert_as_cpu(engine, scores_of(0, [3, 500]), Settings(nbest=nbest))
    assert launches == [[3]]


@pytest.mark.parametrize("nbest", [1, 3])
def test_each_utterance_may_have_its_own_graph(nbest, launches):
    graphs = [CudaEngine(tangle(seed, states), 0) for seed, states in enumerate([5, 14, 9])]
    engines, batch = [graphs[i] for i in (1, 0, 2, 1, 2)], scores_of(0, [4, 7, 0, 5, 6])
    frames, settings = Frames.of(on_device(batch)), Settings(nbest=nbest)
    paths = search_each(engines, frames, settings)
    assert launches == [[7, 6, 5, 4]]
    for index, (engine, scores) in enumerate(zip(engines, batch, strict=True)):
        alone = CpuEngine(engine.fsa, 0).search(Frames.of([scores]), settings)
        np.testing.assert_array_equal(paths.costs[index], alone.costs[0])
        np.testing.assert_array_equal(paths.arcs[:, slice(*frames.offsets[index : index + 2])], alone.arcs)
    with pytest.raises(K2garbError, match="one for each utterance"):
        search_each(graphs, frames, settings)


def test_a_graph_with_no_arcs_has_no_path():
    paths = CudaEngine(Fsa.from_arrays([], [], [], [], [0]), 0).search(Frames.of(scores_of(0, [2])), Settings())
    assert np.isinf(paths.costs).all()


def test_tensors_and_their_garbage_stay_where_they_are(monkeypatch):
    seen, launch = [], runtime.launch
    monkeypatch.setattr(runtime, "launch", lambda *given: (seen.append(given[3][1].scores), launch(*given)))
    batch = [scores[:, 1:] for scores in scores_of(0, [3, 5])]
    frames, fsa = Frames.of(on_device(batch), 0, BestToken()), tangle(0, 8)
    paths = CudaEngine(fsa, 0).search(frames, Settings())
    assert frames.scores.device.type == DEVICE and "array" not in vars(frames)
    assert seen[0].data_ptr() == frames.scores.data_ptr()
    assert_same(paths, CpuEngine(fsa, 0).search(Frames.of(batch, 0, BestToken()), Settings()))


@pytest.mark.parametrize("model", [character_model(), subword_model()], ids=["characters", "subwords"])
def test_results_are_those_of_cpu(model):
    words = Fsa.from_arcs([(0, 1, "turn", 0), (1, 2, "on", 0.7), (1, 2, "off", 0.7)], {2: 0})
    rng = np.random.default_rng(0)
    spoken = [speak(model, text) for text in ("turn off", "er turn on")]
    batch = [log_softmax(scores + rng.normal(size=scores.shape)) for scores in spoken]
    cpu, cuda = (Recognizer(Language(words), model, engine=name, nbest=2) for name in ("cpu", "cuda"))
    expected = cpu.recognize(batch)
    assert [result.text for result in expected] == ["turn off", "GARB turn on"]
    assert cuda.recognize(on_device(batch)) == expected


def test_auto_finds_the_same_paths_when_it_tries_the_gpu(launches, monkeypatch):
    for name, value in {"_uses_gpu": lambda: True, "_LAUNCH": 1e-12, "_COMPILATION": 0}.items():
        monkeypatch.setattr(f"k2garb.search.auto.{name}", value)
    engine = engine_class("auto")(tangle(0, 8), 0)
    for seed in range(4):
        assert_as_cpu(engine, scores_of(seed, [4]), Settings())
    assert len(launches) == 2


def test_threads_with_their_own_streams_share_an_engine():
    import torch

    engine = CudaEngine(tangle(0, 10 if SIMULATED else 2000), 0)

    def work(seed):
        with nullcontext() if SIMULATED else torch.cuda.stream(torch.cuda.Stream()):
            assert_as_cpu(engine, scores_of(seed, [5] if SIMULATED else [100] * 50), Settings(search_beam=8))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(8)))
