"""What reviewers' decisions and askers' votes are good for: a golden set, training rows and a threshold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ragward.audit.events import DocumentRef, Event, new_request_id
from ragward.common.errors import ConfigurationError
from ragward.compliance.review.cases import Case, Cases
from ragward.enforcement import provenance
from ragward.enforcement.readable import ReadableNodes
from ragward.enforcement.redactor import Redactor, unnumbered
from ragward.evaluators.calibration import Calibration, calibrate
from ragward.evaluators.golden import GoldenQuestion
from ragward.gateway.workspace import Workspace
from ragward.guards.faithfulness.markup import cited, without_markers
from ragward.guards.faithfulness.scorer import Scorer
from ragward.guards.pii.placeholders import PLACEHOLDER
from ragward.inference.llm import Message
from ragward.policies.principals import Principal
from ragward.query.arms import usual_arm
from ragward.query.plans import may_receive
from ragward.query.prompts import answer_prompt
from ragward.stores.nodes import Node


@dataclass(frozen=True)
class _Endorsed:
    case: Case
    asker: Principal
    view: Redactor
    nodes: list[Node]
    answer: str


@dataclass(frozen=True)
class Reviewed:
    """Text comes out with placeholders, and only once that is on record."""

    workspace: Workspace
    actor: str

    def golden(self) -> list[GoldenQuestion]:
        """The latest row for each question and asker."""
        rows = list(self._endorsed())
        questions = {question.key: question for question in map(_golden_question, rows)}
        self._record("drafted", rows, {})
        return list(questions.values())

    def training_rows(self, name: str) -> tuple[list[list[Message]], int]:
        """The conversations that `[llms.<name>]` may receive, and how many more it may not."""
        if name not in self.workspace.settings.llms:
            raise ConfigurationError(f"There is no section [llms.{name}]. Name the provider that will train.")
        provider, rows = self.workspace.providers[name], list(self._endorsed())
        sendable = [row for row in rows if all(may_receive(provider, n, row.view.rights) for n in row.nodes)]
        instructions = usual_arm(self.workspace.settings).instructions
        conversations = [_conversation(row, instructions) for row in sendable]
        self._record("exported", sendable, {"provider": provider.name})
        return conversations, len(rows) - len(sendable)

    def calibration(self) -> Calibration:
        """An edit may be a matter of style, so edited answers count neither way."""
        scores: dict[str | None, list[float]] = {"approved": [], "rejected": []}
        for case in Cases(self.workspace.audit).judged():
            if case.claims and case.status in scores:
                scores[case.status].append(min(claim["score"] for claim in case.claims))
        current = Scorer.fitted(self.workspace.settings.faithfulness.threshold).threshold
        return calibrate(scores["approved"], scores["rejected"], current)

    def _endorsed(self) -> Iterator[_Endorsed]:
        """Those whose passages are unchanged, and still readable by the asker."""
        snapshot = self.workspace.snapshots.current()
        for case in Cases(self.workspace.audit).judged():
            asker = Principal(case.asker.removeprefix("user:"), frozenset(case.groups))
            view, answer = Redactor(snapshot.rights(asker.subjects)), _endorsed_text(case)
            readable = ReadableNodes(self.workspace.database, snapshot, view.rights.read_filter())
            if answer and (nodes := provenance.sources(case.provenance, readable)):
                yield _Endorsed(case, asker, view, nodes, answer)

    def _record(self, outcome: str, rows: Sequence[_Endorsed], facts: dict[str, str]) -> None:
        documents = DocumentRef.of_nodes({node.id: node for row in rows for node in row.nodes}.values())
        counted = {"rows": len(rows), **facts}
        self.workspace.audit.append(
            Event("evaluation", self.actor, new_request_id(), outcome, facts=counted, documents=documents)
        )


def _endorsed_text(case: Case) -> str | None:
    if case.status in ("approved", "edited"):
        return case.edit or case.draft
    if case.status is None:  # a thumbs-up, which speaks only for what the gate let through
        return " ".join(claim["text"] for claim in case.claims if claim["supported"])
    return None


def _golden_question(row: _Endorsed) -> GoldenQuestion:
    numbers = cited(row.answer) or cited(row.case.draft)
    used = [node for number, node in enumerate(row.nodes, 1) if number in numbers] or row.nodes[:1]
    return GoldenQuestion(
        question=row.case.question,
        user=row.asker.user,
        groups=tuple(row.case.groups),
        expected=tuple(dict.fromkeys(node.document_id for node in used)),
        answer=without_markers(row.answer),
    )


def _conversation(row: _Endorsed, instructions: str) -> list[Message]:
    """The passages are masked anew, so the recorded placeholders take their new numbers."""
    row.view.learn(row.nodes)
    passages, renamed = list(map(row.view.masked_node, row.nodes)), {}
    for placeholder, (position, part, start, end) in row.case.provenance["places"].items():
        node = row.nodes[position]
        value = (node.title, node.heading, node.body)[part].slice(start, end)
        renamed[placeholder] = row.view.masked(value, node.label)

    def rename(found: re.Match[str]) -> str:
        return renamed.get(found[0], unnumbered(found))

    question, answer = (PLACEHOLDER.sub(rename, text) for text in (row.case.question, row.answer))
    return [*answer_prompt(instructions, question, [], passages), {"role": "assistant", "content": answer}]
