"""An answer as its reader gets it: passed segments only, with their citations and restored values."""

from collections.abc import Sequence

from ragward.common.errors import PartFailedError
from ragward.common.replies import Citation, Released
from ragward.enforcement.gate import PART, Checked
from ragward.enforcement.redactor import Redactor
from ragward.guards.faithfulness.layout import AnswerLayout
from ragward.stores.nodes import Node


class Release:
    def __init__(self, redactor: Redactor) -> None:
        self.cited: list[Node] = []
        self.layout, self._redactor = AnswerLayout(), redactor

    def add(self, checked: Sequence[Checked], is_last: bool) -> tuple[Released, str]:
        """The part for the reader, and its masked text for the log. A failed segment leaves only a gap."""
        part, masked, restore = Released(), "", self._redactor.restore
        for segment in checked:
            verdict, gate = segment.verdict, segment.gate
            if gate.withholds_answer or not (gate.streams or is_last):
                raise PartFailedError(PART, "an answer was about to leave before it had passed.")
            if not segment.may_leave:
                self.layout.skip(verdict.text)
                continue
            for number in self.layout.first_uses(verdict.citations):
                self.cited.append(gate.nodes[number - 1])
                [passage] = self._redactor.passages(self.cited[-1:])
                part.citations.append(Citation(number=len(self.cited), **passage.model_dump()))
            masked += self.layout.add(verdict)
            part.claims += self.layout.add_claim(verdict, part.citations, restore)
        part.text = restore(masked)
        return part, masked
