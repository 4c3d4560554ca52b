"""An audit log on each database, with no catalog or models behind it."""

from datetime import UTC, datetime, timedelta

import pytest

from ragward.common.keys import Keyring
from ragward.policies.labels import Label

KEYRING = Keyring(b"k" * 32)
HR = Label.of("hr", "confidential")
HANDBOOK = Label.of("handbook", "internal")


def query_event(number, actor="user:alice", documents=(("leave.md", HANDBOOK),), **changes):
    from ragward.audit.events import DocumentRef, Event

    fields = {
        "kind": "query",
        "outcome": "answered",
        "intent": "lookup",
        "facts": {"groups": ["staff"], "timings_ms": {"total": 1.5}},
        "documents": [DocumentRef(name, label, 1, ("node",)) for name, label in documents],
        "text": {"question": f"question {number}"},
    }
    return Event(actor=actor, request_id=f"request-{number}", **fields | changes)


def write_events(log, events, days_ago=0):
    from ragward.audit.chain import PendingRecord, extend

    with log.transaction() as connection:
        drafts = [PendingRecord.of(event) for event in events]
        extend(connection, log.vault, drafts, datetime.now(UTC) - timedelta(days=days_ago))


def run_sql(log, *statements):
    with log.transaction() as connection:
        for statement in statements:
            connection.exec_driver_sql(statement)


def operator_reader(log):
    from ragward.compliance.reader import AuditReader
    from ragward.enforcement.auditor import Auditor

    return AuditReader(log, Auditor("operator:test"), "reading")


@pytest.fixture
def open_audit_log(tmp_path):
    from ragward.audit.log import AuditLog
    from ragward.audit.settings import AuditSettings
    from ragward.stores.database import Database
    from ragward.stores.migrations import upgrade

    opened = []

    def open_log(url=f"sqlite:///{tmp_path / 'audit.db'}", keyring=KEYRING, **settings):
        database = Database(url)
        upgrade(database)
        opened.append(AuditLog(database, keyring, AuditSettings(**settings)))
        return opened[-1]

    yield open_log
    for log in opened:
        log.close()
        log.database.close()


@pytest.fixture
def audit_log(open_audit_log):
    return open_audit_log()


@pytest.fixture(params=["sqlite", "postgresql"])
def audit_url(request, tmp_path):
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'audit.db'}"
    return request.getfixturevalue("postgres_url")


LEAVE = "Staff get 28 days of annual leave each year."
BONUS = "The sales bonus is 12 percent of base salary."
HANA = ("hana", "people-team")
ERASER = ("eraser", "compliance", "ragward-admins")


def stock(gateway):
    """One document that all staff read, and one for the people team."""
    gateway.put(
        "handbook/leave.md", f"{LEAVE} Questions go to Maria Gonzalez.", title="Leave", collection="handbook"
    )
    access = {"collection": "hr", "sensitivity": "confidential", "readers": ["role:hr"]}
    gateway.put("hr/bonus.md", BONUS, title="Bonus", **access)
    return gateway
