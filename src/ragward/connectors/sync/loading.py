"""The steps that load listed items' content, and remove what is gone."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

from sqlalchemy import Connection

from ragward.common.digest import digest
from ragward.common.errors import ConflictError, InvalidInputError, TooLargeError
from ragward.connectors.file_tree import FileTreeConnector
from ragward.connectors.sync.permissions import CLOSED
from ragward.connectors.sync.source import SourceJob, Step, cause_of, failing_alone, item_of
from ragward.ingestion import readers
from ragward.ingestion.batching import ahead, draft_batches
from ragward.ingestion.drafts import Draft, Outcome, check_document_id
from ragward.ingestion.fingerprints import Fingerprint, KnownFile, Renames, known_files
from ragward.ingestion.labelling import Labeller
from ragward.ingestion.readers.file import NothingToReadError
from ragward.ingestion.readers.outline import tidy
from ragward.ingestion.sync import file_drafts, reading_recipe
from ragward.ingestion.workers import Parsers
from ragward.policies.access import Access
from ragward.stores.database import batches
from ragward.stores.documents import Change, Origin
from ragward.stores.source_items import StoredItem, item_key
from ragward.stores.source_runs import Problem

_BATCH = 256  # items
_ATTEMPTS = 3
_LIMITS = {"max_file_mb", "max_characters", "parse_seconds", "parse_memory_mb"}


class _RefusedError(InvalidInputError):
    """The same edition would fail again, so it is not fetched again."""


class _OvertakenError(ConflictError):
    """A listing has changed an item since it was read."""


@dataclass
class _Batch:
    items: dict[str, StoredItem]  # as they were when their content was read
    known: dict[str, KnownFile]
    read: dict[str, set[str]] = field(default_factory=dict)  # the ids of each parsed item's documents
    loaded: set[str] = field(default_factory=set)
    refused: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)


@dataclass
class Loader:
    job: SourceJob
    labeller: Labeller
    parsers: Parsers
    revive: bool = False
    _done: int = 0
    _total: int = 0

    def __post_init__(self) -> None:
        settings = self.job.context.ingestion
        self._recipe = reading_recipe(settings, self.labeller)
        self._refusal = digest(self._recipe, settings.model_dump(include=_LIMITS))

    def run(self, after_batch: Callable[[], object]) -> None:
        """Removal comes last, so that a renamed file's scan and vectors are used again."""
        items, recipes = self.job.items, [self._recipe, self._refusal]
        gone = items.gone()
        if items.has_unread():  # one of them may be the new name of one that is gone
            gone = []
        self._total = items.count_to_load(recipes)
        due, done, indexed = (key for page in items.to_load(recipes) for key in page), 0, 0
        for count in self.job.spread(self.job, Step("load", _BATCH, self.load, self.revive), due):
            self._done = done = done + count
            self.job.progress(done, self._total)
            if done - indexed >= _BATCH:
                after_batch()
                indexed = done
        if done > indexed:
            after_batch()
        for keys in batches(gone):
            self.remove(keys)

    def load(self, keys: Sequence[str]) -> None:
        job, items = self.job, self._unloaded(keys)
        batch = _Batch(items, known_files(job.documents.at(job.name, [it.id for it in items.values()])))
        for drafts in draft_batches(self._drafts(batch)):
            self._put(batch, drafts)
        for key in batch.loaded & batch.read.keys():
            self._remove_dropped_records(batch, key)
        # A slow worker has no word on a file that has changed or gone since.
        now = job.items.find(items)
        paths = {
            it.id for key, it in now.items() if it.state == "listed" and it.edition == items[key].edition
        }
        failures = [it for it in batch.problems if it.kind == "content" and it.path in paths]
        job.runs.note(job.name, "content", paths, failures)
        renewed = {items[key].id for key in batch.loaded & batch.read.keys()} & paths
        warnings = [it for it in batch.problems if it.kind == "warning" and it.path in renewed]
        job.runs.note(job.name, "warning", renewed, warnings)
        job.items.mark_loaded({key: items[key].edition for key in batch.loaded}, self._recipe)
        job.items.mark_loaded({key: items[key].edition for key in batch.refused}, self._refusal)

    def give_up(self, keys: Sequence[str], reason: str) -> None:
        """These items fail as a file that cannot be parsed does."""
        job, items = self.job, self._unloaded(keys)
        problems = [Problem("content", it.id, job.prefix + it.id, reason) for it in items.values()]
        job.runs.note(job.name, "content", [], problems)
        job.items.mark_loaded({key: it.edition for key, it in items.items()}, self._refusal)

    def remove(self, keys: Sequence[str]) -> None:
        job = self.job
        gone = {key: it for key, it in job.items.find(keys).items() if it.state == "gone"}
        paths = [it.id for it in gone.values()]

        def forget_items(connection: Connection, changes: Sequence[Change]) -> None:
            now = job.items.find(gone, connection)
            if any(it.state != "gone" for it in now.values()):
                raise _OvertakenError
            job.items.delete(connection, gone)
            job.on_change(connection, changes)

        for kind in ("permissions", "content"):
            job.runs.note(job.name, kind, paths, [])
        try:
            job.tally.add(
                job.ingestor.remove([it.id for it in job.documents.at(job.name, paths)], forget_items)
            )
        except _OvertakenError:
            self.remove(keys)  # without the one that came back

    @cached_property
    def _renames(self) -> Renames:
        job = self.job
        return Renames.among(known_files(job.documents.at(job.name, job.items.gone_and_amended())))

    def _unloaded(self, keys: Sequence[str]) -> dict[str, StoredItem]:
        """Another worker may have had the same batch."""
        pages = self.job.items.to_load([self._recipe, self._refusal], among=keys)
        found = self.job.items.find(key for page in pages for key in page)
        return {key: it for key, it in found.items() if it.is_loadable}

    def _drafts(self, batch: _Batch) -> Iterator[Draft]:
        job, due = self.job, []
        for item in batch.items.values():
            earlier = batch.known[item.id].fingerprint() if item.id in batch.known else None
            if earlier and (earlier.recipe, earlier.stamp) == (self._recipe, item.edition):
                batch.loaded.add(item.key)  # by a run that was killed before it could say so
            else:
                due.append(item)
        for item, result in ahead(self._read, due, job.settings.connections):
            job.go_on()
            job.progress(self._done, self._total)
            self._done += 1
            try:
                drafts = result.result()
            except InvalidInputError as error:
                if isinstance(error, NothingToReadError) and item.id not in batch.known:
                    job.tally.skipped[job.prefix + item.id] = str(error)
                    batch.refused.add(item.key)
                    continue
                kept = " Its previous revision stays." if item.id in batch.known else ""
                batch.problems.append(
                    Problem("content", item.id, job.prefix + item.id, cause_of(error) + kept)
                )
                if isinstance(error, _RefusedError | TooLargeError | NothingToReadError):
                    batch.refused.add(item.key)
                continue
            batch.loaded.add(item.key)
            batch.read[item.key] = {draft.id for draft in drafts}
            batch.problems += [
                Problem("warning", item.id, it.id, warning)
                for it in drafts
                for warning in it.content.warnings
            ]
            yield from drafts if item.id in batch.known else self._renames.follow(job.prefix, drafts)

    def _read(self, stored: StoredItem) -> list[Draft]:
        job, item = self.job, item_of(stored)
        readers.check_programs(item.name or "", job.context.ingestion)
        check_document_id(job.prefix + item.id)
        readers.check_size(item.size, job.context.ingestion)
        with failing_alone():
            data = job.connector.open(item)
        try:
            contents = self.parsers.read(data, item.name or "")
        except NothingToReadError:
            raise
        except InvalidInputError as error:
            raise _RefusedError(str(error)) from None
        if item.title and len(contents) == 1:
            # The file's own title may be a banner, which still counts.
            only = contents[0]
            contents = [replace(only, title=tidy(item.title), margins=(*only.margins, only.title))]
        content_hash = hashlib.sha256(data).hexdigest()[:32]
        fingerprint = Fingerprint(self._recipe, stored.edition or "", content_hash, str(len(contents)))
        origin = Origin(job.name, item.id, str(fingerprint))
        drafts = file_drafts(self.labeller, job.prefix, origin, contents, Access(), item.url, item.modified)
        address = job.connector.root if isinstance(job.connector, FileTreeConnector) else None
        return [replace(draft, address=address) for draft in drafts]

    def _put(self, batch: _Batch, drafts: list[Draft]) -> None:
        """With the permissions of the moment of the commit, however long reading and embedding took."""
        job, keys = self.job, {draft.id: item_key(draft.origin.path) for draft in drafts if draft.origin}
        for _ in range(_ATTEMPTS):
            now = job.items.find(set(keys.values()))
            now = {
                key: it
                for key, it in now.items()
                if it.is_loadable and it.edition == batch.items[key].edition
            }
            try:
                ready = self._with_permissions(
                    [(it, now[keys[it.id]]) for it in drafts if keys[it.id] in now]
                )
                outcomes = job.ingestor.put(ready, partial(self._record_if_current, now), revive=self.revive)
            except _OvertakenError:
                continue
            batch.loaded -= {*keys.values()} - now.keys()
            self._note_outcomes(batch, keys, outcomes)
            return
        batch.loaded -= {*keys.values()}  # for the next run

    def _with_permissions(self, pairs: list[tuple[Draft, StoredItem]]) -> list[Draft]:
        gates = self.job.permissions.gates({key for _, item in pairs for key in item.gate_keys})
        return [
            replace(
                draft,
                access=Access.model_construct(**item.stated or {}),
                gates=[gates.get(key, CLOSED) for key in item.gate_keys],
            )
            for draft, item in pairs
        ]

    def _record_if_current(
        self, expected: Mapping[str, StoredItem], connection: Connection, changes: Sequence[Change]
    ) -> None:
        now = self.job.items.find(expected, connection)
        if any(key not in now or _standing(now[key]) != _standing(it) for key, it in expected.items()):
            raise _OvertakenError
        self.job.on_change(connection, changes)

    def _note_outcomes(self, batch: _Batch, keys: Mapping[str, str], outcomes: list[Outcome]) -> None:
        self.job.tally.add(it for it in outcomes if it.status != "failed")
        for outcome in (it for it in outcomes if it.status == "failed"):
            batch.loaded.discard(key := keys[outcome.id])
            batch.problems.append(Problem("content", batch.items[key].id, outcome.id, outcome.reason or ""))

    def _remove_dropped_records(self, batch: _Batch, key: str) -> None:
        job, known = self.job, batch.known.get(batch.items[key].id)
        for ids in batches({*(known.ids if known else ())} - batch.read[key]):
            try:
                hook = partial(self._record_if_current, {key: batch.items[key]})
                job.tally.add(job.ingestor.remove(ids, hook))
            except _OvertakenError:
                batch.loaded.discard(key)


def _standing(item: StoredItem) -> tuple[object, ...]:
    return item.is_loadable, item.edition, item.gates, item.stated
