"""What can be observed about a claim: its evidence, the exact checks and the entailment model's view."""

import math
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass
from functools import cached_property

from ragward.evaluators.faithfulness import contrasts, parties
from ragward.evaluators.faithfulness.framing import TALK
from ragward.evaluators.faithfulness.markup import PLACEHOLDER
from ragward.evaluators.faithfulness.quantities import Quantity, periods, quantities
from ragward.evaluators.faithfulness.sources import Sentence, Sources, premise
from ragward.evaluators.faithfulness.statements import Statement, as_yes_or_no
from ragward.evaluators.faithfulness.words import terms

# From a premise and a claim to the probabilities of entailment, neutrality and contradiction.
Entail = Callable[[str, str], Sequence[float]]

_UNRELATED = (0.01, 0.98, 0.01)
_REVERSALS: dict[str, Callable[[str, str], object]] = {
    "a negation differs": contrasts.negation_differs,
    "an obligation differs": contrasts.obligation_differs,
    "the order of events differs": contrasts.order_differs,
    "the parties are swapped": parties.swapped,
    "says the opposite": contrasts.has_opposite,
}
# Signals whose names double as a verdict's reason.
EXACT_CHECKS = ("a number differs", "a rate differs", "a name is not in the sources", *_REVERSALS)


@dataclass(frozen=True)
class Findings:
    evidence: Sequence[Sentence]  # the closest first
    signals: dict[str, float]  # for the scorer to weigh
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
        """Calls the model at most twice. `preferred` are the passages that the claim cites."""
        evidence = self._sources.narrow(statement, preferred)
        wording = self._wording(statement, evidence)
        fault = self._fault(statement.text, evidence)
        view: Sequence[float] = _UNRELATED
        if not fault:
            hypothesis = _hypothesis(statement, evidence[0])
            view = self._look(evidence, hypothesis)
            # The sources have the claim's words, so the first look may have missed the place.
            if view[0] < 0.1 and wording["share of new words"] < 0.5 and not statement.is_label:
                wider = self._sources.wide(statement, preferred, evidence)
                if premise(wider) != premise(evidence) and (second := self._look(wider, hypothesis))[0] > 0.5:
                    evidence, view = wider, second
            if view[0] < 0.05 and self._takes_from_question(statement):
                fault = "only the question says so"
            elif view[2] > 0.5 and self._settles_question(statement):
                fault = "contradicted by the sources"
        signals = wording | _model_signals(view, wording, statement) | _exact_checks(statement.text, evidence)
        return Findings(evidence, signals, fault)

    def _takes_from_question(self, statement: Statement) -> bool:
        """Whether it settles a yes-or-no question about something that no passage names."""
        unknown = set(terms(statement.text)) & self._asked - self._sources.terms - TALK
        return bool(unknown and not statement.heads and as_yes_or_no(self._question))

    def _settles_question(self, statement: Statement) -> bool:
        """Whether it answers a yes-or-no question in the question's words. A reader acts on that alone."""
        own = set(terms(statement.text))
        return bool(as_yes_or_no(self._question)) and len(own & self._asked) >= 0.6 * len(own)

    def _look(self, evidence: Sequence[Sentence], claim: str) -> Sequence[float]:
        return self._entail(*parties.with_stand_ins(premise(evidence), claim))

    def _wording(self, statement: Statement, evidence: Sequence[Sentence]) -> dict[str, float]:
        own = set(terms(statement.text)) - TALK or set(terms(statement.text))
        new = own - self._sources.terms - self._asked
        closest = evidence[0].terms if evidence else frozenset()
        count = max(1, len(own))
        return {
            "share of new words": len(new) / count,
            "count of new words": math.log1p(len(new)),
            # Words that only the question has: how an LLM goes along with a false premise.
            "echo": len(own & self._asked - self._sources.terms_around(evidence)) / count,
            "nearness": len(own & closest) / count,
            "fullness": len(own & closest) / max(1, len(closest - (TALK - own))),
            "shortness": 0.0 if statement.is_label else 5 / (1 + count),
            "a name is not in the sources": bool(parties.names(statement.text) & new) and not statement.heads,
        }

    def _fault(self, claim: str, evidence: Sequence[Sentence]) -> str:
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
        if stated and _lacks(self._amounts, stated):
            return "a number or unit is not in the sources"
        # A bare number elsewhere, as in a table, does not vouch for a changed unit.
        measured = {
            amount.value for amount in quantities(evidence[0].text) if amount.unit and not amount.is_loose
        }
        changed = [amount for amount in stated if amount.unit and amount.value in measured]
        if changed and _lacks({amount for amount in self._amounts if amount.unit}, changed):
            return "a unit differs"
        return ""


def _model_signals(
    view: Sequence[float], wording: dict[str, float], statement: Statement
) -> dict[str, float]:
    """The model's doubt counts for more when the claim is short, or matches one sentence closely."""
    doubt, contradiction = _log_odds(1 - view[0]), _log_odds(view[2])
    if statement.is_label:  # nothing entails a mere name, but something can contradict it
        doubt = min(doubt, max(0.0, contradiction))
    return {
        "doubt": doubt,
        "doubt if near": doubt * wording["nearness"],
        "doubt if short": doubt * wording["shortness"],
        "doubt if full": doubt * wording["fullness"],
        "doubt if echoed": max(0.0, doubt) * wording["echo"],
        "contradiction": contradiction,
        "contradiction if near": contradiction * wording["nearness"],
    }


def _exact_checks(claim: str, evidence: Sequence[Sentence]) -> dict[str, float]:
    closest, given = evidence[0].text if evidence else "", premise(evidence)
    return {
        "a number differs": _lacks(set(quantities(given)), quantities(claim)),
        "a rate differs": bool(periods(claim) - periods(given) and periods(closest) - periods(claim)),
        **{name: bool(check(claim, closest)) for name, check in _REVERSALS.items()},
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
