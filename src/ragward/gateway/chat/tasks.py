"""A frontend's housekeeping, such as titles and tags: no documents, but masked and on record."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ragward.audit.request import RequestAudit
from ragward.common.errors import LlmFailedError, TooLargeError
from ragward.common.replies import TokenUsage
from ragward.common.workers import Workers
from ragward.enforcement.access import RequestAccess
from ragward.enforcement.entry import Enforcement
from ragward.enforcement.redactor import Prompt
from ragward.gateway.chat.requests import ChatMessage
from ragward.query.failover import Failover, HealthOf

_MOST_CHARACTERS = 20_000
_TITLE_WORDS = 7
# Frontends paste the chat into the prompt. Our answers in it can hold what the provider may not receive.
# An answer can quote any line, so nothing marks its end: all that follows the first one is dropped.
_FROM_PASTED_ANSWER = re.compile(r"^(?:assistant|ai): .*", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_PASTED_QUESTION = re.compile(r"^(?:user|human): (.+)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Tasks:
    enforcement: Enforcement
    llms: Sequence[str]
    workers: Workers
    health_of: HealthOf

    async def run(self, messages: Sequence[ChatMessage], audit: RequestAudit) -> tuple[str, TokenUsage]:
        with audit.recording_failure():
            access = await self.workers.run(self.enforcement.open, audit)
            prompt = await self.workers.run(_masked, access, messages)
            audit.text["prompt"] = [{"role": role, "content": text.text} for role, text in prompt]
            llms = await self.workers.run(lambda: list(filter(access.may_send, self.llms)))
            reply = await _generate(access, Failover(llms, self.health_of, audit), prompt)
            return await access.release_housekeeping(reply), access.usage.tokens()


def _masked(access: RequestAccess, messages: Sequence[ChatMessage]) -> Prompt:
    kept = [message for message in messages if message.role in ("system", "developer", "user")]
    texts = [_FROM_PASTED_ANSWER.sub("", message.text) for message in kept]
    if sum(map(len, texts)) > _MOST_CHARACTERS:
        raise TooLargeError(f"A task's messages may hold {_MOST_CHARACTERS:,} characters. Send fewer.")
    roles = ("user" if message.role == "user" else "system" for message in kept)
    return list(zip(roles, map(access.redactor.typed, access.scan_typed(texts)), strict=True))


async def _generate(access: RequestAccess, failover: Failover, prompt: Prompt) -> str:
    for llm in failover:
        try:
            return "".join([text async for text in access.send(llm, prompt)])
        except LlmFailedError as failure:
            failover.failed(llm, failure)
    return _without_llm(prompt)  # there was none to try


def _without_llm(prompt: Prompt) -> str:
    """The first question's opening words as a title, and nothing for the other tasks."""
    text = prompt[-1][1].text if prompt else ""
    question = _PASTED_QUESTION.search(text)
    title = " ".join((question[1] if question else text).split()[:_TITLE_WORDS]).rstrip("?.,") or "Chat"
    if "### Task:" not in text:
        return title
    return json.dumps({"title": title, "tags": ["General"], "follow_ups": [], "queries": []})
