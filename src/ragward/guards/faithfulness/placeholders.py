"""Placeholders in a claim. The entailment model hardly tells `<PERSON_1>` from `<PERSON_2>`."""

import re
from collections.abc import Sequence

from ragward.guards.faithfulness.markup import PLACEHOLDER
from ragward.guards.faithfulness.sources import SourceSentence, terms_around
from ragward.guards.faithfulness.statements import with_antecedent
from ragward.guards.faithfulness.words import terms

_CLAUSE = re.compile(r"[;.!?] |,? \b(?:and|but|while|whereas)\b", re.IGNORECASE)
_NAMES = "Alice Brian Carla David Elena Frank Grace Henry Irene Jason Karen Louis Maria Nigel Olga Peter"


def as_names(premise: str, claim: str) -> tuple[str, str]:
    both = f"{premise} {claim}"
    free = [name for name in _NAMES.split() if name not in both]
    chosen = dict(zip(dict.fromkeys(PLACEHOLDER.findall(both)), free, strict=False))

    def name(match: re.Match[str]) -> str:
        kind = _kind(match[0])[1:].lower().replace("_", " ")
        return ("" if kind == "person" else f"{kind} ") + chosen.get(match[0], match[0])

    return PLACEHOLDER.sub(name, premise), PLACEHOLDER.sub(name, claim)


def are_misplaced(claim: str, evidence: Sequence[SourceSentence]) -> bool:
    """Whether one is not in the evidence, has changed places with another, or has taken another's words."""
    stated = PLACEHOLDER.findall(claim)
    if not stated or not terms_around(evidence).issuperset(stated):
        return bool(stated)
    alone = [with_antecedent(s.text, s.leans_on.text) if s.leans_on else s.text for s in evidence]
    clauses = [terms(clause) for sentence in alone for clause in _CLAUSE.split(sentence)]
    for clause in _CLAUSE.split(claim):
        ours = terms(clause)
        for value in filter(_kind, ours):
            shared = [(len({*ours} & {*other} - {value}), other) for other in clauses]
            best = max(count for count, _ in shared)
            closest = [other for count, other in shared if count == best]
            if all(value not in it and _kind(value) in map(_kind, {*it} - {*ours}) for it in closest):
                return True
        is_reordered = ours not in clauses and list(map(_kind_or_term, ours)) in (
            list(map(_kind_or_term, other)) for other in clauses if {*other} == {*ours}
        )
        if is_reordered and (" by " in clause) == any(" by " in sentence for sentence in alone):
            return True
    return False


def _kind(term: str) -> str:
    return term.rpartition("_")[0] if term[0] == "<" else ""


def _kind_or_term(term: str) -> str:
    return _kind(term) or term
