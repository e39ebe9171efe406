import numpy as np

from k2garb.fsa import EPSILON, Fsa, states_after
from k2garb.jit import jit

FSA = Fsa.from_arcs([(0, 1, "a", 0), (1, 2, EPSILON, 0), (2, 3, "b", 0), (1, 4, "GARB", 0)], {3: 0})


def test_states_after_words():
    assert states_after(FSA, ["a"]).tolist() == [1, 2]
    assert states_after(FSA, ["a", "unknown"]).tolist() == []
    assert states_after(FSA, ["a", "GARB"], optional=["GARB"]).tolist() == [1, 2, 4]
    assert states_after(FSA, ["b"], start=np.array([1])).tolist() == [3]


def test_a_function_is_compiled_where_numba_finds_no_place_for_its_cache():
    double = jit(eval(compile("lambda x: 2 * x", "/nowhere/source.py", "eval")))
    assert double(21) == 42
    assert double.stats.cache_path is None
