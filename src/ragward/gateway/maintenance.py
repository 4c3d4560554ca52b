"""What a gateway does before it serves, and in the background while it does."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from functools import partial

from ragward.audit.changes import recording
from ragward.audit.events import new_request_id
from ragward.common.errors import PartFailedError, RagwardError, failing_as
from ragward.common.workers import in_background
from ragward.compliance.review.webhook import announce
from ragward.gateway.workspace import Workspace
from ragward.guards.pii.placeholders import PlaceholderMap
from ragward.stores.versions import IndexVersion

logger = logging.getLogger(__name__)

_SAMPLE = "Please ask Maria Lopez at maria.lopez@example.org."
_INTERVAL_SECONDS = 1
_LONGEST_PAUSE_SECONDS = 5
_ROUNDS_BETWEEN_AUDITS = 60


def rescan(workspace: Workspace, actor: str) -> int:
    """Stored spans must come from today's detector before anything is served."""
    return workspace.ingestor.rescan(recording(workspace.audit, actor, new_request_id()))


def prepare_index(workspace: Workspace) -> None:
    """Before one command's request, since there may be no gateway to do it in the background."""
    try:
        workspace.renewal.run()
    except PartFailedError as error:
        logger.warning("An outdated index is not replaced yet: %s", error)
    workspace.indexer.heal()


def prepare_to_serve(workspace: Workspace) -> None:
    """A small index that is outdated is replaced now, and a large one while it serves."""
    if workspace.renewal.is_quick():
        workspace.renewal.replace_live()
    workspace.indexer.heal()


def warm_up(workspace: Workspace) -> None:
    """Load every model, so that a fault shows at start-up and the first request is as quick as any."""
    [marked] = workspace.detector.mark([_SAMPLE])
    if {span.type for span in marked.spans} != {"PERSON", "EMAIL_ADDRESS"}:
        raise PartFailedError("PII detection", "it misses a known sample. Check [models] and [pii].")
    PlaceholderMap().mask_typed(marked)
    workspace.languages.detect(marked)
    workspace.intents.classify(_SAMPLE)
    workspace.checker.check("Who?", [_SAMPLE], "Maria is the one to write to.")
    workspace.models.reranker.score("Who?", [_SAMPLE])
    workspace.models.reader.spans("Who?", [_SAMPLE])
    for version in _serving(workspace):
        workspace.indexer.embedder(version)


def maintenance(workspace: Workspace) -> AbstractContextManager[None]:
    """While entered, keeps the serving indexes in step with the catalog and announces new reviews."""
    tasks: dict[str, Callable[[bool], None]] = {
        "index maintenance": partial(_maintain_index, workspace),
        "index upgrade": lambda thorough: workspace.renewal.run() if thorough else None,
    }
    if url := workspace.settings.review.webhook_url:
        tasks["review webhook"] = lambda _: announce(
            workspace.database, url, workspace.settings.server.public_url
        )
    return in_background(*(partial(_repeat, name, task) for name, task in tasks.items()))


def _repeat(name: str, task: Callable[[bool], None], stopping: threading.Event) -> None:
    """A task is told to be thorough now and then, and after a failure."""
    rounds, failures = 0, 0
    while not stopping.wait(min(_INTERVAL_SECONDS + failures, _LONGEST_PAUSE_SECONDS)):
        try:
            with failing_as(name):
                task(failures > 0 or rounds % _ROUNDS_BETWEEN_AUDITS == 0)
            rounds, failures = rounds + 1, 0
        except RagwardError as error:
            if not failures:
                logger.warning("%s It will be tried again.", error)
            failures += 1


def _maintain_index(workspace: Workspace, thorough: bool) -> None:
    indexer = workspace.indexer
    workspace.metrics.backlog.set(indexer.backlog(indexer.live()))
    if thorough:
        indexer.release_pruned()
    for version in _serving(workspace):
        if thorough or indexer.empty_if_lost(version):
            indexer.heal(version)
        elif indexer.catch_up(version) or version.number in indexer.unoptimized:
            indexer.optimize(version)


def _serving(workspace: Workspace) -> Iterator[IndexVersion]:
    yield workspace.indexer.live()
    if (experiment := workspace.settings.experiment) and experiment.index_version:
        yield workspace.indexer.version(experiment.index_version)
