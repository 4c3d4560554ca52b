"""What a declared source has listed, and how far each item has got: listed, permissions read, loaded.

The two jobs of a source meet only here, so either can be killed, repeated or slow.
"""

import json
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from sqlalchemy import (
    ColumnElement,
    Connection,
    Text,
    bindparam,
    cast,
    delete,
    exists,
    func,
    or_,
    select,
    update,
)

from ragward.common.digest import digest
from ragward.common.text import storable
from ragward.policies.access_state import Amendments
from ragward.stores.database import Database, batches
from ragward.stores.tables import CATALOG_LOCK, documents, source_items

# unlisted: it could not be listed. hidden: it lies below such an item.
# removed: the source says so. gone: the same, once a whole listing has had the chance to take that back.
State = Literal["listed", "unlisted", "hidden", "removed", "gone"]

_I = source_items.c
_UNAMENDED = json.dumps(asdict(Amendments()))


def item_key(item_id: str) -> str:
    return digest(storable(item_id))


@dataclass(frozen=True)
class StoredItem:
    key: str
    id: str
    parent: str | None  # its key
    item: dict[str, Any]  # as listed; for one that is unlisted, the cause
    state: State
    edition: str | None  # changes when its documents would. None for a container
    due: str | None  # a ticket while its permissions are to be read. Listing it again replaces that
    gates: str | None  # their keys, with those that it inherits. None until first read
    stated: dict[str, Any] | None  # its label and ACL
    cleared: str | None  # the edition that these permissions were read for. None while it is closed

    @property
    def gate_keys(self) -> frozenset[str]:
        return frozenset((self.gates or "").split())

    @property
    def is_loadable(self) -> bool:
        return self.state == "listed" and self.edition is not None and self.cleared == self.edition


_ITEMS = select(*(_I[field.name] for field in fields(StoredItem)))


@dataclass(frozen=True)
class SourceItems:
    database: Database
    source: str

    def find(self, keys: Iterable[str], connection: Connection | None = None) -> dict[str, StoredItem]:
        queries = [self._own(_ITEMS).where(_I.key.in_(batch)) for batch in batches(keys)]
        results = (connection.execute(it) if connection else self.database.rows(it) for it in queries)
        return {row.key: StoredItem(*row) for rows in results for row in rows}

    def sample(self, count: int) -> list[StoredItem]:
        """Files, at random."""
        query = self._own(_ITEMS).where(_I.state == "listed", _I.edition.is_not(None), _I.gates.is_not(None))
        return [StoredItem(*row) for row in self.database.rows(query.order_by(func.random()).limit(count))]

    def due(self, *, in_order: bool = True) -> Iterator[list[str]]:
        """Keys of items whose permissions are to be read; if `in_order`, none whose parent's are too."""
        above = source_items.alias().c
        waits = select(above.key).where(
            above.source == self.source, above.key == _I.parent, above.due.is_not(None)
        )
        return self._keys(_I.due.is_not(None), *[~waits.exists()] * in_order)

    def make_due(self, keys: Iterable[str]) -> None:
        self._update(keys, due=uuid.uuid4().hex)

    def save_permissions(self, connection: Connection, read: Sequence[StoredItem]) -> set[str]:
        """Gives the keys that were taken. An item that was listed or settled meanwhile has a newer word."""
        now = self.find((it.key for it in read), connection)
        taken = [it for it in read if it.key in now and now[it.key].due == it.due]
        rows = [
            {"of": it.key, "gates": it.gates, "stated": it.stated, "cleared": it.cleared}
            for it in taken
            if it != now[it.key]
        ]
        if rows:
            connection.execute(self._own(update(source_items)).where(_I.key == bindparam("of")), rows)
        if parents := [it.key for it in taken if it.gates != now[it.key].gates]:
            children = self._own(update(source_items)).where(_I.parent.in_(parents))
            connection.execute(children.values(due=uuid.uuid4().hex))
        return {it.key for it in taken}

    def settle(self, items: Iterable[StoredItem]) -> None:
        """Their documents have these permissions now."""
        statement = self._own(update(source_items)).where(
            _I.key == bindparam("of"), _I.due == bindparam("ticket")
        )
        if rows := [{"of": it.key, "ticket": it.due, "due": None} for it in items]:
            with self.database.write(CATALOG_LOCK, durable=False) as connection:
                connection.execute(statement, rows)

    def to_load(self, recipes: Collection[str], among: Collection[str] | None = None) -> Iterator[list[str]]:
        return self._keys(*unloaded(recipes), *([] if among is None else [_I.key.in_(among)]))

    def count_to_load(self, recipes: Collection[str] | None = None) -> int:
        """With no `recipes`, whatever was loaded under any counts as loaded."""
        return int(self.database.scalar(self._own(select(func.count())).where(*unloaded(recipes))))

    def mark_loaded(self, editions: Mapping[str, str | None], recipe: str) -> None:
        """By key. An item that has another edition by now is left alone."""
        same = _I.key == bindparam("of"), _I.edition == bindparam("read")
        if rows := [{"of": key, "read": it, "loaded": it, "recipe": recipe} for key, it in editions.items()]:
            with self.database.write(CATALOG_LOCK) as connection:
                connection.execute(self._own(update(source_items)).where(*same), rows)

    def mark_unloaded(self, keys: Iterable[str] | None = None) -> None:
        loaded = (key for page in self._keys(_I.loaded.is_not(None)) for key in page)
        self._update(loaded if keys is None else keys, loaded=None)

    def gone(self) -> list[str]:
        return [key for page in self._keys(_I.state == "gone") for key in page]

    def gone_and_amended(self) -> set[str]:
        """Ids of those whose documents had their access changed through the API. Each batch asks."""
        stored = documents.c.source == self.source, documents.c.path == _I.id
        amended = ~cast(documents.c.grounds, Text).contains(_UNAMENDED)
        query = self._own(select(_I.id)).where(_I.state == "gone", exists().where(*stored, amended))
        return {row.id for row in self.database.rows(query)}

    def has_unread(self) -> bool:
        """Whether an item has never had its permissions read."""
        unread = self._own(select(_I.key)).where(_I.due.is_not(None), _I.gates.is_(None))
        return self.database.scalar(unread.limit(1)) is not None

    def delete(self, connection: Connection, keys: Collection[str]) -> None:
        connection.execute(self._own(delete(source_items)).where(_I.key.in_(keys)))

    def _keys(self, *conditions: ColumnElement[bool]) -> Iterator[list[str]]:
        for page in self.database.pages(self._own(select(_I.key)).where(*conditions), "key"):
            yield [row.key for row in page]

    def _update(self, keys: Iterable[str], **values: object) -> None:
        for batch in batches(keys):
            with self.database.write(CATALOG_LOCK) as connection:
                connection.execute(self._own(update(source_items)).where(_I.key.in_(batch)).values(values))

    def _own(self, statement: Any) -> Any:
        return statement.where(_I.source == self.source)


def unloaded(recipes: Collection[str] | None) -> list[ColumnElement[bool]]:
    outdated = [_I.loaded.is_distinct_from(_I.edition), *([_I.recipe.not_in(recipes)] if recipes else [])]
    return [_I.state == "listed", _I.cleared == _I.edition, or_(*outdated)]
