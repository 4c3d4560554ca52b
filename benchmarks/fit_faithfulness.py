"""Fits the faithfulness gate's weights and writes them into the package."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from benchmarks.faithfulness_cases import (
    Case,
    Observed,
    Observer,
    edits,
    inventions,
    leading_questions,
    public,
)
from ragward.guards.faithfulness.scorer import WEIGHTS, Scorer
from ragward.guards.faithfulness.signals import ADDED, EXACT_CHECKS, MISPLACED, STITCHED
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings

QA = ("ragtruth-qa", "mtrag")
# No signal may count in a claim's favour, and some must count even where these sets could do without them.
LEAST_WEIGHTS = dict.fromkeys(EXACT_CHECKS, 0.3) | {"doubt": 1.0, ADDED: 0.7, STITCHED: 2.0, MISPLACED: 5.0}
FLAGGED = 0.185  # of the faithful QA answers; a little under the 20% that is allowed


def training_set(observer: Observer) -> list[Observed]:
    cases = [*public(QA[0]), *public(QA[1]), *edits("edits-fit"), *leading_questions("edits-fit")]
    cases += [*inventions("inventions-fit"), *inventions("inventions-fit", crowded=True)]
    return [observer.observe(case) for case in cases]


def fit(answers: Sequence[Observed]) -> Scorer:
    claims = [(a.case, found, bad) for a in answers for found, bad in a.claims if not found.fault]
    names = list(claims[0][1].signals)
    found = _logistic_regression(
        np.array([[findings.signals[name] for name in names] for _, findings, _ in claims], dtype=float),
        np.array([bad for _, _, bad in claims]),
        np.array([_importance(case, bad) for case, _, bad in claims]),
        [LEAST_WEIGHTS.get(name, 0.0) for name in names],
    )
    weights = dict(zip(names, found.round(3).tolist(), strict=True))
    faithful = [a for a in answers if a.case.source in QA and not a.case.unfaithful]
    cut = np.quantile([answer.score(Scorer(weights, 0.0)) for answer in faithful], FLAGGED)
    return Scorer(weights, round(float(np.log(cut / (1 - cut))), 3))


def _logistic_regression(signals, labels, importance, least: Sequence[float]) -> np.ndarray:
    """The weights under an L2 penalty and lower bounds, which scikit-learn does not offer."""

    def loss_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights = parameters[:-1]
        odds = signals @ weights + parameters[-1]
        errors = importance * (expit(odds) - labels)
        loss = importance @ np.logaddexp(0, np.where(labels, -odds, odds)) + weights @ weights / 2
        return loss, np.append(signals.T @ errors + weights, errors.sum())

    bounds = [(bound, None) for bound in [*least, None]]
    return minimize(loss_and_gradient, np.zeros(len(bounds)), jac=True, bounds=bounds).x[:-1]


def _importance(case: Case, bad: bool) -> float:
    if case.source in QA:
        # MTRAG rates whole answers, and an unfaithful one has sound claims too.
        return 0.5 if bad and case.spans is None else 1.0
    if case.source == "inventions-fit":
        return 0.5  # each is there twice
    return 0.3 if case.question else 2.0  # leading questions are easy to tell; edits are few


def main() -> None:
    scorer = fit(training_set(Observer(Models(ModelSettings()))))
    text = json.dumps({"bias": scorer.bias, "weights": scorer.weights}, indent=2)
    Path(str(WEIGHTS)).write_text(text + "\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
