"""Vectors by embedder and content hash, so that no text is embedded twice."""

from collections.abc import Iterable, Mapping

import numpy as np
from sqlalchemy import Connection, delete, select

from ragward.stores.database import Database, batches
from ragward.stores.indexes.base import Vector
from ragward.stores.locks import MOST_KEYS
from ragward.stores.tables import nodes, vectors


def load_vectors(database: Database, embedder: str, text_hashes: Iterable[str]) -> dict[str, Vector]:
    found: dict[str, Vector] = {}
    for batch in batches(set(text_hashes)):
        query = select(vectors).where(vectors.c.embedder == embedder, vectors.c.text_hash.in_(batch))
        found |= {row.text_hash: np.frombuffer(row.vector, dtype="<f4") for row in database.rows(query)}
    return found


def store_vectors(database: Database, embedder: str, by_hash: Mapping[str, Vector]) -> None:
    """They reach the disk with the nodes that use them."""
    for keys in batches(by_hash, MOST_KEYS):
        rows = [
            {"text_hash": key, "embedder": embedder, "vector": by_hash[key].astype("<f4").tobytes()}
            for key in keys
        ]
        with database.write("vectors", keys=keys, durable=False) as connection:
            connection.execute(database.insert(vectors).on_conflict_do_nothing(), rows)


def forget_unused(connection: Connection, text_hashes: Iterable[str]) -> None:
    used = select(nodes.c.id).where(nodes.c.text_hash == vectors.c.text_hash).exists()
    for batch in batches(set(text_hashes)):
        connection.execute(delete(vectors).where(vectors.c.text_hash.in_(batch), ~used))
