"""Wires a backup to the workspace that it becomes."""

import tempfile
from contextlib import closing
from pathlib import Path

from ragward.audit.events import Event, new_request_id
from ragward.gateway.backup import Manifest, add_file, open_backup
from ragward.gateway.home import POLICY_FILE
from ragward.gateway.settings import SETTINGS_FILE, load_settings
from ragward.gateway.workspace import Workspace, open_database
from ragward.stores.progress import start_filling
from ragward.stores.tables import CATALOG_LOCK
from ragward.stores.versions import list_versions


def restore_into(home: Path, path: Path, actor: str, identity: Path | None = None) -> Manifest:
    """Load a backup into the empty database that `home` names. Its indexes then wait in the outbox."""
    with open_backup(path, identity) as backup, tempfile.TemporaryDirectory() as archived:
        (Path(archived) / SETTINGS_FILE).write_bytes(backup.settings_file)
        # A folder's own settings win, which is how a workspace moves to other servers.
        settings = load_settings(home if (home / SETTINGS_FILE).exists() else Path(archived))
        key_file, checkpoints = home / settings.database.key_file, home / settings.audit.checkpoint_folder
        backup.require_same_key(key_file)
        with closing(open_database(home, settings)) as database:
            backup.load(database, settings.index, backup.files(home, key_file, checkpoints))
    with Workspace(home, settings) as workspace:
        add_file(home / POLICY_FILE, workspace.snapshots.current().policy_text.encode())
        with workspace.database.write(CATALOG_LOCK) as connection:
            for version in list_versions(connection):
                start_filling(connection, version.number)
        facts = {"taken_at": backup.manifest.taken_at}
        workspace.audit.append(Event("restore", actor, new_request_id(), "restored", facts=facts))
    return backup.manifest
