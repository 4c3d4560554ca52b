"""Decides whether the sources cover a question."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ragward.stores.nodes import Node

if TYPE_CHECKING:
    from ragward.inference.models import Models


class Coverage:
    def __init__(self, models: "Models") -> None:
        self._models = models

    def is_plausible(self, question: str, history: Sequence[str], nodes: Sequence[Node]) -> bool:
        passages = [node.searchable_text for node in nodes[:4]]
        return (
            bool(nodes)
            and max(self._models.reranker.score(" ".join([*history[-1:], question]), passages)) > -7
        )
