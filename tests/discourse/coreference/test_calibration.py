"""The calibration of a link's confidence."""

import numpy as np
import pytest
from compsem.discourse.coreference.calibration import Calibration, fit_calibration


def test_fit_calibration_recovers_accuracy_of_short_and_long_texts():
    is_correct = np.concatenate([np.arange(1000) < 900, np.arange(1000) < 600])
    calibration = fit_calibration([0.7] * 2000, [10] * 1000 + [1000] * 1000, is_correct)
    assert [calibration.apply(0.7, 10), calibration.apply(0.7, 1000)] == pytest.approx([0.9, 0.6], abs=0.02)


def test_calibration_without_brevity_weight_ignores_text_length():
    calibration = Calibration(2.0, 0.0)
    assert [calibration.apply(0.75, 10), calibration.apply(0.75, 1000)] == pytest.approx([0.9, 0.9], abs=1e-3)
