"""An organisation's own words for one thing."""

import re
from collections.abc import Sequence
from functools import partial

Synonyms = Sequence[Sequence[str]]


def with_synonyms(text: str, synonyms: Synonyms) -> str:
    """For search, which can look for all of them at once."""
    groups = (group for group in synonyms if any(_has(text, phrase) for phrase in group))
    return " ".join([text, *(phrase for group in groups for phrase in group if not _has(text, phrase))])


def as_in(passages: Sequence[str], text: str, synonyms: Synonyms) -> str:
    """For the models that read: in the words of the first passage that has any of a group."""
    for group in synonyms:
        if typed := sorted(filter(partial(_has, text), group), key=len, reverse=True):
            used = (phrase for passage in passages for phrase in (*typed, *group) if _has(passage, phrase))
            text = next(used, typed[0]).join(_pattern(typed[0]).split(text))
    return text


def _has(text: str, phrase: str) -> bool:
    return phrase.split()[0].lower() in text.lower() and bool(_pattern(phrase).search(text))


def _pattern(phrase: str) -> re.Pattern[str]:
    """Any case, except that "IT" is not "it"."""
    words = r"\s+".join(map(re.escape, phrase.split()))
    flags = 0 if phrase.isupper() and len(phrase) < 3 else re.IGNORECASE
    return re.compile(rf"(?<![A-Za-z0-9]){words}s?(?![A-Za-z0-9])", flags)
