"""What routes take from the request besides the caller."""

from typing import Annotated

from fastapi import Depends, Request

from ragward.gateway.workspace import Workspace


async def _workspace(request: Request) -> Workspace:
    workspace: Workspace = request.app.state.workspace
    return workspace


async def _request_id(request: Request) -> str:
    request_id: str = request.state.request_id
    return request_id


Gateway = Annotated[Workspace, Depends(_workspace)]
RequestId = Annotated[str, Depends(_request_id)]
