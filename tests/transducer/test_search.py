"""The beam search, with nothing pruned, against every alignment of every token sequence."""

from collections import defaultdict

import numpy as np
import pytest

from k2garb.acoustic.transducer.joint import Trellis
from k2garb.fsa.fsa import Fsa
from k2garb.graph.letters import SEPARATOR, Letters, compile_letters
from k2garb.search.transducer.beam import Beam, BeamSearch
from k2garb.search.transducer.reader import Reader
from k2garb.settings import GraphSettings
from tests.builders import log_softmax, sentence_costs
from tests.transducer.models import Recurrent

PIECES = ["<blk>", "▁a", "▁Ao", "o", "▁o"]
WORDS = Fsa.from_arcs(
    [(0, 1, "a", 0.3), (0, 1, "ao", 0.9), (1, 2, "o", 0.2), (1, 1, "aoo", 1.1), (1, 2, "GARB", 0.7)], {1: 0.4, 2: 0.1}
)
EVERYTHING = Beam(width=1000, threshold=1e4, alike=1000, durations=np.inf)
NEVER = 1000.0
KINDS = {"RNN-T": ((), 2, 2), "one symbol a frame": ((), 1, 4), "TDT": ((0, 1, 2), 2, 2), "long TDT": ((1, 3), 1, 4)}


def every_sequence(model, frames):
    """Return the probability of each token sequence, summed over its alignments."""
    totals, size = defaultdict(float), len(model.tokens)

    def go_on(tokens, state, frame, symbols, probability):
        if frame >= len(frames):
            totals[tokens] += probability
            return
        logits = model.join(frames[frame][None], [state])[0]
        stays = zip(model.durations, np.exp(log_softmax(logits[size:])), strict=True) if model.durations else [(0, 1)]
        for duration, share in stays:
            for token, own in enumerate(np.exp(log_softmax(logits[:size]))):
                step = max(duration, token == 0 or symbols + 1 == model.symbols_per_frame)
                after = ((*tokens, token), model.predict([token], [state])[0]) if token else (tokens, state)
                go_on(*after, frame + step, 0 if step else symbols + 1, probability * float(own * share))

    go_on((), model.predict([0], [None])[0], 0, 0, 1.0)
    return totals


def text_cost(graph, text):
    """Return the cost of a text's best path, by the slow search of frames that each allow one letter."""
    labels = graph.letters.labels(text + " ") if text else []
    scores = np.full((len(labels), len(graph.letters) + 1), -np.inf)
    scores[np.arange(len(labels)), labels] = 0
    scores[np.array(labels) != SEPARATOR, -1] = 0
    return min(sentence_costs(graph.graph.fsa, scores).values(), default=np.inf)


def search(model, graph, frames, beam, bonus):
    trellis = Trellis(frames, 0)
    searcher = BeamSearch(trellis, model.joint, Reader(graph, "en", 1e4, 10000), beam, bonus)
    return searcher.run(trellis.root, range(len(frames)))


@pytest.mark.parametrize("garbage", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_each_sequence_has_its_exhaustive_score(kind, garbage):
    durations, symbols, length = KINDS[kind]
    model, frames = (
        Recurrent(PIECES, durations, symbols, seed=length),
        np.random.default_rng(1).normal(size=(length, 4)),
    )
    settings = GraphSettings(garbage=garbage, garbage_entry=1.0, word_bonus=0.5, separator_penalty=NEVER)
    graph, expected = compile_letters(WORDS, Letters(model.tokens), settings), {}
    totals = every_sequence(model, frames)
    assert sum(totals.values()) == pytest.approx(1, abs=1e-4)
    for tokens, probability in totals.items():
        text = model.tokens.text(tokens)
        cost = text_cost(graph, text) - np.log(probability) - 0.25 * len(text.replace(" ", ""))
        if cost < NEVER / 2:
            expected[tokens] = cost

    (found,) = model.joint.run([search(model, graph, frames, EVERYTHING, 0.25)])
    costs = {tuple(each.prefix.token for each in one.emissions): one.cost for one in found if one.cost < NEVER / 2}
    assert len(expected) > 20 and costs == pytest.approx(expected, abs=1e-3)


def test_a_batch_gives_each_utterance_its_own_result():
    model = Recurrent(PIECES, (0, 1, 2), 3, seed=0)
    graph = compile_letters(WORDS, Letters(model.tokens), GraphSettings())
    utterances = [np.random.default_rng(length).normal(size=(length, 4)) for length in (9, 0, 4, 15)]
    together = model.joint.run([search(model, graph, frames, Beam(4, 15), 1.0) for frames in utterances])
    for frames, found in zip(utterances, together, strict=True):
        (alone,) = model.joint.run([search(model, graph, frames, Beam(4, 15), 1.0)])
        assert found[0].words == alone[0].words and found[0].cost == pytest.approx(alone[0].cost, abs=1e-4)
