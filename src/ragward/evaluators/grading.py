"""Relevancy and correctness of an answer, by the local models."""

import math
from typing import TYPE_CHECKING

from ragward.guards.faithfulness.checker import FaithfulnessChecker
from ragward.guards.faithfulness.markup import plain
from ragward.stores.terms import stems

if TYPE_CHECKING:
    from ragward.inference.models import Models


def relevancy(models: "Models", question: str, answer: str) -> float:
    """The reranking model's probability that the answer addresses the question."""
    return 1 / (1 + math.exp(-float(models.reranker.score(question, [plain(answer)])[0])))


def correctness(models: "Models", question: str, answer: str, reference: str) -> float:
    """The share of the reference's claims that the answer supports; of its words, if it makes no claim."""
    # The fitted threshold, so that a change of the gate's does not move the yardstick.
    if claims := FaithfulnessChecker(models).check(question, [plain(answer)], reference).claims:
        return sum(claim.supported for claim in claims) / len(claims)
    wanted = set(stems(reference))
    if not wanted:
        return float(reference.casefold() in answer.casefold())
    return len(wanted.intersection(stems(plain(answer)))) / len(wanted)
