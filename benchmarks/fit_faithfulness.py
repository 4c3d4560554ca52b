"""Fits the faithfulness gate's weights and writes them into the package."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from benchmarks.faithfulness_cases import Observed, Observer, edits, public
from ragward.evaluators.faithfulness.examination import EXACT_CHECKS
from ragward.evaluators.faithfulness.scorer import WEIGHTS, Scorer
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings

QA = ("ragtruth-qa", "mtrag")
LEAST_CHECK_WEIGHT = 0.3
FLAGGED = 0.19  # of the faithful QA answers; a little under the 20% that is allowed


def training_set(observer: Observer) -> list[Observed]:
    return [observer.observe(case) for case in [*public(QA[0]), *public(QA[1]), *edits("edits-fit")]]


def fit(answers: Sequence[Observed]) -> Scorer:
    claims = [(a.case, found, bad) for a in answers for found, bad in a.claims if not found.fault]
    names = list(claims[0][1].signals)
    model = LogisticRegression(max_iter=1000).fit(
        [[found.signals[name] for name in names] for _, found, _ in claims],
        [bad for _, _, bad in claims],
        # MTRAG rates whole answers, and an unfaithful one has sound claims too.
        [0.5 if bad and case.source == "mtrag" else 1.0 for case, _, bad in claims],
    )
    weights = dict(zip(names, model.coef_[0].round(3).tolist(), strict=True))
    # The model already sees most of what an exact check sees here, but it may not on other text.
    weights |= {name: max(weights[name], LEAST_CHECK_WEIGHT) for name in EXACT_CHECKS}
    faithful = [a for a in answers if a.case.source in QA and not a.case.unfaithful]
    cut = np.quantile([answer.score(Scorer(weights, 0.0)) for answer in faithful], FLAGGED)
    return Scorer(weights, round(float(np.log(cut / (1 - cut))), 3))


def main() -> None:
    scorer = fit(training_set(Observer(Models(ModelSettings()))))
    text = json.dumps({"bias": scorer.bias, "weights": scorer.weights}, indent=2)
    Path(str(WEIGHTS)).write_text(text + "\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
