"""Searching, verifying and appending to an audit log of a million records, on SQLite.

python -m benchmarks.audit_search [--records N]
"""

import argparse
import random
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial

from benchmarks.support import print_table
from ragward.audit.chain import PendingRecord, extend
from ragward.audit.events import DocumentRef, Event
from ragward.audit.log import AuditLog
from ragward.audit.settings import AuditSettings
from ragward.audit.verify import verify
from ragward.common.keys import Keyring
from ragward.compliance.filters import AuditFilters, AuditPage
from ragward.compliance.reader import AuditReader
from ragward.enforcement.auditor import Auditor
from ragward.policies.labels import Label
from ragward.stores.database import Database
from ragward.stores.migrations import upgrade

USERS, DOCUMENTS, GROUP = 2000, 20_000, 2000
START = datetime(2025, 1, 1, tzinfo=UTC)
LABELS = [Label.of(f"team-{n}", level) for n in range(20) for level in ("internal", "confidential")]
OUTCOMES = ["answered"] * 16 + ["no_answer"] * 2 + ["trimmed", "refused"]


def event(number: int, chance: random.Random) -> Event:
    """A query that used three documents. Low numbers are popular, among users and documents alike."""
    documents = [int(DOCUMENTS * chance.random() ** 2) for _ in range(3)]
    return Event(
        "query",
        f"user:{int(USERS * chance.random() ** 2)}",
        f"{number:032x}"[::-1],
        chance.choice(OUTCOMES),
        "lookup",
        {"groups": ["staff"], "policy_version": 1, "timings_ms": {"total": 200}, "masked": {"PERSON": 1}},
        [DocumentRef(f"document-{n}", LABELS[n % len(LABELS)], 1, ("0" * 32,)) for n in documents],
        {"question": "How many days of leave do I get?"},
    )


def fill(log: AuditLog, size: int) -> None:
    chance = random.Random(0)
    for first in range(0, size, GROUP):
        drafts = [
            PendingRecord.of(event(number, chance)) for number in range(first, min(size, first + GROUP))
        ]
        with log.transaction() as connection:
            extend(connection, log.vault, drafts, START + timedelta(days=365 * first / size))


def searches(log: AuditLog) -> dict[str, Callable[[], object]]:
    reader = AuditReader(log, Auditor("user:officer"), "benchmark")
    scoped = AuditReader(log, Auditor("user:deputy", frozenset([LABELS[3].key])), "benchmark")
    pages = {
        "newest": AuditPage(),
        "by user": AuditPage(user="7"),
        "by document": AuditPage(document="document-0"),
        "by user and document": AuditPage(user="0", document="document-0"),
        "by outcome, one early week": AuditPage(outcome="refused", since="2025-01-08", until="2025-01-14"),
        "matching nothing, by intent (reads every entry)": AuditPage(intent="override"),
    }
    return {name: partial(reader.search, page) for name, page in pages.items()} | {
        "scoped auditor, newest": partial(scoped.search, AuditPage()),
        "scoped auditor, matching nothing": partial(scoped.search, AuditPage(intent="override")),
        "one request's timeline": partial(reader.timeline, f"{5:032x}"[::-1]),
        "who saw the most used document": partial(reader.viewers, "document-0"),
        "charts": partial(reader.charts, AuditFilters()),
        "document budget of the busiest user, one day": partial(
            log.distinct_documents, "user:0", START + timedelta(days=364), ["confidential"]
        ),
    }


def seconds(work: Callable[[], object], clock: Callable[[], float] = time.process_time) -> float:
    start = clock()
    work()
    return clock() - start


def appends_per_second(log: AuditLog, callers: int) -> float:
    events = [event(number, random.Random(number)) for number in range(640)]
    with ThreadPoolExecutor(callers) as pool:
        return len(events) / seconds(lambda: list(pool.map(log.append, events)), time.perf_counter)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    size = parser.parse_args().records
    with tempfile.TemporaryDirectory() as folder:
        database = Database(f"sqlite:///{folder}/audit.db")
        upgrade(database)
        log = AuditLog(database, Keyring(b"benchmark"), AuditSettings())
        fill(log, size)
        rows = [
            (name, statistics.median(seconds(run) for _ in range(3))) for name, run in searches(log).items()
        ]
        print_table(f"{size:,} records", ["search", "CPU seconds, median of 3"], rows)
        peak, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
        report = verify(log)
        rows = [
            ("verify: intact", report.intact),
            ("verify: records per CPU second", round(report.records / (time.process_time() - start))),
            (
                "verify: peak memory, after ÷ before",
                resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / peak,
            ),
            (
                "durable appends per second, 32 callers ÷ 1",
                appends_per_second(log, 32) / appends_per_second(log, 1),
            ),
            ("bytes per record", database.file.stat().st_size // report.records),
        ]
        print_table("Verifying and appending", ["measure", "value"], rows)
        log.close()
        database.close()


if __name__ == "__main__":
    main()
