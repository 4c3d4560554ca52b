"""Whether a draft is taken, and with what access, given what became of its document before."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from ragward.common.digest import digest
from ragward.common.errors import InvalidInputError
from ragward.ingestion.drafts import Draft, Outcome, check_document_id
from ragward.ingestion.fingerprints import Fingerprint
from ragward.policies.access import Access
from ragward.policies.access_state import Grounds
from ragward.policies.labels import Levels
from ragward.stores.documents import Document, Origin, find_documents
from ragward.stores.nodes import document_key
from ragward.stores.writes import buried, departed_grounds

_WITHHELD = "it was deleted on purpose. Ingest it with --revive to bring it back"


def refusals(
    connection: Connection, drafts: Sequence[Draft], stored: dict[str, Document], levels: Levels, revive: bool
) -> dict[int, Outcome]:
    """The drafts that are not taken, by their place."""
    # A stored document has no grave, though a deleted copy of its file has.
    keys = [[] if revive or draft.id in stored else grave_keys(draft.id, draft.origin) for draft in drafts]
    dead = buried(connection, [key for own in keys for key in own])
    refused: dict[int, Outcome] = {}
    taken = contested_ids(drafts)
    for place, draft in enumerate(drafts):
        try:
            _check(draft, stored.get(draft.id), levels, repeated=draft.id in taken)
        except InvalidInputError as error:
            refused[place] = Outcome(draft.id, "failed", str(error))
        else:
            taken.add(draft.id)
            if dead.intersection(keys[place]):
                refused[place] = Outcome(draft.id, "withheld", _WITHHELD)
    return refused


def contested_ids(drafts: Iterable[Draft]) -> set[str]:
    """Ids given twice with different access. None of them is taken, since the first might be the wider."""
    first: dict[str, str] = {}
    stated = ((draft.id, digest(draft.access.given())) for draft in drafts)
    return {name for name, access in stated if first.setdefault(name, access) != access}


def grave_keys(document_id: str, origin: Origin | None) -> list[str]:
    """A document that is gone is known by its id and by its file's bytes, so a rename undoes nothing."""
    keys = [document_key(document_id)]
    if origin and (fingerprint := Fingerprint.parse(origin.fingerprint)):
        part = document_id.partition(f"{origin.path}#")[2]
        keys.append(digest(origin.source, fingerprint.content, part))
    return keys


def grounds_of(
    connection: Connection, drafts: Sequence[Draft], stored: dict[str, Document], levels: Levels
) -> dict[str, Grounds]:
    """What each draft states, with the amendments that still hold."""
    keys = {draft.id: grave_keys(draft.id, draft.origin) for draft in drafts}
    departed = departed_grounds(connection, [key for own in keys.values() for key in own])
    renamed = find_documents(connection, [draft.formerly for draft in drafts if draft.formerly])
    found = {}
    for draft in drafts:
        latest = Grounds(draft.access, draft.floor, draft.objection)
        present = stored.get(draft.id)
        if present and not draft.origin:
            latest = _sent_again(present, latest, levels)
        elif same := present or renamed.get(draft.formerly or ""):
            latest = same.grounds.restated(latest, levels)
        elif earlier := next((departed[key] for key in keys[draft.id] if key in departed), None):
            # This may be another document with the old id or bytes, so it inherits no grant.
            limit = Access(readers=[]).overlaid(draft.access)
            latest = earlier.restated(latest, levels).confined(limit, levels)
        found[draft.id] = latest
    return found


def _sent_again(present: Document, sent: Grounds, levels: Levels) -> Grounds:
    """A record is open to no more people than it names, and the next sync of a file cannot undo that."""
    earlier = present.grounds.tightened(sent.stated, levels) if present.origin else present.grounds
    latest = Grounds(earlier.stated.overlaid(sent.stated), sent.floor, sent.objection)
    return earlier.restated(latest, levels).confined(sent.stated, levels)


def _check(draft: Draft, stored: Document | None, levels: Levels, repeated: bool) -> None:
    check_document_id(draft.id)
    Grounds(draft.access, draft.floor).label(levels)
    if repeated:
        raise InvalidInputError("this id is given twice. Keep one.")
    if not any(section.text.strip() for section in draft.content.sections):
        raise InvalidInputError("it has no text.")
    owner = stored and stored.origin and stored.origin.source
    if stored and draft.origin and owner != draft.origin.source:
        forget = ", or --forget that one" if owner else ""
        raise InvalidInputError(
            f"its id is taken by a document from {owner or 'the API'}. "
            f"Rename one of them, give this source a --prefix{forget}."
        )
