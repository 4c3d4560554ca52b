"""The log's Ed25519 keys, and the checkpoints that they sign."""

from datetime import UTC, datetime

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from sqlalchemy import Connection, select

from ragward.audit.checkpoints import Checkpoint, PublicKey, endorse
from ragward.audit.events import Event
from ragward.audit.log import AuditLog
from ragward.audit.records import timestamp
from ragward.audit.stored import STORED, damaged, intact_body
from ragward.audit.tables import records, signing_keys
from ragward.audit.vault import PART, Vault
from ragward.common.errors import ConflictError
from ragward.stores.current_key import require_current_key


class Signer:
    def __init__(self, log: AuditLog) -> None:
        self._log = log

    def public_keys(self) -> list[str]:
        """Oldest first. Whoever holds one can check all that it and its successors signed."""
        return [entry.key for entry in self._keys()[0]]

    def checkpoint(self) -> Checkpoint:
        """Sign the newest record."""
        with self._log.database.read(PART) as connection:
            row = connection.execute(STORED.order_by(records.c.seq.desc()).limit(1)).first()
            require_current_key(connection, self._log.keyring)
        if row is None:
            raise ConflictError("The audit log is empty, so there is nothing to sign.")
        if intact_body(row, self._log.vault) is None:
            raise damaged(row.seq)
        return self.sign(row.seq, row.hash)

    def sign(self, seq: int, record_hash: str, first: int | None = None) -> Checkpoint:
        keys, private = self._keys()
        time = timestamp(datetime.now(UTC))
        return Checkpoint(seq=seq, hash=record_hash, time=time, first=first, keys=keys).signed(private)

    def rotate(self, actor: str, request_id: str) -> str:
        """Returns the new public key."""
        with self._log.transaction() as connection:
            public_key = replace_signing_key(connection, self._log.vault, self._log.vault)
            event = Event("signing_key", actor, request_id, "rotated", facts={"public_key": public_key})
            self._log.append_in(connection, [event])
        return public_key

    def _keys(self) -> tuple[list[PublicKey], Ed25519PrivateKey]:
        with self._log.database.read(PART) as connection:
            if loaded := _load(connection, self._log.vault):
                return loaded
        with self._log.transaction() as connection:
            return _load(connection, self._log.vault) or _add(connection, self._log.vault, [], None)


def replace_signing_key(connection: Connection, vault: Vault, next_vault: Vault) -> str:
    """Have the present key endorse a new one, then destroy it. Returns the new public key."""
    keys, old = _load(connection, vault) or _add(connection, vault, [], None)
    connection.execute(signing_keys.update().values(wrapped=None))
    return _add(connection, next_vault, keys, old)[0][-1].key


def _load(connection: Connection, vault: Vault) -> tuple[list[PublicKey], Ed25519PrivateKey] | None:
    rows = connection.execute(select(signing_keys).order_by(signing_keys.c.generation)).all()
    if not rows:
        return None
    secret = vault.wrapper.decrypt(rows[-1].wrapped, _context([row.public_key for row in rows]))
    keys = [PublicKey(key=row.public_key, endorsement=row.endorsement) for row in rows]
    return keys, Ed25519PrivateKey.from_private_bytes(secret)


def _add(
    connection: Connection, vault: Vault, keys: list[PublicKey], old: Ed25519PrivateKey | None
) -> tuple[list[PublicKey], Ed25519PrivateKey]:
    private = Ed25519PrivateKey.generate()
    public_key = private.public_key().public_bytes_raw().hex()
    endorsement = endorse(old, public_key) if old else None
    keys = [*keys, PublicKey(key=public_key, endorsement=endorsement)]
    wrapped = vault.wrapper.encrypt(private.private_bytes_raw(), _context([k.key for k in keys]))
    connection.execute(
        signing_keys.insert(),
        {
            "generation": len(keys),
            "public_key": public_key,
            "endorsement": endorsement,
            "wrapped": wrapped,
        },
    )
    return keys, private


def _context(public_keys: list[str]) -> str:
    """The private key opens only beside the true list, so no stranger's key can be slipped into it."""
    return " ".join(["signing", *map(str, public_keys)])
