"""Fits the extractive answerer's `no_answer` decision: python -m benchmarks.fit_abstention"""

import argparse
import json
from collections import Counter
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from benchmarks import corpora
from benchmarks.abstention import SETS, retrieved
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from ragward.query.extractive.findings import WEIGHTS_FILE, find
from ragward.query.inquiry import Inquiry

# A quote that misses the point is plain to its reader, but a wrong refusal hides what the documents say.
COST_OF_REFUSING = 2.5


def fit(models: Models, cache: Path) -> dict[str, list[float]]:
    """A logistic regression for each kind of finding. Each set's two classes weigh the same as another's."""
    rows = []
    for name in SETS:
        cases = retrieved(name, models, cache, held_out=False)
        sizes = Counter(bool(question.answers) for question, _ in cases)
        for question, nodes in cases:
            covered = bool(question.answers)
            weight = 100 / sizes[covered] * (COST_OF_REFUSING if covered else 1)
            best = find(models, Inquiry.of(question.text, question.history), nodes)[:1]
            rows += [(finding.kind, finding.features[1:], covered, weight) for finding in best]
    weights = {}
    for kind in sorted({row[0] for row in rows}):
        _, *columns = zip(*(row for row in rows if row[0] == kind), strict=True)
        model = LogisticRegression(max_iter=1000).fit(*map(list, columns))
        weights[kind] = [round(float(value), 3) for value in (*model.intercept_, *model.coef_[0])]
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_cache_option(parser)
    weights = json.dumps(fit(Models(ModelSettings()), parser.parse_args().cache))
    WEIGHTS_FILE.write_text(weights + "\n", encoding="utf-8")
    print(f"{WEIGHTS_FILE}: {weights}")


if __name__ == "__main__":
    main()
