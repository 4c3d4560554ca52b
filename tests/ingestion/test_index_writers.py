"""Several processes that write to one index on a server. Each has a workspace of its own here."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from ragward.common.errors import LockLostError
from ragward.ingestion.content import content_from_text
from ragward.ingestion.drafts import Draft
from ragward.policies.access import Access
from ragward.policies.labels import AccessFilter
from ragward.stores.indexes.base import SearchScope
from tests.support.gateway import create_workspace
from tests.support.postgres import require_pgvector
from tests.support.servers import wait_until

LOCKS = "FROM pg_locks JOIN pg_stat_activity USING (pid) "
LOCKS += "WHERE locktype = 'advisory' AND datname = current_database()"
OPEN = Access(collection="general", sensitivity="internal", readers=["everyone"])


@pytest.fixture(params=["pgvector", pytest.param("weaviate", marks=pytest.mark.large)])
def processes(request, tmp_path, models, postgres_url):
    require_pgvector(postgres_url)
    is_weaviate = request.param == "weaviate"
    index = request.getfixturevalue("weaviate_settings") if is_weaviate else {"backend": "pgvector"}
    with ExitStack() as stack:
        settings = {"database": {"url": postgres_url}, "index": index}
        opened = [stack.enter_context(create_workspace(tmp_path, models, **settings)) for _ in range(3)]
        opened[0].indexer.heal()
        yield opened
        opened[0].indexer.drop(opened[0].indexer.live())


def put(workspace, name, word):
    draft = Draft(name, content_from_text("Notes", f"Shared {word}."), OPEN)
    workspace.ingestor.put([draft], lambda *_: None)
    workspace.indexer.catch_up(document_ids=[name])


def hits(workspace, word):
    index = workspace.indexer.searchable(workspace.indexer.live())
    access = AccessFilter(frozenset(workspace.snapshots.current().labels_by_key), frozenset(["everyone"]))
    return len(index.search_keyword([word], SearchScope(access), 100))


def is_waiting(workspace):
    with workspace.database.read() as connection:
        return connection.exec_driver_sql(f"SELECT count(*) {LOCKS} AND NOT granted").scalar()


@pytest.fixture
def slow_write(processes, monkeypatch):
    """The first process stands before its write of `a`. Gives a pool, and what lets that write end."""
    index, has_begun, may_end = (
        processes[0].indexer.index(processes[0].indexer.live()),
        *(threading.Event() for _ in range(2)),
    )
    replace = index.replace
    monkeypatch.setattr(index, "replace", lambda *it: (has_begun.set(), may_end.wait(120), replace(*it)))
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        stack.callback(may_end.set)
        slow = pool.submit(put, processes[0], "a", "old")
        assert has_begun.wait(60)
        yield pool, lambda: (may_end.set(), slow.result())


def test_a_slow_write_holds_up_neither_other_documents_nor_upkeep(processes, slow_write):
    (pool, finish), other = slow_write, processes[1]
    pool.submit(put, other, "b", "other").result(30)
    pool.submit(other.indexer.optimize).result(30)
    assert (hits(other, "other"), hits(other, "old")) == (1, 0)
    finish()
    assert hits(other, "share") == 2
    assert not other.indexer.heal()


def test_a_slow_write_never_lands_on_a_newer_one(processes, slow_write):
    (pool, finish), other = slow_write, processes[1]
    newer = pool.submit(put, other, "a", "new")
    wait_until(lambda: is_waiting(other) or newer.done(), "the newer write")
    finish()
    newer.result()
    assert (hits(other, "new"), hits(other, "old")) == (1, 0)


def test_a_write_that_lands_after_its_lock_was_lost_is_undone(processes, slow_write):
    (_, finish), other = slow_write, processes[1]
    with other.database.read() as connection:
        connection.exec_driver_sql(f"SELECT pg_terminate_backend(pid, 60000) {LOCKS} AND mode = 'ShareLock'")
    put(other, "a", "new")
    with pytest.raises(LockLostError):
        finish()
    assert not other.indexer.heal()
    assert (hits(other, "new"), hits(other, "old")) == (1, 0)


def test_a_purge_waits_for_every_writer(processes, slow_write):
    (pool, finish), other = slow_write, processes[1]
    purge = pool.submit(other.indexer.purge, other.indexer.live())
    wait_until(lambda: is_waiting(other) or purge.done(), "the purge")
    assert not purge.done()
    finish()
    purge.result()


def test_writers_at_once_leave_a_whole_index_and_one_marker_each(processes):
    def write(number):
        for turn in range(6):
            put(processes[number], f"own {number} {turn}", "own")
            put(processes[number], "contested", f"w{number}x{turn}")

    indexer = processes[0].indexer
    settled, real = [], type(indexer)._settle
    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor() as pool:
        patch.setattr(type(indexer), "_settle", lambda *given: settled.append(real(*given)))
        before = indexer.progress(indexer.live()).marker
        list(pool.map(write, range(3)))
    assert indexer.progress(indexer.live()).marker == before + len(settled)
    assert indexer.index(indexer.live()).count() == hits(processes[0], "share") == 19
    assert sum(hits(processes[0], f"w{number}x{turn}") for number in range(3) for turn in range(6)) == 1
    assert not indexer.heal()
