"""Removing the nodes and vectors that no index version uses, in short transactions so that requests go on."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, Connection, and_, delete, false, or_, select

from ragward.stores.database import Database, batches
from ragward.stores.tables import CATALOG_LOCK, nodes, vectors
from ragward.stores.versions import list_versions


def sweep_nodes(database: Database, spared_keys: Collection[str]) -> int:
    """A document's nodes go together, since a version cuts only the documents that have none."""
    with database.read() as connection:
        keys = set(
            connection.scalars(select(nodes.c.document_key).where(_unused_node(connection)).distinct())
        )
    removed = 0
    for batch in batches(keys.difference(spared_keys), 50):
        with database.write(CATALOG_LOCK) as connection:
            unused = delete(nodes).where(nodes.c.document_key.in_(batch), _unused_node(connection))
            removed += connection.execute(unused).rowcount
    return removed


def sweep_vectors(database: Database) -> int:
    with database.read() as connection:
        hashes = set(connection.scalars(select(vectors.c.text_hash).where(_unused_vector(connection))))
    removed = 0
    for batch in batches(hashes):
        with database.write(CATALOG_LOCK) as connection:
            unused = delete(vectors).where(vectors.c.text_hash.in_(batch), _unused_vector(connection))
            removed += connection.execute(unused).rowcount
    return removed


def _unused_node(connection: Connection) -> ColumnElement[bool]:
    return nodes.c.chunking.not_in([version.recipe.chunking for version in list_versions(connection)])


def _unused_vector(connection: Connection) -> ColumnElement[bool]:
    uses = (
        and_(vectors.c.embedder == version.recipe.embedder_id, nodes.c.chunking == version.recipe.chunking)
        for version in list_versions(connection)
    )
    return ~select(nodes.c.id).where(nodes.c.text_hash == vectors.c.text_hash, or_(false(), *uses)).exists()
