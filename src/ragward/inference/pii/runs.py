"""Runs of capitalised words, which are the only places where a name is looked for."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from ragward.inference.pii.overlaps import Claims
from ragward.inference.pii.rules import any_of, matches
from ragward.inference.pii.words import (
    FUNCTION_WORDS,
    GIVEN_NAMES,
    NEVER_NAMES,
    PARTICLES,
    WORDS_THAT_ARE_NAMES,
    Words,
)

TITLES = any_of(
    "mr mrs ms miss mx dr prof professor doctor sir dame madam herr frau mme mlle señor señora sra rev sgt "
    "capt judge senator nurse"
)
INTRODUCTIONS = any_of(
    "(?:my|his|her|their|first|last|full|given|family|maiden|partner's|patient's)_name(?:_is|_was|'s)? "
    "surname(?:_is)? (?:named|call|called|calls)_(?:him|her|me)"
)

_NOT_PROSE = regex.compile(
    r"(?:https?://|www\.|mailto:)\S{1,2000}+|\]\([^\s)]{1,2000}+\)|<[A-Z][A-Z0-9_]{2,50}+>"
)
_PART = r"(?:(?:[a-z]{1,2}[-'])?\p{Lu}[\p{L}\p{M}]{0,30}+(?:(?!'s\b)['-][\p{L}\p{M}]{1,30}+){0,3}+(?![^\W_]))"
_RUN = regex.compile(
    rf"(?<![^\W_]|[@#\\])(?P<word>{_PART})(?:(?:(?<=\b\p{{Lu}})\. ?| )(?:\L<particles> ){{0,2}}(?P<word>{_PART})){{0,7}}",
    particles=PARTICLES,
)
_ONE_CASE_WORD = regex.compile(
    r"(?<![\w@#/.=-])(?:\p{Ll}[\p{Ll}\p{M}]{0,30}+|\p{Lu}{2,30}+)(?![\w@/=]|[.-]\w)"
)
_INTRODUCED = regex.compile(rf"(?i)\b(?:{TITLES}\.?|{INTRODUCTIONS}:?) $")
_SHORT_TEXT = 500
_NOT_IN_A_NAME = (FUNCTION_WORDS | NEVER_NAMES) - {"a", "i"}


@dataclass(frozen=True)
class Run:
    text: str  # the whole text, as `readable` gave it
    places: tuple[tuple[int, int], ...]  # of each word

    @property
    def start(self) -> int:
        return self.places[0][0]

    @property
    def end(self) -> int:
        return self.places[-1][1]

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(self.text[start:end] for start, end in self.places)

    def before(self, length: int = 40) -> str:
        return self.text[max(0, self.start - length) : self.start]

    def after(self, length: int = 40) -> str:
        return self.text[self.end : self.end + length]

    def part(self, first: int, stop: int) -> "Run":
        return Run(self.text, self.places[first:stop])


def readable(text: str, words: Words) -> str:
    """The text at the same length, with links blanked and likely names given their usual capitals."""
    text = _NOT_PROSE.sub(
        lambda match: "]" * (match[0][0] == "]") + " " * (len(match[0]) - (match[0][0] == "]")), text
    )
    is_casual = len(text) < _SHORT_TEXT or text.islower()
    found = matches(_ONE_CASE_WORD, text)
    characters, name_end, name_length = list(text), -2, 0
    for index, match in enumerate(found):
        word = match[0].lower()
        follows_name = match.start() == name_end + 1 and text[name_end] == " " and name_length < 3
        if follows_name and word in PARTICLES:
            name_end = match.end()
            continue
        is_name = word in GIVEN_NAMES and (len(word) > 3 or is_casual or match[0].islower())
        if not is_name and word not in FUNCTION_WORDS and (follows_name or is_casual or match[0].isupper()):
            is_name = _may_be_name(found, index, follows_name, words)
        if is_name and len(word.capitalize()) == len(match[0]):
            characters[match.start() : match.end()] = word.capitalize()
            name_end, name_length = match.end(), name_length + 1 if follows_name else 1
    return "".join(characters)


def _may_be_name(found: list[regex.Match[str]], index: int, follows_name: bool, words: Words) -> bool:
    """Whether a word that is in no list of given names is worth showing to the model with a capital."""
    match, text = found[index], found[index].string
    word = match[0].lower()
    if not (word in WORDS_THAT_ARE_NAMES or len(word) == 1 or not words.is_common(word)):
        return False
    if follows_name:
        return word not in ("will", "may")
    if len(word) < 3:
        return False
    if _INTRODUCED.search(text[max(0, match.start() - 30) : match.start()]):
        return True
    following = found[index + 1] if index + 1 < len(found) else None
    if following and following.start() == match.end() + 1 and text[match.end()] == " ":
        is_surname = len(following[0]) > 3 and not words.is_common(following[0])
        if is_surname and following[0].isupper() == match[0].isupper() and word not in ("will", "may"):
            return True
    is_rare = match[0].islower() and not words.is_common(word)
    return is_rare and (text.startswith("'s", match.end()) or not word.isascii())


def runs(text: str, claims: Claims) -> Iterator[Run]:
    """Runs outside what is already claimed, split at words that belong to no name."""
    for match in matches(_RUN, text):
        places: list[tuple[int, int]] = []
        for start, end in [*match.spans("word"), (0, 0)]:
            word = text[start:end].lower()
            is_word = (word == "i" and not places) or word.startswith("i'") or (word == "a" and not places)
            if end and word not in _NOT_IN_A_NAME and not is_word and claims.is_free(start, end):
                places.append((start, end))
            elif places:
                yield Run(text, tuple(places))
                places = []
