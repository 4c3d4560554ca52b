"""Ingestion over HTTP: one file, or a batch of records."""

from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Request
from pydantic import Field

from ragward.common.errors import InvalidInputError
from ragward.common.strict import StrictModel, validate
from ragward.gateway.http.caller import Caller, Gateway, RequestId
from ragward.gateway.http.documents import no_repeated_keys
from ragward.gateway.loading import labeller_of, record_draft
from ragward.ingestion.drafts import check_document_id
from ragward.ingestion.report import IngestionReport
from ragward.ingestion.workers import Parsers
from ragward.policies.access import Access

MAX_BATCH = 100

router = APIRouter(tags=["documents"])


class Batch(StrictModel):
    documents: list[dict[str, Any]] = Field(
        min_length=1,
        max_length=MAX_BATCH,
        description="Each is `id` plus the body of PUT /v1/documents/{id}.",
    )


class FileAccess(StrictModel):
    """A key that is left out stays as it was. A new document without them is quarantined."""

    collection: str | None = None
    sensitivity: str | None = None
    tags: list[str] | None = Field(None, description="Each is `key=value`.")
    readers: list[str] | None = None
    denied: list[str] | None = None

    def access(self) -> Access:
        tags = self.tags and {key: value for key, _, value in (tag.partition("=") for tag in self.tags)}
        if len(tags or ()) < len(self.tags or ()):
            raise InvalidInputError("The query: a tag is given twice. Keep one.")
        return validate(Access, self.model_dump() | {"tags": tags}, "The query")


@router.post(
    "/v1/documents",
    summary="Store a batch of documents; a bad one fails alone",
    dependencies=[Depends(no_repeated_keys)],
)
async def put_batch(
    batch: Batch, caller: Caller, workspace: Gateway, request_id: RequestId
) -> IngestionReport:
    def store() -> IngestionReport:
        workspace.enforcement.publisher(caller)  # before the records are validated
        report, drafts = IngestionReport(), []
        for place, fields in enumerate(batch.documents):
            where = f"documents[{place}]"
            try:
                drafts.append(record_draft(fields, where))
            except InvalidInputError as error:
                report.fail(where, str(error).removeprefix(f"{where}: "))
        return report.add(workspace.document_service.put(caller, drafts, request_id))

    return await workspace.workers.run(store)


@router.put(
    "/v1/files/{name:path}",
    summary="Store a file as the document `name`, whose suffix gives the format",
    openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": {}}}},
)
async def put_file(
    name: str,
    query: Annotated[FileAccess, Query()],
    request: Request,
    caller: Caller,
    workspace: Gateway,
    request_id: RequestId,
) -> IngestionReport:
    settings, access = workspace.settings.ingestion, query.access()
    check_document_id(name)
    # Before the body is taken, so that only those who may ingest can make the gateway parse.
    await workspace.workers.run(workspace.enforcement.publisher, caller)
    request.state.body.expect_file(settings.max_file_mb * 2**20)
    data = await request.body()

    def store() -> IngestionReport:
        with Parsers(settings) as parsers:
            contents = parsers.read(data, name)
        if contents[0].part is not None:
            # A later upload could not tell which of the earlier one's records are gone.
            raise InvalidInputError("This file holds records. Send them to POST /v1/documents.")
        draft = labeller_of(workspace).draft(name, contents[0], access)
        [outcome] = workspace.document_service.put(caller, [draft], request_id)
        if outcome.status == "failed":
            raise InvalidInputError(str(outcome.reason))
        return IngestionReport().add([outcome])

    return await workspace.workers.run(store)
