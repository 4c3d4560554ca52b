"""Street addresses: find a foothold, then take in the number, unit, town, postcode and country around it."""

from collections.abc import Iterator

import regex

from ragward.guards.pii import streets
from ragward.guards.pii.address_parts import NUMBER, UNIT, AddressParts
from ragward.guards.pii.fields import fields
from ragward.guards.pii.rules import matches
from ragward.guards.pii.spans import Span
from ragward.guards.pii.words import (
    CALENDAR,
    FUNCTION_WORDS,
    NEVER_NAMES,
    PARTICLES,
    STREET_FEATURES,
    STREET_TYPES,
    Words,
)

_ENTITY = "STREET_ADDRESS"
_YEAR = regex.compile(streets.YEAR)
_WORD = regex.compile(r"[\w'-]+")
_PLAIN_TYPES = regex.compile("street|st|road|rd|avenue|ave|lane|boulevard|blvd")
_TYPES_THAT_ARE_WORDS = regex.compile("via|al|os|ring|gate|tee|u|st|street|cd|cad|cours|largo|pr|av")
_USUAL_FEATURES = regex.compile("way|close|court|place|square|circle|gardens|grove|row|trail")

Place = tuple[int, int]


def addresses(words: Words, text: str) -> Iterator[Span]:
    parts = AddressParts(text, words)
    finder, end_of_last = _Footholds(text, parts), 0
    places = {*finder.streets(), *finder.untyped(words), *finder.corners(), *finder.tails(), *finder.cued()}
    for start, end in sorted(places):
        if end > end_of_last:
            start, end_of_last = parts.extend_left(start), parts.extend_right(end)
            yield Span(start, end_of_last, _ENTITY)
    for match in [] if text.isascii() else matches(streets.EAST_ASIAN, text):
        yield Span(*match.span(), _ENTITY)
    for field in fields(text):
        is_column = field.is_cell and streets.LABEL.fullmatch(field.label)
        if (
            is_column
            and "](" not in text[field.start : field.end]
            and finder.is_street(field.start, field.end)
        ):
            yield Span(field.start, field.end, _ENTITY)


class _Footholds:
    def __init__(self, text: str, parts: AddressParts) -> None:
        self._text, self._parts = text, parts

    def streets(self) -> Iterator[Place]:
        for form in streets.NAMED_STREETS:
            yield from (match.span() for match in matches(form, self._text) if self._is_named(match))
        for match in matches(streets.NAMED_FEATURE, self._text):
            if self._is_named(match) and self._is_feature_a_street(match):
                yield match.span()
        yield from (match.span() for match in matches(streets.CERTAIN, self._text))

    def untyped(self, words: Words) -> Iterator[Place]:
        """`at Holmlyngen 6` and `on Záhonech 540`, but not `on Fedora 38`."""
        for match in matches(streets.NAME_AND_NUMBER, self._text):
            name = match["name"].split()
            unfamiliar = sum(map(words.is_unknown, name))
            if unfamiliar > 1 or (
                unfamiliar and (match["where"] in ("at", "near") or not match[0].isascii())
            ):
                yield match.start("name"), match.end()

    def corners(self) -> Iterator[Place]:
        for match in matches(streets.CORNER, self._text):
            end = self._parts.extend_right(match.end())
            words = _WORD.findall(self._text[match.start("first") : end])
            has_type = any(word.lower() in STREET_TYPES or word.lower() in STREET_FEATURES for word in words)
            is_named = self._parts.is_part(words[0]) or not match["first"].islower()
            if end > match.end() and is_named and (has_type or any(map(self._parts.is_rare, words))):
                yield match.start(), end

    def tails(self) -> Iterator[Place]:
        for match in matches(streets.TAIL, self._text):
            start = self._parts.street_start(match.start())
            if self.is_street(start, match.start(), strictly=bool(match["weak"])):
                yield start, match.end()

    def cued(self) -> Iterator[Place]:
        for match in matches(streets.CUE, self._text):
            end = self._parts.extend_right(match.end())
            if self.is_street(match.end(), end, strictly=True):
                yield match.end(), end

    def is_street(self, start: int, end: int, *, strictly: bool = False) -> bool:
        """Whether these words hold a house number and a name; if `strictly`, not a year and not any word."""
        tokens = _WORD.findall(self._text[start:end])
        numbers = [token for token in tokens if NUMBER.fullmatch(token) and token[0].isdigit()]
        names = [token for token in tokens if not NUMBER.fullmatch(token) and not UNIT.fullmatch(token)]
        if strictly:
            numbers = [number for number in numbers if len(numbers) > 1 or not _YEAR.match(number)]
            names = [name for name in names if self._parts.is_rare(name) or name.lower() in STREET_FEATURES]
        return (
            bool(numbers)
            and any(len(name) > 2 for name in names)
            and CALENDAR.isdisjoint(map(str.lower, tokens))
        )

    def _is_named(self, match: regex.Match[str]) -> bool:
        parts, kind = self._parts, match.groupdict().get("type")
        words = [word.rstrip(".") for word in match["name"].split()]
        lower = {word.lower() for word in words} - PARTICLES
        if lower & CALENDAR or (kind in ("Drive", "drive") and lower & NEVER_NAMES) or kind == "via":
            return False
        if regex.search(r"\p{Ll}{4}\. ", match["name"] + " "):  # two sentences
            return False
        has_rare = any(map(parts.is_rare, words))
        if kind is None:
            return has_rare and all(parts.is_part(word) or word in PARTICLES for word in words)
        if match[0].islower() and (_PLAIN_TYPES.fullmatch(kind) and match[0][0].isdigit()):
            return (
                len(words) < 3
                and not lower & FUNCTION_WORDS
                and not words[-1].endswith(("way", "mile", "lane"))
            )
        if not has_rare and (
            kind.islower() or (not match[0][0].isdigit() and _TYPES_THAT_ARE_WORDS.fullmatch(kind.lower()))
        ):
            return (
                parts.has_capitals
                and match["name"].istitle()
                and not _TYPES_THAT_ARE_WORDS.fullmatch(kind.lower())
            )
        fits = [parts.is_part(word) or word.lower() in PARTICLES or len(word) == 1 for word in words]
        return all(fits) and any(map(parts.is_part, words))

    def _is_feature_a_street(self, match: regex.Match[str]) -> bool:
        """`12 Elm Close` is a street, but `2024 Annual Summit` and `3 Key Points` are not."""
        if self._parts.has_capitals and match["type"].islower():
            return False
        if _YEAR.match(match[0]) or match["name"].isupper():
            return "," in self._text[match.end() : self._parts.extend_right(match.end())]
        words = match["name"].split()
        is_usual = bool(_USUAL_FEATURES.fullmatch(match["type"].lower()))
        return len(words) < 3 and (is_usual or any(map(self._parts.is_rare, words)))
