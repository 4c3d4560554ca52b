"""Personal data as search terms that match only for a reader who may see it.

An index holds a keyed hash of each term of a value, with the value's entity and its node's label. A question
is given only the hashes of the pairs that its reader may `reveal`, so a withheld value adds to no score and
is counted in no weight of theirs.
"""

import hmac
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from cryptography.hazmat.primitives.keywrap import aes_key_unwrap, aes_key_wrap
from sqlalchemy import Connection, and_, bindparam, delete, except_, insert, select, update

from ragward.common.keys import Keyring
from ragward.policies.vocabulary import IDENTIFIER_ENTITIES
from ragward.stores.current_key import require_current_key
from ragward.stores.database import Database, batches
from ragward.stores.nodes import Chunk
from ragward.stores.tables import CATALOG_LOCK, keyed_terms, nodes, outbox, state
from ragward.stores.terms import index_terms

_WRAPPING = "term key wrapping"

MayReveal = Callable[[str, str], bool]  # takes an entity and a label's key
# For a question's terms, the keyed terms that stand for each.
TermLookup = Callable[[Collection[str]], Mapping[str, Sequence[str]]]

_K = keyed_terms.c
_ASKED = select(_K.hash, _K.entity, _K.label_key).where(
    _K.index_version == bindparam("version"), _K.hash.in_(bindparam("hashes", expanding=True))
)
_LABELS_NOW = select(nodes.c.id).where(nodes.c.document_key == _K.document_key)
_RELABELLED = _ASKED.join(
    outbox, and_(outbox.c.index_version == _K.index_version, outbox.c.document_key == _K.document_key)
).where(_LABELS_NOW.exists(), ~_LABELS_NOW.where(nodes.c.label_key == _K.label_key).exists())
# Until an index learns of a new label, it would match a value under the rights of the old one.
_USABLE = except_(_ASKED, _RELABELLED).order_by("entity", "label_key")


class KeyedTerm(NamedTuple):
    hash: str
    entity: str
    label_key: str


class TermKey:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    def terms_of(self, chunk: Chunk, label_key: str) -> list[KeyedTerm]:
        """Identifiers have none: nobody searches by them."""
        return [
            KeyedTerm(self.hash(term), span.type, label_key)
            for part in (chunk.title, chunk.heading, chunk.body)
            for span in part.spans
            if span.type not in IDENTIFIER_ENTITIES
            for term in index_terms(part.text[span.start : span.end])
        ]

    def indexed(self, term: KeyedTerm) -> str:
        """As an index holds it. No stem begins with an underscore, so it cannot be typed."""
        return "_" + self.hash(" ".join(term))

    def look_up(
        self, database: Database, version: int, may_reveal: MayReveal, terms: Collection[str]
    ) -> dict[str, list[str]]:
        """Any word may be a name, so all are tried. Labels are many, so the catalog lists what exists."""
        asked = {self.hash(term): term for term in terms}
        rows = database.rows(_USABLE, version=version, hashes=list(asked))
        found: dict[str, list[str]] = {}
        for term in map(KeyedTerm._make, rows):
            if may_reveal(term.entity, term.label_key):
                found.setdefault(asked[term.hash], []).append(self.indexed(term))
        return found

    def hash(self, text: str) -> str:
        return hmac.digest(self._secret, text.encode(), "sha256")[:8].hex()


def open_term_key(database: Database, keyring: Keyring) -> TermKey:
    """Random, and only wrapped by the workspace key, so that indexes outlive a change of that."""
    with database.read() as connection:
        wrapped = connection.scalar(select(state.c.term_key))
        require_current_key(connection, keyring)
    if wrapped is None:
        with database.write(CATALOG_LOCK) as connection:
            require_current_key(connection, keyring)
            new = aes_key_wrap(keyring.derive(_WRAPPING), os.urandom(32))
            connection.execute(update(state).where(state.c.term_key.is_(None)).values(term_key=new))
            wrapped = connection.execute(select(state.c.term_key)).scalar_one()
    return TermKey(aes_key_unwrap(keyring.derive(_WRAPPING), wrapped))


def rewrap_term_key(connection: Connection, old: Keyring, new: Keyring) -> None:
    if wrapped := connection.scalar(select(state.c.term_key)):
        secret = aes_key_unwrap(old.derive(_WRAPPING), wrapped)
        connection.execute(update(state).values(term_key=aes_key_wrap(new.derive(_WRAPPING), secret)))


def list_terms(connection: Connection, version: int, by_document: Mapping[str, Iterable[KeyedTerm]]) -> None:
    """Note which keyed terms an index version now holds for these documents."""
    for keys in batches(by_document):
        connection.execute(delete(keyed_terms).where(_K.index_version == version, _K.document_key.in_(keys)))
    if rows := [
        {"index_version": version, "document_key": key, **term._asdict()}
        for key, terms in by_document.items()
        for term in set(terms)
    ]:
        connection.execute(insert(keyed_terms), rows)
