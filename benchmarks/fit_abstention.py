"""Fits the extractive answerer's confidence to staff's questions: python -m benchmarks.fit_abstention"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from benchmarks.corpora import Question
from benchmarks.questions import FITTED, holds_a_part, listed
from ragward.gateway.workspace import Workspace
from ragward.inference.models import Models
from ragward.policies.principals import Principal
from ragward.query.extractive.findings import WEIGHTS_FILE, Signals, find
from ragward.query.inquiry import Inquiry
from ragward.stores.nodes import Node

Case = tuple[Question, Inquiry, list[Node]]


def cases(workspace: Workspace) -> Iterator[Case]:
    for number, asked in enumerate(listed(FITTED)):
        audit = workspace.request_audit("query", Principal(f"asker-{number}"), str(number))
        access = workspace.enforcement.open(audit)
        question = workspace.questions.understand(access, asked.text, asked.history).in_parts()
        found = workspace.questions.retrieve(access, question, None, None)
        for part, nodes in enumerate(map(workspace.indexer.with_vectors, found.by_part)):
            yield asked, question.inquiry(part, nodes, workspace.models.embedder.count_tokens), nodes


def fit(models: Models, cases: list[Case]) -> dict[str, float]:
    """A logistic regression of whether a passage holds the answer."""
    found = [(asked, finding) for asked, *rest in cases for finding in find(models, *rest)]
    model = LogisticRegression(max_iter=1000).fit(
        [finding.signals for _, finding in found],
        [holds_a_part(asked, finding.node.body.text) for asked, finding in found],
    )
    weights = {"bias": model.intercept_[0], **dict(zip(Signals._fields, model.coef_[0], strict=True))}
    return {name: round(float(weight), 3) for name, weight in weights.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path, help="one that `benchmarks.questions --workspace` made")
    with Workspace(parser.parse_args().workspace) as workspace:
        weights = json.dumps(fit(workspace.models, list(cases(workspace))))
    WEIGHTS_FILE.write_text(weights + "\n", encoding="utf-8")
    print(f"{WEIGHTS_FILE}: {weights}")


if __name__ == "__main__":
    main()
