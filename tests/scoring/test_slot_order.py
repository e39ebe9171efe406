import pytest

from k2garb.scoring import score


@pytest.mark.parametrize(("values", "accuracy"), [(["four", "oh", "twenty one"], 0), (["milk", "sugar"], 1)])
def test_order_matters_among_number_words_and_not_among_others(values, accuracy):
    label = {"id": "a", "text": "x", "intent": "set", "slots": {"value": values}}
    result = {**label, "status": "accepted", "slots": {"value": values[::-1]}}
    assert score([label], [result])["understanding"]["command_accuracy"] == accuracy
