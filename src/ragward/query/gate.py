"""Writing an answer, and judging it claim by claim while it is being written."""

import re
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace

from ragward.audit.request import RequestAudit
from ragward.common.errors import PartFailedError, failing_as
from ragward.common.workers import Workers
from ragward.enforcement.redactor import Redactor
from ragward.guards.faithfulness.checker import AnswerCheck, FaithfulnessChecker
from ragward.guards.faithfulness.claims import ClaimSplitter, Segment, split
from ragward.guards.faithfulness.verdicts import Verdict
from ragward.guards.pii.detector import PiiDetector
from ragward.inference.llm import LlmFailedError, Message, Provider, Usage
from ragward.query.plans import Plan, may_receive
from ragward.query.prompts import judge_prompt, retry_prompt
from ragward.stores.nodes import Node

_PART = "faithfulness gate"


@dataclass(frozen=True)
class Gate:
    checker: FaithfulnessChecker
    detector: PiiDetector
    workers: Workers
    judge: Provider | None
    retry: bool

    async def verdicts(
        self, plan: Plan, view: Redactor, usage: Usage, trail: RequestAudit
    ) -> AsyncGenerator[Verdict]:
        """A verdict for each segment of the answer, in order."""
        if plan.provider is None:
            for verdict in await self.workers.run(self._judge_quotes, plan, trail):
                yield verdict
            return
        prompt = plan.prompt
        if self.retry:
            first = [
                verdict async for verdict in self._attempt(plan, plan.provider, prompt, view, usage, trail)
            ]
            failed = [verdict.claim or verdict.text for verdict in first if not verdict.supported]
            if not failed:
                for verdict in first:
                    yield verdict
                return
            prompt = retry_prompt(prompt, "".join(verdict.text for verdict in first), failed)
        async with aclosing(self._attempt(plan, plan.provider, prompt, view, usage, trail)) as verdicts:
            async for verdict in verdicts:
                yield verdict

    def _judge_quotes(self, plan: Plan, trail: RequestAudit) -> list[Verdict]:
        with trail.stage("gate"), failing_as(_PART):
            check = self.checker.against(plan.question, plan.passages)
            return [check.verdict(segment) for segment in split(plan.quoted)]

    async def _attempt(
        self,
        plan: Plan,
        provider: Provider,
        prompt: Sequence[Message],
        view: Redactor,
        usage: Usage,
        trail: RequestAudit,
    ) -> AsyncGenerator[Verdict]:
        with failing_as(_PART):
            check = await self.workers.run(self.checker.against, plan.question, plan.passages)
        async with aclosing(_segments(call(provider, prompt, plan.nodes, usage, trail), usage)) as segments:
            async for segment in segments:
                verdict = await self.workers.run(self._judge_segment, check, segment, view, trail)
                yield await self._second_opinion(verdict, plan, view, usage, trail)

    def _judge_segment(
        self, check: AnswerCheck, segment: Segment, view: Redactor, trail: RequestAudit
    ) -> Verdict:
        with trail.stage("pii"), failing_as("PII detection"):
            text = view.placeholders.mask_generated(self.detector.mark([segment.text])[0])
        with trail.stage("gate"), failing_as(_PART):
            return check.verdict(replace(segment, text=text))

    async def _second_opinion(
        self, verdict: Verdict, plan: Plan, view: Redactor, usage: Usage, trail: RequestAudit
    ) -> Verdict:
        # A claim can draw on any passage of the prompt, so the judge must be allowed them all.
        judge = self.judge
        if not (judge and verdict.borderline and all(may_receive(judge, n, view.rights) for n in plan.nodes)):
            return verdict
        places = sorted({evidence.passage for evidence in verdict.evidence})
        prompt = judge_prompt(verdict.claim, [plan.passages[place] for place in places])
        try:
            reply = "".join([text async for text in call(judge, prompt, plan.nodes, usage, trail)])
        except LlmFailedError as error:
            raise PartFailedError(_PART, f"its judge {error.detail}") from None
        word = re.match(r"\W*(un|not )?supported\b", reply, re.IGNORECASE)
        if word is None:
            raise PartFailedError(_PART, f"its judge {judge.name} gave no verdict. Choose a stronger model.")
        return replace(verdict, supported=not word[1], reason="decided by the judge")


async def call(
    provider: Provider, prompt: Sequence[Message], nodes: Sequence[Node], usage: Usage, trail: RequestAudit
) -> AsyncGenerator[str]:
    """The one way to an LLM: what is sent is on record first."""
    facts = {"provider": provider.name, "model": provider.settings.model}
    await trail.record("prompt", nodes, {"prompt": list(prompt)}, facts=facts)
    result, own = "cancelled", Usage()
    try:
        with trail.stage("llm"):
            async with aclosing(provider.stream(prompt, own)) as texts:
                async for text in texts:
                    yield text
        result = "ok"
    except LlmFailedError:
        result = "failed"
        raise
    finally:
        usage.add(own)
        trail.metrics.llm_calls.labels(provider.name, result).inc()
        trail.metrics.llm_tokens.labels(provider.name, "prompt").inc(own.prompt_tokens)
        trail.metrics.llm_tokens.labels(provider.name, "completion").inc(own.completion_tokens)


async def _segments(reply: AsyncGenerator[str], usage: Usage) -> AsyncGenerator[Segment]:
    splitter = ClaimSplitter()
    async with aclosing(reply) as texts:
        async for text in texts:
            for segment in splitter.feed(text):
                yield segment
    # Half a sentence can lack the condition that made it true.
    for segment in splitter.finish()[: -1 if usage.cut_short else None]:
        yield segment
