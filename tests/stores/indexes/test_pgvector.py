from contextlib import closing
from dataclasses import replace

import pytest

pytest.importorskip("pgvector")

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.stores.database import Database
from ragward.stores.indexes import pgvector
from ragward.stores.indexes.factory import open_index
from ragward.stores.indexes.settings import IndexSettings
from tests.support.indexes import DIMENSIONS, entry, ids, index_opener, key, put, scope, unit
from tests.support.postgres import PostgresServer, require_pgvector, require_postgres_programs

SETTINGS = IndexSettings(backend="pgvector")


def test_a_sqlite_catalog_needs_a_url_for_the_index(tmp_path):
    with (
        closing(Database(tmp_path / "catalog.db")) as database,
        pytest.raises(ConfigurationError, match="url"),
    ):
        open_index(SETTINGS, "v1", DIMENSIONS, data_dir=tmp_path, database=database)


def test_the_graph_serves_a_reader_whose_nodes_are_all_far_away(pgvector_url, tmp_path, monkeypatch):
    monkeypatch.setattr(pgvector, "SCANNED_NODES", 100)
    entries = sorted((entry(n) for n in range(2000)), key=lambda item: -float(item.vector @ unit("question")))
    far = entries[1500:]
    with index_opener(SETTINGS, tmp_path, pgvector_url) as opened:
        index = opened()
        put(index, entries)
        index.optimize()
        where = replace(scope(), document_keys=frozenset(item.document_key for item in far))
        assert index._measure_scope(where, 0)
        assert ids(index.search_vector(unit("question"), where, 10)) == [item.node_id for item in far[:10]]


def test_an_index_on_its_own_server_recovers_after_that_was_down(tmp_path):
    require_postgres_programs()
    with PostgresServer() as server:
        require_pgvector(server.url)
        with index_opener(IndexSettings(backend="pgvector", url=server.url), tmp_path) as opened:
            index = opened()
            put(index, [entry("a")])
            server.stop()
            late = opened()
            with pytest.raises(PartFailedError, match="index failed"):
                index.search_keyword(["word"], scope(), 5)
            server.start()
            for recovered in (index, late):
                assert ids(recovered.search_keyword(["word"], scope(), 5)) == [key("a")]
