"""95% confidence intervals. Resampling is seeded, so the same results give the same report."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

_Z = 1.96
_RESAMPLES = 2000
_FEWEST_TO_RESAMPLE = 5

Totals = Sequence[tuple[float, float]]  # for each independent unit, a sum and how many values it adds up


class Estimate(BaseModel):
    value: float
    low: float | None = None  # None: too little data for an interval
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)

    def text(self, form: str = ".3f") -> str:
        bounds = "" if self.low is None else f" ({self.low:{form}} to {self.high:{form}})"
        return f"{self.value:{form}}{bounds}"


def mean_score(scores: Sequence[float]) -> Estimate:
    """Wilson's interval. It errs wide for scores between 0 and 1, even when all of them are 1."""
    count, mean = len(scores), sum(scores) / len(scores)
    pull = _Z**2 / count
    centre = (mean + pull / 2) / (1 + pull)
    reach = _Z * math.sqrt((mean * (1 - mean) + pull / 4) / count) / (1 + pull)
    return Estimate(value=mean, low=max(0.0, centre - reach), high=min(1.0, centre + reach))


def mean_change(changes: Sequence[float]) -> Estimate:
    return pooled_mean([(change, 1) for change in changes])


def pooled_mean(totals: Totals) -> Estimate:
    """Resamples whole units, since one user's requests are not independent of each other."""
    return _estimate(_mean(totals), _resampled(totals, 0), len(totals))


def pooled_difference(before: Totals, after: Totals) -> Estimate:
    draws = _resampled(after, 1) - _resampled(before, 0)
    return _estimate(_mean(after) - _mean(before), draws, min(len(before), len(after)))


def _mean(totals: Totals | NDArray[np.float64]) -> float:
    total, count = np.sum(totals, axis=0)
    return float(total / count)


def _resampled(totals: Totals, seed: int) -> NDArray[np.float64]:
    units, random = np.array(totals, dtype=np.float64), np.random.default_rng(seed)
    return np.array([_mean(units[random.integers(len(units), size=len(units))]) for _ in range(_RESAMPLES)])


def _estimate(value: float, draws: NDArray[np.float64], units: int) -> Estimate:
    if units < _FEWEST_TO_RESAMPLE:
        return Estimate(value=value)
    low, high = np.percentile(draws, [2.5, 97.5])
    return Estimate(value=value, low=float(low), high=float(high))
