"""Runs of capitalised words, which are the only places where a name is looked for."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from ragward.guards.pii.overlaps import Claims
from ragward.guards.pii.rules import any_of, matches
from ragward.guards.pii.words import (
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
KIN = any_of(
    "wife husband partner spouse son daughter mother father mom mum dad brother sister kids? child friend "
    "colleague boss uncle aunt cousin grand(?:ma|pa|mother|father)"
)
ACTS = regex.compile(
    r",? (?:said|told|asked|wrote|replied|explained|lives|lived|was born|died|married|resigned|is from)\b"
    rf"|'s (?:{KIN}|salary|birthday|diagnosis|passport|age)\b"
)

_NOT_PROSE = regex.compile(
    r"(?:https?://|www\.|mailto:)\S{1,2000}+|(?<=\])\([^\s)]{1,2000}+\)|<[A-Z][A-Z0-9_]{2,50}+>"
)
_PART = r"(?:(?:[a-z]{1,2}[-'])?\p{Lu}[\p{L}\p{M}]{0,30}+(?:(?!'s\b)['-][\p{L}\p{M}]{1,30}+){0,3}+(?![^\W_]))"
_RUN = regex.compile(
    rf"(?<![^\W_]|[@#\\])(?P<word>{_PART})(?:(?:(?<=\b\p{{Lu}})\. ?| )"
    rf"(?:\L<particles> ){{0,2}}(?P<word>{_PART})){{0,7}}",
    particles=PARTICLES,
)
_ONE_CASE_WORD = regex.compile(
    r"(?<![\w@#/.=-])(?:\p{Ll}[\p{Ll}\p{M}]{0,30}+|\p{Lu}{2,30}+)(?![\w@/=]|[.-]\w)"
)
_INTRODUCED = regex.compile(rf"(?i)\b(?:(?:mrs?|ms|dr|prof)\.?|{INTRODUCTIONS}:?) $")
_WITHIN_NAME = regex.compile(r"(?: |(?<=\b\w)\. ?)(?:\L<particles> ){0,2}", particles=PARTICLES)
_NEXT_WORD = regex.compile(r" (?:\p{L}\.? )?(\p{L}{4,30})\b")
_IN_CAPITALS = regex.compile(r" \p{Lu}(?!\p{Ll})")
_ENGLISH_ENDING = regex.compile(r"(?:ated|ized|ting|[ts]ions?|ments?|ity|ous|ive|ical|able|ness)\b")
_SHORT_TEXT = 500
_NOT_IN_A_NAME = (FUNCTION_WORDS | NEVER_NAMES) - {"a", "i"}


@dataclass(frozen=True)
class NameRun:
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

    def part(self, first: int, stop: int) -> "NameRun":
        return NameRun(self.text, self.places[first:stop])


def readable(text: str, words: Words) -> str:
    """The text at the same length, with links blanked and likely names given their usual capitals."""
    text = _NOT_PROSE.sub(lambda match: " " * len(match[0]), text)
    has_no_capitals = text[1:].islower()
    is_casual = has_no_capitals or len(text) < _SHORT_TEXT
    characters, name_end, name_length = list(text), -1, 0
    for match in matches(_ONE_CASE_WORD, text):
        word = match[0].lower()
        follows_name = 0 < name_length < 3 and bool(_WITHIN_NAME.fullmatch(text, name_end, match.start()))
        if word in FUNCTION_WORDS or (word in PARTICLES and word not in GIVEN_NAMES):
            continue
        if word in GIVEN_NAMES:
            is_name = match[0].islower() or len(word) > 4 or bool(_IN_CAPITALS.match(text, match.end()))
        elif follows_name:
            is_name = len(word) == 1 or _may_be_name(word, words)
        else:
            is_name = (is_casual or match[0].isupper()) and _starts_name(match, words)
            is_name = is_name or (has_no_capitals and words.is_proper(word))
        if is_name and len(word.capitalize()) == len(match[0]):
            characters[match.start() : match.end()] = word.capitalize()
            name_end, name_length = match.end(), name_length + 1 if follows_name else 1
    return "".join(characters)


def _may_be_name(word: str, words: Words) -> bool:
    return word not in ("will", "may") and (word in WORDS_THAT_ARE_NAMES or not words.is_common(word))


def _starts_name(match: regex.Match[str], words: Words) -> bool:
    """Whether a word that is in no list of given names is worth showing to the model with a capital."""
    word, text = match[0].lower(), match.string
    if len(word) < 3 + match[0].isupper() or not _may_be_name(word, words):
        return False
    if _INTRODUCED.search(text[max(0, match.start() - 30) : match.start()]):
        return True
    following = _NEXT_WORD.match(text, match.end())
    if following and following[1].isupper() == match[0].isupper() and not words.is_common(following[1]):
        are_acronyms = match[0].isupper() and max(len(word), len(following[1])) < 5
        return (
            not are_acronyms
            and not following[1].istitle()
            and not _ENGLISH_ENDING.search(f"{word} {following[1].lower()}")
        )
    is_rare = match[0].islower() and not words.is_common(word)
    return is_rare and bool(text.startswith("'s", match.end()) or ACTS.match(text, match.end()))


def runs(text: str, claims: Claims) -> Iterator[NameRun]:
    """Runs outside what is already claimed, split at words that belong to no name."""
    for match in matches(_RUN, text):
        places: list[tuple[int, int]] = []
        for start, end in [*match.spans("word"), (0, 0)]:
            word = text[start:end].lower()
            is_word = (word == "i" and not places) or word.startswith("i'") or (word == "a" and not places)
            if end and word not in _NOT_IN_A_NAME and not is_word and claims.is_free(start, end):
                places.append((start, end))
            elif places:
                yield NameRun(text, tuple(places))
                places = []
