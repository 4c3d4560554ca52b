"""Reading outwards from a foothold, word by word, for as long as the words can belong to an address."""

import regex

from ragward.guards.pii import streets
from ragward.guards.pii.words import (
    CALENDAR,
    FUNCTION_WORDS,
    NEVER_NAMES,
    PARTICLES,
    STREET_FEATURES,
    STREET_TYPES,
    Words,
)

NUMBER = regex.compile(r"#?(?:[a-zA-Z]{0,2}-?\d{1,6}[a-zA-Z]{0,2}\d?)(?:[-/]\d{1,4}[a-zA-Z]?)?")
UNIT = regex.compile(rf"(?i){streets.UNITS}")

_TOKEN = r"(?P<token>[\w∆#][\w∆'/-]{0,40})"  # Greek text often has the increment sign for a delta
_NEXT = regex.compile(
    rf"(?P<gap>\.?\)?[ ,]{{0,3}}(?:- |\n[ \t,>]{{0,8}})?\(?){_TOKEN}(?P<label>[:@%]|\.\w\w)?"
)
_PREVIOUS = regex.compile(rf"(?r)(?<![\w$€£:@/-]|\w\.){_TOKEN}(?P<gap>\.?\)?,? ?(?:\n[ \t,>]{{0,8}})?\(?)")
_KEYWORD = regex.compile(rf"(?i){streets.UNITS}|{streets.LEADING_TYPES}|{streets.TRAILING_TYPES}|box")
_ABBREVIATION = regex.compile(
    r"(?i)\w|\d\d|pl|st|str|ave?|avda|rd|dr|blvd|apt|ste|fl|no|ul|al|mt|ft|krt|[ns][ew]"
)
_DIRECTION = regex.compile(r"(?i)north|south|east|west|[ns]?[ew]|[ns]")
_POSTCODE_AHEAD = regex.compile(r"[^\n\d:.]{0,40}[\s,]{0,4}\d{4,6}\b")
_LINE_END = regex.compile(r"\)?[ ,.?!]{0,3}(?:\n|$)")
_ADDRESS_LINE = regex.compile(r"(?!\s*\d{1,2}\. )(?s:.*?)(?:\d\d|,.*\w)")
_NUMBER_FIRST = regex.compile(r"\d{1,3}[A-Za-z]? \p{L}+ \p{L}+,")
_MOST_TOKENS = 24


class AddressParts:
    def __init__(self, text: str, words: Words) -> None:
        self._text, self._words = text, words
        self.has_capitals = not text[1:].islower()

    def is_part(self, token: str) -> bool:
        lower = token.lower()
        if NUMBER.fullmatch(token):
            return not lower.endswith(("am", "pm"))
        if lower in FUNCTION_WORDS or lower in CALENDAR or not (token[0].isalpha() or token[0] == "∆"):
            return False
        if not token[0].islower() or regex.match(r"[dl]'\p{Lu}", token):
            return True
        return not self.has_capitals and (_is_keyword(token) or not self._words.is_common(token))

    def is_rare(self, token: str) -> bool:
        """Whether it is a name rather than a number, an acronym or an everyday word."""
        is_acronym = token.isupper() and token.isascii() and len(token) < 5
        is_word = len(token) > 2 and token.replace("-", "").replace("'", "").isalpha()
        return is_word and not is_acronym and self.is_part(token) and not self._words.is_common(token)

    def extend_right(self, end: int) -> int:
        """Where the address that reaches `end` stops."""
        position, last, doubtful, before_line = end, self._word_ending_at(end), 0, None
        in_street_line, in_brackets = True, False
        for _ in range(_MOST_TOKENS):
            match = _NEXT.match(self._text, position)
            if not match or match["label"] or self._ends_sentence(last, match["gap"], match["token"]):
                break
            gap, last, position = match["gap"], match["token"], match.end("token")
            before_line = end if "\n" in gap else before_line
            in_street_line = in_street_line and gap in ("", " ", ". ")
            in_brackets = "(" in gap or (in_brackets and ")" not in gap)
            is_part = self.is_part(last) or (last.isupper() and len(last) == 2)
            if is_part and not (in_street_line and self._is_everyday(last)):
                end, doubtful = position + (in_brackets and self._text.startswith(")", position)), 0
            elif doubtful < 3 and (is_part or self._may_bridge(last, position)):
                doubtful += 1
            else:
                break
        # A line that goes on as a sentence was never part of the address.
        is_sentence = before_line is not None and not _LINE_END.match(self._text, end)
        if is_sentence and before_line is not None and not _ADDRESS_LINE.match(self._text, before_line, end):
            return before_line
        return end

    def extend_left(self, start: int) -> int:
        """Take in the numbers, the unit and the rest of the street's name before a foothold."""
        position, is_numbered = start, self._text[start].isdigit()
        for _ in range(6):
            match = self._token_before(position)
            if not match or match["gap"] not in (" ", ", ", ". "):
                break
            token, gap = match["token"], match["gap"]
            if NUMBER.fullmatch(token) and gap != ". " and self.is_part(token):
                start, is_numbered = match.start(), True
            elif UNIT.fullmatch(token) or (not is_numbered and gap == " " and self.is_rare(token)):
                start = match.start()
            elif is_numbered or gap != " " or not (self.is_part(token) or token in PARTICLES):
                break
            position = match.start()
        return start

    def street_start(self, position: int) -> int:
        """The start of the street line that stands before a unit or a postcode."""
        start, has_street = position, False
        for _ in range(_MOST_TOKENS // 2):
            match = self._token_before(position)
            if not match or (has_street and "\n" in match["gap"]):
                break
            token = match["token"]
            if (
                "," in match["gap"]
                and _NUMBER_FIRST.match(self._text, position)
                and not NUMBER.fullmatch(token)
            ):
                break  # the addressee
            if "." in match["gap"] and not (_ABBREVIATION.fullmatch(token) or token.isdigit()):
                break
            if self.is_part(token):
                start = start if has_street and self._is_everyday(token) else match.start()
                has_street = token[0].isdigit() or (has_street and not UNIT.fullmatch(token))
            elif not self._may_bridge(token, match.end("token")):
                break
            position = match.start()
        return start

    def _token_before(self, position: int) -> regex.Match[str] | None:
        return _PREVIOUS.match(self._text, max(0, position - 60), position)

    def _word_ending_at(self, end: int) -> str:
        match = self._token_before(end)
        return match["token"] if match else ""

    def _is_everyday(self, token: str) -> bool:
        is_word = token.isalpha() and not _is_keyword(token) and not _DIRECTION.fullmatch(token)
        return is_word and self._words.is_common(token)

    def _may_bridge(self, token: str, end: int) -> bool:
        """Whether a word in lower case can stand between two parts of an address."""
        if token in PARTICLES or (token != "via" and _KEYWORD.fullmatch(token)):
            return True
        if token.lower() in FUNCTION_WORDS or token.lower() in NEVER_NAMES or not token.isalpha():
            return False
        may_be_place = len(token) < 4 or not self.has_capitals
        return not self._words.is_common(token) or bool(
            may_be_place and _POSTCODE_AHEAD.match(self._text, end)
        )

    def _ends_sentence(self, last: str, gap: str, following: str) -> bool:
        is_postcode = last.isdigit() and "\n" in gap and regex.search(r"\d{4}", following)
        if "." not in gap or "," in gap or UNIT.fullmatch(following) or is_postcode:
            return False
        return not _ABBREVIATION.fullmatch(last) or (self._is_everyday(following) and not _is_initial(last))


def _is_initial(token: str) -> bool:
    return len(token) == 1 and token.isalpha()


def _is_keyword(token: str) -> bool:
    forms = {token.lower(), token.lower().removesuffix("s")}
    return bool(forms & STREET_TYPES or forms & STREET_FEATURES or _KEYWORD.fullmatch(token))
