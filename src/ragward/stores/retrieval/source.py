"""Where retrieval gets its nodes, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from ragward.stores.nodes import Node


class NodeSource(Protocol):
    """The catalog as one caller sees it: every node has passed the access recheck."""

    def load(self, node_ids: Sequence[str]) -> dict[str, Node]:
        """Those of the nodes that exist and that the caller may read."""


@dataclass(frozen=True)
class ScoredNode:
    node: Node
    score: float  # from 0 to 1; comparable only within one search
