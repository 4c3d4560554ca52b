"""Wires the evaluators to a workspace."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from ragward.audit.events import new_request_id
from ragward.audit.request import RequestAudit
from ragward.evaluators.lifecycle import Releases
from ragward.evaluators.reviewed import Reviewed
from ragward.evaluators.runner import EvaluationRunner
from ragward.gateway.maintenance import rescan
from ragward.gateway.workspace import Workspace


def releases_of(workspace: Workspace, actor: str, note: Callable[[str], None] = lambda _: None) -> Releases:
    experiment, drain_seconds = workspace.settings.experiment, workspace.settings.server.drain_seconds
    on_trial = experiment.index_version if experiment else None
    return Releases(
        workspace.indexer, workspace.audit, workspace.index_request, on_trial, drain_seconds, actor, note
    )


def reviewed_of(workspace: Workspace, actor: str) -> Reviewed:
    return Reviewed(workspace.enforcement.for_evaluation(), workspace.audit, actor, workspace.languages)


@contextmanager
def open_runner(workspace: Workspace, actor: str) -> Iterator[EvaluationRunner]:
    rescan(workspace, actor)
    records = workspace.audit, workspace.metrics, workspace.tracer
    with asyncio.Runner() as runner:
        try:
            yield EvaluationRunner(
                workspace.settings.evaluation,
                replace(workspace.pipeline, enforcement=workspace.enforcement.for_evaluation()),
                workspace.usual_arm,
                workspace.indexer,
                workspace.documents,
                workspace.models,
                lambda principal: RequestAudit(*records, "evaluation", principal, new_request_id(), actor),
                runner,
            )
        finally:
            runner.run(workspace.disconnect())
