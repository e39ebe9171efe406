"""Random grammars as nested tuples, written out in three formats, and their sentences the slow way."""

import math
from collections import defaultdict

import numpy as np

LONGEST = 4
WORDS = "abc"


def random_grammar(rng):
    """Rules use later rules anywhere. Some may also recur, all at their start or all at their end."""
    count = rng.randint(1, 3)
    side = rng.choice([None, "left", "right"])
    plain = rng.randint(1, count) if side else 0

    def node(depth, first_rule):
        kind = rng.choice(["word", "word", "ref", "other"] + ["seq", "alt", "repeat"] * depth)
        if kind == "ref" and first_rule < count:
            return ("ref", rng.randrange(first_rule, count))
        if kind == "other":
            return (rng.choice(["null", "null", "void"]),)
        if kind == "seq":
            return ("seq", [node(depth - 1, first_rule) for _ in range(rng.randint(2, 3))])
        if kind == "alt":
            return (
                "alt",
                [(rng.choice([1, 1, 2, 7]), node(depth - 1, first_rule)) for _ in range(rng.randint(2, 3))],
            )
        if kind == "repeat":
            return (
                "repeat",
                node(depth - 1, first_rule),
                *rng.choice([(0, 1), (0, None), (1, None), (2, 3)]),
            )
        return ("word", rng.choice(WORDS))

    rules = []
    for number in range(count):
        body = node(2, max(number + 1, plain))
        if number < plain:
            steps = [node(1, plain), ("ref", rng.randrange(plain)), ("alt", [(3, ("null",)), (1, ("void",))])]
            body = ("alt", [(2, body), (1, ("seq", steps if side == "right" else steps[::-1]))])
        rules.append(body)
    return rules


def as_text(rules, form):
    """Write a grammar as "jsgf", "abnf" or "xml". Its start is the rule r0."""

    def write(node):
        kind, xml = node[0], form == "xml"
        if kind == "word":
            return f" {node[1]} "
        if kind in ("ref", "null", "void"):
            name = f"r{node[1]}" if kind == "ref" else kind.upper()
            element = f'<ruleref uri="#{name}"/>' if kind == "ref" else f'<ruleref special="{name}"/>'
            return {"jsgf": f"<{name}>", "abnf": f"${name}", "xml": element}[form]
        if kind == "seq":
            return ("<item>{}</item>" if xml else "({})").format(" ".join(map(write, node[1])))
        if kind == "alt":
            items = [(f'<item weight="{w}">{write(n)}</item>' if xml else f"/{w}/ {write(n)}") for w, n in node[1]]
            return f"<one-of>{''.join(items)}</one-of>" if xml else f"({' | '.join(items)})"
        inner, low, high = write(node[1]), *node[2:]
        if form == "jsgf":
            forms = {(0, 1): "[{0}]", (0, None): "({0})*", (1, None): "({0})+", (2, 3): "({0} {0} [{0}])"}
            return forms[low, high].format(inner)
        return f'<item repeat="{low}-{high or ""}">{inner}</item>' if xml else f"({inner})<{low}-{high or ''}>"

    frame, rule = {
        "jsgf": ("#JSGF V1.0; grammar g; public {}", "<r{}> = {};"),
        "abnf": ("#ABNF 1.0;\nlanguage en; root $r0; {}", "$r{} = {};"),
        "xml": (
            '<grammar xmlns="http://www.w3.org/2001/06/grammar" version="1.0" xml:lang="en" root="r0">{}</grammar>',
            '<rule id="r{}">{}</rule>',
        ),
    }[form]
    return frame.format("\n".join(rule.format(number, write(body)) for number, body in enumerate(rules)))


def languages(rules):
    """Return for each rule the probability of every sentence of at most LONGEST words."""

    def mix(*parts):
        total = defaultdict(float)
        for share, part in parts:
            for text, chance in part.items():
                total[text] += share * chance
        return dict(total)

    def then(left, right):
        return mix(*((p, {a + b: q for b, q in right.items() if len(a + b) <= LONGEST}) for a, p in left.items()))

    def settle(step, value):
        while True:
            before, value = value, step(value)
            pairs = [(old.get(text, 0), p) for old, new in zip(before, value, strict=True) for text, p in new.items()]
            if all(math.isclose(*pair, rel_tol=1e-6) for pair in pairs):
                return value

    def language(node, known):
        kind = node[0]
        if kind == "ref":
            return known[node[1]]
        if kind in ("word", "null", "void"):
            return {} if kind == "void" else {"".join(node[1:]): 1.0}
        if kind == "alt":
            return mix(*((weight / sum(w for w, _ in node[1]), language(item, known)) for weight, item in node[1]))
        result = {"": 1.0}
        if kind == "seq":
            for item in node[1]:
                result = then(result, language(item, known))
            return result
        once, low, high = language(node[1], known), *node[2:]
        if high is None:
            # X = 1/2 + 1/2 once X, with the empty match moved to the left side.
            scale, spoken = 0.5 / (1 - 0.5 * once.get("", 0)), {text: p for text, p in once.items() if text}
            for _ in range(LONGEST + 1):
                result = mix((scale, {"": 1.0}), (scale, then(spoken, result)))
        for _ in range((high or low) - low):
            result = mix((0.5, {"": 1.0}), (0.5, then(once, result)))
        for _ in range(low):
            result = then(once, result)
        return result

    return settle(lambda known: [language(body, known) for body in rules], [{}] * len(rules))


def sentences(fsa, longest=LONGEST, combine=np.add):
    """Return each sentence's probability: the sum of its paths, or with np.maximum their best."""
    found, layer = {}, {(): np.eye(1, fsa.num_states)[0]}
    for _ in range(longest + 1):
        found |= {words: combine.reduce(mass * np.exp(-fsa.final.astype(float))) for words, mass in layer.items()}
        after = defaultdict(lambda: np.zeros(fsa.num_states))
        for words, mass in layer.items():
            for arc in np.flatnonzero(mass[fsa.src]):
                row, dst = after[(*words, fsa.symbols[fsa.label[arc]])], fsa.dst[arc]
                row[dst] = combine(row[dst], mass[fsa.src[arc]] * math.exp(-fsa.cost[arc]))
        layer = after
    return {" ".join(words): float(chance) for words, chance in found.items() if chance > 0}
