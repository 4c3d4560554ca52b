"""How ingestion scales with workers: `python -m benchmarks.workers [--files N]`. Run it on an idle machine.

It needs Linux, PostgreSQL, `temporal`, `taskset`, and Weaviate or pgvector. With fewer than three cores, the
servers and the job share the workers' cores, which lowers the ratio.
"""

import argparse
import json
import os
import secrets
import shutil
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from sqlalchemy import Connection, event

from benchmarks.support import data_path, print_table
from ragward.connectors.sync.jobs import Jobs
from ragward.connectors.sync.source import SourceJob, Step, in_process
from ragward.gateway.job_settings import JobSettings
from ragward.gateway.syncing import jobs_of
from ragward.gateway.temporal.spreading import open_workers
from ragward.gateway.workspace import Workspace
from ragward.inference.embedder import unit
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from ragward.stores import locks
from ragward.stores.tables import CATALOG_LOCK
from tests.support.postgres import PostgresServer, fresh_database
from tests.support.servers import wait_until
from tests.support.temporal import temporal_server, worker_process
from tests.support.weaviate import weaviate_service

ACTOR = "operator:benchmark"
SETTINGS = """
database.url = "{url}"
index = {{ {index} }}
models.threads = 1
jobs = {{ temporal = "{temporal}", prefix = "{prefix}", batch_size = {batch_size} }}

[sources.handbook]
kind = "folder"
path = "files"
sensitivity = "internal"
readers = ["everyone"]
every = "10d"
permissions_max_age = "30d"
"""


def run(jobs: Jobs, job: str) -> float:
    with jobs.turn("handbook", job):
        began = time.perf_counter()
        if error := jobs.run("handbook", job):
            raise SystemExit(error)
        return time.perf_counter() - began


@contextmanager
def empty_source(postgres: str, index: dict, temporal: str, batch_size: int) -> Iterator[Workspace]:
    """It has been synced once, so the schedule leaves the load to us."""
    with fresh_database(postgres) as url, tempfile.TemporaryDirectory() as scratch:
        home, prefix = Path(scratch), secrets.token_hex(4)
        (home / "files").mkdir()
        keys = ", ".join(f"{key} = {json.dumps(value)}" for key, value in index.items())
        settings = SETTINGS.format(
            url=url, index=keys, temporal=temporal, prefix=prefix, batch_size=batch_size
        )
        (home / "ragward.toml").write_text(settings)
        with Workspace.create(home, ACTOR) as workspace:
            workspace.indexer.heal()
            workspace.languages.detect(*workspace.detector.mark(["Please ask Maria Lopez."]))
            for job in ("permissions", "content"):
                run(jobs_of(workspace, ACTOR), job)
            yield workspace
            workspace.indexer.drop(workspace.indexer.live())


def put(files: list[Path], workspace: Workspace) -> None:
    for number, path in enumerate(files):
        shutil.copy(path, workspace.home / "files" / f"{number}-{path.name}")


def on_workers(workspace: Workspace, files: list[Path], count: int) -> float:
    with ExitStack() as stack:
        launchers = [["taskset", "-c", str(core)] for core in sorted(os.sched_getaffinity(0))[-count:]]
        processes = [stack.enter_context(worker_process(workspace.home, it)) for it in launchers]
        for process in processes:
            process.wait_ready()
        wait_until(
            lambda: sum(it.count("ragward_worker_tasks_total") for it in processes) >= 3, "the schedules"
        )
        put(files, workspace)
        jobs = replace(
            jobs_of(workspace, ACTOR), spread=stack.enter_context(open_workers(workspace, ACTOR)).spread
        )
        seconds = run(jobs, "permissions") + run(jobs, "content")
    if workspace.documents.count() != len(files):
        raise SystemExit("Some files were not loaded.")
    return seconds


@contextmanager
def timing_locks(workspace: Workspace) -> Iterator[Counter[str]]:
    """Seconds from taking a lock that all workers need to giving it back. Nested ones count once."""
    seconds, held, take = Counter[str](), threading.local(), locks.take

    def taking(connection: Connection, name: str, *rest: object) -> None:
        if not vars(held):
            part = "catalog and audit log" if name in (CATALOG_LOCK, "audit") else "index"
            vars(held).update(
                driver=connection.connection.dbapi_connection, part=part, at=time.perf_counter()
            )
        take(connection, name, *rest)

    def given_back(driver: object, _: object) -> None:
        if driver is vars(held).get("driver"):
            seconds[held.part] += time.perf_counter() - held.at
            vars(held).clear()

    event.listen(workspace.database.engine, "checkin", given_back)
    with patch.object(locks, "take", taking):
        yield seconds


def without_embedding(workspace: Workspace, files: list[Path]) -> tuple[float, Counter[str]]:
    """The seconds in all, and the serial ones. It works in a worker's batches, to pay for as many commits."""

    def as_workers_do(job: SourceJob, step: Step, keys: Iterable[str]) -> Iterator[int]:
        for count in in_process(job, step._replace(size=JobSettings().batch_size), keys):
            workspace.indexer.catch_up()
            yield count

    def at_random(texts: list[str]) -> np.ndarray:
        return unit(random.standard_normal((len(texts), embedder.dimensions), np.float32))

    embedder, random = workspace.indexer.embedder(workspace.indexer.live()), np.random.default_rng(0)
    put(files, workspace)
    jobs = jobs_of(workspace, ACTOR)
    listing = run(jobs, "permissions")
    with patch.object(embedder, "embed_documents", at_random), timing_locks(workspace) as serial:
        loading = run(replace(jobs, spread=as_workers_do), "content")
    return listing + loading, serial + Counter(listing=listing)


def embedding_on_two_cores(files: list[Path]) -> float:
    """Against one: the most that this machine gives, since two virtual cores can share a real one."""
    texts, seconds = [path.read_text("utf-8") for path in files], Counter[int]()
    embedders = {cores: Models(ModelSettings(threads=cores)).embedder for cores in (1, 2)}
    for cores, embedder in [*embedders.items()] * 3:
        began = time.perf_counter()
        embedder.embed_documents(texts)
        seconds[cores] += time.perf_counter() - began
    return seconds[1] / seconds[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=236, help="Pages, from all over the handbook.")
    parser.add_argument("--batch-size", type=int, default=8, help="Small, so that the last counts little.")
    parser.add_argument("--index", choices=["weaviate", "pgvector"], default="weaviate")
    parser.add_argument("--skip-workers", action="store_true", help="Only what one process can measure.")
    options = parser.parse_args()
    pages, cores = sorted(data_path("handbook").rglob("*.md")), os.sched_getaffinity(0)
    count = min(options.files, len(pages))
    files = [pages[place * len(pages) // count] for place in range(count)]
    if len(cores) < 2 and not options.skip_workers:
        raise SystemExit("Two workers need two cores.")
    rows, taken = [], {}
    with PostgresServer() as postgres, ExitStack() as stack:
        index = {"backend": options.index}
        if options.index == "weaviate":
            index = stack.enter_context(weaviate_service()).model_dump(mode="json", exclude_defaults=True)
        source = partial(empty_source, postgres.url, index, batch_size=options.batch_size)
        if not options.skip_workers:
            with temporal_server() as temporal:
                for workers in (1, 2):
                    with source(temporal) as workspace:
                        taken[workers] = on_workers(workspace, files, workers)
            rows.append(["one worker", f"{taken[1]:.1f} s"])
            rows.append(["two one-core workers against one", f"{taken[1] / taken[2]:.2f} times"])
            rows.append(
                ["embedding alone, two cores against one", f"{embedding_on_two_cores(files):.2f} times"]
            )
        os.sched_setaffinity(0, [max(cores)])  # as a worker; the servers keep every core
        with source("") as workspace:
            whole, serial = without_embedding(workspace, files)
    rows.append(["a load with embedding taken out", f"{whole:.1f} s"])
    rows.append(["its serial share", f"{serial.total() / whole:.1%}"])
    rows += ([f"of which: {part}", f"{seconds / whole:.1%}"] for part, seconds in serial.most_common())
    if taken:
        rows.append(["the same seconds, of one worker's", f"{serial.total() / taken[1]:.1%}"])
    print_table(f"Workers, on {len(files)} pages and {options.index}", ["measure", "by the clock"], rows)


if __name__ == "__main__":
    main()
