"""Finding any number of known values in a text in one pass."""

from collections.abc import Iterator

import regex

from ragward.guards.pii.plain import PlainText, fold
from ragward.guards.pii.spans import Span

# Scripts written without spaces are matched character by character.
_WORD = regex.compile(r"(?V1)[\w--[_\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]]+|[\w--_]")
_SHORTEST_NUMBER = 6
_FEW = 50  # up to so many first words, looking for each is quicker than cutting the text into words


class Phrases:
    """Whole-word search that ignores case and the amount of white space."""

    def __init__(self) -> None:
        self._types: dict[str, str] = {}
        self._capitalised: set[str] = set()
        self._lengths: dict[str, set[int]] = {}

    def __bool__(self) -> bool:
        return bool(self._types)

    def add(self, phrase: str, entity: str) -> None:
        phrase = PlainText(phrase).text
        if words := list(_WORD.finditer(phrase)):
            self._types.setdefault(fold(phrase[words[0].start() : words[-1].end()]), entity)
            self._lengths.setdefault(fold(words[0][0]), set()).add(len(words))

    def add_detected(self, value: str, entity: str) -> None:
        """Add a value that was found in one context, if it is distinctive enough to be sought in others."""
        if value.isalpha() and value[0].isupper():
            self._capitalised.add(fold(value))  # Frank, but not frank
        elif len(value) < _SHORTEST_NUMBER and value.isascii():
            return
        self.add(value, entity)

    def find(self, text: str) -> Iterator[Span]:
        """The longest phrase at each place, left to right and never overlapping."""
        folded = fold(text) if self._types else ""
        is_possible = len(self._lengths) > _FEW or any(first in folded for first in self._lengths)
        words = list(_WORD.finditer(text)) if is_possible else []
        position = 0
        for index, word in enumerate(words):
            lengths = self._lengths.get(fold(word[0]))
            if not lengths or word.start() < position:
                continue
            for length in sorted(lengths, reverse=True):
                end = words[min(index + length, len(words)) - 1].end()
                key = fold(text[word.start() : end])
                if key in self._types and not (key in self._capitalised and word[0].islower()):
                    yield Span(word.start(), end, self._types[key])
                    position = end
                    break
