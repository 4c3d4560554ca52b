"""An LLM's grades for an answer. It sees placeholders, and only labels that it may receive."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from ragward.audit.request import RequestAudit
from ragward.common.errors import PartFailedError
from ragward.enforcement.access import RequestAccess
from ragward.enforcement.entry import Enforcement
from ragward.enforcement.redactor import Masked
from ragward.evaluators.golden import GoldenQuestion
from ragward.guards.pii.placeholders import PLACEHOLDER
from ragward.query.prompts import answer_prompt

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
    enforcement: Enforcement
    llm: str

    async def grades(
        self, question: GoldenQuestion, answered: RequestAudit, audit: RequestAudit
    ) -> dict[str, float] | None:
        """None if it may not receive the answer's sources, or the documents behind the reference answer."""
        answers = self.enforcement.answers(audit.principal, audit.actor)
        recorded, access = answers.endorsed(answered.text["provenance"], ""), self.enforcement.open(audit)
        reader = access.read("read")
        reader.index_version = answered.facts["index_version"]
        behind = [reader.document(name) for name in question.expected if question.answer]
        if not (recorded and recorded.nodes) or (question.answer and not (behind and all(behind))):
            return None
        drawn_on = (*recorded.nodes, *(node for some in behind for node in some))
        if not access.may_send(self.llm, drawn_on):
            return None
        access.redactor.learn(drawn_on)
        material = {"faithfulness": list(map(recorded.redactor.masked, recorded.nodes)), "relevancy": []}
        if question.answer:
            material["correctness"] = [access.redactor.typed(*access.scan([question.answer]))]
        texts = [Masked(answered.text["question"]), Masked(answered.text["answer"], drawn_on)]
        with audit.recording_failure():
            grades = {
                name: await self._grade(access, name, [*texts, *more]) for name, more in material.items()
            }
            await audit.close("graded")
        return grades

    async def _grade(self, access: RequestAccess, measure: str, texts: Sequence[Masked]) -> float:
        # The texts were masked apart, so the numbers of their placeholders would not agree.
        question, *passages = (replace(it, text=PLACEHOLDER.sub(_as_first, it.text)) for it in texts)
        prompt = answer_prompt(_FRAME.format(task=_TASKS[measure]), question, [], passages)
        reply = "".join([text async for text in access.send(self.llm, prompt)])
        grade = re.match(rf"\W*(?:grade\W*)?([0-{_BEST_GRADE}])(?![.,]?\d)", reply, re.IGNORECASE)
        if grade is None:
            raise PartFailedError("judge", f"llm:{self.llm} gave no grade. Choose a stronger model.")
        return int(grade[1]) / _BEST_GRADE


def _as_first(placeholder: re.Match[str]) -> str:
    return f"{placeholder[0].rpartition('_')[0]}_1>"
