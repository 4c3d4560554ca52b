"""Finds the nodes that best match a question, among those that the caller may read."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ragward.stores.indexes.base import Hit, Index, SearchScope
from ragward.stores.nodes import Node
from ragward.stores.retrieval.settings import RetrieverSettings
from ragward.stores.retrieval.source import NodeSource, ScoredNode
from ragward.stores.terms import index_terms

if TYPE_CHECKING:
    from ragward.inference.embedder import Embedder
    from ragward.inference.reranker import Reranker


class Retriever:
    def __init__(
        self,
        index: Index,
        embedder: "Embedder",
        reranker: "Callable[[], Reranker]",
        settings: RetrieverSettings,
    ) -> None:
        self._index = index
        self._embedder = embedder
        self._reranker = reranker
        self._settings = settings

    def retrieve(
        self,
        question: str,
        history: Sequence[str],
        scope: SearchScope,
        source: NodeSource,
        top_k: int | None = None,
    ) -> list[ScoredNode]:
        if scope.is_empty:
            return []
        top_k = top_k or self._settings.top_k
        legs: list[Callable[[int], list[Hit]]] = []
        if self._settings.mode != "keyword":
            legs.append(partial(self._index.search_vector, self._embedder.embed_query(question), scope))
        if self._settings.mode != "vector" and (terms := index_terms(question)):
            legs.append(partial(self._index.search_keyword, terms, scope))
        scores: dict[str, float] = defaultdict(float)
        nodes: dict[str, Node] = {}
        for leg in legs:
            limit = wanted = max(top_k, 30)
            while True:
                hits = leg(limit)
                nodes |= source.load([hit.node_id for hit in hits if hit.node_id not in nodes])
                readable = [hit for hit in hits if hit.node_id in nodes]
                if len(readable) >= wanted or len(hits) < limit:
                    break
                limit *= 4
            for hit in readable:
                spread = readable[0].score - readable[-1].score or 1
                scores[hit.node_id] += (hit.score - readable[-1].score) / spread / len(legs)
        return [
            ScoredNode(nodes[key], scores[key]) for key in sorted(scores, key=lambda k: -scores[k])[:top_k]
        ]
