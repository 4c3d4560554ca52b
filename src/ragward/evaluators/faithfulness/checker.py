"""Judges an answer against its passages, one segment at a time."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ragward.common.errors import failing_as
from ragward.evaluators.faithfulness.claims import Segment, split
from ragward.evaluators.faithfulness.markup import PLACEHOLDER, LinkFilter, cited, plain, with_citations
from ragward.evaluators.faithfulness.sources import Sources, premise
from ragward.evaluators.faithfulness.statements import StatementReader
from ragward.evaluators.faithfulness.verdicts import Evidence, Report, Verdict
from ragward.evaluators.faithfulness.words import terms

if TYPE_CHECKING:
    from ragward.inference.models import Models


class FaithfulnessChecker:
    def __init__(self, models: "Models", threshold: float | None = None) -> None:
        self._models = models
        self.threshold = 0.5 if threshold is None else threshold

    def against(self, question: str, passages: Sequence[str]) -> "AnswerCheck":
        return AnswerCheck(self._models, self.threshold, question, passages)

    def check(self, question: str, passages: Sequence[str], answer: str) -> Report:
        return Report.of(map(self.against(question, passages).verdict, split(answer)))


class AnswerCheck:
    def __init__(self, models: "Models", threshold: float, question: str, passages: Sequence[str]) -> None:
        self._models, self._threshold = models, threshold
        self._sources = Sources(passages)
        self._links = LinkFilter(passages)
        self._reader = StatementReader(question, self._sources.terms)

    def verdict(self, segment: Segment) -> Verdict:
        text = self._links.clean(segment.text)
        statement = self._reader.read(text)
        preferred = {number - 1 for number in cited(text)}
        quoted = self._sources.quoted(plain(text), statement)
        if quoted:
            found, score = [min(quoted, key=lambda sentence: sentence.passage not in preferred)], 1.0
        elif not statement.text:
            return Verdict(
                with_citations(text, ()), False, True, 1.0, "no claim", is_refusal=statement.is_refusal
            )
        else:
            found, score = self._sources.narrow(statement, preferred), 0.0
            wanted, given = set(terms(statement.text)), set(terms(premise(found)))
            if found and wanted and all(t in given for t in wanted if PLACEHOLDER.match(t) or t[0].isdigit()):
                with failing_as("faithfulness gate"):
                    entail, _, contradict = self._models.entailment.probabilities(
                        [(premise(found), statement.text)]
                    )[0]
                score = float(max(entail, len(wanted & given) / len(wanted) * (1 - contradict)))
        supported = score >= self._threshold
        citations = tuple(sorted({sentence.passage + 1 for sentence in found})) if supported else ()
        return Verdict(
            with_citations(text, citations),
            True,
            supported,
            score,
            "supported" if supported else "not in the sources",
            abs(score - self._threshold) < 0.15,
            tuple(Evidence(s.passage, s.text) for s in found),
            citations,
            statement.text,
        )
