"""An empty index on each real engine, and entries to put in it."""

import secrets
from contextlib import ExitStack, contextmanager

import pytest

from tests.support.postgres import fresh_database, require_pgvector

BACKENDS = ("embedded", "weaviate", "pgvector")
DIMENSIONS = 8


def key(*parts):
    from ragward.common.digest import digest

    return digest(*parts)


def unit(*seed):
    import numpy as np

    vector = np.random.default_rng(int(key(*seed), 16)).normal(size=DIMENSIONS)
    return (vector / np.linalg.norm(vector)).astype(np.float32)


def entry(name, terms=("word",), *, document=None, label="open", readers=("everyone",), denied=()):
    from ragward.policies.labels import Acl
    from ragward.stores.indexes.base import IndexEntry

    acl = Acl(frozenset(readers), frozenset(denied))
    return IndexEntry(
        key(name), key(name if document is None else document), key(label), acl, tuple(terms), unit(name)
    )


def scope(names=("everyone",), labels=("open",), documents=None):
    from ragward.policies.labels import AccessFilter
    from ragward.stores.indexes.base import SearchScope

    access = AccessFilter(frozenset(map(key, labels)), frozenset(names))
    return SearchScope(access, None if documents is None else frozenset(map(key, documents)))


def put(index, entries):
    index.replace({item.document_key for item in entries}, entries)


def files_hold(folder, needle):
    return any(needle in path.read_bytes() for path in folder.rglob("*") if path.is_file())


def ids(hits):
    return [hit.node_id for hit in hits]


@contextmanager
def index_opener(settings, folder, database_url=None, dimensions=DIMENSIONS):
    """Yields a function that opens one new index as often as needed, as several processes would."""
    from ragward.stores.database import Database
    from ragward.stores.indexes.factory import open_index

    name = f"test_{secrets.token_hex(4)}"
    with ExitStack() as stack:

        def opened(dimensions=dimensions):
            database = Database(database_url or f"sqlite:///{folder}/catalog.db")
            stack.callback(database.close)
            index = open_index(settings, name, dimensions, data_dir=folder, database=database)
            stack.callback(index.close)
            return index

        opened.name = name
        yield opened
        opened().drop()


@pytest.fixture(scope="session")
def pgvector_url(postgres_server_url):
    require_pgvector(postgres_server_url)
    with fresh_database(postgres_server_url) as url:
        yield url


@pytest.fixture(params=[*BACKENDS, "embedded in memory"])
def open_same_index(request, tmp_path, monkeypatch):
    from ragward.stores.indexes.settings import IndexSettings

    backend, _, in_memory = request.param.partition(" ")
    if backend == "embedded":  # from the first search, or never
        name, value = ("searches_before_copy", lambda rows: 0) if in_memory else ("MEMORY_ROWS", 0)
        monkeypatch.setattr(f"ragward.stores.indexes.embedded_view.{name}", value)
    settings = (
        request.getfixturevalue("weaviate_settings")
        if backend == "weaviate"
        else IndexSettings(backend=backend)
    )
    url = request.getfixturevalue("pgvector_url") if backend == "pgvector" else None
    with index_opener(settings, tmp_path, url) as opener:
        yield opener


@pytest.fixture
def index(open_same_index):
    index = open_same_index()
    index.check()
    return index
