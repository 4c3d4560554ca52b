"""Bringing the log under another workspace key. No record changes, so every hash and checkpoint holds."""

from sqlalchemy import Connection, bindparam, select, update

from ragward.audit.tables import records, user_keys
from ragward.audit.vault import Vault, new_user_key
from ragward.common.errors import PartFailedError

_WINDOW = select(records.c.seq, records.c.hash, records.c.seal, records.c.erased).order_by("seq").limit(2000)
_RESEAL = update(records).filter_by(seq=bindparam("number"))


def reseal(connection: Connection, old: Vault, new: Vault) -> int:
    """Only a seal that holds is replaced, so a forgery stays one. Returns how many did not hold."""
    damaged, after = 0, -(2**63)
    while rows := connection.execute(_WINDOW.where(records.c.seq > after)).all():
        changes = []
        for seq, stored_hash, seal, erased in rows:
            digest = str(stored_hash)
            sealed, vouched = seal == old.seal(digest), erased and erased == old.erasure_seal(digest)
            damaged += (not sealed) + bool(erased and not vouched)
            changes.append(
                {
                    "number": seq,
                    "seal": new.seal(digest) if sealed else seal,
                    "erased": new.erasure_seal(digest) if vouched else erased,
                }
            )
        connection.execute(_RESEAL, changes)
        after = rows[-1].seq
    return damaged


def rewrap_user_keys(connection: Connection, old: Vault, new: Vault) -> int:
    """Each user also gets a key for later text, since an old backup gives away the present one.

    Earlier text keeps its key, as the chain fixes its ciphertext. Returns how many keys did not open.
    """
    damaged = 0
    for owner, wrapped in connection.execute(select(user_keys)).all():
        try:
            keys = new_user_key() + old.wrapper.decrypt(wrapped, owner)
        except PartFailedError:
            damaged += 1
        else:
            rewrapped = new.wrapper.encrypt(keys, owner)
            connection.execute(update(user_keys).filter_by(owner=owner).values(wrapped=rewrapped))
    return damaged
