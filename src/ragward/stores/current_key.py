"""Keeping a process that still has a rotated workspace key away from the database."""

from sqlalchemy import Connection, select

from ragward.common.keys import Keyring
from ragward.stores.tables import state

FINGERPRINT = select(state.c.key_fingerprint)


def require_current_key(connection: Connection, keyring: Keyring) -> None:
    keyring.require_current(connection.scalar(FINGERPRINT))
