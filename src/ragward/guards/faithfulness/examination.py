"""Examines a claim: finds its evidence, applies the vetoes, and shows both to the entailment model."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from ragward.common.language import ENGLISH
from ragward.common.messages import translate
from ragward.guards.faithfulness import arithmetic, placeholders
from ragward.guards.faithfulness.contrasts import denies
from ragward.guards.faithfulness.markup import PLACEHOLDER
from ragward.guards.faithfulness.quantities import Quantity, lacks, quantities
from ragward.guards.faithfulness.scorer import Scorer, View, signals
from ragward.guards.faithfulness.sources import Run, Sources, SourceSentence, premise, terms_around
from ragward.guards.faithfulness.statements import Statement, affirmed
from ragward.guards.faithfulness.words import terms

_NEAR_COPY = 0.7  # the share of a claim's terms that one sentence holds
_SHORT_ITEM = 3  # terms
_CELL = re.compile(r"; ([^:;]+): ([^;]+)")  # of a table row, under the name of its column
_CORRECTION = re.compile(r"(?:,? \(?(?:rather than|instead of)|, not|,? \(not|,? and not) ([^,;()]+)\)?")
# The model takes the words that tie a sentence to the one before for a claim of their own.
_LINKING = re.compile(
    r"^(?:then|but|and|so|(?:that's|that is|this is) because)(?= )|\b(?:also|still|just|simply) "
    r"|(?<=, )(?:on the other hand|however), "
    r"|,? (?:though|too|as well|instead|yourself)(?=\.?$)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Judgement:
    evidence: Run  # the closest first
    score: float
    reason: str
    is_final: bool = False  # no threshold or second opinion changes it

    def passes(self, threshold: float) -> bool:
        return bool(self.score) if self.is_final else self.score >= threshold


class Examiner:
    def __init__(self, entail: Callable[[str, str], View], scorer: Scorer, question: str, sources: Sources):
        self._entail: Callable[[str, str], View] = lambda *pair: entail(*placeholders.as_names(*pair))
        self._scorer, self._question, self._sources = scorer, question, sources
        self._asked = frozenset(terms(question))

    @cached_property
    def _amounts(self) -> set[Quantity]:
        return {amount for sentence in self._sources.sentences for amount in quantities(sentence.text)}

    def examine(self, statement: Statement, quoted: Run, copies: Run, *, is_held: bool) -> Judgement:
        """Calls the model at most three times. `is_held` says that the writer names its evidence."""
        if copies := [it for it in copies if _means_the_same(it, statement)]:
            return Judgement(
                [min(copies, key=lambda it: it.passage not in statement.cited)], 1.0, "quoted", True
            )
        claim, sources = _CORRECTION.sub(self._uncorrected, statement.text), self._sources
        hypothesis = _LINKING.sub("", claim).strip()
        if statement.is_reply:
            hypothesis = f"{statement.question.rstrip('?')}? {claim}{'.' * claim[-1:].isalnum()}"
        elif statement.lead_in and (len(terms(claim)) <= _SHORT_ITEM or denies(statement.lead_in)):
            hypothesis = f"{statement.lead_in.rstrip(':')}: {claim}"
        hypothesis, wanted = hypothesis[:1].upper() + hypothesis[1:], set(terms(hypothesis))
        topic = self._asked.union(terms(f"{statement.lead_in} {statement.previous}"))
        ranked = sources.search(hypothesis if statement.is_reply else claim, topic, statement.cited)
        # A claim in quite other words than the sources' is looked for by what it follows.
        ranked = ranked or sources.search(f"{self._question} {statement.previous}", set(), statement.cited)
        if not (core := quoted or ranked[:1]):
            return Judgement([], 0.0, "not in the sources", is_final=True)
        is_held = (is_held or statement.is_reply or sources.is_short) and bool(quoted or not statement.heads)
        is_bound = is_held or len(wanted & core[0].terms) >= max(2, _NEAR_COPY * len(wanted))
        evidence = sources.widened(core, wanted)
        wider = evidence if statement.is_reply else sources.completed(evidence, wanted, ranked, bool(quoted))
        if not quoted and 2 * len(wanted & terms_around(core)) < len(wanted):
            evidence = wider  # it sums up several sentences
        fault, view = self._look(claim, hypothesis, evidence, is_bound)
        # Shown two sentences, the model accepts a claim made of half of each. So a contradiction stands.
        if is_joined := wider != evidence and max(view[0], view[2]) < 0.5:
            second = self._look(claim, hypothesis, wider, is_bound)
            if is_joined := bool(fault) or second[1][0] > view[0]:
                (fault, view), evidence = second, wider
        if fault:
            return Judgement(evidence, 0.0, fault, is_final=True)
        # A contradiction holds both ways, so a model that wavers is asked the other way round too.
        reverse = self._entail(claim, core[0].text)[2] if is_bound and 0.05 < view[0] < 0.9 else 0.0
        found = signals(replace(statement, text=claim), evidence, view, self._asked)
        found |= {"contradiction in reverse": reverse, "joins sentences": is_joined}
        score = self._scorer.score(found, is_held=is_held)
        failure = "contradicted by the sources" if max(view[2], reverse) > 0.5 else "not in the sources"
        return Judgement(evidence, score, "supported" if score >= self._scorer.threshold else failure)

    def agreement(self, statement: Statement, explanation: str, found: Judgement) -> Judgement:
        """Of a yes or no. With a supported explanation, it need only fit that and be on the subject."""
        hypothesis, asked, sources = (
            affirmed(statement.question),
            set(terms(statement.question)),
            self._sources,
        )
        closest = sources.widened(sources.search(hypothesis, set(), statement.cited)[:1], asked)
        evidence = found.evidence or closest
        named = terms_around(s for s in sources.sentences if s.passage in {it.passage for it in evidence})
        is_on_subject = len(asked & named) >= (0.6 if statement.says_yes else 0.3) * len(asked)
        score = 0.6 if explanation and is_on_subject else 0.35
        is_evaded = statement.says_yes and {*closest[:1]}.isdisjoint(evidence)  # it explains something else
        premises = [premise(closest), explanation][:: 1 if is_evaded else -1]
        for given in filter(None, premises if explanation else [premise(evidence)]):
            agrees, _, disagrees = self._entail(given, hypothesis)[:: 1 if statement.says_yes else -1]
            if (
                statement.says_yes
                and not explanation
                and lacks(set(quantities(given)), quantities(hypothesis))
            ):
                agrees = 0.0  # the model is careless with numbers
            if agrees > 0.5 or disagrees > (0.7 if is_evaded or given == explanation else 0.95):
                score = agrees
                break
        if explanation and found.score <= score:
            return found
        return Judgement(
            evidence, score, "supported" if score >= self._scorer.threshold else "a wrong yes or no"
        )

    def quotation(self, words: str, heading: str, language: str = ENGLISH) -> str:
        """How a source's own words are put to the asker."""
        message = "The source says, under “{heading}”: “{words}”" if heading else "The source says: “{words}”"
        return translate(message, language, heading=heading, words=words)

    def _uncorrected(self, correction: re.Match[str]) -> str:
        """In "45p rather than 60p", the 60p is the question's mistake, and no claim."""
        denied = set(terms(correction[1]))
        is_asked = denied <= self._asked and not all(map(str.isalpha, denied))
        return "." * correction[0].endswith(".") if is_asked else correction[0]

    def _look(self, claim: str, hypothesis: str, evidence: Run, is_bound: bool) -> tuple[str, View]:
        """A veto, or else the model's view. Unless `is_bound`, a number may stand in any passage."""
        if placeholders.are_misplaced(claim, evidence):
            return "a placeholder differs", (0, 1, 0)
        known = premise(evidence), self._question
        claim, hypothesis = (arithmetic.without_worked_dates(it, *known) for it in (claim, hypothesis))
        derived, evident = arithmetic.worked_out(claim, *known)
        texts = [self._question, *derived, *(s.text for each in evidence for s in (each, *each.headings))]
        given = {amount for text in texts for amount in quantities(text)}
        # "Two options" may be the writer's own count, and "one day" its wording.
        stated = [it for it in quantities(claim) if not it.is_spelled or (it.unit and it.value != 1)]
        if lacks(given, stated) and (is_bound or lacks(given | self._amounts, stated)):
            return "a number or unit is not in the sources", (0, 1, 0)
        # A bare number elsewhere, as in a table, does not vouch for a changed unit.
        measured = {it.value for it in quantities(evidence[0].text) if it.unit and not it.is_loose}
        if lacks({it for it in given if it.unit}, [it for it in stated if it.unit and it.value in measured]):
            return "a unit differs", (0, 1, 0)
        cells = {name: quantities(it) for name, it in _CELL.findall(evidence[0].text)}
        if any(name in cells and lacks({*cells[name]}, quantities(it)) for name, it in _CELL.findall(claim)):
            return "a number differs", (0, 1, 0)
        sums = f" That is {' and '.join(evident)}." if evident else ""  # the model cannot count
        return "", self._entail(premise(evidence) + sums, hypothesis)


def _means_the_same(copy: SourceSentence, statement: Statement) -> bool:
    """A list item takes its sense from its lead-in, and a pronoun from the sentence before."""
    lead_in = copy.leans_on.text if copy.leans_on else ""
    is_moved = statement.lead_in not in ("", lead_in) or (statement.is_reply and lead_in.endswith(":"))
    return not is_moved and terms_around([copy]).issuperset(PLACEHOLDER.findall(statement.text))
