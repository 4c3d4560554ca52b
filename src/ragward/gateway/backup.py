"""A workspace in one ZIP file: its database, key, settings, golden set, policy tests and audit checkpoints.

Indexes are left out. They are refilled from the vectors in the database.
"""

import json
import os
import secrets
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from sqlalchemy import Connection, Table, delete, literal, select, update

from ragward.audit.events import Event, new_request_id
from ragward.common.errors import ConflictError, InvalidInputError
from ragward.common.keys import Keyring, write_private
from ragward.evaluators.golden import DEFAULT_FILES as GOLDEN_FILES
from ragward.gateway.encryption import decrypted, encrypting, is_encrypted, parse_recipient, read_identities
from ragward.gateway.home import POLICY_FILE, POLICY_TESTS_FILE
from ragward.gateway.settings import SETTINGS_FILE, Settings, load_settings
from ragward.gateway.workspace import Workspace, open_database
from ragward.identity.tables import browser_sessions
from ragward.stores import outbox
from ragward.stores.current_key import require_current_key
from ragward.stores.database import Database
from ragward.stores.dump import dump_rows, load_rows, one_moment, own_tables
from ragward.stores.migrations import revision, upgrade
from ragward.stores.progress import start_filling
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


def back_up(workspace: Workspace, path: Path, actor: str, recipients: Sequence[str] = ()) -> Manifest:
    """Consistent while gateways serve. The file appears whole or not at all, for its owner alone."""
    public_keys = list(map(parse_recipient, recipients))
    if path.exists():
        raise ConflictError(f"{path} exists already. Name a new file.")
    try:
        with tempfile.NamedTemporaryFile(
            dir=path.parent, prefix=".", suffix=".partial", delete=False
        ) as file:
            try:
                facts = {"recipients": list(map(str, public_keys))}
                workspace.audit.append(Event("backup", actor, new_request_id(), "started", facts=facts))
                with (
                    encrypting(file, public_keys) if public_keys else nullcontext(file) as output,
                    ZipFile(output, "w", ZIP_DEFLATED, compresslevel=1) as archive,
                ):
                    manifest = _fill(archive, workspace)
                file.flush()
                os.fsync(file.fileno())
                file.close()
                Path(file.name).rename(path)
            finally:
                Path(file.name).unlink(missing_ok=True)
    except OSError as error:
        raise InvalidInputError(f"Cannot write {path}: {error.strerror}.") from None
    return manifest


def restore_into(home: Path, path: Path, actor: str, identity: Path | None = None) -> Manifest:
    """Load a backup into the empty database that `home` names. Its indexes then wait in the outbox."""
    with _opened(path, identity) as archive:
        manifest = Manifest(**json.loads(archive.read(_MANIFEST)))
        settings = _settings_for(home, archive)
        _require_same_key(home / settings.database.key_file, archive)
        with closing(open_database(home, settings)) as database:
            _load(database, archive, manifest, home, settings)
    with Workspace(home, settings) as workspace:
        _add_file(home / POLICY_FILE, workspace.snapshots.current().policy_text.encode())
        with workspace.database.write(CATALOG_LOCK) as connection:
            for version in list_versions(connection):
                start_filling(connection, version.number)
        facts = {"taken_at": manifest.taken_at}
        workspace.audit.append(Event("restore", actor, new_request_id(), "restored", facts=facts))
    return manifest


def _fill(archive: ZipFile, workspace: Workspace) -> Manifest:
    home, settings = workspace.home, workspace.settings
    archive.writestr(_KEY, workspace.keyring.to_bytes())
    for name in (SETTINGS_FILE, *_TEST_FILES):
        if (home / name).exists():
            archive.writestr(name, (home / name).read_bytes())
    # Before the rows, or a newer checkpoint would make the restored log look cut short.
    for checkpoint in (home / settings.audit.checkpoint_folder).glob("*.json"):
        archive.writestr(f"checkpoints/{checkpoint.name}", checkpoint.read_bytes())
    with one_moment(workspace.database) as connection:
        require_current_key(connection, workspace.keyring)
        manifest = Manifest(str(revision(connection)), datetime.now(UTC).isoformat(timespec="seconds"), {})
        for table in own_tables(connection):
            manifest.rows[table.name] = 0
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
                for line in dump_rows(connection, table):
                    member.write(line)
                    manifest.rows[table.name] += 1
    archive.writestr(_MANIFEST, json.dumps(asdict(manifest)))
    return manifest


@contextmanager
def _opened(path: Path, identity: Path | None) -> Iterator[ZipFile]:
    try:
        with _in_clear(path, identity) as file, ZipFile(file) as archive:
            yield archive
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


def _settings_for(home: Path, archive: ZipFile) -> Settings:
    """A folder's own settings win, which is how a workspace moves to other servers."""
    if (home / SETTINGS_FILE).exists():
        return load_settings(home)
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / SETTINGS_FILE).write_bytes(_archived_settings(archive))
        return load_settings(Path(folder))


def _archived_settings(archive: ZipFile) -> bytes:
    return archive.read(SETTINGS_FILE) if SETTINGS_FILE in archive.namelist() else b""


def _require_same_key(path: Path, archive: ZipFile) -> None:
    archived = Keyring(bytes.fromhex(archive.read(_KEY).decode()))
    if path.exists() and Keyring.load(path).fingerprint != archived.fingerprint:
        raise ConflictError(
            f"{path} is another workspace's key, or the key has been rotated. Restore into a new folder, "
            "without `ragward init`."
        )


def _load(database: Database, archive: ZipFile, manifest: Manifest, home: Path, settings: Settings) -> None:
    in_use = ConflictError(
        "The database is in use, and a restore overwrites nothing. Restore into a new folder, without "
        "`ragward init`, or name an empty database in [database] url."
    )
    with database.read() as connection:
        if revision(connection) not in (None, manifest.schema):
            raise in_use
    upgrade(database, manifest.schema)
    with database.write(CATALOG_LOCK) as connection:
        tables = {table.name: table for table in own_tables(connection)}
        if any(_has_rows(connection, table) for name, table in tables.items() if name != state.name):
            raise in_use
        connection.execute(delete(tables[state.name]))
        for name, table in tables.items():
            with archive.open(f"tables/{name}.jsonl") as lines:
                if load_rows(connection, table, lines) != manifest.rows[name]:
                    raise ValueError("rows are missing")
        _start_afresh(connection, settings)
        _add_files(archive, home, settings)


def _has_rows(connection: Connection, table: Table) -> bool:
    return connection.scalar(select(literal(1)).select_from(table).limit(1)) is not None


def _start_afresh(connection: Connection, settings: Settings) -> None:
    connection.execute(delete(browser_sessions))  # some have been signed out since
    # New names, since the original may still be serving from the same index server.
    for version in list_versions(connection):
        recipe = asdict(version.recipe) | {"index": settings.index.model_dump(mode="json")}
        renamed = {"name": f"v{version.number}_{secrets.token_hex(4)}", "recipe": recipe}
        connection.execute(update(index_versions).filter_by(number=version.number).values(renamed))
        outbox.enqueue_all(connection, version.number)


def _add_files(archive: ZipFile, home: Path, settings: Settings) -> None:
    files = {
        home / SETTINGS_FILE: _archived_settings(archive),
        home / settings.database.key_file: archive.read(_KEY),
    }
    for name in archive.namelist():
        if name in _TEST_FILES:
            files[home / name] = archive.read(name)
        elif name.startswith("checkpoints/") and name.endswith(".json"):
            files[home / settings.audit.checkpoint_folder / PurePosixPath(name).name] = archive.read(name)
    for path, content in files.items():
        _add_file(path, content)


def _add_file(path: Path, content: bytes) -> None:
    """A file that is there already is kept."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_private(path, content)
