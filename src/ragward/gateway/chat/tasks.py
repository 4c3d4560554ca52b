"""A frontend's housekeeping, such as titles and tags: no documents, but masked and on record."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ragward.audit.request import RequestAudit
from ragward.common.errors import TooLargeError, failing_as
from ragward.common.replies import TokenUsage
from ragward.common.workers import Workers
from ragward.enforcement.redactor import Redactor
from ragward.enforcement.retrieval import AuthorizedRetriever
from ragward.gateway.chat.requests import ChatMessage
from ragward.inference.llm import LlmFailedError, Message, Provider, Usage
from ragward.policies.rights import Rights
from ragward.policies.vocabulary import INTENTS
from ragward.query.gate import call

_MOST_CHARACTERS = 20_000
_TITLE_WORDS = 7
# Frontends paste the chat into the prompt. Our answers in it can hold what the provider may not receive.
# An answer can quote any line, so nothing marks its end: all that follows the first one is dropped.
_FROM_PASTED_ANSWER = re.compile(r"^(?:assistant|ai): .*", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_PASTED_QUESTION = re.compile(r"^(?:user|human): (.+)", re.IGNORECASE | re.MULTILINE)


@dataclass(frozen=True)
class Tasks:
    finder: AuthorizedRetriever
    providers: Sequence[Provider]
    workers: Workers

    async def run(self, messages: Sequence[ChatMessage], trail: RequestAudit) -> tuple[str, TokenUsage]:
        with trail.recording_failure():
            view, prompt = await self.workers.run(self._masked, messages, trail)
            usage, trail.text["prompt"] = Usage(), prompt
            providers = await self.workers.run(self._permitted, view.rights)
            reply = await _generate(providers, prompt, usage, trail) if providers else _without_llm(prompt)
            with trail.stage("pii"), failing_as("PII detection"):
                [marked] = await self.workers.run(self.finder.detector.mark, [reply])
            trail.text["answer"] = await self.workers.run(view.placeholders.mask_generated, marked)
            trail.note_masking(view.masking().replaced)
            await trail.close("answered")
        return view.placeholders.restore(trail.text["answer"]), usage.tokens()

    def _masked(self, messages: Sequence[ChatMessage], trail: RequestAudit) -> tuple[Redactor, list[Message]]:
        _, view = self.finder.admit(trail)
        kept = [message for message in messages if message.role in ("system", "developer", "user")]
        texts = [_FROM_PASTED_ANSWER.sub("", message.text) for message in kept]
        if sum(map(len, texts)) > _MOST_CHARACTERS:
            raise TooLargeError(f"A task's messages may hold {_MOST_CHARACTERS:,} characters. Send fewer.")
        with trail.stage("pii"), failing_as("PII detection"):
            masked = [view.placeholders.mask_typed(text) for text in self.finder.detector.mark(texts)]
        roles = ("user" if message.role == "user" else "system" for message in kept)
        return view, [{"role": role, "content": text} for role, text in zip(roles, masked, strict=True)]

    def _permitted(self, rights: Rights) -> list[Provider]:
        """A task reaches no LLM that this caller's questions could not."""
        if not any(rights.may_somewhere(f"ask:{intent}") for intent in INTENTS):
            return []
        return [p for p in self.providers if rights.of(frozenset([p.name])).may_somewhere("receive")]


async def _generate(
    providers: Sequence[Provider], prompt: list[Message], usage: Usage, trail: RequestAudit
) -> str:
    failures = []
    for provider in providers:
        try:
            return "".join([text async for text in call(provider, prompt, (), usage, trail)])
        except LlmFailedError as failure:
            failures.append(failure.detail)
    raise LlmFailedError(" ".join(failures))


def _without_llm(prompt: Sequence[Message]) -> str:
    """The first question's opening words as a title, and nothing for the other tasks."""
    text = prompt[-1]["content"] if prompt else ""
    question = _PASTED_QUESTION.search(text)
    title = " ".join((question[1] if question else text).split()[:_TITLE_WORDS]).rstrip("?.,") or "Chat"
    if "### Task:" not in text:
        return title
    return json.dumps({"title": title, "tags": ["General"], "follow_ups": [], "queries": []})
