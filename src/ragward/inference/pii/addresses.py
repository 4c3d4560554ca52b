"""Street addresses: find a foothold, then take in the number, unit, town, postcode and country around it."""

from collections.abc import Iterator

import regex

from ragward.inference.pii import streets
from ragward.inference.pii.fields import fields
from ragward.inference.pii.rules import matches
from ragward.inference.pii.spans import Span
from ragward.inference.pii.words import (
    FUNCTION_WORDS,
    NEVER_NAMES,
    PARTICLES,
    STREET_FEATURES,
    STREET_TYPES,
    Words,
)

_ENTITY = "STREET_ADDRESS"
_TOKEN = r"(?P<token>[\w∆#][\w∆'/-]{0,40})"
_NEXT = regex.compile(rf"(?P<gap>\.?\)?[ ,]{{0,3}}(?:- |\n[ ,>]{{0,4}})?\(?){_TOKEN}(?P<label>[:@%]|\.\w\w)?")
_PREVIOUS = regex.compile(rf"(?r)(?<![\w$€£:@/-]|\w\.){_TOKEN}(?P<gap>\.?,? ?(?:\n ?)?)")
_NUMBER = regex.compile(r"#?(?:[a-zA-Z]{0,2}-?\d{1,6}[a-zA-Z]{0,2}\d?)(?:[-/]\d{1,4}[a-zA-Z]?)?")
_YEAR = regex.compile(r"(?:19|20)\d\d")
_KEYWORD = regex.compile(rf"(?i){streets.UNITS}|{streets.LEADING_TYPES}|{streets.TRAILING_TYPES}|box")
_UNIT = regex.compile(rf"(?i){streets.UNITS}")
_POSTCODE_AHEAD = regex.compile(r"[^\n\d:.]{0,40}[\s,]{0,4}\d{4,6}\b")
_LINE_END = regex.compile(r"\)?[ ,.?!]{0,3}(?:\n|$)")
_MOST_TOKENS = 24


class AddressFinder:
    def __init__(self, words: Words) -> None:
        self._words = words

    def find(self, text: str) -> Iterator[Span]:
        reader = _Reader(text, self._words)
        end_of_last = 0
        for start, end in sorted(reader.footholds()):
            if end > end_of_last:
                start, end_of_last = reader.extend_left(start), reader.extend_right(end)
                yield Span(start, end_of_last, _ENTITY)
        for match in [] if text.isascii() else matches(streets.EAST_ASIAN, text):
            yield Span(*match.span(), _ENTITY)
        for field in fields(text):
            if (
                field.is_cell
                and streets.LABEL.fullmatch(field.label)
                and reader.is_street(field.start, field.end)
            ):
                yield Span(field.start, field.end, _ENTITY)


class _Reader:
    def __init__(self, text: str, words: Words) -> None:
        self._text, self._words = text, words
        self._has_capitals = not text[1:].islower()

    def footholds(self) -> Iterator[tuple[int, int]]:
        text = self._text
        for form in streets.NAMED_STREETS:
            yield from (match.span() for match in matches(form, text) if self._is_named(match))
        for match in matches(streets.NAMED_FEATURE, text):
            if self._is_named(match) and self._is_feature_a_street(match):
                yield match.span()
        yield from (match.span() for match in matches(streets.CERTAIN, text))
        for match in matches(streets.CORNER, text):
            if all(self._is_part(match[group].split()[-1]) for group in ("name", "other")):
                yield match.span()
        for match in matches(streets.TAIL, text):
            start = self._run_start(match.start())
            if self.is_street(start, match.start()):
                yield start, match.end()
        for match in matches(streets.CUE, text):
            end = self.extend_right(match.end())
            if self.is_street(match.end(), end, needs_rare_word=True):
                yield match.end(), end

    def is_street(self, start: int, end: int, *, needs_rare_word: bool = False) -> bool:
        """Whether these words hold a house number and a name."""
        tokens = regex.findall(r"[\w'-]+", self._text[start:end])
        numbers = [token for token in tokens if _NUMBER.fullmatch(token) and token[0].isdigit()]
        names = [
            token for token in tokens if token.isalpha() and len(token) > 2 and not _UNIT.fullmatch(token)
        ]
        if needs_rare_word:
            numbers = [number for number in numbers if len(numbers) > 1 or not _YEAR.fullmatch(number)]
            names = [name for name in names if self._is_rare(name) or name.lower() in STREET_FEATURES]
        return bool(numbers and names) and not any(token.lower() in _MONTHS for token in tokens)

    def extend_right(self, end: int) -> int:
        """Where the address that reaches `end` stops."""
        position, small_words, line_start = end, 0, None
        previous = regex.search(r"\w*$", self._text[max(0, end - 20) : end])
        last = previous[0] if previous else ""
        for _ in range(_MOST_TOKENS):
            match = _NEXT.match(self._text, position)
            if not match or match["label"] or self._ends_sentence(last, match):
                break
            token = match["token"]
            if "\n" in match["gap"]:
                line_start = end
            if self._is_part(token) or (token.isupper() and len(token) == 2):
                end, small_words = match.end("token"), 0
            elif small_words < 3 and self._may_bridge(token, match.end("token")):
                small_words += 1
            else:
                break
            position, last = match.end("token"), token
        # A line that goes on as a sentence was never part of the address.
        if line_start is not None and not _LINE_END.match(self._text, end):
            tail = self._text[line_start:end]
            if not regex.search(r"\d\d|,.*\w", tail) or regex.match(r"\s*\d{1,2}\.", tail):
                end = line_start
        opened = self._text.rfind("(", max(0, end - 30), end) > self._text.rfind(")", max(0, end - 30), end)
        return end + (opened and self._text[end : end + 1] == ")")

    def extend_left(self, start: int) -> int:
        """Take in the numbers, the unit and the rest of the street's name before a foothold."""
        position, is_numbered = start, self._text[start].isdigit()
        for _ in range(6):
            match = self._token_before(position)
            if not match or "\n" in match["gap"]:
                break
            token, gap = match["token"], match["gap"]
            if _NUMBER.fullmatch(token) and "." not in gap:
                start, is_numbered = match.start(), True
            elif _UNIT.fullmatch(token) or (not is_numbered and gap == " " and self._is_rare(token)):
                start = match.start()
            elif is_numbered or gap != " " or not (self._is_part(token) or token in PARTICLES):
                break
            position = match.start()
        return start

    def _run_start(self, position: int) -> int:
        """The start of the street line that stands before a unit or a postcode."""
        start, has_number = position, False
        for _ in range(_MOST_TOKENS // 2):
            match = self._token_before(position)
            if not match or (has_number and "\n" in match["gap"]):
                break
            token = match["token"]
            if "." in match["gap"] and not self._is_abbreviation(token):
                break
            if self._is_part(token):
                start, has_number = match.start(), has_number or token[0].isdigit()
            elif not self._may_bridge(token, match.end("token")):
                break
            position = match.start()
        return start

    def _token_before(self, position: int) -> regex.Match[str] | None:
        return _PREVIOUS.match(self._text, max(0, position - 60), position)

    def _is_named(self, match: regex.Match[str]) -> bool:
        words = [word.rstrip(".") for word in match["name"].split()]
        kind = match.groupdict().get("type")
        if (
            any(word.lower() in _MONTHS for word in words)
            or (kind or "").lower() == "drive"
            and "Google" in words
        ):
            return False
        if kind is None:
            return self._is_rare(words[0])
        if not self._has_capitals or (kind.islower() and match[0].islower()):
            is_plain_type = kind.lower() in (
                "street",
                "road",
                "avenue",
                "lane",
                "boulevard",
                "rd",
                "ave",
                "blvd",
            )
            return FUNCTION_WORDS.isdisjoint(set(words) - PARTICLES) and (
                is_plain_type or any(not self._words.is_common(word) and len(word) > 3 for word in words)
            )
        if kind.lower() in ("via", "al", "os", "ring", "gate", "tee", "u") and not any(
            map(self._is_rare, words)
        ):
            return False
        if kind == "via":
            return False
        return all(
            self._is_part(word) or word.lower() in PARTICLES or len(word) == 1 for word in words
        ) and any(map(self._is_part, words))

    def _is_feature_a_street(self, match: regex.Match[str]) -> bool:
        """`12 Elm Close` is a street, but `2024 Annual Summit` and `3 Key Points` are not."""
        if self._has_capitals and match["type"].islower():
            return False
        if _YEAR.match(match[0]) or match["name"].isupper():
            return "," in self._text[match.end() : self.extend_right(match.end())]
        return match["name"].count(" ") < 2 and (
            match["type"].lower() in _USUAL_FEATURES or any(map(self._is_rare, match["name"].split()))
        )

    def _is_part(self, token: str) -> bool:
        lower = token.lower()
        if _NUMBER.fullmatch(token):
            return not lower.endswith(("am", "pm"))
        if lower in FUNCTION_WORDS or lower in _MONTHS or not token[0].isalpha() and token[0] != "∆":
            return False
        if not token[0].islower() or regex.match(r"[dl]'\p{Lu}", token):
            return True
        is_keyword = lower in STREET_TYPES or lower in STREET_FEATURES or bool(_KEYWORD.fullmatch(token))
        return not self._has_capitals and (is_keyword or not self._words.is_common(token))

    def _is_rare(self, token: str) -> bool:
        is_acronym = token.isupper() and token.isascii() and len(token) < 5
        return (
            token[0].isalpha()
            and not is_acronym
            and self._is_part(token)
            and not self._words.is_common(token)
        )

    def _may_bridge(self, token: str, end: int) -> bool:
        """Whether a word in lower case can stand between two parts of an address."""
        if token in PARTICLES or (token != "via" and _KEYWORD.fullmatch(token)):
            return True
        if token.lower() in FUNCTION_WORDS or token.lower() in NEVER_NAMES or not token.isalpha():
            return False
        return not self._words.is_common(token) or bool(
            (len(token) < 4 or not self._has_capitals) and _POSTCODE_AHEAD.match(self._text, end)
        )

    def _ends_sentence(self, last: str, following: regex.Match[str]) -> bool:
        if "." not in following["gap"]:
            return False
        token = following["token"]
        goes_on = "," in following["gap"] or bool(_UNIT.fullmatch(token))
        return not goes_on and not (
            self._is_abbreviation(last) and (not self._words.is_common(token) or len(last) == 1)
        )

    @staticmethod
    def _is_abbreviation(token: str) -> bool:
        return (len(token) <= 4 and not token.isdigit() and bool(_ABBREVIATION.fullmatch(token))) or (
            token.isdigit() and len(token) <= 2
        )


_ABBREVIATION = regex.compile(
    r"(?i)\w|st|str|ave?|avda|rd|dr|blvd|apt|ste|fl|bldg|no|ul|al|mt|ft|krt|rkp|[ns][ew]"
)
_USUAL_FEATURES = frozenset(
    {"way", "close", "court", "place", "square", "circle", "gardens", "grove", "row", "trail"}
)
_MONTHS = frozenset(
    "january february march april june july august september october november december monday tuesday "
    "wednesday thursday friday saturday sunday".split()
)
