"""What a gateway does before it serves, and in the background while it does."""

import logging
import threading

from ragward.common.errors import PartFailedError, RagwardError, failing_as
from ragward.gateway.audit.events import new_request_id
from ragward.gateway.journal import recording
from ragward.gateway.workspace import Workspace
from ragward.inference.pii.placeholders import PlaceholderMap

logger = logging.getLogger(__name__)

_SAMPLE = "Please ask Maria Lopez at maria.lopez@example.org."
_INTERVAL_SECONDS = 1
_ROUNDS_BETWEEN_AUDITS = 60


def rescan(workspace: Workspace, actor: str) -> int:
    """Stored spans must come from today's detector before anything is served."""
    return workspace.ingestor.rescan(recording(workspace.audit, actor, new_request_id()))


def warm_up(workspace: Workspace) -> None:
    """Load every model, so that a fault shows at start-up and the first request is as quick as any."""
    [marked] = workspace.detector.mark([_SAMPLE])
    if {span.type for span in marked.spans} != {"PERSON", "EMAIL_ADDRESS"}:
        raise PartFailedError("PII detection", "it misses a known sample. Check [models] and [pii].")
    PlaceholderMap().mask_typed(marked)
    workspace.intents.classify(_SAMPLE)
    workspace.pipeline.gate.checker.check("Who?", [_SAMPLE], "Maria is the one to write to.")
    workspace.models.reranker.score("Who?", [_SAMPLE])
    workspace.indexer.embedder(workspace.indexer.live())


class Upkeep:
    """While entered, keeps the live index in step with the catalog, through outages and crashes."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="upkeep", daemon=True)

    def __enter__(self) -> "Upkeep":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(10)

    def _run(self) -> None:
        rounds, failing = 0, False
        while not self._stopping.wait(_INTERVAL_SECONDS):
            try:
                with failing_as("index upkeep"):
                    self._round(thorough=failing or rounds % _ROUNDS_BETWEEN_AUDITS == 0)
                rounds, failing = rounds + 1, False
            except RagwardError as error:
                if not failing:
                    logger.warning("The index is behind, and will catch up when it can: %s", error)
                failing = True

    def _round(self, thorough: bool) -> None:
        indexer = self._workspace.indexer
        version = indexer.live()
        self._workspace.metrics.backlog.set(indexer.backlog(version))
        if thorough:
            indexer.heal(version)
        elif indexer.catch_up(version) or version.number in indexer.unoptimized:
            indexer.optimize(version)
