"""Small words that reverse a statement while leaving it looking the same."""

import re

from ragward.guards.faithfulness.words import terms

_NEGATION = re.compile(
    r"\b(?:not(?! only| just)|no(?! more than| less than| later than| matter|\.)|never|none|nobody"
    r"|nothing|neither|nor"
    r"|cannot)\b|n't\b",
    re.IGNORECASE,
)
_IMPLIED_NEGATION = re.compile(
    r"\b(?:without|avoid|lack|forbid|prohibit|bann?(?:ed|s)?\b|exclu|except|exempt|refus|den[iy]"
    r"|reject|fail|prevent"
    r"|absen|abstain|declin|refrain|free\b|stop|instead|rather|only|un(?!der|i[tvof])\w{3}|non"
    r"|dis[aq]|in(?:elig|valid|suff|ab|corr|compl|act)"
    r"|imposs|illegal|irre|optional|\w{3}less\b)",
    re.IGNORECASE,
)
_EXCLUSION = re.compile(r"\b(?:exclu|prohibit|forbid|bann|ineligib|avoid|non-|lack|without)", re.IGNORECASE)
_MUST = re.compile(
    r"\b(?:must|shall|ha(?:ve|s) to|needs? to|needed|required?s?|obliged|obligat\w+|mandatory"
    r"|compulsory|necessary"
    r"|essential)\b",
    re.IGNORECASE,
)
_MAY = re.compile(
    r"\b(?:(?-i:may)|can|optional(?:ly)?|option|allowed|permitted|entitled|free to|encouraged"
    r"|recommended|suggested"
    r"|advised|invited|voluntary|if you (?:like|wish))\b",
    re.IGNORECASE,
)
_PERHAPS = re.compile(r"\b(?:(?-i:may)|might|could|possibly|perhaps|sometimes|allegedly)\b", re.IGNORECASE)
_SURELY = re.compile(r"\b(?:will|always|certainly|definitely|guaranteed)\b", re.IGNORECASE)
_ORDER = re.compile(
    r"\b(?:(before|prior to|ahead of|in advance of)|after|(?<!the )following|once(?! a))\b", re.I
)
_OPPOSITES = [
    tuple(re.compile(rf"\b(?:{side})\b", re.IGNORECASE) for side in pair)
    for pair in [
        (
            r"(?<!no )(?<!not )more than|above|at least|minimum|exceed\w*|over(?= \W?\d)|or more",
            r"(?<!no )(?<!not )(?:less|fewer) than|below|at most|maximum|up to|under(?= \W?\d)"
            r"|or less|no more than",
        ),
        (
            r"increas\w+|ris(?:e|es|ing)|rose|rais\w+|grew|higher|go(?:es)? up",
            r"decreas\w+|falls?|fell|reduc\w+|lower\w*|drop\w*|declin\w+|go(?:es)? down",
        ),
        (r"includ(?:e|es|ed)", r"exclud\w+"),
        (r"allowed|permitted", r"forbidden|prohibited|banned"),
        (r"enabled?", r"disabled?"),
        (r"accept\w*|approv\w+|granted", r"reject\w*|denied|refused"),
    ]
]


def denies(text: str) -> bool:
    return bool(_NEGATION.search(text) or _EXCLUSION.search(text))


def negation_differs(claim: str, source: str) -> bool:
    """One of the two denies something that both speak of, and the other denies nothing."""
    return _denies_alone(claim, source) or _denies_alone(source, claim)


def _denies_alone(one: str, other: str) -> bool:
    shared = set(terms(other))
    if _NEGATION.search(other) or {m.lower() for m in _IMPLIED_NEGATION.findall(other)} - {
        m.lower() for m in _IMPLIED_NEGATION.findall(one)
    }:
        return False
    scopes = (terms(re.split(r"[,;.:]", one[match.end() :])[0])[:2] for match in _NEGATION.finditer(one))
    return any(shared.intersection(scope) for scope in scopes)


def obligation_differs(claim: str, source: str) -> bool:
    """ "Must" became "may" or the reverse, or a possibility became a certainty."""
    if _NEGATION.search(claim) or _NEGATION.search(source):
        return False
    return (
        _replaces(_MUST, _MAY, claim, source)
        or _replaces(_MAY, _MUST, claim, source)
        or _replaces(_SURELY, _PERHAPS, claim, source)
    )


def has_opposite(claim: str, source: str) -> bool:
    if bool(_NEGATION.search(claim)) != bool(_NEGATION.search(source)):
        return False
    return any(_replaces(a, b, claim, source) or _replaces(b, a, claim, source) for a, b in _OPPOSITES)


def _replaces(new: re.Pattern[str], old: re.Pattern[str], claim: str, source: str) -> bool:
    return bool(new.search(claim) and old.search(source) and not new.search(source) and not old.search(claim))


def order_differs(claim: str, source: str) -> bool:
    """Compares which event comes first, so that "A before B" and "B after A" agree."""
    ours, theirs = _sequence(claim), _sequence(source)
    if not ours or not theirs:
        return False
    kept = len(ours[0] & theirs[0]) + len(ours[1] & theirs[1])
    return len(ours[0] & theirs[1]) + len(ours[1] & theirs[0]) > kept


def _sequence(sentence: str) -> tuple[set[str], set[str]] | None:
    matches = list(_ORDER.finditer(sentence))
    if len(matches) != 1 or _NEGATION.search(sentence):
        return None
    clause, _, rest = sentence[matches[0].end() :].partition(",")
    main, other = set(terms(f"{sentence[: matches[0].start()]} {rest}")), set(terms(clause))
    return (main, other) if matches[0][1] else (other, main)
