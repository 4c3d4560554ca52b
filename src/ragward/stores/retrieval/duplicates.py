"""Keeps copies of one text from filling the results."""

from collections.abc import Sequence

from ragward.stores.retrieval.source import ScoredNode

_MOST_DIFFERENCE = 0.1  # the share of their words in which two copies may differ


def distinct_first(ranked: Sequence[ScoredNode], count: int) -> list[ScoredNode]:
    """The best `count` nodes. Near-copies of a better node are not dropped: they come last, scored 0."""
    distinct: list[ScoredNode] = []
    copies: list[ScoredNode] = []
    seen: list[frozenset[str]] = []
    for scored in ranked:
        if len(distinct) == count:
            break
        words = frozenset(scored.node.searchable_text.casefold().split())
        if any(_is_copy(words, other) for other in seen):
            copies.append(ScoredNode(scored.node, 0.0))
        else:
            distinct.append(scored)
            seen.append(words)
    return [*distinct, *copies][:count]


def _is_copy(words: frozenset[str], other: frozenset[str]) -> bool:
    allowed = _MOST_DIFFERENCE * len(words)
    if abs(len(words) - len(other)) > allowed or len(differing := words ^ other) > allowed:
        return False
    # Two editions of a rule may differ in nothing but a figure or a "not".
    return differing.isdisjoint({"no", "not", "never"}) and not any(map(str.isdigit, "".join(differing)))
