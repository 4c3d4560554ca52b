"""Storing, reading, relabelling and deleting one document. An id may hold slashes."""

import json
from contextlib import suppress
from functools import partial

from fastapi import APIRouter, Depends, Request
from fastapi.routing import APIRoute
from pydantic import BaseModel
from starlette.routing import Match
from starlette.types import Scope

from ragward.common.errors import InvalidInputError
from ragward.common.files import unique_keys
from ragward.common.replies import DocumentView
from ragward.gateway.document_service import DocumentBody
from ragward.gateway.http.caller import Caller, Gateway, RequestId
from ragward.ingestion.drafts import Outcome
from ragward.policies.access import Access


class _Route(APIRoute):
    """`a/access` is the access of the document `a`, while `a%2Faccess` is a document."""

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        if self.path.endswith("/access") and not scope["raw_path"].endswith(b"/access"):
            return Match.NONE, {}
        return super().matches(scope)


async def no_repeated_keys(request: Request, _: Caller, workspace: Gateway) -> None:
    """FastAPI would keep the last of two `denied` lists, and so lose the first."""
    body, hook = await request.body(), partial(unique_keys, "The body")
    with suppress(ValueError, RecursionError):  # FastAPI refuses a body that is not JSON
        await workspace.workers.run(json.loads, body, object_pairs_hook=hook)


router = APIRouter(prefix="/v1/documents", tags=["documents"], route_class=_Route)


class AccessView(BaseModel):
    id: str
    collection: str | None = None
    sensitivity: str | None = None
    tags: dict[str, str] = {}
    readers: list[str]
    denied: list[str]
    quarantine: str | None


@router.put("/{id:path}/access", dependencies=[Depends(no_repeated_keys)])
async def change_access(
    id: str, body: Access, caller: Caller, workspace: Gateway, request_id: RequestId
) -> AccessView:
    """An omitted key is unchanged. The change binds the next request, and no later ingestion undoes it."""
    document = await workspace.workers.run(workspace.document_service.amend, caller, id, body, request_id)
    return AccessView(
        id=document.id,
        readers=sorted(document.acl.readers),
        denied=sorted(document.acl.denied),
        quarantine=document.quarantine,
        **(document.label.to_json() if document.label else {}),
    )


@router.put("/{id:path}", dependencies=[Depends(no_repeated_keys)])
async def put_document(
    id: str, body: DocumentBody, caller: Caller, workspace: Gateway, request_id: RequestId
) -> Outcome:
    """Searchable on return."""
    await workspace.workers.run(workspace.enforcement.publisher, caller)  # before the text is parsed
    [outcome] = await workspace.workers.run(
        lambda: workspace.document_service.put(caller, [body.draft(id)], request_id)
    )
    if outcome.status == "failed":
        raise InvalidInputError(f"The document was not stored: {outcome.reason}")
    return outcome


@router.get("/{id:path}")
async def get_document(id: str, caller: Caller, workspace: Gateway, request_id: RequestId) -> DocumentView:
    """A hidden document and a missing one give the same 404."""
    return await workspace.lookups.document(id, workspace.request_audit("read", caller, request_id))


@router.delete("/{id:path}", status_code=204)
async def delete_document(id: str, caller: Caller, workspace: Gateway, request_id: RequestId) -> None:
    """Sync does not bring a deleted document back; a PUT does."""
    await workspace.workers.run(workspace.document_service.delete, caller, id, request_id)
