"""Writing the audit log: durable before the caller goes on, with one commit for all who are waiting."""

import threading
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from datetime import UTC, datetime

from sqlalchemy import Connection, select

from ragward.audit.chain import PendingRecord, extend
from ragward.audit.events import Event
from ragward.audit.flood import FailedSignIns
from ragward.audit.records import microseconds, searchable
from ragward.audit.settings import AuditSettings
from ragward.audit.tables import mentions
from ragward.audit.vault import PART, Vault
from ragward.common.errors import PartFailedError, RagwardError, failing_as
from ragward.common.keys import Keyring
from ragward.stores.current_key import require_current_key
from ragward.stores.database import Database, batches

MAX_WAITING = 2000
COMMIT_TIMEOUT_SECONDS = 60
_LOCK = "audit"


class AuditLog:
    def __init__(self, database: Database, keyring: Keyring, settings: AuditSettings) -> None:
        self.database = database
        self.settings = settings
        self.keyring = keyring
        self.vault = Vault(keyring)
        self._failed_sign_ins = FailedSignIns(self.submit)
        self._changed = threading.Condition()
        self._waiting: list[tuple[PendingRecord, Future[None]]] = []
        self._closed = False
        self._writer = threading.Thread(target=self._write_until_closed, name="audit log", daemon=True)
        self._writer.start()

    def submit(self, event: Event) -> Future[None]:
        """Never blocks. The future resolves once the record is durable, or holds a `PartFailedError`."""
        future: Future[None] = Future()
        future.set_running_or_notify_cancel()  # a caller who leaves does not take the record along
        with failing_as(PART):
            draft = PendingRecord.of(event)
        with self._changed:
            if self._closed:
                future.set_exception(PartFailedError(PART, "the gateway is shutting down. Try again."))
            elif len(self._waiting) >= MAX_WAITING:
                future.set_exception(PartFailedError(PART, "the database is not keeping up. Try again."))
            else:
                self._waiting.append((draft, future))
                self._changed.notify()
        return future

    def append(self, event: Event) -> None:
        """Return once the record is durable. Inside a write transaction, use `append_in`."""
        try:
            self.submit(event).result(COMMIT_TIMEOUT_SECONDS)
        except TimeoutError:
            raise PartFailedError(PART, "the database does not answer. Run `ragward doctor`.") from None

    def append_in(self, connection: Connection, events: Iterable[Event]) -> None:
        """Record inside the caller's write transaction, so that a change and its record commit together."""
        with failing_as(PART):
            self.lock(connection)
            for batch in batches(events):
                extend(
                    connection, self.vault, [PendingRecord.of(event) for event in batch], datetime.now(UTC)
                )

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A write transaction that holds the log's lock."""
        with failing_as(PART), self.database.write(_LOCK, PART, urgent=True) as connection:
            require_current_key(connection, self.keyring)
            yield connection

    def lock(self, connection: Connection) -> None:
        """Take the log's lock in the caller's transaction. The key cannot rotate while it is held."""
        self.database.lock(connection, _LOCK, PART, urgent=True)
        require_current_key(connection, self.keyring)

    def failed_sign_in(self, reason: str, request_id: str) -> None:
        """Never blocks or fails: the caller is refused either way."""
        self._failed_sign_ins.add(reason, request_id)

    def distinct_documents(self, actor: str, since: datetime, levels: Collection[str]) -> set[str]:
        """The documents from which `actor` has been shown nodes at these levels."""
        shown = select(mentions.c.document_id).where(
            mentions.c.shown_to == searchable(actor),
            mentions.c.sensitivity.in_(list(levels)),
            mentions.c.time >= microseconds(since),
        )
        return {row.document_id for row in self.database.rows(shown.distinct(), PART)}

    def close(self) -> None:
        """Commit what is waiting, and refuse what comes later."""
        self._failed_sign_ins.end_window()
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._writer.join(COMMIT_TIMEOUT_SECONDS)

    def _write_until_closed(self) -> None:
        while group := self._next_group():
            try:
                with failing_as(PART), self.transaction() as connection:  # nothing may end this thread
                    extend(connection, self.vault, [draft for draft, _ in group], datetime.now(UTC))
            except RagwardError as error:
                for _, future in group:
                    future.set_exception(error)
            else:
                for _, future in group:
                    future.set_result(None)

    def _next_group(self) -> list[tuple[PendingRecord, Future[None]]]:
        """All that arrived during the last commit. A lone record does not wait for company."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            group, self._waiting = self._waiting, []
        return group
