"""Numbers with their units, read alike however they are written."""

import math
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

from ragward.guards.faithfulness.markup import PLACEHOLDER

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMBERS: dict[str, float] = {"once": 1, "twice": 2, "half": 0.5, "dozen": 12}
_NUMBERS |= {word: value for value, word in [*enumerate(_SMALL.split()), *enumerate(_ORDINALS.split(), 1)]}
_NUMBERS |= {word: 10 * value for value, word in enumerate(_TENS.split(), 2)}
# These are ordinary words more often than counts: "one of", "first, ...", "once it is done".
_LOOSE = {"one", "once", "first", "second", "third", "half", "zero"}
_SCALES = {
    "hundred": 1e2,
    "thousand": 1e3,
    "k": 1e3,
    "million": 1e6,
    "billion": 1e9,
    "bn": 1e9,
    "trillion": 1e12,
}
# Each dimension, then its units: the size, and the spellings.
_DIMENSIONS = """
    time: 0.001 millisecond ms, 1 second sec, 60 minute min, 3600 hour hr h, 86400 day, 604800 week wk;
    calendar: 1 month, 3 quarter, 12 year yr, 120 decade; work: 1 workday; morning: 1 am; afternoon: 1 pm;
    mass: 1e-6 microgram mcg μg, 0.001 milligram mg, 1 gram g, 1000 kilogram kilo kg, 1e6 tonne ton,
        28.35 ounce oz, 453.6 lb;
    length: 0.001 millimetre millimeter mm, 0.01 centimetre centimeter cm, 1 metre meter m,
        1000 kilometre kilometer km, 0.0254 inch inches, 0.3048 foot feet ft, 0.9144 yard, 1609.3 mile;
    volume: 1 millilitre milliliter ml, 1000 litre liter l, 5 teaspoon tsp, 15 tablespoon tbsp tb, 240 cup,
        946 quart, 3785 gallon;
    data: 1 byte, 1e3 kilobyte kb, 1e6 megabyte mb, 1e9 gigabyte gb, 1e12 terabyte tb;
    area: 1 hectare, 0.4047 acre; celsius: 1 celsius; fahrenheit: 1 fahrenheit; percent: 1 percent % pct;
    dollar: 1 dollar $ usd, 0.01 cent; euro: 1 euro € eur; pound: 1 £ gbp; yen: 1 yen ¥"""
UNITS = {
    spelling + plural: (dimension.strip(), float(size))
    for dimension, units in (line.split(":") for line in _DIMENSIONS.split(";"))
    for size, *spellings in map(str.split, units.split(","))
    for spelling in spellings
    for plural in ("", "s" * (len(spelling) > 1))
}
_REWRITES = {
    r"(?<=\d) ?(?:°|degrees?)? ?f(?:ahrenheit)?\b": " fahrenheit",
    r"(?<=\d) ?(?:°|degrees?) ?c(?:elsius|entigrade)?\b": " celsius",
    r"\b(?:working|business) days?": "workday",
    r"\bcalendar (?=day)|(?<=\d):00\b|(?<=\d) (?:more|extra|additional)\b|(?<=\bper) (?=cent\b)": "",
    r"(?<![a-z])([ap])\.m\b\.?": r"\1m",
    r"([$£€][\d.,]{1,20})m\b": r"\1 million",
    r"\bbi-?weekly|\b(?:a )?fortnight(?:ly)?": "2 weeks",
    r"\bhalf an hour": "30 minutes",
    r"\bpounds?\b": "lb",
    r"\b401 ?k": "401(k)",
    r"\bsteps? \d\d?(?:(?:-| and | to | through )\d\d?)?\b": "step",
    r" and a half\b": " 1/2",
}
_TOKEN = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)|\d+(?:\.\d+)*(?:/[2348]\b(?!/))?|[^\W\d_]+|[^\s-]")


@dataclass(frozen=True)
class Quantity:
    value: float | str  # a string for versions and addresses
    unit: tuple[str, float] | None = None
    is_loose: bool = False  # a word that is often no count at all
    is_spelled: bool = False

    def equals(self, other: "Quantity") -> bool:
        """The same amount, also after converting units. A missing unit contradicts none."""
        units = {self.unit, other.unit}
        if isinstance(self.value, str) or isinstance(other.value, str):
            return self.value == other.value
        if self.unit is None or other.unit is None or units == {UNITS["lb"], UNITS["£"]}:
            return abs(self.value - other.value) in (0, 12 * (UNITS["pm"] in units))
        if {self.unit[0], other.unit[0]} == {"celsius", "fahrenheit"}:
            celsius, fahrenheit = (self.value, other.value)[:: 1 if self.unit[0] == "celsius" else -1]
            return math.isclose(celsius * 1.8 + 32, fahrenheit, rel_tol=0.02, abs_tol=1)
        tolerance = 0.02 if len(units) > 1 and self.unit[0] in ("mass", "length", "area") else 1e-9
        is_close = math.isclose(self.value * self.unit[1], other.value * other.unit[1], rel_tol=tolerance)
        return is_close and self.unit[0] == other.unit[0]


def quantities(text: str) -> list[Quantity]:
    text = PLACEHOLDER.sub(" ", text).lower()
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    return list(_read(["", *_TOKEN.findall(text), "", "", ""]))


def lacks(given: Set[Quantity], stated: Sequence[Quantity]) -> bool:
    return any(not amount.is_loose and not any(map(amount.equals, given)) for amount in stated)


def _read(tokens: Sequence[str]) -> Iterator[Quantity]:
    position = 1
    while token := tokens[position]:
        start, position = position, position + 1
        if token in ("a", "an", "per", "every", "each") and tokens[position] in UNITS:
            yield Quantity(1, UNITS[tokens[position]], is_loose=True)
        elif token[0].isdecimal() or token in _NUMBERS:
            value, position = _number(tokens, start)
            unit = UNITS.get(
                tokens[start - 1] if tokens[start - 1] in ("$", "£", "€", "¥") else tokens[position]
            )
            is_loose = token in _LOOSE and position == start + 1 and (unit is None or token != "one")
            yield Quantity(value, None if is_loose else unit, is_loose, token in _NUMBERS)


def _number(tokens: Sequence[str], start: int) -> tuple[float | str, int]:
    token, end = tokens[start], start + 1
    if token.count(".") > 1 or len(token) > 15:
        return token, end
    value = _value(token)
    if (token in _TENS.split() and 0 < _NUMBERS.get(tokens[end], 0) < 10) or (
        "/" not in token and re.fullmatch(r"[1-7]/\d", tokens[end])
    ):
        value, end = value + _value(tokens[end]), end + 1
    while tokens[end] in _SCALES and end < start + 4:
        value, end = value * _SCALES[tokens[end]], end + 1
        if tokens[end - 1] == "hundred":
            rest = end + (tokens[end] == "and")
            while tokens[rest] in _NUMBERS and rest < start + 6:
                value, rest = value + _value(tokens[rest]), rest + 1
                end = rest
    return round(value, 9), end


def _value(token: str) -> float:
    if token in _NUMBERS:
        return float(_NUMBERS[token])
    above, _, below = token.replace(",", "").partition("/")
    return float(above) / float(below or 1)
