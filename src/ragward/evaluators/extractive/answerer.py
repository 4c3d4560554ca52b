"""Answers without an LLM, by quoting the sources."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ragward.evaluators.extractive.quotes import Quote
from ragward.stores.nodes import Node

if TYPE_CHECKING:
    from ragward.inference.models import Models


class ExtractiveAnswerer:
    def __init__(self, models: "Models") -> None:
        self._models = models

    def answer(self, question: str, history: Sequence[str], nodes: Sequence[Node]) -> list[Quote]:
        if not nodes:
            return []
        scores = list(self._models.reranker.score(question, [node.searchable_text for node in nodes[:6]]))
        best = scores.index(max(scores))
        return [Quote(best, 0, len(nodes[best].body.text))] if scores[best] > -3 else []
