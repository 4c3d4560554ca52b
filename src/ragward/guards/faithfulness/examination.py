"""Examines a claim: finds its evidence, shows both to the entailment model, and applies the vetoes."""

import re
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from ragward.guards.faithfulness import belonging, contrasts, parties, signals
from ragward.guards.faithfulness.framing import content
from ragward.guards.faithfulness.markup import PLACEHOLDER
from ragward.guards.faithfulness.quantities import Quantity, lacks, quantities
from ragward.guards.faithfulness.signals import STITCHED, View
from ragward.guards.faithfulness.sources import Sources, SourceSentence, premise
from ragward.guards.faithfulness.statements import Statement, as_yes_or_no
from ragward.guards.faithfulness.words import terms

Entail = Callable[[str, str], View]  # given a premise and a claim

_UNRELATED = (0.01, 0.98, 0.01)
_MOST_WIDENED_TERMS = 10  # for longer claims a second look costs time and gains no accuracy
# These tie a sentence to the one before. The model takes them for claims that its premise does not make.
_LINKING = re.compile(
    r"^(?:(?:first(?:ly)?|second(?:ly)?|third(?:ly)?|next|then|finally|lastly|furthermore|moreover|meanwhile"
    r"|alternatively|similarly|thus|for (?:example|instance)|on the other hand|in contrast|but|and),"
    r"|then\b|but\b) ?|\balso ",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Findings:
    evidence: Sequence[SourceSentence]  # the closest first
    signals: dict[str, float]  # for the scorer to weigh
    fault: str = ""  # what makes the claim unsupported whatever the signals say


class ClaimScorer:
    def __init__(self, entail: Entail, question: str, sources: Sources) -> None:
        self._entail = entail
        self._question = question
        self._asked = frozenset(terms(question))
        self._sources = sources

    @cached_property
    def _amounts(self) -> set[Quantity]:
        texts = [self._question, *(sentence.text for sentence in self._sources.sentences)]
        return {amount for text in texts for amount in quantities(text)}

    def examine(self, statement: Statement, preferred: Set[int]) -> Findings:
        """Calls the model at most three times. `preferred` are the passages that the claim cites."""
        sources, asked = self._sources, self._asked
        evidence = sources.narrow(statement, preferred)
        found = signals.of_wording(statement, evidence, sources, asked)
        fault = self._fault(statement.text, evidence)
        parts = belonging.stitched_from(statement, evidence, sources)
        view: View = _UNRELATED
        if not fault:
            if parts:
                evidence, view = self._look_apart(statement, parts)
            else:
                widen = (
                    found["share of new words"] < 0.5 and len(terms(statement.text)) <= _MOST_WIDENED_TERMS
                )
                evidence, view = self._look_together(statement, evidence, preferred, widen=widen)
            fault = self._fault_as_answer(statement, evidence, view)
        found |= signals.of_view(view, statement, found)
        found |= signals.of_rejection(view, statement, evidence, sources, asked)
        found |= signals.of_exact_checks(statement, evidence, sources)
        found[STITCHED] = bool(parts) and view[0] < 0.5
        return Findings(evidence, found, fault)

    def _look_apart(
        self, statement: Statement, parts: Sequence[SourceSentence]
    ) -> tuple[list[SourceSentence], View]:
        """Shown two unrelated sentences at once, the model accepts a claim made of half of each."""
        looks = []
        for sentence in parts:
            evidence = [sentence, sentence.leans_on] if sentence.leans_on else [sentence]
            looks.append((evidence, self._look(evidence, _hypothesis(statement, sentence))))
            if looks[-1][1][0] > 0.5:
                return looks[-1]
        return looks[0]

    def _look_together(
        self, statement: Statement, evidence: list[SourceSentence], preferred: Set[int], *, widen: bool
    ) -> tuple[list[SourceSentence], View]:
        """With `widen`, a rejected claim gets a second look, as the first may have missed the place."""
        hypothesis = _hypothesis(statement, evidence[0])
        view = self._look(evidence, hypothesis)
        is_settled = view[2] > 0.5 and self._settles_question(statement)
        if widen and view[0] < 0.1 and not (statement.is_label or is_settled):
            wider = self._sources.wide(statement, preferred, evidence)
            if premise(wider) != premise(evidence) and (second := self._look(wider, hypothesis))[0] > 0.5:
                return wider, second
        return evidence, view

    def _fault_as_answer(self, statement: Statement, evidence: Sequence[SourceSentence], view: View) -> str:
        """The vetoes on a reply to a yes-or-no question."""
        if view[0] < 0.05 and self._takes_from_question(statement):
            return "only the question says so"
        if (view[2] > 0.5 and self._settles_question(statement)) or (
            statement.yes_or_no and self._look(evidence, statement.yes_or_no)[2] > 0.5
        ):
            return "contradicted by the sources"
        return ""

    def _takes_from_question(self, statement: Statement) -> bool:
        """Whether it settles a yes-or-no question about something that no passage names."""
        unknown = content(statement.text) & self._asked - self._sources.terms
        return bool(unknown) and not statement.heads and self._settles_question(statement, share=0.4)

    def _settles_question(self, statement: Statement, share: float = 0.6) -> bool:
        """Whether it answers a yes-or-no question in the question's words. A reader acts on that alone."""
        own = set(terms(statement.text))
        return bool(as_yes_or_no(self._question)) and len(own & self._asked) >= share * len(own)

    def _look(self, evidence: Sequence[SourceSentence], claim: str) -> View:
        return self._entail(*parties.with_stand_ins(premise(evidence), claim))

    def _fault(self, claim: str, evidence: Sequence[SourceSentence]) -> str:
        if not evidence:
            return "not in the sources"
        placeholders = set(PLACEHOLDER.findall(claim))
        moved = parties.misattached(claim, [sentence.standing_alone for sentence in evidence])
        if len(placeholders) > 1:
            moved |= parties.swapped(claim, evidence[0].text)
        if placeholders - self._sources.terms_around(evidence) or placeholders & moved:
            return "a placeholder differs"
        # "Two options" may be the writer's own count.
        stated = [amount for amount in quantities(claim) if amount.unit or not amount.is_spelled]
        if stated and lacks(self._amounts, stated):
            return "a number or unit is not in the sources"
        # A bare number elsewhere, as in a table, does not vouch for a changed unit.
        measured = {
            amount.value for amount in quantities(evidence[0].text) if amount.unit and not amount.is_loose
        }
        changed = [amount for amount in stated if amount.unit and amount.value in measured]
        if changed and lacks({amount for amount in self._amounts if amount.unit}, changed):
            return "a unit differs"
        return ""


def _hypothesis(statement: Statement, closest: SourceSentence) -> str:
    """A bare list item means what its lead-in says of it."""
    source_lead_in = closest.leans_on.text if closest.leans_on else ""
    reverses = contrasts.denies(statement.lead_in) != contrasts.denies(source_lead_in)
    if reverses and terms(statement.lead_in) and len(terms(statement.text)) <= 6:
        return f"{statement.lead_in} {statement.text}"
    text = _LINKING.sub("", statement.text)
    return text if text == statement.text else text[:1].upper() + text[1:]
