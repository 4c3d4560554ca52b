"""How well a ranking holds the documents that were expected."""

import math
from collections.abc import Collection, Sequence


def ranking_scores(ranked: Sequence[str], expected: Collection[str]) -> dict[str, float]:
    """Recall, reciprocal rank and nDCG. A document takes the place of its first passage among documents."""
    wanted = set(expected)
    ranks = [rank for rank, name in enumerate(dict.fromkeys(ranked), 1) if name in wanted]
    return {
        "recall": len(ranks) / len(wanted),
        "mrr": 1 / ranks[0] if ranks else 0.0,
        "ndcg": _gain(ranks) / _gain(range(1, len(wanted) + 1)),
    }


def _gain(ranks: Sequence[int]) -> float:
    return sum(1 / math.log2(rank + 1) for rank in ranks)
