"""What sync remembers of each file, so that it can tell an unchanged one without parsing it."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, field, replace

from ragward.common.digest import digest
from ragward.policies.access_state import Amendments
from ragward.stores.documents import DocumentRecord, Origin


@dataclass(frozen=True, slots=True)
class Fingerprint:
    recipe: str  # the readers and the settings that made its documents
    stamp: str
    content: str  # a hash of its bytes
    documents: str  # how many it gave

    def __str__(self) -> str:
        return " ".join(astuple(self))

    @classmethod
    def parse(cls, text: str) -> "Fingerprint | None":
        parts = text.split(" ")
        return cls(*parts) if len(parts) == 4 else None


@dataclass(slots=True)
class KnownFile:
    ids: list[str] = field(default_factory=list)
    fingerprints: tuple[str, ...] = ()
    accesses: tuple[str, ...] = ()  # digests of what the source stated
    objections: tuple[str, ...] = ()
    is_quarantined: bool = False
    is_amended: bool = False

    def fingerprint(self) -> Fingerprint | None:
        """None unless every one of the file's documents was stored, which a killed run may not have done."""
        found = Fingerprint.parse(self.fingerprints[0]) if len(self.fingerprints) == 1 else None
        return found if found and found.documents == str(len(self.ids)) else None


def outdated(origin: Origin) -> Origin:
    """So that the next sync reads the file again."""
    found = Fingerprint.parse(origin.fingerprint)
    return replace(origin, fingerprint=str(replace(found, recipe="")) if found else "")


def known_files(documents: Iterable[DocumentRecord]) -> dict[str, KnownFile]:
    known: dict[str, KnownFile] = {}
    for document in documents:
        if document.origin:
            file = known.setdefault(document.origin.path, KnownFile())
            file.ids.append(document.id)
            file.fingerprints = _with(file.fingerprints, document.origin.fingerprint)
            file.accesses = _with(file.accesses, digest(document.access_state.stated.given()))
            if document.access_state.objection:
                file.objections = _with(file.objections, document.access_state.objection)
            file.is_quarantined |= bool(document.quarantine)
            file.is_amended |= document.access_state.amendments != Amendments()
    return known


def _with(values: tuple[str, ...], value: str) -> tuple[str, ...]:
    return values if value in values else (*values, value)
