"""The secrets behind the log: seals on records, and a key for each user's text."""

import hmac
import os
from collections.abc import Collection
from contextlib import suppress

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from sqlalchemy import Connection, bindparam, select

from ragward.audit.tables import user_keys
from ragward.common.errors import PartFailedError
from ragward.common.keys import Keyring

PART = "audit log"
_KEY_BYTES = 32

_KEYS_OF = select(user_keys).where(user_keys.c.owner.in_(bindparam("owners", expanding=True)))


class Cipher:
    """AES-256-GCM. `context` ties a ciphertext to its place, so that it cannot be moved to another."""

    def __init__(self, keys: bytes) -> None:
        """One key, or several end to end. The first encrypts, and the rest are from before a rotation."""
        self._keys = [AESGCM(keys[start : start + _KEY_BYTES]) for start in range(0, len(keys), _KEY_BYTES)]

    def encrypt(self, data: bytes, context: str) -> bytes:
        nonce = os.urandom(12)
        return nonce + self._keys[0].encrypt(nonce, data, context.encode())

    def decrypt(self, data: bytes, context: str) -> bytes:
        for key in self._keys:
            with suppress(InvalidTag, ValueError, TypeError):
                return key.decrypt(data[:12], data[12:], context.encode())
        raise PartFailedError(
            PART,
            "stored data does not decrypt. Check that every gateway has the same workspace key, "
            "then run `ragward audit verify`.",
        )


def new_user_key() -> bytes:
    return os.urandom(_KEY_BYTES)


class Vault:
    def __init__(self, keyring: Keyring) -> None:
        self._sealing_key = keyring.derive("audit seal")
        self.wrapper = Cipher(keyring.derive("audit key wrapping"))

    def seal(self, record_hash: str) -> str:
        """Anyone can recompute a hash. A seal takes the workspace key, which is not in the database."""
        return hmac.digest(self._sealing_key, record_hash.encode(), "sha256")[:16].hex()

    def erasure_seal(self, record_hash: str) -> str:
        return self.seal(f"erased {record_hash}")

    def ciphers(self, connection: Connection, owners: Collection[str]) -> dict[str, Cipher]:
        """The keys that exist. They are never cached, since another process may destroy one."""
        rows = connection.execute(_KEYS_OF, {"owners": list(owners)}) if owners else ()
        return {owner: Cipher(self.wrapper.decrypt(wrapped, owner)) for owner, wrapped in rows}

    def ciphers_for_writing(self, connection: Connection, owners: Collection[str]) -> dict[str, Cipher]:
        """As `ciphers`, creating those that are missing. The caller holds the log's lock."""
        ciphers = self.ciphers(connection, owners)
        for owner in set(owners) - ciphers.keys():
            key = new_user_key()
            connection.execute(
                user_keys.insert(), {"owner": owner, "wrapped": self.wrapper.encrypt(key, owner)}
            )
            ciphers[owner] = Cipher(key)
        return ciphers
