"""Expected calibration error."""

import math

import pytest

from k2garb.scoring import expected_calibration_error, reliability


def test_bins_are_weighted_by_their_size():
    confidences, right = [0.2, 0.9, 0.95, 1.0], [False, True, False, True]
    sizes, confidence, accuracy = reliability(confidences, right)
    assert [*sizes, *confidence, *accuracy] == pytest.approx([1, 3, 0.2, 0.95, 0, 2 / 3])
    assert expected_calibration_error(confidences, right) == pytest.approx((0.2 + 3 * (0.95 - 2 / 3)) / 4)
    assert expected_calibration_error(confidences, right, bins=1) == pytest.approx(3.05 / 4 - 0.5)


def test_no_guesses_have_no_error():
    assert math.isnan(expected_calibration_error([], []))


@pytest.mark.parametrize("confidences", [[1.5], [math.nan], [0.5, 0.5]])
def test_confidences_must_be_probabilities_of_the_guesses(confidences):
    with pytest.raises(ValueError, match="onfidence"):
        expected_calibration_error(confidences, [True])
