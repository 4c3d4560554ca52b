"""Joins judged segments into an answer: the white space between them, and citations numbered from one."""

import re
from collections.abc import Callable, Iterator, Sequence

from ragward.common.replies import Citation, Claim
from ragward.guards.faithfulness.verdicts import Verdict

_MARKER = re.compile(r"\[(\d{1,3}(?:\s*,\s*\d{1,3})*)\]")


class AnswerLayout:
    def __init__(self) -> None:
        self.text = ""
        self._numbers: dict[int, int] = {}  # the passage's number in the prompt, to its number in the answer
        self._citations: dict[int, Citation] = {}  # by their numbers in the answer
        self._gap = ""

    def first_uses(self, citations: Sequence[int]) -> Iterator[int]:
        """Those of the prompt's passages that the answer had not cited yet."""
        for number in citations:
            if number not in self._numbers:
                self._numbers[number] = len(self._numbers) + 1
                yield number

    def skip(self, text: str) -> None:
        """A segment that is left out can still have ended a paragraph."""
        self._gap = max(self._gap, _trailing_space(text), key=lambda gap: gap.count("\n"))

    def add(self, verdict: Verdict) -> str:
        """White space is held back until more text follows, so a streamed and a whole answer are equal."""
        if not verdict.text.strip():
            self.skip(verdict.text)
            return ""
        piece = self._gap + self._renumbered(verdict) if self.text else self._renumbered(verdict).lstrip()
        self._gap = _trailing_space(piece)
        self.text += piece.rstrip()
        return piece.rstrip()

    def add_claim(
        self, verdict: Verdict, new: Sequence[Citation], restore: Callable[[str], str]
    ) -> list[Claim]:
        """The segment's claim, if it makes one. Its citations, new or not, gain its evidence as quotes."""
        self._citations |= {citation.number: citation for citation in new}
        for it in verdict.evidence:
            if verdict.supported and it.quote and it.passage + 1 in verdict.citations:
                citation = self._citations[self._numbers[it.passage + 1]]
                citation.quotes = list(dict.fromkeys([*citation.quotes, restore(it.quote)]))
        claim = Claim(
            text=restore(self._renumbered(verdict).strip()),
            supported=verdict.supported,
            score=round(verdict.score, 3),
            citations=[self._numbers[number] for number in verdict.citations],
            evidence=[restore(it.text) for it in verdict.evidence if it.passage + 1 in self._numbers],
        )
        return [claim] if verdict.is_claim else []

    def _renumbered(self, verdict: Verdict) -> str:
        def renumber(marker: re.Match[str]) -> str:
            numbers = [int(number) for number in marker[1].split(",")]
            if marker.start() in verdict.own_brackets or not all(
                number in self._numbers for number in numbers
            ):
                return marker[0]
            return "".join(f"[{self._numbers[number]}]" for number in numbers)

        return _MARKER.sub(renumber, verdict.text) if verdict.citations else verdict.text


def _trailing_space(text: str) -> str:
    return text[len(text.rstrip()) :]
