"""An LLM's grades for an answer. It sees placeholders, and only labels that it may receive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ragward.audit.request import RequestAudit
from ragward.common.errors import PartFailedError, failing_as
from ragward.enforcement import provenance
from ragward.enforcement.readable import ReadableNodes
from ragward.enforcement.redactor import Redactor
from ragward.evaluators.golden import GoldenQuestion
from ragward.gateway.workspace import Workspace
from ragward.guards.pii.placeholders import PLACEHOLDER
from ragward.inference.llm import Provider, Usage
from ragward.query.gate import call
from ragward.query.plans import may_receive
from ragward.query.prompts import answer_prompt
from ragward.stores.nodes import Node

_BEST_GRADE = 4
_TASKS = {
    "faithfulness": "Grade how fully the other passages support every statement in the answer.",
    "relevancy": "Grade how directly the answer addresses the question.",
    "correctness": "Passage 2 is the right answer. Grade how fully the answer agrees with it.",
}
_FRAME = (
    "Passage 1 is an answer to the question. {task}\nReply with one digit, from 0 (not at all) to 4 (fully)."
)


@dataclass(frozen=True)
class Judge:
    workspace: Workspace
    provider: Provider

    async def grades(
        self, question: GoldenQuestion, answered: RequestAudit, trail: RequestAudit
    ) -> dict[str, float] | None:
        """None if it may not receive the answer's sources, or the documents behind the reference answer."""
        snapshot = self.workspace.snapshots.current()
        view = Redactor(snapshot.rights(answered.principal.subjects))
        readable = ReadableNodes(self.workspace.database, snapshot, view.rights.read_filter())
        nodes = provenance.sources(answered.text["provenance"], readable)
        if not nodes:
            return None
        behind = [readable.of_document(name, nodes[0].chunking) for name in question.expected]
        if question.answer and not (behind and all(behind)):
            return None
        drawn_on = [*nodes, *(node for some in behind for node in some if question.answer)]
        if not all(may_receive(self.provider, node, view.rights) for node in drawn_on):
            return None
        view.learn(drawn_on)
        material = {"faithfulness": [view.masked_node(node) for node in nodes], "relevancy": []}
        if question.answer:
            with failing_as("PII detection"):
                [reference] = self.workspace.detector.mark([question.answer])
            material["correctness"] = [view.placeholders.mask_typed(reference)]
        asked, answer = answered.text["question"], answered.text["answer"]
        with trail.recording_failure():
            grades = {
                measure: await self._grade(measure, asked, [answer, *more], drawn_on, trail)
                for measure, more in material.items()
            }
            await trail.close("graded")
        return grades

    async def _grade(
        self, measure: str, question: str, texts: Sequence[str], nodes: Sequence[Node], trail: RequestAudit
    ) -> float:
        # The texts were masked apart, so the numbers of their placeholders would not agree.
        question, *texts = (PLACEHOLDER.sub(_as_first, text) for text in (question, *texts))
        prompt = answer_prompt(_FRAME.format(task=_TASKS[measure]), question, [], texts)
        reply = "".join([text async for text in call(self.provider, prompt, nodes, Usage(), trail)])
        grade = re.match(rf"\W*(?:grade\W*)?([0-{_BEST_GRADE}])(?![.,]?\d)", reply, re.IGNORECASE)
        if grade is None:
            raise PartFailedError("judge", f"{self.provider.name} gave no grade. Choose a stronger model.")
        return int(grade[1]) / _BEST_GRADE


def _as_first(placeholder: re.Match[str]) -> str:
    return f"{placeholder[0].rpartition('_')[0]}_1>"
