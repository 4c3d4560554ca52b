"""How far each index has got. An index keeps the marker of its last write, and the catalog keeps it too."""

from typing import NamedTuple

from sqlalchemy import Connection, bindparam, insert, select, update

from ragward.stores import outbox
from ragward.stores.tables import index_progress
from ragward.stores.terms import TERMS_VERSION

_P = index_progress.c
_OF_VERSION = select(_P.terms_version, _P.marker, _P.is_filling).where(
    _P.index_version == bindparam("number")
)


class IndexProgress(NamedTuple):
    """The defaults describe an index of 0.1.0."""

    terms_version: int = 1
    marker: int = 0
    is_filling: bool = False  # it has not held every document since it was last empty

    @property
    def has_old_terms(self) -> bool:
        return self.terms_version < TERMS_VERSION


def load_progress(connection: Connection, number: int) -> IndexProgress:
    return IndexProgress(*connection.execute(_OF_VERSION, {"number": number}).first() or ())


def save_progress(connection: Connection, number: int, progress: IndexProgress) -> None:
    row = progress._asdict()
    if not connection.execute(update(index_progress).filter_by(index_version=number), row).rowcount:
        connection.execute(insert(index_progress), {"index_version": number, **row})


def start_filling(connection: Connection, number: int, marker: int = 0) -> None:
    """Owe an empty index every document."""
    outbox.enqueue_all(connection, number)
    is_filling = bool(outbox.backlog(connection, number))
    save_progress(connection, number, IndexProgress(TERMS_VERSION, marker, is_filling))
