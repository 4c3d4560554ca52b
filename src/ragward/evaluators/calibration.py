"""The gate's threshold that agrees best with reviewers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from ragward.common.errors import InvalidInputError

FEWEST_OF_EACH = 10
_FOLDS = 5
# A claim that fails an exact check scores under 0.01, and no threshold lets it pass.
_THRESHOLDS = [step / 100 for step in range(5, 96)]

Scores = NDArray[np.float64]


class Agreement(BaseModel):
    threshold: float
    approved_passed: float
    rejected_stopped: float


class Calibration(BaseModel):
    approved: int
    rejected: int
    current: Agreement
    proposed: Agreement  # its shares are cross-validated


def calibrate(approved: Sequence[float], rejected: Sequence[float], current: float) -> Calibration:
    """From the weakest claim's score in each answer. Both kinds of mistake weigh the same."""
    if min(len(approved), len(rejected)) < FEWEST_OF_EACH:
        raise InvalidInputError(
            f"Reviewers have approved {len(approved)} answers and rejected {len(rejected)}. "
            f"Calibrate once there are {FEWEST_OF_EACH} of each."
        )
    good, bad = np.array(approved), np.array(rejected)
    passed = stopped = 0
    for fold in range(_FOLDS):
        left_out = slice(fold, None, _FOLDS)
        threshold = _best(np.delete(good, left_out), np.delete(bad, left_out), current)
        passed += int(np.sum(good[left_out] >= threshold))
        stopped += int(np.sum(bad[left_out] < threshold))
    proposed = Agreement(
        threshold=_best(good, bad, current),
        approved_passed=passed / len(good),
        rejected_stopped=stopped / len(bad),
    )
    return Calibration(
        approved=len(good), rejected=len(bad), current=_agreement(good, bad, current), proposed=proposed
    )


def _agreement(good: Scores, bad: Scores, threshold: float) -> Agreement:
    return Agreement(
        threshold=threshold,
        approved_passed=float(np.mean(good >= threshold)),
        rejected_stopped=float(np.mean(bad < threshold)),
    )


def _best(good: Scores, bad: Scores, current: float) -> float:
    """Among equals, the smallest move."""

    def merit(threshold: float) -> tuple[float, float]:
        found = _agreement(good, bad, threshold)
        return round(found.approved_passed + found.rejected_stopped, 9), -abs(threshold - current)

    return max([current, *_THRESHOLDS], key=merit)
