"""A change to a document in the catalog."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from sqlalchemy import Connection

from ragward.stores.documents import DocumentRecord


@dataclass(frozen=True)
class Change:
    kind: Literal["ingest", "access", "delete"]
    before: DocumentRecord | None
    after: DocumentRecord | None

    @property
    def has_effect(self) -> bool:
        if self.kind != "access" or self.before is None or self.after is None:
            return True
        return self.before.effective_access != self.after.effective_access


# Called inside the transaction that makes the changes: it can record them, or raise to undo them.
ChangeHook = Callable[[Connection, Sequence[Change]], None]
