"""What tells a value that was badly heard from one that was not said."""

import numpy as np
import pytest

from k2garb import Grammar, Recognizer
from tests.builders import character_model, log_softmax, speak, subword_model

GRAMMAR = Grammar.from_text("""#JSGF V1.0; grammar test;
public <order> = can i get a (twenty ounce) {size} (house coffee | iced mocha) {drink} with milk;
""")


def confidence(model, log_probs, slot):
    recognizer = Recognizer.from_grammar(GRAMMAR, model, garbage=False, reject=False)
    return recognizer.recognize(log_probs).commands[0].slot_confidence[slot]


@pytest.mark.parametrize("model", [character_model(), subword_model()])
def test_another_word_counts_for_more_if_the_model_is_sure_of_it(model):
    sure = speak(model, "can i get a twelve ounce iced mocha with milk", margin=16)
    unsure = sure.copy()
    begin, end = len(speak(model, "can i get a")), len(speak(model, "can i get a twelve"))
    unsure[begin:end, 1 if model.tokens.blank == 0 else 0] = -1  # The unknown token is in no word.
    assert 3 * confidence(model, sure, "size") < confidence(model, log_softmax(unsure), "size")


def test_an_unheard_word_is_likelier_where_there_was_time_for_it():
    model = character_model()
    rushed = speak(model, "can i get a twenty ounce coffee with milk", margin=5)
    gap = len(speak(model, "can i get a twenty ounce"))
    confidences = [confidence(model, np.insert(rushed, [gap] * frames, rushed[0], 0), "drink") for frames in (3, 20)]
    assert confidences[0] < 0.5 < confidences[1]


def test_a_doubtful_value_counts_for_less_amid_garbage():
    model, grammar = character_model(), "#JSGF V1.0; grammar test; public <order> = can i get a (latte) {drink};"
    recognizer = Recognizer.from_grammar(Grammar.from_text(grammar), model, reject=False)
    apart, amid = (
        recognizer.recognize(speak(model, f"can i get a whatchamacallit {gap} lotto {gap} whichever")).commands[0]
        for gap in (".", "")
    )
    assert amid.slot_confidence["drink"] < apart.slot_confidence["drink"] - 0.05
