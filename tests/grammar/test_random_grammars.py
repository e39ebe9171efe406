import json
import random
import re
from itertools import product

import numpy as np
import pytest

from k2garb.fsa import optimize
from k2garb.grammar import Grammar
from tests.grammar.reference import LONGEST, WORDS, as_text, languages, random_grammar, sentences

ALL_TEXTS = ["".join(words) for length in range(LONGEST + 1) for words in product(WORDS, repeat=length)]


def rule_yields(parse):
    """Yield each rule's number in a parse, with the words under it."""
    opened = [(None, [])]
    for rule, word in re.findall(r'\$r(\d)\[|"(\w)"|\]', parse):
        if rule:
            opened.append((int(rule), []))
        elif word:
            opened[-1][1].append(word)
        else:
            number, words = opened.pop()
            opened[-1][1].extend(words)
            yield number, "".join(words)
    assert len(opened) == 1


@pytest.mark.parametrize("seed", range(150))
def test_automaton_and_matcher_agree_with_slow_enumeration(seed):
    rules = random_grammar(random.Random(seed))
    expected = languages(rules)
    grammar = Grammar.from_text(as_text(rules, ["jsgf", "abnf", "xml"][seed % 3]))
    grammar = Grammar.from_dict(json.loads(json.dumps(grammar.to_dict())))
    fsa = grammar.to_fsa()
    assert fsa.label.all()
    assert sentences(fsa) == pytest.approx({" ".join(text): p for text, p in expected[0].items()}, rel=1e-3)
    best = sentences(fsa, combine=np.maximum)
    assert sentences(optimize(fsa), combine=np.maximum) == pytest.approx(best, rel=5e-3)
    assert {text for text in ALL_TEXTS if grammar.match(list(text))} == expected[0].keys()
    for text in expected[0]:
        found = list(rule_yields(grammar.parse(list(text))))
        assert found[-1] == (0, text)
        assert all(words in expected[number] for number, words in found)


@pytest.mark.parametrize("seed", range(40))
def test_segment_finds_the_fewest_sentences(seed):
    rules = random_grammar(random.Random(seed))
    language = languages(rules)[0]
    grammar = Grammar.from_text(as_text(rules, "jsgf"))
    fewest = {"": 0}
    for text in ALL_TEXTS[1:]:
        ways = [fewest[text[:cut]] + 1 for cut in range(len(text)) if text[:cut] in fewest and text[cut:] in language]
        parts = grammar.segment(list(text))
        assert (parts is None) == (not ways)
        if ways:
            fewest[text] = min(ways)
            pieces = [text[start:end] for start, end, _ in parts]
            assert len(pieces) == min(ways) and "".join(pieces) == text and set(pieces) <= language.keys()
