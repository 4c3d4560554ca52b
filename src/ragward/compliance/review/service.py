"""What reviewers and askers can do with an answer under review."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, model_validator
from sqlalchemy import select

from ragward.audit.events import DocumentRef, Event
from ragward.common.errors import ConflictError, NotFoundError, failing_as
from ragward.common.replies import Answer, Citation, Claim, Faithfulness
from ragward.common.strict import StrictModel
from ragward.compliance.review.cases import DECISIONS, Case, Cases
from ragward.compliance.review.tables import REVIEWS_LOCK, reviews
from ragward.enforcement import provenance
from ragward.enforcement.readable import ReadableNodes
from ragward.enforcement.redactor import Redactor, unnumbered
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.placeholders import PLACEHOLDER
from ragward.guards.pii.spans import MarkedText
from ragward.policies.labels import AccessFilter
from ragward.policies.principals import Principal
from ragward.policies.rights import Rights
from ragward.query import wording
from ragward.query.requests import Text
from ragward.stores.nodes import Node
from ragward.stores.snapshots import Snapshots

_NO_SUCH_ITEM = "No such item in your review queue."
_NO_SUCH_ANSWER = "No such answer. If it was held, its sources or your access have changed: ask again."
_MOST_LISTED = 100


class Decision(StrictModel):
    decision: Literal["approved", "edited", "rejected"]
    answer: Annotated[Text, Field(max_length=20_000)] | None = Field(None, description="With `edited` only.")

    @model_validator(mode="after")
    def _text_goes_with_an_edit(self) -> Self:
        if (self.decision == "edited") != bool(self.answer and self.answer.strip()):
            raise ValueError("send `answer` with the decision `edited`, and with no other")
        return self


class QueueEntry(BaseModel):
    request_id: str
    kind: str | None
    status: str | None
    asker: str
    asked_at: str


class ReviewItem(QueueEntry):
    question: str
    answer: str
    claims: list[Claim]
    passages: list[Citation]


@dataclass(frozen=True)
class _Opened:
    case: Case
    nodes: list[Node]
    view: Redactor
    values: Mapping[str, str]

    def restore(self, text: str) -> str:
        return PLACEHOLDER.sub(lambda found: self.values.get(found[0], found[0]), text)

    def claims(self) -> list[Claim]:
        return [
            Claim.model_validate(
                claim
                | {
                    "text": self.restore(claim["text"]),
                    "evidence": list(map(self.restore, claim["evidence"])),
                }
            )
            for claim in self.case.claims
        ]

    def citation(self, number: int) -> Citation:
        return Citation(number=number, **self.view.passage(self.nodes[number - 1]).model_dump())


@dataclass(frozen=True)
class ReviewService:
    """Every method blocks, and is on record before it returns content."""

    cases: Cases
    snapshots: Snapshots
    detector: PiiDetector
    rights: Callable[[Principal], Rights]

    def queue(self, reviewer: Principal) -> list[QueueEntry]:
        rights = self.rights(reviewer)
        rights.require_somewhere("review")
        mine = (case for case in self.cases.pending() if self._as_reviewer(case, reviewer, rights))
        return [QueueEntry(**vars(case)) for case in islice(mine, _MOST_LISTED)]

    def item(self, reviewer: Principal, request_id: str) -> ReviewItem:
        opened = self._open(reviewer, request_id)
        shown = {
            "question": opened.restore(opened.case.question),
            "answer": opened.restore(opened.case.edit or opened.case.draft),
            "claims": opened.claims(),
            "passages": [opened.citation(number) for number in range(1, len(opened.nodes) + 1)],
        }
        self.cases.audit.append(_event(reviewer, opened, "opened"))
        return ReviewItem(**vars(opened.case) | shown)

    def decide(self, reviewer: Principal, request_id: str, decision: Decision) -> None:
        opened, audit = self._open(reviewer, request_id), self.cases.audit
        text = {"answer": self._masked(decision.answer, opened)} if decision.answer else {}
        with audit.database.write(REVIEWS_LOCK, "review queue") as connection:
            pending = reviews.update().filter_by(request_id=request_id, status="pending")
            if not connection.execute(pending.values(status=decision.decision)).rowcount:
                raise ConflictError("This item has been decided already.")
            audit.append_in(connection, [_event(reviewer, opened, decision.decision, text)])

    def collect(self, asker: Principal, request_id: str) -> Answer:
        """The asker's access is checked again now."""
        rights, case = self.rights(asker), self.cases.get(request_id)
        if case is None or case.asker != asker.name or case.status is None:
            raise NotFoundError(_NO_SUCH_ANSWER)
        opened = self._opened(case, rights, f"ask:{case.intent}")
        if opened is None:
            raise NotFoundError(_NO_SUCH_ANSWER)
        answer = Answer(request_id=request_id, outcome="held", answer=wording.HELD, intent=case.intent)
        if case.status == "rejected" or (case.status == "approved" and not case.draft):
            answer.outcome, answer.answer = "no_answer", wording.REJECTED
        elif case.status in DECISIONS:
            text = case.edit or case.draft
            cited = {int(number) for number in re.findall(r"\[(\d{1,3})\]", text)}
            answer.outcome, answer.answer, answer.answerer = "answered", opened.restore(text), case.answerer
            answer.citations = [opened.citation(n) for n in range(1, len(opened.nodes) + 1) if n in cited]
            answer.notice = f"A reviewer {case.status} this answer."
            claims = [] if case.edit else opened.claims()
            score = min((claim.score for claim in claims), default=1.0)
            answer.faithfulness = Faithfulness(
                faithful=all(c.supported for c in claims), score=score, claims=claims
            )
            self.cases.audit.append(_event(asker, opened, "collected"))
        return answer

    def rate(self, asker: Principal, request_id: str, rating: Literal["up", "down"]) -> None:
        """A thumbs-down puts the answer in the queue."""
        self.rights(asker)
        case, audit = self.cases.get(request_id), self.cases.audit
        if case is None or case.asker != asker.name:
            raise NotFoundError("No such answer.")
        with audit.database.write(REVIEWS_LOCK, "review queue") as connection:
            row = connection.execute(select(reviews).filter_by(request_id=request_id)).first()
            settled = row is not None and (row.kind == "held" or row.status in DECISIONS)
            status = row.status if row and settled else "pending" if rating == "down" else None
            self.cases.enter(connection, request_id, "feedback", rating=rating, status=status)
            audit.append_in(connection, [Event("feedback", asker.name, request_id, rating)])

    def _open(self, reviewer: Principal, request_id: str) -> _Opened:
        rights = self.rights(reviewer)
        rights.require_somewhere("review")
        case = self.cases.get(request_id)
        opened = self._as_reviewer(case, reviewer, rights) if case and case.status else None
        if opened is None:
            raise NotFoundError(_NO_SUCH_ITEM)
        return opened

    def _as_reviewer(self, case: Case, reviewer: Principal, rights: Rights) -> _Opened | None:
        in_scope = case.provenance["sources"] or rights.may_everywhere("review")
        return self._opened(case, rights, "review") if in_scope and case.asker != reviewer.name else None

    def _opened(self, case: Case, rights: Rights, action: str) -> _Opened | None:
        access = AccessFilter(rights.label_keys("read") & rights.label_keys(action), rights.names)
        readable = ReadableNodes(self.cases.audit.database, self.snapshots.current(), access)
        nodes, view = provenance.sources(case.provenance, readable), Redactor(rights)
        if nodes is None:
            return None
        view.learn(nodes)
        return _Opened(case, nodes, view, provenance.visible_values(case.provenance, nodes, view))

    def _masked(self, text: str, opened: _Opened) -> str:
        """Values from the sources become their placeholders again. Other personal data is not kept."""
        for placeholder, value in sorted(opened.values.items(), key=lambda pair: -len(pair[1])):
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", placeholder, text)
        with failing_as("PII detection"):
            text = self.detector.mark([text.strip()])[0].hiding_all()
        # Out of its context the detector can miss a value that it found in a source.
        pieces = re.split(f"({PLACEHOLDER.pattern})", text)
        masked = (opened.view.placeholders.mask_typed(MarkedText(piece)) for piece in pieces[::2])
        pieces[::2] = [PLACEHOLDER.sub(unnumbered, piece) for piece in masked]
        return "".join(pieces)


def _event(actor: Principal, opened: _Opened, outcome: str, text: Mapping[str, str] | None = None) -> Event:
    documents, facts = DocumentRef.of_nodes(opened.nodes), {"groups": sorted(actor.groups)}
    return Event("review", actor.name, opened.case.request_id, outcome, None, facts, documents, text or {})
