"""For orchestrators and Prometheus. These need no token and tell nothing about documents or users."""

import asyncio

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from ragward.common.errors import PartFailedError
from ragward.gateway.http.caller import Gateway
from ragward.gateway.workspace import Workspace
from ragward.stores.room import require_room

router = APIRouter(tags=["operations"])


@router.get("/healthz")
async def alive() -> dict[str, str]:
    return {"status": "ok"}


@router.get("/readyz")
async def ready(workspace: Gateway) -> dict[str, str]:
    """200 once a query would work. LLMs are not probed: an outage there is the same for every gateway."""
    await serving(workspace)
    await asyncio.to_thread(_check_index, workspace)
    return {"status": "ready"}


@router.get("/servingz")
async def serving(workspace: Gateway) -> dict[str, str]:
    """As `/readyz`, without the index. Route by this, so that revocations arrive while that is down."""
    await asyncio.to_thread(_check_catalog, workspace)  # not behind the requests' queue
    await workspace.authenticator.check()
    return {"status": "serving"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(workspace: Gateway) -> Response:
    return Response(generate_latest(workspace.metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


def _check_catalog(workspace: Workspace) -> None:
    workspace.snapshots.current()
    require_room(workspace.database)


def _check_index(workspace: Workspace) -> None:
    version = workspace.indexer.live()
    workspace.indexer.embedder(version)
    index = workspace.indexer.searchable(version)
    if index.is_damaged():
        raise PartFailedError("index", "its files are damaged. It is being refilled.")
    index.count()
