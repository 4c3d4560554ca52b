"""From verdicts to what the reader gets: which segments leave, citation numbers, and restored values."""

import re
from collections.abc import AsyncIterable, AsyncIterator, Sequence
from typing import Any, get_args

from ragward.common.replies import Citation, Claim, Faithfulness, Sentence
from ragward.enforcement.provenance import provenance
from ragward.enforcement.redactor import Redactor
from ragward.enforcement.settings import Action, FaithfulnessSettings
from ragward.guards.faithfulness.markup import plain
from ragward.guards.faithfulness.verdicts import Verdict
from ragward.query.plans import Plan
from ragward.stores.nodes import Node

_MARKER = re.compile(r"\[(\d{1,3}(?:\s*,\s*\d{1,3})*)\]")
_ITEM = re.compile(r"\s*(?:[-*+•]|\d{1,2}[.)])\s")


def strictest_action(nodes: Sequence[Node], settings: FaithfulnessSettings) -> Action:
    actions = [settings.actions.get(node.label.sensitivity, "trim") for node in nodes]
    return max(actions, key=get_args(Action).index)


class Composition:
    def __init__(self, plan: Plan, view: Redactor, action: Action) -> None:
        self.plan, self.action = plan, action
        self.verdicts: list[Verdict] = []
        self.citations: list[Citation] = []
        self.text = ""  # as the reader has it
        self.masked_text = ""  # as the audit log has it
        self._view = view
        self._numbers: dict[int, int] = {}  # the passage's number in the prompt, to its number in the answer
        self._claims: list[Claim] = []
        self._waiting: list[Verdict] = []  # headings and lead-ins, which leave only with a claim
        self._gap = ""
        self._last_was_removed = False

    @property
    def unsupported(self) -> int:
        return sum(not verdict.supported for verdict in self.verdicts)

    @property
    def cited(self) -> list[Node]:
        return [self.plan.nodes[number - 1] for number in self._numbers]

    async def sentences(self, verdicts: AsyncIterable[Verdict]) -> AsyncIterator[Sentence]:
        """What may be released, as soon as the verdicts allow."""
        async for verdict in verdicts:
            if sentence := self._add(verdict):
                yield sentence
        # Closing remarks, such as what the sources do not say.
        has_claim = self._claims or any(verdict.is_claim for verdict in self._waiting)
        if has_claim and not self._last_was_removed and (sentence := self._release()):
            yield sentence

    def faithfulness(self) -> Faithfulness:
        return Faithfulness(
            faithful=not self.unsupported,
            score=min((claim.score for claim in self._claims), default=0.0 if self.unsupported else 1.0),
            claims=self._claims,
            removed=0 if self.action == "report" else self.unsupported,
        )

    def for_audit(self) -> dict[str, Any]:
        """All that was written and why it passed or failed, as a reviewer will need it."""
        claims = [
            {
                "text": verdict.text.strip(),
                "supported": verdict.supported,
                "score": round(verdict.score, 3),
                "reason": verdict.reason,
                "citations": verdict.citations,
                "evidence": [evidence.text for evidence in verdict.evidence],
            }
            for verdict in self.verdicts
            if verdict.is_claim
        ]
        draft = "".join(verdict.text for verdict in self.verdicts).strip()
        quoted = [evidence.text for verdict in self.verdicts for evidence in verdict.evidence]
        origins = provenance(self.plan.nodes, self._view, [self.plan.question, draft, *quoted])
        return {"draft": draft, "claims": claims, "provenance": origins}

    def _add(self, verdict: Verdict) -> Sentence | None:
        adds_nothing = not verdict.text.strip() or any(_repeats(verdict, last) for last in self.verdicts[-1:])
        self.verdicts.append(verdict)
        is_removed = not verdict.supported and self.action != "report"
        if is_removed or adds_nothing:
            self._last_was_removed |= is_removed
            self._gap = max(self._gap, _trailing_space(verdict.text), key=lambda gap: gap.count("\n"))
            return None
        waits = not verdict.is_claim or _leads_in(verdict)
        if self._last_was_removed and waits:
            self._waiting.clear()  # what they introduced is gone
        self._last_was_removed = False
        self._waiting.append(verdict)
        return None if waits else self._release()

    def _release(self) -> Sentence | None:
        first_new, restore, pieces = len(self.citations), self._view.placeholders.restore, []
        for verdict in self._waiting:
            numbers = [self._cite(number) for number in verdict.citations]
            pieces.append(_MARKER.sub(self._renumbered, verdict.text) if numbers else verdict.text)
            if verdict.is_claim:
                self._claims.append(
                    Claim(
                        text=restore(pieces[-1].strip()),
                        supported=verdict.supported,
                        score=round(verdict.score, 3),
                        citations=numbers,
                        evidence=[
                            restore(e.text) for e in verdict.evidence if e.passage + 1 in self._numbers
                        ],
                    )
                )
        self._waiting.clear()
        # White space is held back until more text follows, so the streamed and the whole answer are equal.
        masked = self._gap + "".join(pieces) if self.text else "".join(pieces).lstrip()
        if not masked.strip():
            return None
        self._gap = _trailing_space(masked)
        sentence = Sentence(text=restore(masked.rstrip()), citations=self.citations[first_new:])
        self.masked_text += masked.rstrip()
        self.text += sentence.text
        return sentence

    def _cite(self, number: int) -> int:
        if number not in self._numbers:
            self._numbers[number] = len(self._numbers) + 1
            passage = self._view.passage(self.plan.nodes[number - 1])
            self.citations.append(Citation(number=self._numbers[number], **passage.model_dump()))
        return self._numbers[number]

    def _renumbered(self, marker: re.Match[str]) -> str:
        numbers = [int(number) for number in marker[1].split(",")]
        if not all(number in self._numbers for number in numbers):
            return marker[0]  # the source's own brackets
        return "".join(f"[{self._numbers[number]}]" for number in numbers)


def _repeats(verdict: Verdict, last: Verdict) -> bool:
    """A model can loop on one sentence until its tokens run out. Table rows may repeat."""
    alike = (verdict.supported, verdict.text.strip()) == (last.supported, last.text.strip())
    return alike and verdict.is_claim and not verdict.text.lstrip().startswith("|")


def _leads_in(verdict: Verdict) -> bool:
    return plain(verdict.text).endswith(":") and not _ITEM.match(verdict.text)


def _trailing_space(text: str) -> str:
    return text[len(text.rstrip()) :]
