"""Reading records back. Nothing from the database is believed until its seal holds."""

import json
from typing import Any

from sqlalchemy import Row, select

from ragward.audit.records import Body, sha256
from ragward.audit.tables import records
from ragward.audit.vault import PART, Vault
from ragward.common.errors import PartFailedError

StoredRow = Row[*tuple[Any, ...]]

STORED = select(records.c.seq, records.c.body, records.c.hash, records.c.seal)


def inspect(row: StoredRow, vault: Vault) -> Body | str:
    """The record's body, or what happened to it: `edited`, `forged` or `moved`."""
    if not isinstance(row.body, str) or sha256(row.body) != row.hash:
        return "edited"
    if vault.seal(row.hash) != row.seal:
        return "forged"
    body: Body = json.loads(row.body)
    return body if body["seq"] == row.seq else "moved"


def intact_body(row: StoredRow, vault: Vault) -> Body | None:
    body = inspect(row, vault)
    return None if isinstance(body, str) else body


def damaged(seq: int) -> PartFailedError:
    return PartFailedError(PART, f"record {seq} is damaged or missing. Run `ragward audit verify`.")
