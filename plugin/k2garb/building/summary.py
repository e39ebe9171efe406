"""What a build chose, and what a text covers, in words."""

from typing import Any

from k2garb.language.language import Language
from k2garb.lm.evaluation import Coverage

_MOST_SHOWN = 20


def summary(language: Language) -> str:
    """Return a few lines on a language's model."""
    report, fsa = language.report, language.fsa
    parts = report.get("parts", [{"kind": "grammar", "weight": 1}] if language.grammar else [])
    lines = [(f"weight {part['weight']:.3g}: " if len(parts) > 1 else "") + _part(part) for part in parts]
    if "heldout_perplexity" in report:
        how = "on the held-out text" if report["heldout"] else "by cross-validation"
        lines.append(f"{report['sentences']:,} sentences; chosen {how}: perplexity {report['heldout_perplexity']:.4g}")
    lines += (_state(name, report.get("states", {}).get(name, {"grammar": True})) for name in language.states)
    if "labelled" in report:
        lines.append(f"{report['labelled']:,} labelled turns; {len(language.intents):,} intents")
    if language.harmless:
        shown = ", ".join(repr(" ".join(phrase)) for phrase in language.harmless[:_MOST_SHOWN])
        lines.append(f"harmless beside a command ({len(language.harmless):,}): {shown}")
    if language.nbest_needed() > 1:
        lines.append(f"a smaller model searches, and this one rescores its {language.nbest_needed()} best")
    lines.append(f"{len(fsa.symbols) - 1:,} words, {fsa.num_states:,} states, {fsa.num_arcs:,} arcs")
    return "\n".join(lines)


def shortened(notes: list[str]) -> list[str]:
    """Return the first of a build's notes, without characters that a terminal would act on."""
    rest = [f"{len(notes) - _MOST_SHOWN:,} more notes are shown by --json."] if len(notes) > _MOST_SHOWN else []
    return ["".join(filter(str.isprintable, note)) for note in notes[:_MOST_SHOWN]] + rest


def _state(name: str, state: dict[str, Any]) -> str:
    facts = ["a grammar"] if state["grammar"] else []
    facts += [f"{state['sentences']:,} sentences"] if state.get("sentences") else []
    if len(state.get("weights", ())) > 1:
        facts.append("weights " + " ".join(f"{weight:.2f}" for weight in state["weights"]))
    if "heldout_perplexity" in state:
        facts.append(f"perplexity {state['heldout_perplexity']:.4g}")
    return f"state {name}: {'; '.join(facts) or 'the general model'}"


def _part(part: dict[str, Any]) -> str:
    if part["kind"] == "grammar":
        return "the grammar"
    facts = [f"order {part['order']}", part.get("smoothing", "from ARPA"), f"{part['ngrams']:,} n-grams"]
    if part["classes"]:
        facts.append(f"classes {' '.join(part['classes'])}")
    if "events" in part:
        events = ", ".join(f"{count:,} {kind}" for kind, count in part["events"].items())
        facts.append(f"the grammar's n-grams with balance factor {part['balance']:g} ({events} events)")
    elif "merge" in part:
        facts.append(f"the counts of {part['balance']:,.0f} sentences of the grammar")
    if "garbage_probability" in part:
        facts.append(f"GARB probability {part['garbage_probability']:.3g}")
    return "n-gram of " + "; ".join(facts)


def coverage_table(coverage: Coverage) -> str:
    """Return the coverage curve at the first ten ranks, at 20, 50, 100 and so on, and at the last."""
    ranks = {
        *range(10),
        *(step * 10**power for step in (1, 2, 5) for power in range(1, 9)),
        len(coverage.curve),
    }
    lines = [f"{'rank':>7} {'count':>7} {'train':>7} {'test':>7}  normalised utterance"]
    for point in coverage.curve:
        if point.rank in ranks:
            test = "-" if point.test is None else f"{point.test:.1%}"
            lines.append(f"{point.rank:7} {point.count:7} {point.train:7.1%} {test:>7}  {point.utterance}")
    for name, part in coverage.parts().items() if coverage.seen else ():
        lines.append(f"{name}: {part['sentences']:,} test sentences, {part['utterances']:,} normalised utterances")
    return "\n".join(lines)
