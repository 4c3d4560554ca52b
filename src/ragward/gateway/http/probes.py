"""For orchestrators and Prometheus. These need no token and tell nothing about documents or users."""

import asyncio

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ragward.gateway.http.context import Gateway
from ragward.gateway.workspace import Workspace

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def ready(workspace: Gateway) -> dict[str, str]:
    """200 once a query would work. LLMs are not probed: an outage there is the same for every gateway."""
    await asyncio.to_thread(_check_stores, workspace)  # not behind the requests' queue
    await workspace.authenticator.check()
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(workspace: Gateway) -> Response:
    return Response(generate_latest(workspace.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _check_stores(workspace: Workspace) -> None:
    version = workspace.indexer.version(workspace.snapshots.current().live_index)
    workspace.indexer.embedder(version)
    workspace.indexer.index(version).count()
