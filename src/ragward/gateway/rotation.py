"""Replacing the workspace key, and everything in the database that depends on it, in one transaction."""

from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import delete, update

from ragward.audit.chain import PendingRecord, extend
from ragward.audit.events import Event, new_request_id
from ragward.audit.log import AuditLog
from ragward.audit.rekeying import reseal, rewrap_user_keys
from ragward.audit.signer import replace_signing_key
from ragward.audit.vault import Vault
from ragward.audit.verify import RETENTION_LOCK
from ragward.common.errors import InvalidInputError
from ragward.common.keys import KeyFile, Keyring
from ragward.identity.tables import browser_sessions
from ragward.stores.keyed_terms import rewrap_term_key
from ragward.stores.tables import CATALOG_LOCK, state


@dataclass(frozen=True)
class Rotation:
    public_key: str  # of the new signing key
    damaged: int  # seals and users' keys that did not hold before, and were left as they were


def rotate_key(log: AuditLog, key_file: Path, actor: str, given: Keyring | None = None) -> Rotation:
    """A new key is on disk before the commit and replaces `key_file` after it, so a kill loses nothing.

    A `given` key is the operator's to install.
    """
    old, new, file = log.keyring, given or Keyring.generate(), KeyFile(key_file)
    if new.fingerprint == old.fingerprint:
        raise InvalidInputError("That is the present key. Make another with `openssl rand -hex 32`.")
    vault = Vault(new)
    with log.database.exclusive(RETENTION_LOCK):  # a verification must not meet seals of both keys
        with log.database.write(CATALOG_LOCK) as connection:
            log.lock(connection)
            if not given:
                file.stage(new)
            damaged = reseal(connection, log.vault, vault) + rewrap_user_keys(connection, log.vault, vault)
            public_key = replace_signing_key(connection, log.vault, vault)
            rewrap_term_key(connection, old, new)
            connection.execute(delete(browser_sessions))
            connection.execute(update(state).values(key_fingerprint=new.fingerprint))
            facts = {"public_key": public_key, "damaged": damaged}
            event = Event("workspace_key", actor, new_request_id(), "rotated", facts=facts)
            extend(connection, vault, [PendingRecord.of(event)], datetime.now(UTC))
        file.install(new.fingerprint)
    return Rotation(public_key, damaged)
