"""The public test files, and the answers that come with them."""

import json
from dataclasses import replace

import numpy as np
import pytest

from k2garb import K2garbError
from k2garb.fsa import EPSILON, Fsa, optimize, remove_epsilons_log, sample
from k2garb.grammar import load_grammar
from k2garb.grammar.tools.count import count_sentences
from tests.grammar.reference import sentences


def shape(fsa):
    """Return a language's minimal automaton in a form that is equal for equal languages."""
    fsa = optimize(replace(fsa, cost=0 * fsa.cost, final=np.where(np.isfinite(fsa.final), 0, fsa.final)))
    order, rows = [0], []
    for state in order:
        arcs = sorted((fsa.symbols[fsa.label[a]], fsa.dst[a]) for a in range(*fsa.offsets[state : state + 2]))
        order += dict.fromkeys(dst for _, dst in arcs if dst not in order)
        rows.append((np.isfinite(fsa.final[state]), [(word, order.index(dst)) for word, dst in arcs]))
    return rows


def test_w3c_cases_by_acceptance_and_parse(shared):
    folder = shared("formats/srgs/w3c-ir")
    cases = [json.loads(line) for line in (folder / "cases.jsonl").read_text(encoding="utf-8").splitlines()]
    wrong = []
    for case in cases:
        try:
            grammar = load_grammar(folder / case["file"])
            if "activated in parallel" in (case["info"] or ""):
                grammar = grammar.with_roots(["main", "parallel"])
            parse = grammar.parse(grammar.reading(case["input"]))
            assert bool(grammar.match_text(case["input"])) == bool(parse)
        except K2garbError:
            parse = None
        if (parse or "REJECT") != case["expected"]:
            wrong.append((case["file"], case["n"]))
    # docs/grammars.md gives the reason for each.
    known = [("test/meta.gram", 1), ("test/no-version.grxml", 1), ("test/repeat-abnf-symbols.gram", 3)]
    assert len(cases) >= 228 and wrong == known


def test_jsgf_rules_have_the_languages_of_pocketsphinx_automata(shared):
    paths = sorted(shared("formats/jsgf/pocketsphinx/regression").glob("*.fsg"))
    assert len(paths) >= 6
    for path in paths:
        rows = [line.split() for line in path.read_text().splitlines() if line]
        header = {row[0]: row[-1] for row in rows}
        assert header["START_STATE"] == "0"
        arcs = [(int(r[1]), int(r[2]), "".join(r[4:]).lower() or EPSILON, 2.0) for r in rows if r[0] == "TRANSITION"]
        theirs = remove_epsilons_log(Fsa.from_arcs(arcs, {int(header["FINAL_STATE"]): 0}))
        grammar = load_grammar(path.with_name(path.name.split(".")[0] + ".gram"))
        assert shape(grammar.rule_fsa(header["FSG_BEGIN"].strip("<>").split(".")[-1])) == shape(theirs), path


@pytest.mark.parametrize(("name", "count"), [("dota/grammar.txt", 34), ("pizza/gram", 61)])
def test_htk_grammars_have_the_languages_of_their_networks(shared, name, count):
    path = shared(f"formats/htk/{name}")
    grammar, network = load_grammar(path), load_grammar(path.with_name("wdnet"))
    assert sentences(grammar.to_fsa(), 9).keys() == sentences(network.to_fsa(), 9).keys()
    assert count_sentences(grammar) == count_sentences(network) == (count, False)


def test_every_other_grammar_loads_and_matches_its_samples(shared):
    patterns = (
        "jsgf/**/*.gram",
        "jsgf/**/*.jsgf",
        "htk/*/*.slf",
        "srgs/ivr/*/grammar.*",
        "srgs/ivr/*/*.grxml",
    )
    paths = [path for pattern in patterns for path in shared("formats").glob(pattern)]
    assert len(paths) >= 26
    for grammar in map(load_grammar, paths):
        assert all(map(grammar.match, sample(grammar.to_fsa(), 20)))


def test_rhino_coffee(shared):
    grammar = load_grammar(shared("data/coffee/data/rhino/coffee_maker.yaml"))
    # Openings, orders of up to three options, drinks, and milk and sugar in either order.
    assert count_sentences(grammar).sentences == 18 * (1 + 13 + 2 * 51 + 6 * 63) * 10 * (1 + 54 + 2 * 36 * 18)
    assert optimize(grammar.to_fsa()).num_states < 60
    match = grammar.match_text("I'd like a 12 ounce medium roast latte with soy milk")
    assert match.intent == "orderDrink"
    assert list(match.slots.values()) == ["twelve ounce", "medium roast", "latte", "soy milk"]
