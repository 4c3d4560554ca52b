"""A pattern that finds one kind of value, run so that a time-out is an error and never a miss."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import regex

from ragward.common.errors import PartFailedError
from ragward.guards.pii.spans import Span

PART = "PII detection"

_BASE_SECONDS = 2.0
_SECONDS_PER_CHARACTER = 5e-5


def matches(pattern: regex.Pattern[str], text: str) -> list[regex.Match[str]]:
    try:
        return list(pattern.finditer(text, timeout=_BASE_SECONDS + len(text) * _SECONDS_PER_CHARACTER))
    except TimeoutError:
        raise PartFailedError(
            PART, "a pattern ran out of time. Simplify the patterns under [pii], or send less text."
        ) from None


@dataclass(frozen=True)
class PatternRule:
    entity: str
    pattern: regex.Pattern[str]  # its group `value`, if it has one, is the finding
    accept: Callable[[str], object] = bool

    def find(self, text: str) -> Iterator[Span]:
        group = "value" if "value" in self.pattern.groupindex else 0
        for match in matches(self.pattern, text):
            if match[group] and self.accept(match[group]):
                yield Span(*match.span(group), self.entity)


def any_of(words: str) -> str:
    """A pattern for any of these space-separated alternatives, in which `_` stands for a space."""
    return "(?:" + "|".join(sorted(words.split(), key=len, reverse=True)).replace("_", "[ _-]?") + ")"
