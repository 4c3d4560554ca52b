"""A seeded corpus for sizing indexes, with an exact scan to judge them by."""

from dataclasses import dataclass

import numpy as np

from ragward.common.digest import digest
from ragward.policies.labels import AccessFilter, Acl
from ragward.stores.indexes.base import Index, IndexEntry, SearchScope, Vector

DIMENSIONS = 384
NODES_PER_DOCUMENT = 10
TOPICS = 200
_LATENT = 48
_VOCABULARY = 30_000
_LABELS = [digest("department", number) for number in range(20)]

# The 5% reader has one department, so most questions are about topics far from what they may see.
READERS = {
    "0.1%": SearchScope(AccessFilter(frozenset(_LABELS), frozenset({"user:auditor"}))),
    "5%": SearchScope(AccessFilter(frozenset(_LABELS[:1]), frozenset({"everyone"}))),
    "60%": SearchScope(AccessFilter(frozenset(_LABELS[:13]), frozenset({"everyone", "group:contractors"}))),
}


@dataclass(frozen=True)
class Question:
    vector: Vector
    terms: tuple[str, ...]


class Corpus:
    """Vectors cluster by topic and document; 80 terms a node follow Zipf's law, less the stop words."""

    def __init__(self, nodes: int) -> None:
        self._random = random = np.random.default_rng(7)
        self._projection = random.normal(size=(_LATENT, DIMENSIONS)).astype(np.float32) / _LATENT**0.5
        documents = np.arange(nodes) // NODES_PER_DOCUMENT
        centres = random.normal(size=(TOPICS, _LATENT))[documents % TOPICS]
        self._latent = centres + 0.7 * random.normal(size=(documents[-1] + 1, _LATENT))[documents]
        self.vectors = self._embed(self._latent)
        frequency = 1 / np.arange(20, 20 + _VOCABULARY)
        words = np.array([f"w{rank}" for rank in range(_VOCABULARY)], dtype=object)
        terms = random.choice(words, size=(nodes, 80), p=frequency / frequency.sum())
        self.entries = [
            IndexEntry(
                digest(node),
                digest("document", document),
                _LABELS[document % 20],
                _acl(document),
                tuple(terms[node]),
                self.vectors[node],
            )
            for node, document in enumerate(documents.tolist())
        ]

    def load(self, index: Index, start: int, end: int) -> None:
        for first in range(start, end, 5000):
            batch = self.entries[first : min(first + 5000, end)]
            index.replace({entry.document_key for entry in batch}, batch)
        index.optimize()

    def questions(self, count: int, nodes: int) -> list[Question]:
        """Each is about one of the first `nodes`, whether or not its asker may read that one."""
        chosen = self._random.integers(nodes, size=count)
        vectors = self._embed(self._latent[chosen])
        return [
            Question(vector, self.entries[node].terms[:6])
            for node, vector in zip(chosen, vectors, strict=True)
        ]

    def recall(
        self, found: list[list[str]], questions: list[Question], scope: SearchScope, nodes: int, top: int
    ) -> float:
        """The share of an exact scan's best `top` that is among the first `top` found."""
        visible = [
            n
            for n, entry in enumerate(self.entries[:nodes])
            if scope.access.admits(entry.label_key, entry.acl)
        ]
        scores = np.stack([question.vector for question in questions]) @ self.vectors[visible].T
        shares = []
        for node_ids, row in zip(found, scores, strict=True):
            best = {self.entries[visible[place]].node_id for place in np.argsort(-row)[:top]}
            shares.append(len(best & set(node_ids[:top])) / len(best))
        return float(np.mean(shares))

    def _embed(self, latent: np.ndarray) -> np.ndarray:
        scattered = (latent + 0.7 * self._random.normal(size=latent.shape)).astype(np.float32)
        vectors = scattered @ self._projection
        vectors += 0.5 * self._random.standard_normal(vectors.shape, dtype=np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _acl(document: int) -> Acl:
    readers = {"everyone", f"group:team-{document % 97}", *(["user:auditor"] if document % 1001 == 7 else [])}
    return Acl(frozenset(readers), frozenset(["group:contractors"] if document % 13 == 5 else []))
