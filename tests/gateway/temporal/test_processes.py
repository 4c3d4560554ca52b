"""Real `ragward worker` processes, which are frozen and killed."""

import json
import os
import shutil
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
from sqlalchemy import select

from benchmarks.support import DATA
from ragward.stores import tables
from ragward.stores.source_items import item_key
from tests.gateway.temporal.traps import set_trap, sprung
from tests.support.gateway import create_workspace
from tests.support.servers import wait_until
from tests.support.syncing import Synced, failures
from tests.support.temporal import worker_process

_IS_USED = tables.vectors.c.text_hash.in_(select(tables.nodes.c.text_hash))
RARELY = {"every": "10d", "permissions_max_age": "30d"}


def source(folder, kind="tests.gateway.temporal.traps:TrappedFolder"):
    return {
        "hr": {"kind": kind, "path": str(folder), "sensitivity": "internal", "readers": ["everyone"]} | RARELY
    }


def catalog(workspace):
    """All that is stored of the documents, but for their times, revision numbers and files' stamps."""
    found = {}
    for table in (tables.documents, tables.contents, tables.nodes, tables.fields, tables.document_names):
        columns = [it for it in table.c if it.name not in ("revision", "fingerprint", "updated_at")]
        rows = workspace.database.rows(select(*columns))
        found[table.name] = sorted(json.dumps(list(row), sort_keys=True, default=str) for row in rows)
    indexer = workspace.indexer
    found["embedded"] = sorted(workspace.database.rows(select(tables.vectors.c.text_hash).where(_IS_USED)))
    return found | {"indexed": indexer.searchable(indexer.live()).count()}


def in_one_process(tmp_path, models, folder):
    with create_workspace(tmp_path / "alone", models, sources=source(folder, "folder")) as workspace:
        Synced(workspace).sync()
        return catalog(workspace)


def loads(workspace):
    """How often the log says that a document's content was stored."""
    from ragward.audit.tables import entries

    return len(workspace.database.rows(select(entries.c.seq).filter_by(kind="ingest")))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (path := tmp_path / "files").mkdir()
    monkeypatch.setattr("ragward.connectors.folder._COARSEST_CLOCK_NS", -(10**9))
    return path


def start_two(stack, cluster, cli):
    cli("sync")  # so that the schedule finds no load due
    workers = [stack.enter_context(worker_process(cluster.home)) for _ in range(2)]
    for worker in workers:
        worker.wait_ready()
    done = 'ragward_worker_tasks_total{outcome="done",step="permissions"'
    wait_until(lambda: sum(it.count(done) for it in workers), "the schedule's first run")
    return workers


@pytest.mark.large
@pytest.mark.timeout(900)
@pytest.mark.parametrize("backend", ["pgvector", "weaviate"])
def test_two_workers_of_which_one_freezes_and_one_is_killed_give_the_catalog_of_one_process(
    request, backend, cluster, cli, folder, tmp_path, models, parse_in_process
):
    index = request.getfixturevalue("weaviate_settings") if backend == "weaviate" else None
    given = index.model_dump(mode="json", exclude_defaults=True) if index else {}
    synced = cluster.open(sources=source(folder), index=given)
    ended = r'ragward_worker_tasks_total\S*step="load"'
    with ExitStack() as stack:
        workers = start_two(stack, cluster, cli)

        # One freezes with an old text and old readers in hand, and wakes when both have changed.
        (folder / "team").mkdir()
        (folder / "team/zebra-pay.txt").write_text("Leave is 20 days, says Maria Lopez.")
        set_trap(cluster.home, "zebra-pay.txt", signal.SIGSTOP)
        assert synced.sync().counts["added"] == 1
        [frozen] = sprung(cluster.home, workers)
        (folder / "team/zebra-pay.txt").write_text("Leave is 30 days now.")
        (folder / "team/access.yaml").write_text("readers: [user:ann]")
        assert synced.sync().counts["changed"] == 1
        frozen.send_signal(signal.SIGCONT)
        wait_until(lambda: frozen.count(ended), "the frozen worker's batch")
        assert synced.passages("ann") == {"hr/team/zebra-pay.txt": "Leave is 30 days now."}
        assert synced.found("bob") == set()

        for number in range(9):
            (folder / f"zebra-{number}.txt").write_text(
                f"Quagga {number}: ask maria@example.org about leave."
            )
        set_trap(cluster.home, "zebra-4.txt", signal.SIGKILL)
        assert "0 failed" in cli("sync").output
        [survivor] = [it for it in workers if it.poll() is None]
        assert survivor.count('ragward_worker_items_total{step="load"') >= 2
        survivor.terminate()
        assert survivor.wait(60) == 0

    assert len(synced.ids()) == 10
    assert catalog(synced.workspace) == in_one_process(tmp_path, models, folder)
    assert loads(synced.workspace) == 11
    cli("audit", "verify")
    told = cluster.recorded() + "".join(it.log.read_text() for it in workers)
    assert not [word for word in ("zebra", "Quagga", "Maria", "maria@", "Leave is") if word in told]


@pytest.mark.large
@pytest.mark.timeout(900)
def test_a_file_that_kills_every_worker_fails_alone(cluster, cli, folder):
    synced = cluster.open(sources=source(folder), database={"idle_seconds": 5})
    cli("sync")
    for name in ("good.txt", "bad.txt"):
        (folder / name).write_text("Leave is 20 days.")
    set_trap(cluster.home, "bad.txt", signal.SIGKILL, times=20)
    with ExitStack() as stack, ThreadPoolExecutor(1) as pool:
        (worker := stack.enter_context(worker_process(cluster.home))).wait_ready()
        running = pool.submit(synced.sync)
        while wait_until(lambda worker=worker: running.done() or worker.poll(), "a death") is not True:
            worker = stack.enter_context(worker_process(cluster.home))
    assert "each worker that read it was lost" in failures(running.result())["hr/bad.txt"]
    assert synced.ids() == {"hr/good.txt"}


@pytest.mark.large
@pytest.mark.timeout(3600)
def test_the_handbook_is_synced_by_two_workers_while_one_is_killed(cluster, cli, folder, tmp_path, models):
    """Every eighth page, or all of them with RAGWARD_TEST_WHOLE_HANDBOOK=1."""
    if not (handbook := DATA / "handbook").exists():
        pytest.skip("no handbook: set RAGWARD_BENCHMARK_DATA")
    synced = cluster.open(sources=source(folder), jobs={"batch_size": 8}, database={"idle_seconds": 30})
    with ExitStack() as stack:
        workers = start_two(stack, cluster, cli)
        shutil.copytree(handbook, folder, dirs_exist_ok=True)
        found = sorted(folder.rglob("*.md"))
        pages = found if os.environ.get("RAGWARD_TEST_WHOLE_HANDBOOK") else found[::8]
        for page in {*found} - {*pages}:
            page.unlink()
        by_key = sorted(pages, key=lambda it: item_key(str(it.relative_to(folder))))  # as they are handed out
        set_trap(cluster.home, by_key[len(pages) // 2].name, signal.SIGKILL)
        assert not failures(synced.sync())
        assert sorted(it.poll() or 0 for it in workers) == [-signal.SIGKILL, 0]
    assert catalog(synced.workspace) == in_one_process(tmp_path, models, folder)
    assert loads(synced.workspace) == len(synced.ids()) == len(pages)
    cli("audit", "verify")
