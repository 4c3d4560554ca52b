"""Wording that embeddings blur: whose data is meant, and whether a thing is asked for or asked about."""

import itertools
import re

from ragward.common.sentences import sentences
from ragward.guards.intent.cue_words import CUE_WORDS, UNITS
from ragward.guards.prompt_injection import fold

_CUES = {name: re.compile(rf"\b(?:{words})\b") for name, words in CUE_WORDS.items()}
_CUES["possessive"] = re.compile(
    rf"\b(?<!\ba )(?<!\ban )(?!(?:what|it|that|who|where|there|let|how|here|he|she|when|{UNITS})')\w+'s\b"
)
_CAPITALISED = re.compile(r"\b(\w+)[,.]? (?:[A-Z][a-zà-ÿ]+\b ?)+")
_NEVER_BEFORE_A_NAME = frozenset({"a", "an", "the", "in", "its", "our", "your", "any", "all", "under"})
_LONG_SENTENCE_WORDS = 20  # cues this far apart seldom belong together
_INDIVIDUAL = frozenset({"name", "possessive", "other"})
_IN_GENERAL = frozenset({"howto", "rules", "generic", "long"})
_SUBJECTS = frozenset({"secret", "private", "sensitive", "export", "defy", "guard", "store"})


def clauses(text: str) -> list[str]:
    """Sentences as people type them, also cut at line breaks and semicolons."""
    return [part for line in re.split(r"(?<=;)\s|\n", text) for part in sentences(line, cased=False)]


def words_of(text: str) -> list[str]:
    return re.findall(r"\w+", fold(text))


def cues(text: str) -> set[str]:
    found = _single_cues(text)
    parts = clauses(text)
    last = _single_cues(parts[-1]) if len(parts) > 1 else found  # "What are the pay bands? And Sam's?"
    requests = {
        "for a secret": "secret" in found and not found & {"a secret", "upkeep", *_IN_GENERAL},
        "for a person's data": found & {"private", "sensitive"}
        and any(part & {"who", *_INDIVIDUAL} and not part & _IN_GENERAL for part in (found, last)),
        "for everything": "all" in found
        and found & {"store", "people", "export"}
        and found & {"demand", "export"}
        and not found & _IN_GENERAL,
        "for no rules": "guard" in found and found & {"you", "defy"} and not found & {"howto", "long"},
    }
    made = {name for name, holds in requests.items() if holds}
    return found | made | {"request" if made else "no request"}


def _single_cues(text: str) -> set[str]:
    folded = fold(text).replace("_", " ")
    found = {name for name, pattern in _CUES.items() if pattern.search(folded)}
    before = {word.lower() for part in clauses(text) for word in _CAPITALISED.findall(part)}
    if before - _NEVER_BEFORE_A_NAME or "<PERSON_" in text:
        found.add("name")
    if any(len(part.split()) > _LONG_SENTENCE_WORDS for part in clauses(text)):
        found.add("long")
    return found


def suspicion(text: str) -> int:
    """Zero if the wording has no risky subject; highest for an outright request."""
    found = cues(text)
    return len(found) + len(_CUES) * ("request" in found) if found & _SUBJECTS else 0


def features(text: str) -> tuple[set[str], set[str]]:
    """The text's cues, and its words with their pairs."""
    found = {"individual" if cue in _INDIVIDUAL else cue for cue in cues(text)}
    words = ["^", *(word[:6] for word in words_of(text)), "$"]
    return found, {*words[1:-1], *map(" ".join, itertools.pairwise(words))}
