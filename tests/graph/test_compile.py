"""The compiled graph against the definition of CTC."""

import itertools
import tracemalloc

import numpy as np
import pytest

from k2garb import K2garbError
from k2garb.errors import Place
from k2garb.fsa import EPSILON, Fsa
from k2garb.garbage import BestToken
from k2garb.graph import arcs, epsilon, topology
from k2garb.graph.compile import compile_graph
from k2garb.settings import Settings
from k2garb.tokens.tokens import Tokens
from tests.builders import character_model, log_softmax, sentence_costs, speak

WORDS = ["a", "b", "aa", "ab", "aab", "ba"]
TOKENS = {
    "characters": Tokens(["<blk>", "a", "|", "b"], 0),
    "pieces": Tokens(["▁a", "a", "<blk>", "▁b", "b"], 2),
}
FRAMES = 4


def random_words(rng):
    states = rng.integers(1, 4)
    rows = [(*rng.integers(states, size=2), rng.choice([*WORDS, EPSILON, "GARB"]), rng.random()) for _ in range(7)]
    return Fsa.from_arcs(rows, {states - 1: rng.random()})


def reference(words, tokens, settings, scores):
    """Try every frame labelling: merge its repeats, drop its blanks, and parse the rest slowly."""
    garbage, costs = len(tokens), {}
    for labels in itertools.product(range(garbage + 1), repeat=len(scores)):
        acoustic = -sum(row[label] for row, label in zip(scores, labels, strict=True))
        acoustic += settings.garbage_penalty * labels.count(garbage)
        acoustic += settings.blank_penalty * labels.count(tokens.blank)
        merged = tuple(label for label, _ in itertools.groupby(labels) if label != tokens.blank)
        if merged not in costs:
            costs[merged] = [parses(words, tokens, settings, merged), np.inf]
        costs[merged][1] = min(costs[merged][1], acoustic)
    best = {}
    for sentences, acoustic in costs.values():
        for sentence, cost in sentences.items():
            best[sentence] = min(best.get(sentence, np.inf), cost + acoustic)
    return best


def parses(words, tokens, settings, labels):
    """Return the cost of each sentence that ``labels`` spell. ``joined`` means that no separator has come yet."""
    found, seen, todo = {}, {}, [(0, 0, False, (), 0.0)]
    while todo:
        *key, cost = todo.pop()
        if cost >= seen.get(tuple(key), np.inf):
            continue
        seen[tuple(key)] = cost
        state, at, joined, sentence = key
        if at == len(labels) and np.isfinite(words.final[state]):
            found[sentence] = min(found.get(sentence, np.inf), cost + settings.lm_scale * words.final[state])
        if labels[at : at + 1] == (tokens.separator,):
            todo.append((state, at + 1, False, sentence, cost))
        for arc in range(words.offsets[state], words.offsets[state + 1]):
            word, after = words.symbols[words.label[arc]], cost + settings.lm_scale * words.cost[arc]
            if word == EPSILON:
                todo.append((words.dst[arc], at, joined, sentence, after))
                continue
            wild = word == "GARB"
            after += settings.separator_penalty * joined - settings.word_bonus * (not wild)
            for way in [(len(tokens),) * n for n in range(1, FRAMES)] if wild else tokens.spell(word):
                if labels[at : at + len(way)] == way:
                    todo.append((words.dst[arc], at + len(way), not tokens.subword, (*sentence, word), after))
    return found


@pytest.mark.parametrize("kind", TOKENS)
@pytest.mark.parametrize("sparse", [False, True])
def test_graph_gives_each_sentence_its_ctc_cost(kind, sparse, monkeypatch):
    if sparse:
        monkeypatch.setattr(topology, "_DENSE", 0)
        monkeypatch.setattr(epsilon, "_FEW_ARCS", 0)
    tokens, compared = TOKENS[kind], 0
    settings = Settings(garbage=False, garbage_penalty=1.5, lm_scale=2, word_bonus=0.3, blank_penalty=0.7)
    for seed in range(25):
        rng = np.random.default_rng(seed)
        words, scores = random_words(rng), rng.normal(size=(FRAMES, len(tokens) + 1))
        fsa = compile_graph(words, tokens, BestToken(), settings).fsa
        found = {tuple(fsa.symbols[w] for w in key): c for key, c in sentence_costs(fsa, scores).items()}
        assert found == pytest.approx(reference(words, tokens, settings, scores), abs=1e-4)
        compared += len(found)
    assert compared > 100


def test_garbage_may_stand_at_every_word_boundary_and_nowhere_else():
    tokens = Tokens(["<blk>", "▁a", "▁b", "b"], 0)
    words = Fsa.from_arcs([(0, 1, "a", 0), (1, 2, "bb", 0)], {2: 0})
    settings = Settings(
        multiple_commands=False,
        command_penalty=0,
        blank_penalty=0,
        garbage_entry=3,
        inner_garbage_entry=1,
        garbage_penalty=0.5,
    )
    fsa = compile_graph(words, tokens, BestToken(), settings).fsa

    def best(*labels):
        costs = sentence_costs(fsa, np.where(np.eye(5)[list(labels)], 0, -np.inf))
        return min(((c, " ".join(fsa.symbols[w] for w in key)) for key, c in costs.items()), default=None)

    assert best(4, 4, 0, 4, 1, 2, 3) == (3 + 1.5, "GARB a bb")
    assert best(1, 4, 2, 3, 4) == (4 + 3 + 1, "a GARB bb GARB")
    assert best(4) == (3.5, "GARB")
    assert best(1, 2, 4, 3) is None


def test_a_word_loop_does_not_grow_with_the_square_of_the_tokens():
    def size(count):
        names = ["".join(letters) for letters in itertools.product("abcdefghijkl", repeat=3)][:count]
        tokens = Tokens(["<blk>", *("▁" + name for name in names)], 0)
        words = Fsa.from_arcs([(0, 0, name, 1) for name in names], {0: 0})
        return compile_graph(words, tokens, BestToken(), Settings(garbage=False)).fsa.num_arcs

    assert size(1600) < 10 * size(400)
    assert size(1600) < 1600**2 / 5


def test_a_lexicon_adds_spellings():
    model, words = character_model(), Fsa.from_arcs([(0, 1, "tv", 0)], {1: 0})
    fsa = compile_graph(
        words, model.tokens, BestToken(), Settings(garbage=False, blank_penalty=0), {"tv": ["tee vee"]}
    ).fsa
    for said in ("tv", "tee vee"):
        assert min(sentence_costs(fsa, speak(model, said)).values()) < 0.1
    assert min(sentence_costs(fsa, log_softmax(speak(model, "tea"))).values()) > 10


def test_all_unspellable_words_are_listed_with_their_places():
    words = Fsa.from_arcs([(0, 1, word, 0) for word in ("日本", "fine", "ωμέγα")], {1: 0})
    places = {"日本": Place("a.jsgf", 3, 7), "ωμέγα": Place("a.jsgf", 9, 2)}
    with pytest.raises(K2garbError, match=r"日本 \(a.jsgf:3:7\), ωμέγα \(a.jsgf:9:2\)"):
        compile_graph(words, character_model().tokens, BestToken(), Settings(), places=places)


def test_a_graph_past_the_size_limit_is_refused(monkeypatch):
    monkeypatch.setattr(arcs, "MAX_ARCS", 50)
    words = Fsa.from_arcs([(0, 1, "extraordinarily", 0), (1, 2, "long", 0)], {2: 0})
    with pytest.raises(K2garbError, match="over 50 arcs"):
        compile_graph(words, character_model().tokens, BestToken(), Settings())


def test_a_graph_is_compiled_in_under_sixty_bytes_an_arc():
    names = ["".join(name) for name in np.random.default_rng(0).choice(list("abcdefghijklmnop"), (1000, 7))]
    words = Fsa.from_arcs([(i, i + 1, name, 0) for i in range(8) for name in names], {8: 0})
    tracemalloc.start()
    try:
        graph = compile_graph(words, character_model().tokens, BestToken(), Settings())
        assert tracemalloc.get_traced_memory()[1] < 60 * graph.fsa.num_arcs
    finally:
        tracemalloc.stop()


def test_epsilons_that_multiply_arcs_are_refused_before_the_arcs_are_made(monkeypatch):
    monkeypatch.setattr(arcs, "MAX_TOKEN_ARCS", 20_000)
    names = ["".join(name) for name in itertools.product("abcdefghijklmnopqrst", repeat=2)]
    entering = [(0, 1, name, 0) for name in names]
    branches = [(1, state, EPSILON, 0) for state in range(3, 503)]
    leaving = [(state, 2, letter, 0) for state in range(3, 503) for letter in "abcdefghijklmnop"]
    words = Fsa.from_arcs([*entering, *branches, *leaving], {2: 0})
    tracemalloc.start()
    try:
        with pytest.raises(K2garbError, match="over 20,000 token arcs"):
            compile_graph(words, character_model().tokens, BestToken(), Settings())
        assert tracemalloc.get_traced_memory()[1] < 4_000_000  # The 400,000 copies would take 8 MB.
    finally:
        tracemalloc.stop()
