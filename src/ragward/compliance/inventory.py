"""The catalog as an auditor may know it: ids, labels and ACLs within scope, and never any text."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from ragward.common.errors import InvalidInputError
from ragward.enforcement.auditor import Auditor
from ragward.stores.database import Database, batches
from ragward.stores.documents import DocumentRecord, Documents

MAX_LISTED = 500
_UNSPACED_SCRIPTS = "\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af"
_LETTER = rf"[^\W_{_UNSPACED_SCRIPTS}]"


@dataclass(frozen=True)
class InventoryEntry:
    document: DocumentRecord
    label_keys: frozenset[str]  # of its nodes that are in scope
    whole: bool  # whether all its nodes are

    def to_json(self) -> dict[str, Any]:
        document = self.document
        label = document.label and document.label.to_json()
        return {
            "id": document.id,
            "revision": document.revision,
            "label": label,
            "quarantine": document.quarantine,
        }


def listing(rows: Iterable[dict[str, Any]]) -> dict[str, Any]:
    """The first rows, and how many there are in all."""
    listed, total = [], 0
    for total, row in enumerate(rows, start=1):
        if total <= MAX_LISTED:
            listed.append(row)
    return {"total": total, "documents": listed}


class DocumentInventory:
    def __init__(self, database: Database, auditor: Auditor) -> None:
        self._database = database
        self._documents = Documents(database)
        self._auditor = auditor

    def get(self, document_id: str) -> InventoryEntry | None:
        return next(self._within_scope(self._documents.find([document_id]).values()), None)

    def all(self) -> Iterator[InventoryEntry]:
        return self._within_scope(self._documents.all())

    def named_like(self, part: str) -> Iterator[InventoryEntry]:
        wanted = _folded(part)
        return self._within_scope(
            document for document in self._documents.all() if wanted in _folded(document.id)
        )

    def quarantined(self) -> Iterator[InventoryEntry]:
        return self._within_scope(self._documents.quarantined())

    def suspicious(self) -> Iterator[InventoryEntry]:
        return (entry for entry in self._within_scope(self._documents.suspicious()) if entry.whole)

    def mentioning(self, person: str) -> Iterator[dict[str, Any]]:
        pattern = _name_pattern(person)
        for entry in (entry for entry in self.all() if entry.whole):
            texts = self._auditor.subject_texts(self._database, entry.document, entry.label_keys)
            if count := sum(len(pattern.findall(_folded(text))) for text in [entry.document.id, *texts]):
                yield entry.to_json() | {"mentions": count}

    def _within_scope(self, documents: Iterable[DocumentRecord]) -> Iterator[InventoryEntry]:
        scope = self._auditor.label_keys
        for batch in batches(documents):
            keys = self._documents.label_keys(document.key for document in batch)
            for document in batch:
                used = frozenset(keys[document.key])
                if scope is None:
                    yield InventoryEntry(document, used, whole=True)
                elif used & scope:
                    yield InventoryEntry(document, used & scope, whole=used <= scope)


def _folded(text: str) -> str:
    plain = (
        text if text.isascii() else re.sub("[\u0300-\u036f\u00ad]", "", unicodedata.normalize("NFKD", text))
    )
    return unicodedata.normalize("NFC", plain).casefold()


def _name_pattern(person: str) -> re.Pattern[str]:
    """`Jane Doe` also finds `jane.doe@…`, `Jane Q. Doe` and `DOE, Jane`."""
    words = re.findall(r"[^\W_]+", _folded(person))
    if len("".join(words)) < 2:
        raise InvalidInputError("Give a name, an email address or a phone number to look for.")
    gap = (
        r"[\W_]{0,12}"
        if all(word.isdigit() for word in words)
        else rf"(?!{_LETTER})[\W_]{{0,12}}(?:\w[\W_]{{1,2}})?"
    )
    orders = {tuple(words), (words[-1], *words[:-1]), (*words[1:], words[0])}
    return re.compile(
        rf"(?<!{_LETTER})(?:{'|'.join(gap.join(order) for order in sorted(orders))})(?!{_LETTER})"
    )
