"""The query pipeline. Streamed and whole answers take the same path."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass

from ragward.audit.request import RequestAudit
from ragward.common.replies import Answer, Outcome, Sentence
from ragward.common.workers import Workers
from ragward.compliance.review.cases import Cases
from ragward.enforcement.retrieval import Asked, AuthorizedRetriever, Refusal
from ragward.enforcement.settings import FaithfulnessSettings
from ragward.inference.llm import LlmFailedError, Usage
from ragward.query import wording
from ragward.query.composition import Composition, strictest_action
from ragward.query.gate import Gate
from ragward.query.plans import Plan, Planner
from ragward.query.requests import Query


@dataclass(frozen=True)
class Pipeline:
    finder: AuthorizedRetriever
    planner: Planner
    gate: Gate
    cases: Cases
    workers: Workers
    settings: FaithfulnessSettings

    async def answer(self, query: Query, trail: RequestAudit) -> Answer:
        [answer] = [event async for event in self.events(query, trail, streaming=False)]
        assert isinstance(answer, Answer)
        return answer

    async def events(
        self, query: Query, trail: RequestAudit, *, streaming: bool = True
    ) -> AsyncGenerator[Sentence | Answer]:
        """When streaming, sentences whose texts join to the answer's; then the whole answer."""
        with trail.recording_failure():
            asked, plans, early = await self.workers.run(self._prepare, query, trail)
            sent, draft, usage, failures = "", None, Usage(), []
            for plan in plans:
                draft = Composition(plan, asked.view, strictest_action(plan.nodes, self.settings))
                try:
                    async with aclosing(self._write(draft, asked, usage, trail, streaming)) as sentences:
                        async for sentence in sentences:
                            sent += sentence.text
                            yield sentence
                    break
                except LlmFailedError as failure:
                    failures.append(failure.detail)
                    if sent or plan is plans[-1]:
                        raise LlmFailedError(" ".join(failures)) from None
            answer = await self.workers.run(self._conclude, draft, asked, usage, trail) if draft else early
            # An LLM's other passages are named by the record of its prompt.
            is_cited = draft and draft.plan.provider and answer.citations
            await trail.close(answer.outcome, draft.cited if draft and is_cited else trail.sources)
        if streaming and not sent:
            yield Sentence(text=answer.answer, citations=answer.citations)
        yield answer

    def _prepare(self, query: Query, trail: RequestAudit) -> tuple[Asked, list[Plan], Answer]:
        """Everything before an answer is written; and the reply, in case there is no plan."""
        # Earlier answers are left out: they can hold text that a provider may not receive.
        history = [turn.content for turn in query.history or () if turn.role == "user"]
        asked = self.finder.understand(query.question, history, trail)
        try:
            if asked.intent == "smalltalk":
                self.finder.authorise(asked, asked.intent, trail)
                return asked, [], _plain(trail, asked, "answered", wording.GREETING)
            found = self.finder.find(asked, asked.intent, query.filters, query.top_k, trail)
        except Refusal as refusal:
            return asked, [], _plain(trail, asked, "refused", str(refusal))
        instructions = self.finder.arm_of(trail.principal).instructions
        plans = self.planner.plans(asked, found, instructions, trail) if found.nodes else []
        return asked, plans, _plain(trail, asked, "no_answer", wording.NO_ANSWER)

    async def _write(
        self, draft: Composition, asked: Asked, usage: Usage, trail: RequestAudit, streaming: bool
    ) -> AsyncGenerator[Sentence]:
        """Compose the answer. Sentences leave early only where no later verdict can call them back."""
        trail.text["question"] = draft.plan.question
        trail.sources, trail.facts["answerer"] = draft.plan.nodes, draft.plan.answerer
        early, recorded = streaming and draft.action in ("trim", "report"), 0
        async with aclosing(self.gate.verdicts(draft.plan, asked.view, usage, trail)) as verdicts:
            async for sentence in draft.sentences(verdicts):
                if early:
                    await trail.record("release", draft.cited, {"sentence": draft.masked_text[recorded:]})
                    recorded = len(draft.masked_text)
                    yield sentence

    def _conclude(self, draft: Composition, asked: Asked, usage: Usage, trail: RequestAudit) -> Answer:
        masking, faithfulness = asked.view.masking(), draft.faithfulness()
        trail.note_masking(masking.replaced)
        trail.text |= draft.for_audit()
        for claim in trail.text["claims"]:
            trail.metrics.claims.labels("supported" if claim["supported"] else "unsupported").inc()
        if draft.plan.provider:
            trail.facts |= {"provider": draft.plan.provider.name, "model": draft.plan.provider.settings.model}
        if draft.unsupported and draft.action == "hold":
            self.cases.hold(trail.request_id)
            answer = _plain(trail, asked, "held", wording.HELD)
        elif draft.unsupported and (draft.action == "block" or not draft.text):
            answer = _plain(trail, asked, "no_answer", wording.UNSUPPORTED)
        elif not draft.text:
            answer = _plain(trail, asked, "no_answer", wording.NO_ANSWER)
        else:
            answer = _plain(trail, asked, "trimmed" if faithfulness.removed else "answered", draft.text)
            answer.citations, answer.masked = draft.citations, masking
            answer.notice = wording.notice(draft.unsupported, faithfulness.removed > 0, usage.cut_short)
            trail.text["answer"] = draft.masked_text
        if answer.outcome in ("held", "no_answer"):
            faithfulness.claims = []
        answer.faithfulness = faithfulness
        answer.answerer = draft.plan.answerer
        answer.usage = usage.tokens()
        return answer


def _plain(trail: RequestAudit, asked: Asked, outcome: Outcome, text: str) -> Answer:
    return Answer(request_id=trail.request_id, outcome=outcome, answer=text, intent=asked.intent)
