"""A process that freezes or is cut off, on a real PostgreSQL, directly and behind a real PgBouncer."""

import signal
import subprocess
import sys
import time
from contextlib import ExitStack, closing, nullcontext

import pytest

from ragward.audit.events import Event
from ragward.audit.verify import verify
from ragward.common.errors import LockLostError, PartFailedError
from ragward.gateway.backup import back_up
from ragward.gateway.settings import Settings
from ragward.gateway.workspace import Workspace
from ragward.stores.database import Database
from tests.support.gateway import OFFICER, PUBLISHER, running_gateway
from tests.support.postgres import fresh_database, pgbouncer, require_pgvector

IDLE = 2
FREEZES = """
import os, signal, sys
from ragward.stores.database import Database
with Database(sys.argv[1], float(sys.argv[2])).exclusive("upkeep"):
    print(flush=True)
    os.kill(os.getpid(), signal.SIGSTOP)
"""


@pytest.fixture(scope="module", params=[nullcontext, pgbouncer], ids=["direct", "pgbouncer"])
def url(request, postgres_server_url):
    with fresh_database(postgres_server_url) as direct, request.param(direct) as url:
        yield url


@pytest.fixture(scope="module")
def log(url, tmp_path_factory):
    """The log of a healthy gateway."""
    settings = Settings(database={"url": url, "idle_seconds": 30})
    with Workspace(tmp_path_factory.mktemp("locks"), settings) as workspace:
        yield workspace.audit


@pytest.fixture
def other(url):
    """The database as another gateway has it."""
    with closing(Database(url, IDLE)) as database:
        yield database


def event():
    return Event("search", "user:ann", "0" * 32, "answered")


def locks_held(database):
    with database.read() as connection:
        return connection.exec_driver_sql(
            "SELECT pid FROM pg_locks JOIN pg_stat_activity USING (pid) "
            "WHERE locktype = 'advisory' AND granted AND datname = current_database()"
        ).all()


@pytest.mark.large
def test_a_gateway_that_goes_silent_loses_the_audit_lock_and_its_record(log, other):
    before = verify(log).records
    with pytest.raises(PartFailedError, match="database error"), other.write("audit") as connection:
        connection.exec_driver_sql("CREATE TABLE never_committed ()")
        log.append(event())
    report = verify(log)
    assert (report.intact, report.records) == (True, before + 1)
    with other.read() as connection:
        assert connection.exec_driver_sql("SELECT to_regclass('never_committed')").scalar() is None


def test_one_that_stops_within_a_statement_fails_a_request_and_then_loses_the_lock(log, other, monkeypatch):
    before = verify(log).records
    monkeypatch.setattr(log.database, "_idle_seconds", 0.5)
    with pytest.raises(PartFailedError, match="database error"), other.write("audit") as connection:
        connection.exec_driver_sql("CREATE TEMPORARY TABLE rows (n int) ON COMMIT DROP")
        connection.connection.driver_connection.pgconn.exec_(b"COPY rows FROM STDIN")  # and sends none
        with pytest.raises(PartFailedError, match="audit log failed: another gateway or command held its"):
            log.append(event())
        monkeypatch.undo()
        log.append(event())
        connection.exec_driver_sql("SELECT 1")
    assert verify(log).records == before + 1


@pytest.mark.large
def test_long_work_keeps_its_lock(other):
    with other.exclusive("upkeep"):
        time.sleep(1.5 * IDLE)
        assert len(locks_held(other)) == 1


@pytest.mark.large
def test_a_frozen_process_loses_its_lock_and_learns_of_it_on_waking(url, other):
    with ExitStack() as stack:
        command = [sys.executable, "-c", FREEZES, url, str(IDLE)]
        frozen = stack.enter_context(
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        )
        stack.callback(frozen.kill)
        frozen.stdout.readline()
        with other.exclusive("upkeep"):
            frozen.send_signal(signal.SIGCONT)
        assert b"LockLostError" in frozen.communicate(timeout=120)[1]


@pytest.mark.large
def test_a_silent_writer_loses_its_keys_and_holds_up_no_others(other):
    with (
        pytest.raises(PartFailedError, match="database error"),
        other.write("rows", keys=["a", "b"]) as silent,
    ):
        with other.write("rows", keys=["c"]):
            assert len({row.pid for row in locks_held(other)}) == 2
        with other.write("rows", keys=["b"]):
            assert len({row.pid for row in locks_held(other)}) == 1
        silent.exec_driver_sql("SELECT 1")


def test_nothing_commits_under_a_lock_that_was_lost(other):
    with pytest.raises(LockLostError), other.exclusive("upkeep"):
        with other.read() as connection:
            connection.exec_driver_sql(f"SELECT pg_terminate_backend({locks_held(other)[0].pid}, 60000)")
        with other.write("catalog") as connection:
            connection.exec_driver_sql("CREATE TABLE stale ()")
    with other.write("catalog") as connection:
        assert connection.exec_driver_sql("SELECT to_regclass('stale')").scalar() is None


def test_connections_have_keep_alives_which_the_url_can_change(url):
    with closing(Database(f"{url}?keepalives_count=9")) as database, database.read() as connection:
        options = connection.connection.driver_connection.info.get_parameters()
    assert (options["keepalives_idle"], options["keepalives_count"]) == ("20", "9")


@pytest.mark.large
def test_a_gateway_and_its_index_work_behind_pgbouncer(postgres_url, tmp_path, models):
    require_pgvector(postgres_url)
    with (
        pgbouncer(postgres_url) as url,
        running_gateway(tmp_path, models, database={"url": url}, index={"backend": "pgvector"}) as gateway,
    ):
        for number in range(7):  # the driver would prepare a statement on its sixth use
            gateway.put(f"canteen{number}", f"Canteen {number} opens at noon.")
            assert f"canteen{number}" in gateway.found(f"canteen {number}")
        gateway.set_access("canteen0", denied=["user:alice"])
        gateway.ok("DELETE", "/v1/documents/canteen1", PUBLISHER)
        assert not {"canteen0", "canteen1"} & gateway.found("canteen", top_k=10)
        gateway.ok(
            "POST", "/v1/compliance/erase", (*OFFICER, "ragward-admins"), json={"documents": ["canteen2"]}
        )
        assert gateway.ok("POST", "/v1/audit/verify", OFFICER)["intact"]
        assert (
            back_up(
                gateway.workspace.audit, gateway.workspace.home, tmp_path / "backup.zip", "operator:test"
            ).rows["documents"]
            == 5
        )
