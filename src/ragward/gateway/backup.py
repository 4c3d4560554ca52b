"""A workspace in one ZIP file: its database, key, settings, golden set, policy tests and audit checkpoints.

Indexes are left out. They are refilled from the vectors in the database.
"""

import json
import secrets
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import Connection, Table, delete, literal, select, update

from ragward.audit.events import Event, new_request_id
from ragward.audit.log import AuditLog
from ragward.common.errors import ConflictError, InvalidInputError
from ragward.common.files import whole_file
from ragward.common.keys import Keyring, write_private
from ragward.evaluators.golden import DEFAULT_FILES as GOLDEN_FILES
from ragward.gateway.encryption import decrypted, encrypting, is_encrypted, parse_recipient, read_identities
from ragward.gateway.home import POLICY_TESTS_FILE
from ragward.gateway.settings import SETTINGS_FILE
from ragward.identity.tables import browser_sessions
from ragward.stores import outbox
from ragward.stores.current_key import require_current_key
from ragward.stores.database import Database
from ragward.stores.dump import dump_rows, load_rows, one_moment, own_tables
from ragward.stores.indexes.settings import IndexSettings
from ragward.stores.migrations import revision, upgrade
from ragward.stores.tables import CATALOG_LOCK, index_versions, state
from ragward.stores.versions import list_versions

_MANIFEST, _KEY = "manifest.json", "secret.key"
_TEST_FILES = (*GOLDEN_FILES, POLICY_TESTS_FILE)


@dataclass(frozen=True)
class Manifest:
    schema: str
    taken_at: str
    rows: dict[str, int]  # by table

    @property
    def summary(self) -> str:
        return f"{self.rows['documents']:,} documents and {self.rows['audit_records']:,} audit records"


def back_up(log: AuditLog, home: Path, path: Path, actor: str, recipients: Sequence[str] = ()) -> Manifest:
    """Consistent while gateways serve. The file appears whole or not at all, for its owner alone."""
    public_keys = list(map(parse_recipient, recipients))
    if path.exists():
        raise ConflictError(f"{path} exists already. Name a new file.")
    try:
        with whole_file(path, 0o600) as file:
            facts = {"recipients": list(map(str, public_keys))}
            log.append(Event("backup", actor, new_request_id(), "started", facts=facts))
            with (
                encrypting(file, public_keys) if public_keys else nullcontext(file) as output,
                ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive,
            ):
                return _fill(archive, log, home)
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}.") from None


def _fill(archive: ZipFile, log: AuditLog, home: Path) -> Manifest:
    archive.writestr(_KEY, log.keyring.to_bytes())
    for name in (SETTINGS_FILE, *_TEST_FILES):
        if (home / name).exists():
            archive.writestr(name, (home / name).read_bytes())
    # Before the rows, or a newer checkpoint would make the restored log look cut short.
    for checkpoint in (home / log.settings.checkpoint_folder).glob("*.json"):
        archive.writestr(f"checkpoints/{checkpoint.name}", checkpoint.read_bytes())
    with one_moment(log.database) as connection:
        require_current_key(connection, log.keyring)
        manifest = Manifest(str(revision(connection)), datetime.now(UTC).isoformat(timespec="seconds"), {})
        for table in own_tables(connection):
            manifest.rows[table.name] = 0
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
                for line in dump_rows(connection, table):
                    member.write(line)
                    manifest.rows[table.name] += 1
    archive.writestr(_MANIFEST, json.dumps(asdict(manifest)))
    return manifest


class Backup:
    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self.manifest = Manifest(**json.loads(archive.read(_MANIFEST)))
        self.settings_file = archive.read(SETTINGS_FILE) if SETTINGS_FILE in archive.namelist() else b""

    def require_same_key(self, path: Path) -> None:
        archived = Keyring(bytes.fromhex(self._archive.read(_KEY).decode()))
        if path.exists() and Keyring.load(path).fingerprint != archived.fingerprint:
            raise ConflictError(
                f"{path} is another workspace's key, or the key has been rotated. Restore into a new folder, "
                "without `ragward init`."
            )

    def files(self, home: Path, key_file: Path, checkpoints: Path) -> dict[Path, bytes]:
        """Each under the path that it is restored to."""
        files = {home / SETTINGS_FILE: self.settings_file, key_file: self._archive.read(_KEY)}
        for name in self._archive.namelist():
            if name in _TEST_FILES:
                files[home / name] = self._archive.read(name)
            elif name.startswith("checkpoints/") and name.endswith(".json"):
                files[checkpoints / PurePosixPath(name).name] = self._archive.read(name)
        return files

    def load(self, database: Database, index: IndexSettings, files: Mapping[Path, bytes]) -> None:
        """The rows commit only once the files are written."""
        in_use = ConflictError(
            "The database is in use, and a restore overwrites nothing. Restore into a new folder, without "
            "`ragward init`, or name an empty database in [database] url."
        )
        with database.read() as connection:
            if revision(connection) not in (None, self.manifest.schema):
                raise in_use
        upgrade(database, self.manifest.schema)
        with database.write(CATALOG_LOCK) as connection:
            tables = {table.name: table for table in own_tables(connection)}
            if any(_has_rows(connection, table) for name, table in tables.items() if name != state.name):
                raise in_use
            connection.execute(delete(tables[state.name]))
            for name, table in tables.items():
                with self._archive.open(f"tables/{name}.jsonl") as lines:
                    if load_rows(connection, table, lines) != self.manifest.rows[name]:
                        raise ValueError("rows are missing")
            _start_afresh(connection, index)
            for path, content in files.items():
                add_file(path, content)


@contextmanager
def open_backup(path: Path, identity: Path | None) -> Iterator[Backup]:
    try:
        with _in_clear(path, identity) as file, ZipFile(file) as archive:
            yield Backup(archive)
    except OSError as error:
        raise InvalidInputError(f"Cannot restore: {error.filename or path}: {error.strerror}.") from None
    except (BadZipFile, zlib.error, EOFError, KeyError, TypeError, ValueError):
        raise InvalidInputError(
            f"{path} is damaged, or not from `ragward backup`. Nothing was restored."
        ) from None


def _in_clear(path: Path, identity: Path | None) -> AbstractContextManager[IO[bytes]]:
    if not is_encrypted(path):
        return path.open("rb")
    if identity is None:
        raise InvalidInputError(f"{path} is encrypted. Name the file of its secret key with --identity.")
    return decrypted(path, read_identities(identity))


def _has_rows(connection: Connection, table: Table) -> bool:
    return connection.scalar(select(literal(1)).select_from(table).limit(1)) is not None


def _start_afresh(connection: Connection, index: IndexSettings) -> None:
    connection.execute(delete(browser_sessions))  # some have been signed out since
    # New names, since the original may still be serving from the same index server.
    for version in list_versions(connection):
        recipe = asdict(version.recipe) | {"index": index.model_dump(mode="json")}
        renamed = {"name": f"v{version.number}_{secrets.token_hex(4)}", "recipe": recipe}
        connection.execute(update(index_versions).filter_by(number=version.number).values(renamed))
        outbox.enqueue_all(connection, version.number)


def add_file(path: Path, content: bytes) -> None:
    """A file that is there already is kept."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_private(path, content)
