"""Slow, obvious versions of what the package does with arrays, and small inputs for it."""

import heapq
import math
import random
from collections import Counter
from functools import cache

from k2garb.grammar import Grammar


def jsgf(rules):
    return Grammar.from_text(f"#JSGF V1.0; grammar g; {rules}")


def random_text(seed, sentences=60, words="abcdefg"):
    rng = random.Random(seed)
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return [rng.choices(words, weights, k=rng.randint(1, 6)) for _ in range(sentences)]


def count(sentences, order, weights=None):
    counts = Counter()
    for row, sentence in enumerate(sentences):
        words = ("<s>", *sentence, "</s>")
        for end in range(2, len(words) + 1):
            for start in range(max(0, end - order), end):
                counts[words[start:end]] += weights[row] if weights else 1
    return counts


def textbook(counts, vocabulary, order, method):
    """Return P(word, history) for whole counts. ``vocabulary`` has ``</s>`` but not ``<s>``."""
    if method == "kneser-ney":
        before = Counter(ngram[1:] for ngram in counts)
        counts = {g: c if len(g) == order or g[0] == "<s>" else before[g] for g, c in counts.items()}

    @cache
    def prob(word, history):
        row = {g[-1]: c for g, c in counts.items() if g[:-1] == history}
        n = Counter(c for g, c in counts.items() if len(g) == len(history) + 1)
        total, seen = sum(row.values()), row.get(word, 0)

        def lower(word):
            return prob(word, history[1:]) if history else 1 / len(vocabulary)

        if not row:
            return lower(word)
        if method == "witten-bell":
            return (seen + len(row) * lower(word)) / (total + len(row))
        if method == "kneser-ney":
            discount = _kneser_ney(n)
            left = sum(discount[min(c, 3)] for c in row.values())
            return (seen - discount[min(seen, 3)] + left * lower(word)) / total
        if method == "absolute" and not history:
            return max(seen, 1) / sum(max(row.get(each, 0), 1) for each in vocabulary)
        if method == "absolute":
            kept = {each: c - 0.5 for each, c in row.items()}
        else:
            kept = {w: c * _katz(n, c, len(history) + 1) for w, c in row.items() if c > (len(history) > 1)}
        if len(kept) == len(vocabulary):
            return kept[word] / sum(kept.values())
        total += total - sum(kept.values()) < 3e-6
        if word in kept:
            return kept[word] / total
        return (1 - sum(kept.values()) / total) / (1 - sum(map(lower, kept))) * lower(word)

    return prob


def _kneser_ney(n):
    if n[1] and n[2] and n[3]:
        y = n[1] / (n[1] + 2 * n[2])
        discounts = [j - (j + 1) * y * n[j + 1] / n[j] for j in (1, 2, 3)]
        if all(0 < d <= j for j, d in enumerate(discounts, 1)):
            return [0, *discounts]
    return [0, 0.5, 1, 1.5]


def _katz(n, r, length):
    top = max((k for k in range(1, 8) if n[k + 1]), default=0) if n[1] and length > 1 else 0
    if r > top:
        return 1
    common, ratio = (top + 1) * n[top + 1] / n[1], (r + 1) * n[r + 1] / (r * n[r])
    factor = (ratio - common) / (1 - common) if common != 1 else 1
    return factor if ratio <= 1 and 3e-6 < factor <= 1 else 1


def best_cost(fsa, words):
    """Return the cost of the cheapest path that reads ``words``. It may take epsilon arcs of any cost."""
    best, queue = {}, [(0, 0.0, 0)]
    while queue:
        read, cost, state = heapq.heappop(queue)
        if cost < best.get((read, state), math.inf):
            best[read, state] = cost
            for arc in range(fsa.offsets[state], fsa.offsets[state + 1]):
                label = fsa.label[arc]
                if not label or words[read : read + 1] == [fsa.symbols[label]]:
                    heapq.heappush(queue, (read + bool(label), cost + float(fsa.cost[arc]), int(fsa.dst[arc])))
    ends = (cost + float(fsa.final[state]) for (read, state), cost in best.items() if read == len(words))
    return min(ends, default=math.inf)


def exact_cost(fsa, words):
    """Return the cost of an n-gram's path that backs off only where it must."""
    state, cost = 0, 0.0
    for word in [*words, None]:
        while True:
            arcs = {fsa.symbols[fsa.label[a]]: a for a in range(fsa.offsets[state], fsa.offsets[state + 1])}
            if word is None and math.isfinite(fsa.final[state]):
                return cost + fsa.final[state]
            arc = arcs.get(word, arcs.get("<eps>"))
            state, cost = fsa.dst[arc], cost + fsa.cost[arc]
            if word in arcs:
                break
