"""BM25 in PostgreSQL, whose own ranking gives a rare word no more weight than a common one.

Each node holds its term counts as JSON. A second table holds how many nodes have each term.
"""

import json
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from ragward.stores.indexes.base import BM25_B, BM25_K1, Hit

FIRST_CANDIDATES = 3000


def changes(gone: Sequence[Mapping[str, int]], added: Sequence[Mapping[str, int]]) -> str:
    """To the term statistics, as JSON, from each node's term counts. The term '' holds the totals."""
    nodes = Counter(term for counts in added for term in counts)
    nodes.subtract(term for counts in gone for term in counts)
    length = sum(sum(it.values()) for it in added) - sum(sum(it.values()) for it in gone)
    rows = [(term, count, 0) for term, count in sorted(nodes.items()) if count]
    return json.dumps([("", len(added) - len(gone), length), *rows])


def tally(connection: Any, table: str, changes: str) -> None:
    connection.execute(
        f"""INSERT INTO {table}_terms AS known
        SELECT it ->> 0, (it -> 1)::bigint, (it -> 2)::bigint FROM jsonb_array_elements(%s::jsonb) AS it
        ON CONFLICT (term) DO UPDATE
        SET nodes = known.nodes + excluded.nodes, length = known.length + excluded.length""",
        [changes],
    )


def best_matches(
    connection: Any, table: str, terms: Sequence[str], where: str, scope: dict[str, Any], limit: int
) -> list[Hit]:
    """The exact best nodes, found without reading those that have only the common terms, if possible."""
    statistics = connection.execute(
        f"SELECT term, nodes, length FROM {table}_terms WHERE term = ANY(%s) AND nodes > 0 ORDER BY nodes",
        [["", *terms]],
    ).fetchall()
    frequencies = {term: nodes for term, nodes, _ in statistics}
    total = frequencies.pop("", 0)
    if not frequencies:
        return []
    average_length = sum(length for *_, length in statistics) / total
    rarest_first = list(frequencies)
    # The most that each term can add to a score.
    weights = [
        (BM25_K1 + 1) * math.log(1 + (total - nodes + 0.5) / (nodes + 0.5)) for nodes in frequencies.values()
    ]
    score = " + ".join(
        f"coalesce({weight!r}::float8 * (1 - norm / ((counts -> %(term{place})s::text)::float8 + norm)), 0)"
        for place, weight in enumerate(weights)
    )
    norm = f"{BM25_K1 * (1 - BM25_B)!r}::float8 + {BM25_K1 * BM25_B / average_length!r}::float8 * length"
    query = f"""
        SELECT node, {score} AS score FROM (
            SELECT node, counts, {norm} AS norm
            FROM {table} WHERE counts ?| %(among)s AND NOT counts ?| %(seen)s::text[] AND {where} OFFSET 0
        ) AS matching ORDER BY score DESC LIMIT {limit:d}"""
    values = scope | {f"term{place}": term for place, term in enumerate(rarest_first)}

    hits: list[Hit] = []
    start, end = 0, _terms_within(list(frequencies.values()), FIRST_CANDIDATES)
    while start < end:
        rows = connection.execute(
            query, values | {"seen": rarest_first[:start], "among": rarest_first[start:end]}
        )
        hits = sorted([*hits, *(Hit(*row) for row in rows)], key=lambda hit: -hit.score)[:limit]
        to_beat = hits[-1].score if len(hits) == limit else 0
        # A node not yet seen has none of the terms before `end`; it needs one of these to beat the last hit.
        start, end = end, sum(sum(weights[place:]) > to_beat for place in range(len(weights)))
    return hits


def _terms_within(frequencies: list[int], nodes: int) -> int:
    return max(1, sum(sum(frequencies[: place + 1]) <= nodes for place in range(len(frequencies))))
