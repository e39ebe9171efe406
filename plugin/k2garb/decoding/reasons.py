"""Saying why a command was rejected."""

from k2garb.decoding.turn import TurnContext
from k2garb.decoding.verification import Factor, Verification
from k2garb.decoding.verifier import RivalFeatures


def explain(rejected: Verification, turn: TurnContext) -> tuple[str, list[str]]:
    """Return the reason, and the greedy words that stopped the command."""
    weakest = min(rejected.factors, key=lambda factor: factor.probability, default=Factor(None, 1.0))
    is_to_blame = not rejected.objection and weakest.probability < rejected.command.certainty.probability
    failed = [factor for factor in rejected.factors if factor.probability < 0.5 or (factor is weakest and is_to_blame)]
    unexplained = [turn.greedy_texts[position] for factor in failed for position in factor.other]
    if negations := [word for word in unexplained if word in turn.locale.negations]:
        return f"negation: {negations[0]!r} was heard with the command", unexplained
    certainty, has_extra_words = rejected.command.certainty, any(each.other and not each.words for each in failed)
    lacks_words = certainty.missing or (certainty.objection and not certainty.objection.startswith("extra words"))
    if has_extra_words and certainty.probability < 1 and lacks_words:  # The extra ones may be those.
        return f"extra words: {' '.join(unexplained)!r} was heard with the command", unexplained
    if rejected.objection:
        return rejected.objection, unexplained
    if not failed:
        return "low confidence: the sentence is not in the grammar, and its meaning is unsure", unexplained
    if weakest.other and not weakest.words:
        return f"extra words: {' '.join(unexplained)!r} was heard with the command", unexplained
    return f"low confidence: {_doubt(weakest, rejected)}", unexplained


def _doubt(weakest: Factor, rejected: Verification) -> str:
    named = zip(rejected.command.slot_names, rejected.command.slots, strict=True)
    slot = next((name for name, words in named if set(words) & set(weakest.words)), None)
    if slot in rejected.command.certainty.free_text:
        return f"the slot {slot!r} has a new value, which may be misheard"
    if isinstance(weakest.features, RivalFeatures) or not (weakest.features or weakest.words or weakest.other):
        return f"the slot {slot!r} may have another value" if slot else "it may be another command"
    return f"the slot {slot!r} does not match the speech" if slot else "the words do not match the speech"
