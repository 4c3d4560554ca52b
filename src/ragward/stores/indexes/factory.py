"""Opens the index that the settings name."""

import re
import warnings
from importlib.util import find_spec
from pathlib import Path

from ragward.common.errors import ConfigurationError
from ragward.stores.database import Database
from ragward.stores.indexes.base import Index
from ragward.stores.indexes.embedded_copy import CopiedIndex
from ragward.stores.indexes.settings import IndexSettings


def open_index(
    settings: IndexSettings, name: str, dimensions: int, *, data_dir: Path, database: Database
) -> Index:
    """Contacts no server: an index connects when it is first used, and again after a failure."""
    if not re.fullmatch(r"[a-z0-9_]{1,32}", name):
        raise ConfigurationError("An index's name is 1 to 32 lower-case letters, digits and underscores.")
    if settings.backend == "weaviate":
        if find_spec("weaviate") is None:
            raise ConfigurationError('The Weaviate index needs its client: pip install ".[weaviate]"')
        with warnings.catch_warnings():  # importing the client turns on every warning of every library
            from ragward.stores.indexes.weaviate import WeaviateIndex

        return WeaviateIndex(settings, name, dimensions)
    if settings.backend == "pgvector":
        if find_spec("pgvector") is None or find_spec("psycopg") is None:
            raise ConfigurationError('The pgvector index needs its driver: pip install ".[postgres]"')
        from ragward.stores.indexes.pgvector import PgvectorIndex

        return PgvectorIndex(settings, name, dimensions, database)
    return CopiedIndex(data_dir / "indexes" / name, dimensions)
