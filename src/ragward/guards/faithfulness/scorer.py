"""Weighs a claim's signals into one score. `benchmarks/fit_faithfulness.py` fits the weights."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files

from ragward.guards.faithfulness.examination import Findings
from ragward.guards.faithfulness.signals import EXACT_CHECKS

DEFAULT_THRESHOLD = 0.5  # the fitted bias puts the chosen trade-off here
WEIGHTS = files(__package__) / "weights.json"


@dataclass(frozen=True)
class Scorer:
    """A logistic regression on signals that speak against the claim."""

    weights: Mapping[str, float]
    bias: float
    threshold: float = DEFAULT_THRESHOLD

    @classmethod
    def fitted(cls, threshold: float | None = None) -> "Scorer":
        stored = json.loads(WEIGHTS.read_text(encoding="utf-8"))
        return cls(stored["weights"], stored["bias"], DEFAULT_THRESHOLD if threshold is None else threshold)

    def judge(self, findings: Findings) -> tuple[float, bool, str]:
        """The score, whether the claim is supported, and why."""
        signals = findings.signals
        against = self.bias + sum(weight * signals[name] for name, weight in self.weights.items())
        score = 1 / (1 + math.exp(against))
        if findings.fault:
            return score / 100, False, findings.fault
        if score >= self.threshold:
            return score, True, "supported"
        general = "contradicted by the sources" if signals["contradiction"] > 0 else "not in the sources"
        return score, False, next((name for name in EXACT_CHECKS if signals[name]), general)
