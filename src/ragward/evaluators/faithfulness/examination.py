"""Gathers what can be observed about a claim: its evidence, the exact checks and the entailment model's view."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field
from functools import cached_property

from ragward.evaluators.faithfulness import contrasts, parties
from ragward.evaluators.faithfulness.framing import TALK
from ragward.evaluators.faithfulness.markup import PLACEHOLDER
from ragward.evaluators.faithfulness.quantities import Quantity, periods, quantities
from ragward.evaluators.faithfulness.sources import Sentence, Sources, premise
from ragward.evaluators.faithfulness.statements import Statement
from ragward.evaluators.faithfulness.words import terms

# From a premise and a claim to the probabilities of entailment, neutrality and contradiction.
Entail = Callable[[str, str], Sequence[float]]

_UNRELATED = (0.01, 0.98, 0.01)


@dataclass(frozen=True)
class Findings:
    evidence: Sequence[Sentence]  # the closest first
    signals: dict[str, float] = field(default_factory=dict)  # for the scorer to weigh
    fault: str = ""  # what makes the claim unsupported whatever the signals say


class Examiner:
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
        """Calls the model at most twice."""
        claim = statement.text
        evidence = self._sources.narrow(statement, preferred)
        wording = self._wording(statement, evidence)
        fault = self._fault(claim, evidence)
        view: Sequence[float] = _UNRELATED
        if evidence and not fault:
            view = self._look(evidence, _hypothesis(statement, evidence[0]))
            if view[0] < 0.5 and wording["new share"] < 0.5 and not statement.is_label:
                wider = self._sources.wide(statement, preferred, evidence)
                if premise(wider) != premise(evidence):
                    second = self._look(wider, _hypothesis(statement, evidence[0]))
                    wording |= {"e1": view[0], "c1": view[2], "e2": second[0], "c2": second[2]}
                    if second[0] > max(view[0], 0.5):
                        evidence, view = wider, second
        doubt = _log_odds(1 - view[0])
        signals = wording | self._exact_checks(claim, evidence)
        signals |= {
            "doubt": doubt,
            "contradiction": _log_odds(view[2]),
            "e": view[0],
            "c": view[2],
        }
        return Findings(evidence, signals, fault)

    def _look(self, evidence: Sequence[Sentence], claim: str) -> Sequence[float]:
        return self._entail(*parties.with_stand_ins(premise(evidence), claim))

    def _wording(self, statement: Statement, evidence: Sequence[Sentence]) -> dict[str, float]:
        own = set(terms(statement.text)) - TALK or set(terms(statement.text))
        new = own - self._sources.terms - self._asked
        count = max(1, len(own))
        return {
            "new share": len(new) / count,
            "new words": math.log1p(len(new)),
            "near": len(own & evidence[0].terms) / count if evidence else 0.0,
            "short": 5 / (1 + count),
            "asked": len(own & self._asked) / count,
            "label": statement.is_label,
            "new name": bool(parties.names(statement.text) & new) and not statement.is_label,
            "notev": len(own - self._sources.terms_around(evidence) - self._asked) / count,
            "nev": len(evidence),
            "left": len(evidence[0].terms - own) / max(1, len(evidence[0].terms)) if evidence else 1,
        }

    def _fault(self, claim: str, evidence: Sequence[Sentence]) -> str:
        placeholders = set(PLACEHOLDER.findall(claim))
        moved = parties.misattached(claim, [sentence.text for sentence in evidence])
        if evidence:
            moved |= parties.swapped(claim, evidence[0].text) if len(placeholders) > 1 else set()
        if placeholders - self._sources.terms_around(evidence) or placeholders & moved:
            return "a placeholder differs"
        # "Two options" may be the writer's own count.
        stated = [amount for amount in quantities(claim) if amount.unit or not amount.is_spelled]
        if stated and _lacks(self._amounts, stated):
            return "a number or unit is not in the sources"
        return ""

    def _exact_checks(self, claim: str, evidence: Sequence[Sentence]) -> dict[str, float]:
        closest, given = evidence[0].text if evidence else "", premise(evidence)
        return {
            "a number differs": _lacks(set(quantities(given)), quantities(claim)),
            "a rate differs": bool(periods(claim) - periods(given) and periods(closest) - periods(claim)),
            "a negation differs": contrasts.negation_differs(claim, closest),
            "an obligation differs": contrasts.obligation_differs(claim, closest),
            "says the opposite": contrasts.has_opposite(claim, closest),
            "the order of events differs": contrasts.order_differs(claim, closest),
            "the parties are swapped": bool(parties.swapped(claim, closest)),
            "mis": bool(parties.misattached(claim, [s.text for s in evidence])),
            "cross": parties.crosses_clauses(claim, closest),
        }


def _hypothesis(statement: Statement, closest: Sentence) -> str:
    """A bare list item means what its lead-in says of it."""
    source_lead_in = closest.leans_on.text if closest.leans_on else ""
    reverses = contrasts.denies(statement.lead_in) != contrasts.denies(source_lead_in)
    if statement.lead_in and reverses and len(terms(statement.text)) <= 6:
        return f"{statement.lead_in} {statement.text}"
    return statement.text


def _lacks(given: Set[Quantity], stated: Sequence[Quantity]) -> bool:
    return any(not amount.is_loose and not any(map(amount.equals, given)) for amount in stated)


def _log_odds(probability: float) -> float:
    """Scaled to about the range of the other signals."""
    bounded = min(max(probability, 1e-4), 1 - 1e-4)
    return math.log(bounded / (1 - bounded)) / 4
