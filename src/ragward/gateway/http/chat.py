"""OpenAI's chat routes."""

import json
import re
from collections.abc import AsyncGenerator
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter, Request

from ragward.common.errors import NotFoundError
from ragward.common.language import ENGLISH
from ragward.common.replies import Answer, Sentence, TokenUsage
from ragward.gateway.chat.replies import Completion, Json, footer, numbered_from_one
from ragward.gateway.chat.requests import ANSWER_MODEL, TASK_MODEL, ChatRequest
from ragward.gateway.http import streaming
from ragward.gateway.http.caller import Caller, Gateway, RequestId
from ragward.gateway.workspace import Workspace
from ragward.policies.principals import Principal

router = APIRouter(prefix="/v1", tags=["chat"])

_COLLECT = re.compile(r"\W*collect ([0-9a-f]{32})\W*", re.IGNORECASE)


@router.get("/models")
async def models(_: Caller) -> Json:
    names = (ANSWER_MODEL, TASK_MODEL)
    return {
        "object": "list",
        "data": [{"id": n, "object": "model", "created": 0, "owned_by": "ragward"} for n in names],
    }


@router.post(
    "/chat/completions", response_model=Json, responses={200: {"content": {streaming.MEDIA_TYPE: {}}}}
)
async def complete(
    body: ChatRequest, request: Request, caller: Caller, workspace: Gateway, request_id: RequestId
) -> Any:
    """`ragward` answers from the documents. `ragward-tasks` is for titles and tags, and reaches none."""
    if body.model not in (ANSWER_MODEL, TASK_MODEL):
        raise NotFoundError(f"No such model. Use `{ANSWER_MODEL}`, or `{TASK_MODEL}` for titles and tags.")
    levels = workspace.settings.chat.excerpt_levels
    completion = Completion(
        request_id, body.model, workspace.settings.policy.levels[:2] if levels is None else levels
    )
    if body.is_task(request.headers.get("x-openwebui-task", "")):
        pieces = _task(body, caller, workspace, request_id)
    else:
        pieces = _answer(body, caller, workspace, request_id)
    if not body.stream:
        return await streaming.while_connected(request, _whole(pieces, completion))
    with_usage = bool(body.stream_options and body.stream_options.include_usage)
    chunks = _chunks(pieces, completion, with_usage)
    return streaming.EventStream(request, chunks, lambda problem: _event(problem.for_openai()))


class _Text(Sentence):
    language: str = ENGLISH  # of what is said about its citations


Pieces = AsyncGenerator[_Text | TokenUsage]  # the text, and last what it cost


async def _task(body: ChatRequest, caller: Principal, workspace: Workspace, request_id: str) -> Pieces:
    text, usage = await workspace.tasks.run(
        body.messages, workspace.request_audit("task", caller, request_id)
    )
    yield _Text(text=text)
    yield usage


async def _answer(body: ChatRequest, caller: Principal, workspace: Workspace, request_id: str) -> Pieces:
    query = body.query()
    if held := _COLLECT.fullmatch(query.question[:100]):
        answer = await workspace.workers.run(workspace.reviews.collect, caller, held[1].lower())
        answer = numbered_from_one(answer)
        yield _Text(text=answer.answer + footer(answer), citations=answer.citations, language=answer.language)
        yield answer.usage
        return
    audit = workspace.request_audit("query", caller, request_id)
    async with aclosing(workspace.pipeline.events(query, audit, streaming=bool(body.stream))) as events:
        async for event in events:
            if isinstance(event, Answer):
                text = footer(event) if body.stream else event.answer + footer(event)
                # Only now are the citations' quotes complete.
                yield _Text(text=text, citations=event.citations, language=event.language)
                yield event.usage
            else:
                yield _Text(text=event.text)


async def _whole(pieces: Pieces, completion: Completion) -> Json:
    *sentences, usage = [piece async for piece in pieces]
    assert isinstance(usage, TokenUsage)
    return completion.whole("".join(piece.text for piece in sentences if isinstance(piece, Sentence)), usage)


async def _chunks(pieces: Pieces, completion: Completion, with_usage: bool) -> AsyncGenerator[str]:
    role = {"role": "assistant"}
    async with aclosing(pieces):
        async for piece in pieces:
            if isinstance(piece, TokenUsage):
                yield _event(completion.chunk({}, "stop"))
                if with_usage:
                    yield _event(completion.usage_chunk(piece))
            elif piece.text:
                yield _event(completion.chunk(role | {"content": piece.text}))
                role = {}
                for citation in piece.citations:
                    yield _event(completion.source_chunk(citation, piece.language))
    yield streaming.event("[DONE]")


def _event(data: Json) -> str:
    return streaming.event(json.dumps(data))
