"""Every change to a document: its content, its access and its deletion.

Each method commits to the catalog, which binds the next request. `Indexer.catch_up` then tells the index.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from sqlalchemy import Connection

from ragward.common.digest import digest
from ragward.common.errors import ConflictError, NotFoundError
from ragward.guards.languages import LanguageGuard
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.spans import MarkedText
from ragward.ingestion import chunking
from ragward.ingestion.admission import access_states, earlier_keys, refusals, tombstone_keys
from ragward.ingestion.batching import ahead, parts_of
from ragward.ingestion.drafts import Draft, Outcome, Status
from ragward.ingestion.fingerprints import outdated
from ragward.ingestion.indexer import Indexer
from ragward.ingestion.marking import mark_contents, unmarked
from ragward.policies.access import Access
from ragward.policies.access_state import AccessState
from ragward.policies.gates import Gate, gate_keys
from ragward.policies.labels import Levels
from ragward.stores.content import Contents, MarkedContent
from ragward.stores.database import Database, batches
from ragward.stores.documents import Change, ChangeHook, DocumentRecord, Documents, find_documents
from ragward.stores.nodes import Chunk
from ragward.stores.snapshots import Snapshots
from ragward.stores.source_runs import note_findings
from ragward.stores.subject_index import terms_of
from ragward.stores.writes import CatalogWrite, Revision, catalog_write

_Step = tuple[DocumentRecord | None, DocumentRecord, Revision | None]  # before, after, and any new content


class Ingestor:
    def __init__(
        self,
        database: Database,
        snapshots: Snapshots,
        indexer: Indexer,
        detector: PiiDetector,
        identifier_level: str,
        held_ids: Collection[str],
    ) -> None:
        self._database = database
        self._documents, self._contents = Documents(database), Contents(database)
        self._snapshots = snapshots
        self._indexer = indexer
        self._detector = detector
        self._identifier_level = identifier_level
        self._held_ids = held_ids

    @property
    def scan_fingerprint(self) -> str:
        languages = sorted(self._indexer.languages.covered)
        return digest(self._detector.fingerprint, self._identifier_level, languages, chunking.VERSION)

    def put(self, drafts: Sequence[Draft], on_change: ChangeHook, *, revive: bool = False) -> list[Outcome]:
        """Store a batch in one transaction. A bad draft fails alone, and its previous revision stays."""
        levels = self._levels()
        stored = self._documents.find(draft.id for draft in drafts)
        with self._database.read() as connection:
            refused = refusals(connection, drafts, stored, levels, revive)
        accepted = [draft for place, draft in enumerate(drafts) if place not in refused]
        revisions = self._prepare(accepted, stored, levels)
        done = self._commit(accepted, revisions, levels, on_change, revive) if accepted else {}
        return [refused.get(place) or done[draft.id] for place, draft in enumerate(drafts)]

    def plan(self, drafts: Sequence[Draft], *, revive: bool = False) -> list[Outcome]:
        """What `put` would report. Nothing is scanned or stored."""
        levels, outcomes = self._levels(), []
        stored = self._documents.find(draft.id for draft in drafts)
        with self._database.read() as connection:
            refused = refusals(connection, drafts, stored, levels, revive)
            accepted = [draft for place, draft in enumerate(drafts) if place not in refused]
            access_state = access_states(connection, accepted, stored, levels)
        for place, draft in enumerate(drafts):
            if place in refused:
                outcomes.append(refused[place])
                continue
            before = stored.get(draft.id)
            after = _revised(draft, access_state[draft.id], before, MarkedText(""), levels, "")
            outcomes.append(_outcome(before, after, draft.content.warnings))
        return outcomes

    def plan_restating(self, document_ids: Sequence[str], access_state: AccessState) -> list[Outcome]:
        """What `restate` would report."""
        levels = self._levels()
        return [
            _outcome(old, _with_access(old, old.access_state.restated(access_state, levels), levels))
            for old in self._documents.find(document_ids).values()
        ]

    def restate(
        self, document_ids: Sequence[str], access_state: AccessState, on_change: ChangeHook
    ) -> list[Outcome]:
        """Take new access from a source whose content is unchanged or cannot be read."""
        levels = self._levels()
        changes = self._change_access(document_ids, lambda old: old.restated(access_state, levels), on_change)
        return [_outcome(change.before, change.after) for change in changes if change.after]

    def regate(
        self, source: str, gates: Mapping[str, Sequence[Gate]], on_change: ChangeHook
    ) -> list[Outcome]:
        """Point a source's stored documents, by id, at other gates. Other ids are passed over."""
        levels, steps = self._levels(), list[_Step]()
        with self._write(levels) as write:
            for old in find_documents(write.connection, gates).values():
                if old.origin and old.origin.source == source:
                    state = replace(old.access_state, gates=gate_keys(source, gates[old.id]) or None)
                    steps.append((old, _with_access(old, state, levels), None))
            changes = _store(write, steps)
            write.permissions.add_gates(
                source, {gate for it in changes if it.after for gate in gates[it.after.id]}
            )
            on_change(write.connection, changes)
        return [_outcome(change.before, change.after) for change in changes if change.after]

    def change_access(
        self,
        document_ids: Sequence[str],
        plan: Callable[[Connection], Callable[[DocumentRecord], AccessState]],
        on_change: ChangeHook,
    ) -> list[Outcome]:
        """`plan` runs under the catalog's lock, so what it reads there still holds at the commit."""
        levels = self._levels()
        with self._write(levels) as write:
            wanted, found = plan(write.connection), find_documents(write.connection, document_ids).values()
            changes = _store(write, [(old, _with_access(old, wanted(old), levels), None) for old in found])
            on_change(write.connection, changes)
        return [_outcome(change.before, change.after) for change in changes if change.after]

    def amend(self, document_id: str, change: Access, on_change: ChangeHook) -> DocumentRecord:
        """Change the given keys of a document's access, in a way that ingesting it again cannot undo."""
        change.label(self._levels())
        changes = self._change_access([document_id], lambda old: old.amended(change), on_change)
        if not changes or changes[0].after is None:
            raise NotFoundError("No such document.")
        return changes[0].after

    def remove(
        self, document_ids: Collection[str], on_change: ChangeHook, *, tombstone: bool = False
    ) -> list[Outcome]:
        """Delete documents. One with a tombstone stays deleted though its source still has it."""
        with self._write(self._levels()) as write:
            found = find_documents(write.connection, document_ids)
            for document in found.values():
                write.keep_if_held(document, self._held_ids)
                write.delete(document, tombstone_keys(document.id, document.origin), tombstone=tombstone)
            for document_id in document_ids if tombstone else ():
                write.withhold(document_id)
            on_change(write.connection, [Change("delete", document, None) for document in found.values()])
        return [Outcome(document_id, "removed") for document_id in found]

    def rescan(self, on_change: ChangeHook, keys: Collection[str] | None = None) -> int:
        """Scan again what an earlier PII detector scanned, and say how many documents that was."""
        count, levels, fingerprint = 0, self._levels(), self.scan_fingerprint
        for stale in batches(self._documents.not_scanned_by(fingerprint, keys), 16):
            present = [(it, unmarked(content)) for it in stale if (content := self._contents.get(it.id))]
            revisions = self._cut(mark_contents(self._detector, [content for _, content in present]))
            self._embed(zip((it.access_state for it, _ in present), revisions, strict=True), levels)
            with self._write(levels) as write:
                now = find_documents(write.connection, [document.id for document in stale])
                steps = list[_Step]()
                for (document, _), revision in zip(present, revisions, strict=True):
                    if (before := now.get(document.id)) and before.revision == document.revision:
                        after = replace(before, title=revision.content.title, detector=fingerprint)
                        steps.append((before, after, revision))
                on_change(write.connection, _store(write, steps))
            count += len(steps)
        return count

    def _prepare(
        self, drafts: list[Draft], stored: dict[str, DocumentRecord], levels: Levels
    ) -> dict[str, Revision]:
        fingerprint, revisions = self.scan_fingerprint, dict[str, Revision]()
        with self._database.read() as connection:
            access_state = access_states(connection, drafts, stored, levels)
        fresh = (draft for draft in drafts if not _is_stored(draft, stored.get(draft.id), fingerprint))
        # A scan is mostly Python, and alone would leave the other cores idle.
        for part, scan in ahead(self._scanned, parts_of(fresh), 2):
            revised = {draft.id: revision for draft, revision in zip(part, scan.result(), strict=True)}
            self._embed([(access_state[name], revision) for name, revision in revised.items()], levels)
            revisions |= revised
        return revisions

    def _scanned(self, drafts: Sequence[Draft]) -> list[Revision]:
        fingerprint, contents = self.scan_fingerprint, {it.content.stored_hash: it.content for it in drafts}
        known = {key: marked for key in contents if (marked := self._contents.like(key, fingerprint))}
        if new := [key for key in contents if key not in known]:
            known |= zip(new, mark_contents(self._detector, [contents[key] for key in new]), strict=True)
        return self._cut([known[draft.content.stored_hash] for draft in drafts])

    def _cut(self, contents: Sequence[MarkedContent]) -> list[Revision]:
        version = self._indexer.live()
        chunker, revisions = self._indexer.chunker(version), []
        for content in contents:
            chunks = chunker.chunks(content)
            warnings = tuple(_notes(chunks, self._indexer.languages))
            terms = terms_of(content.searchable())
            revisions.append(Revision(content, version.recipe.chunking, chunks, warnings, terms))
        return revisions

    def _embed(self, revisions: Iterable[tuple[AccessState, Revision]], levels: Levels) -> None:
        labelled = []
        for access_state, revision in revisions:
            label = None if access_state.quarantine() else access_state.label(levels)
            raised = label and label.raised_to(self._identifier_level, levels)
            labelled += [(chunk, raised if chunk.has_identifiers else label) for chunk in revision.chunks]
        self._indexer.vectors(self._indexer.live(), labelled)

    def _commit(
        self,
        drafts: list[Draft],
        revisions: dict[str, Revision],
        levels: Levels,
        on_change: ChangeHook,
        revive: bool,
    ) -> dict[str, Outcome]:
        outcomes, steps, fingerprint = {}, list[_Step](), self.scan_fingerprint
        gates: dict[str, dict[Gate, None]] = {}  # by source
        with self._write(levels) as write:
            # Read again under the lock: a revocation, a deletion or another source may have landed meanwhile.
            stored = find_documents(write.connection, [draft.id for draft in drafts])
            if revive:
                write.clear_tombstones([key for own in earlier_keys(write.connection, drafts) for key in own])
            refused = refusals(write.connection, drafts, stored, levels, revive)
            access_state = access_states(write.connection, drafts, stored, levels)
            for place, draft in enumerate(drafts):
                if place in refused:
                    outcomes[draft.id] = refused[place]
                    continue
                before, revision = stored.get(draft.id), revisions.get(draft.id)
                if revision and _is_stored(draft, before, fingerprint):  # by another worker
                    revision = None
                if revision:
                    title, detector = revision.content.title, fingerprint
                elif before and before.content_hash == draft.content.stored_hash:
                    title, detector = before.title, before.detector
                else:
                    raise ConflictError("Another writer changed a document meanwhile. Try again.")
                after = _revised(draft, access_state[draft.id], before, title, levels, detector)
                if before and before.content_hash != after.content_hash:
                    write.keep_if_held(before, self._held_ids)
                if draft.origin and draft.gates:
                    gates.setdefault(draft.origin.source, {}).update(dict.fromkeys(draft.gates))
                steps.append((before, after, revision))
                notes = revision.warnings if revision else ()
                outcomes[draft.id] = _outcome(before, after, (*draft.content.warnings, *notes))
            for source, own in gates.items():
                write.permissions.add_gates(source, reversed(own))  # of two with one name, the first stands
            on_change(write.connection, _store(write, steps))
        return outcomes

    def _change_access(
        self, ids: Sequence[str], change: Callable[[AccessState], AccessState], on_change: ChangeHook
    ) -> list[Change]:
        levels = self._levels()
        with self._write(levels) as write:
            found = find_documents(write.connection, ids).values()
            changes = _store(
                write, [(old, _with_access(old, change(old.access_state), levels), None) for old in found]
            )
            on_change(write.connection, changes)
        return changes

    def _levels(self) -> Levels:
        return self._snapshots.current().policy.levels

    def _write(self, levels: Levels) -> AbstractContextManager[CatalogWrite]:
        return catalog_write(self._database, levels, self._identifier_level)


def _is_stored(draft: Draft, old: DocumentRecord | None, fingerprint: str) -> bool:
    return old is not None and (old.content_hash, old.detector) == (draft.content.stored_hash, fingerprint)


def _with_access(document: DocumentRecord, access_state: AccessState, levels: Levels) -> DocumentRecord:
    return replace(
        document,
        access_state=access_state,
        label=access_state.label(levels),
        acl=access_state.acl(),
        quarantine=access_state.quarantine(),
    )


def _revised(
    draft: Draft,
    access_state: AccessState,
    before: DocumentRecord | None,
    title: MarkedText,
    levels: Levels,
    fingerprint: str,
) -> DocumentRecord:
    content_hash = draft.content.stored_hash
    unchanged = before is not None and before.content_hash == content_hash
    number = (before.revision if before else 0) + (not unchanged)
    origin = draft.origin or (before and before.origin and outdated(before.origin))
    access = access_state.label(levels), access_state.acl(), access_state.quarantine()
    return DocumentRecord(
        draft.id, number, title, *access, access_state, origin or None, content_hash, fingerprint
    )


def _store(write: CatalogWrite, steps: Sequence[_Step]) -> list[Change]:
    write.save(*(after for before, after, _ in steps if after != before))
    write.replace_contents([(after, revision) for _, after, revision in steps if revision])
    note_findings(write.connection, "text", ((after, it.warnings) for _, after, it in steps if it))
    amended = (after for before, after, _ in steps if _overruled(after) or (before and _overruled(before)))
    note_findings(write.connection, "access", ((it, _overruled(it)) for it in amended))
    changes = [Change("ingest" if revision else "access", before, after) for before, after, revision in steps]
    write.apply_access(*(it.after for it in changes if it.after and it.has_effect))
    return changes


def _outcome(before: DocumentRecord | None, after: DocumentRecord, warnings: tuple[str, ...] = ()) -> Outcome:
    status: Status = "changed" if before else "added"
    if after.quarantine:
        status = "quarantined"
    elif before and (before.revision, before.effective_access) == (after.revision, after.effective_access):
        status = "unchanged"
    return Outcome(after.id, status, after.quarantine, warnings + _overruled(after))


def _overruled(document: DocumentRecord) -> tuple[str, ...]:
    keys = " and ".join(document.access_state.overruled())
    return (f"a change made through the API still decides its {keys}",) if keys else ()


def _notes(chunks: list[Chunk], languages: LanguageGuard) -> Iterator[str]:
    if any(chunk.suspicious for chunk in chunks):
        yield "part of it reads as instructions to a model, and is never sent to one"
    if warning := languages.warning(chunk.language for chunk in chunks):
        yield f"it has {warning}"
