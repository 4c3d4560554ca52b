"""Judges an answer against its passages, one segment at a time."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from ragward.common.errors import PartFailedError, RagwardError, RetryLaterError, failing_as
from ragward.guards.faithfulness.belonging import is_misplaced
from ragward.guards.faithfulness.claims import Segment, split
from ragward.guards.faithfulness.contrasts import denies
from ragward.guards.faithfulness.examination import ClaimScorer, Entail
from ragward.guards.faithfulness.markup import LinkFilter, cited, plain, with_citations
from ragward.guards.faithfulness.scorer import Scorer
from ragward.guards.faithfulness.sources import Sources, SourceSentence
from ragward.guards.faithfulness.statements import Statement, StatementReader
from ragward.guards.faithfulness.verdicts import AnswerReport, Evidence, Verdict
from ragward.guards.faithfulness.words import terms

if TYPE_CHECKING:
    from ragward.inference.models import Models

_PART = "faithfulness gate"
_BORDER = 0.2  # how far from the threshold a score is still borderline


class FaithfulnessChecker:
    def __init__(self, models: "Models", threshold: float | None = None) -> None:
        self._models = models
        self._scorer = Scorer.fitted(threshold)

    def against(self, question: str, passages: Sequence[str]) -> "AnswerCheck":
        """Calls no model."""
        return AnswerCheck(self._entail, self._scorer, question, passages)

    def check(self, question: str, passages: Sequence[str], answer: str) -> AnswerReport:
        return AnswerReport.of(map(self.against(question, passages).verdict, split(answer)))

    def _entail(self, premise: str, claim: str) -> Sequence[float]:
        try:
            with failing_as(_PART):
                found = [
                    float(value) for value in self._models.entailment.probabilities([(premise, claim)])[0]
                ]
        except RagwardError as error:
            if isinstance(error, RetryLaterError) or getattr(error, "part", None) == _PART:
                raise
            raise PartFailedError(_PART, str(error)) from error  # such as a model that is missing
        if not all(0 <= value <= 1.001 for value in found):
            raise PartFailedError(_PART, "its model gave no probabilities. Run `ragward doctor`.")
        return found


class AnswerCheck:
    """The check of one answer. Give it the segments in order, from one thread at a time."""

    def __init__(self, entail: Entail, scorer: Scorer, question: str, passages: Sequence[str]) -> None:
        self._scorer = scorer
        self._passages = range(len(passages))
        self._sources = Sources(passages)
        self._links = LinkFilter(passages)
        self._reader = StatementReader(question, self._sources.terms)
        self._examiner = ClaimScorer(entail, question, self._sources)
        self._may_join = False
        self._failed_lead_in = ""

    def verdict(self, segment: Segment) -> Verdict:
        verdict = self._judge(segment.text)
        # Moving markers can join the halves of a link, and so can a segment that ends without white space.
        text = self._links.clean(with_citations(verdict.text, verdict.citations))
        if self._may_join and "!" <= text[:1] <= "~":
            text = f" {text}"
        self._may_join |= bool(text) and not text[-1].isspace()
        return replace(verdict, text=text)

    def _judge(self, written: str) -> Verdict:
        text = self._links.clean(written)
        statement = self._reader.read(text)
        preferred = {number - 1 for number in cited(text) if number - 1 in self._passages}
        quoted = self._sources.quoted(plain(written), statement)
        if statement.lead_in and quoted and is_misplaced(statement, quoted[0], self._sources):
            quoted = []
        if statement.lead_in == self._failed_lead_in and denies(statement.lead_in):
            # Without its "Never do these:", the item would read as advice.
            evidence: list[SourceSentence] = []
            verdict = Verdict(text, True, supported=False, score=0.0, reason="its lead-in is unsupported")
        elif quoted and (statement.text or statement.is_refusal or preferred):
            evidence = [min(quoted, key=lambda sentence: sentence.passage not in preferred)]
            verdict = Verdict(text, is_claim=True, supported=True, score=1.0, reason="quoted")
        elif statement.text:
            findings = self._examiner.examine(statement, preferred)
            evidence = list(findings.evidence)
            score, supported, reason = self._scorer.judge(findings)
            borderline = not findings.fault and abs(score - self._scorer.threshold) < _BORDER
            verdict = Verdict(text, True, supported, score, reason, borderline)
        else:
            return Verdict(text, False, True, 1.0, "no claim", is_refusal=statement.is_refusal)
        if statement.heads and not verdict.supported:
            self._failed_lead_in = statement.text
        # A second opinion may still pass a borderline claim, so it is cited too.
        is_cited = (verdict.supported or verdict.borderline) and bool(preferred or not statement.heads)
        return replace(
            verdict,
            claim=statement.text or plain(text),
            evidence=tuple(Evidence(sentence.passage, sentence.text) for sentence in evidence),
            citations=_citations(statement, evidence) if is_cited else (),
        )


def _citations(statement: Statement, evidence: Sequence[SourceSentence]) -> tuple[int, ...]:
    """The closest sentence's passage, and each other one that adds more than a stray word."""
    missing, numbers = set(terms(statement.text)), set[int]()
    for sentence in evidence:
        new = missing & sentence.terms
        if not numbers or len(new) > 1 or not all(map(str.isalpha, new)):
            numbers.add(sentence.passage + 1)
            missing -= new
    return tuple(sorted(numbers))
