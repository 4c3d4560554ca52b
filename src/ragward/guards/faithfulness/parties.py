"""Who does what to whom, and which value belongs to which thing."""

import re
from collections.abc import Sequence

from ragward.guards.faithfulness.markup import PLACEHOLDER
from ragward.guards.faithfulness.words import FUNCTION_WORDS, stems, terms, word_set, words

_CLAUSE = re.compile(r"[;.!?] |,? \b(?:and|but|while|whereas)\b", re.IGNORECASE)
_NAME = re.compile(r"(?<![.:;!?\"(] )(?<![\"(])(?<!^)\b[A-Z][^\W\d_]*\b")
_BE = word_set("is are was were be been being")
_ROLES = {"by": "actor", "to": "to", "into": "to", "from": "from", "against": "against"}
_ENDS_ROLE = _BE | word_set("in on at for with or if when before after that which who than as")
_STAND_INS = "Alice Brian Carla David Elena Frank Grace Henry Irene Jason Karen Louis Maria Nigel Olga Peter"


def names(sentence: str) -> set[str]:
    """The terms of capitalised words that do not open a sentence, nor a "Label Like This:"."""
    label, colon, rest = sentence.partition(": ")
    text = rest if colon and label.count(" ") < 6 else sentence
    return set(terms(" ".join(_NAME.findall(PLACEHOLDER.sub("x", text)))))


def with_stand_ins(premise: str, claim: str) -> tuple[str, str]:
    """Placeholders as plain words: the entailment model hardly tells `<PERSON_1>` from `<PERSON_2>`."""
    both = f"{premise} {claim}"
    free = [name for name in _STAND_INS.split() if name not in both]
    chosen = dict(zip(dict.fromkeys(PLACEHOLDER.findall(both)), free, strict=False))

    def stand_in(match: re.Match[str]) -> str:
        kind = _kind(match[0])[1:].lower().replace("_", " ")
        return ("" if kind == "person" else f"{kind} ") + chosen.get(match[0], match[0])

    return PLACEHOLDER.sub(stand_in, premise), PLACEHOLDER.sub(stand_in, claim)


def swapped(claim: str, source: str) -> set[str]:
    """The terms that changed parts around a word that both use, allowing for the passive voice."""
    found = set()
    theirs = _parts_by_pivot(source)
    for pivot, ours in _parts_by_pivot(claim).items():
        other = theirs.get(pivot, {})
        moves = {term: (part, other[term]) for term, part in ours.items() if other.get(term, part) != part}
        found |= {term for term, move in moves.items() if move[::-1] in moves.values()}
    return found


def _parts_by_pivot(sentence: str) -> dict[str, dict[str, str]]:
    clauses = [words(part) for clause in _CLAUSE.split(sentence) for part in clause.split(", ")]
    return {
        stem: _parts(clause[max(0, index - 8) : index], clause[index + 1 : index + 10])
        for clause in clauses
        for index, (word, stem) in enumerate(zip(clause, stems(clause), strict=True))
        if word not in FUNCTION_WORDS and word.isalpha()
    }


def _parts(before: list[str], after: list[str]) -> dict[str, str]:
    """The part that each nearby term plays, supposing that the word between the two lists is a verb."""
    passive = bool(before and before[-1] in _BE and after and after[0] in _ROLES)
    parts = {}
    for word in reversed(before[:-1] if passive else before):
        if word in _ENDS_ROLE or word in _ROLES:
            break
        parts[word] = "object" if passive else "actor"
    part = "object"
    for word in after:
        if word in _ENDS_ROLE:
            break
        part = _ROLES.get(word, part)
        parts[word] = part if parts.get(word, part) == part else "both"
    content = [word for word in parts if word not in FUNCTION_WORDS]
    return {stem: parts[word] for word, stem in zip(content, stems(content), strict=True)}


def misattached(claim: str, evidence: Sequence[str]) -> set[str]:
    """The placeholders that the claim joins to words which the sources say of another one."""
    clauses = [set(terms(clause)) for sentence in evidence for clause in _CLAUSE.split(sentence)]
    found = set()
    for ours in (set(terms(clause)) for clause in _CLAUSE.split(claim)):
        for value in filter(_kind, ours):
            homes = [len(ours & other) - 1 for other in clauses if value in other]
            rivals = [o for o in clauses if value not in o and _kind(value) in map(_kind, o - ours)]
            best = max((len(ours & other - {value}) for other in clauses), default=0)
            if homes and any(len(ours & rival) == best > max(homes) for rival in rivals):
                found.add(value)
    return found


def _kind(term: str) -> str:
    return term.rpartition("_")[0] if term[0] == "<" else ""
