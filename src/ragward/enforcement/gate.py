"""The faithfulness gate: a verdict for each segment of an answer, and what follows from it."""

from collections.abc import AsyncGenerator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, get_args

from ragward.audit.request import RequestAudit
from ragward.common.errors import LlmFailedError, PartFailedError, failing_as
from ragward.common.workers import Workers
from ragward.enforcement.redactor import Masked, Prompt, Redactor
from ragward.guards.faithfulness.checker import FaithfulnessChecker
from ragward.guards.faithfulness.claims import Segment, split
from ragward.guards.faithfulness.judge import judge_messages, judged
from ragward.guards.faithfulness.settings import Action, FaithfulnessSettings
from ragward.guards.faithfulness.verdicts import Verdict
from ragward.guards.pii.spans import MarkedText
from ragward.stores.nodes import Node

PART = "faithfulness gate"


class _Access(Protocol):
    audit: RequestAudit
    redactor: Redactor
    workers: Workers

    def scan(self, texts: Sequence[str]) -> list[MarkedText]: ...
    def may_send(self, llm: str, nodes: Sequence[Node]) -> bool: ...
    def send(self, llm: str, prompt: Prompt) -> AsyncGenerator[str]: ...


@dataclass(frozen=True)
class Checked:
    """A masked segment with its verdict. Only a gate makes one."""

    verdict: Verdict
    gate: "Gate"
    stand_in: "Checked | None" = None  # the source's own words, should the segment fail

    @property
    def may_leave(self) -> bool:
        return self.verdict.supported or self.gate.action == "report"


class Gate:
    """Methods that are not `async` block."""

    def __init__(
        self,
        access: _Access,
        checker: FaithfulnessChecker,
        settings: FaithfulnessSettings,
        question: Masked,
        passages: Sequence[Masked],
    ) -> None:
        self.nodes = [passage.sources[0] for passage in passages]
        actions = (settings.actions.get(node.label.sensitivity, "trim") for node in self.nodes)
        self.action: Action = max(actions, key=get_args(Action).index)  # the strictest
        self.streams = self.action in ("trim", "report")  # no later verdict can call a sentence back
        self.verdicts: list[Verdict] = []
        self._access, self._judge, self._passages = access, settings.judge, [it.text for it in passages]
        with failing_as(PART):
            self._check = checker.against(question.text, self._passages)

    @property
    def withholds_answer(self) -> bool:
        return not self.streams and not all(verdict.supported for verdict in self.verdicts)

    def check_quoted(self, answer: Masked) -> list[Checked]:
        with self._access.audit.stage("gate"), failing_as(PART):
            return [self._keep(self._check.verdict(segment)) for segment in split(answer.text)]

    async def check(self, segment: Segment) -> Checked:
        verdict, judge = await self._access.workers.run(self._first_opinion, segment), self._judge
        # A claim can draw on any passage of the prompt, so the judge must be allowed them all.
        if judge and verdict.borderline and self._access.may_send(judge, self.nodes):
            messages = judge_messages(verdict, self._passages)
            prompt = [(role, Masked(text, tuple(self.nodes))) for role, text in messages]
            try:
                reply = "".join([text async for text in self._access.send(judge, prompt)])
            except LlmFailedError as error:
                raise PartFailedError(PART, f"its judge {error.detail}") from None
            verdict = judged(verdict, reply, judge)
        return self._keep(verdict)

    def _first_opinion(self, segment: Segment) -> Verdict:
        """On what an LLM wrote, with the personal data that it made up hidden for good."""
        with failing_as("PII detection"):
            text = self._access.redactor.generated(*self._access.scan([segment.text]))
        with self._access.audit.stage("gate"), failing_as(PART):
            return self._check.verdict(replace(segment, text=text))

    def _keep(self, verdict: Verdict) -> Checked:
        self.verdicts.append(verdict)
        return Checked(verdict, self, Checked(verdict.stand_in, self) if verdict.stand_in else None)
