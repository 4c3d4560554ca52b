"""Numbers and dates that a claim works out from those of its evidence and its question."""

import calendar
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date, timedelta
from itertools import permutations, product

from ragward.guards.faithfulness.quantities import UNITS, Quantity, lacks, quantities

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\b\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?\b", r"(?:,? (?P<year>\d{4})\b)?"
_FORMS = f"{_MONTH} {_DAY}{_YEAR}", f"{_DAY} (?:of )?{_MONTH}{_YEAR}"
_AMOUNT = re.compile(r"[$£€]?\d+(?:[.,]\d+)*%?[a-z]*(?: more| extra| \w+-[a-z]+)?(?:[ -][^\W\d]+)?")
_ANY_YEAR = 2001
_MOST_OPERANDS = 12


def without_worked_dates(claim: str, evidence: str, question: str) -> str:
    """A date that follows from a given one and a period is right, so the model need not judge it."""
    starts, periods = [day for _, day in _dates(f"{question} {evidence}")], quantities(evidence)
    ends = {end for it in product(starts[:_MOST_OPERANDS], periods[:_MOST_OPERANDS]) for end in _shifted(*it)}
    ends |= {end.replace(year=_ANY_YEAR) for end in ends if (end.month, end.day) != (2, 29)}
    for text, day in _dates(claim):
        claim = claim.replace(text.rstrip("."), "a certain date") if day in ends - {*starts} else claim
    return claim


def worked_out(claim: str, evidence: str, question: str) -> tuple[list[str], list[str]]:
    """The claim's words for each amount that follows in one step, and those that plainly do.

    Some sum gives many a wrong number. So a result is plain only if it starts from the asker's own figures,
    or stands beside the evidence's figure instead of in its place.
    """
    asked, given, stated = quantities(question), quantities(evidence), quantities(claim)
    derived, evident = [], []
    for phrase in _AMOUNT.findall(claim)[:_MOST_OPERANDS]:
        amount, *others = quantities(phrase) or [Quantity(0, is_loose=True)]
        if not lacks({*asked, *given}, [amount]) or not (amount.unit or others):
            continue
        if _follows_from(amount, [*others, *asked, *given]):
            derived.append(phrase)
            rivals = [each for each in given if each.unit and each.unit == amount.unit]
            if not lacks(set(stated), rivals) or not _follows_from(amount, [*others, *given]):
                evident.append(phrase)
    return derived, evident


def _follows_from(amount: Quantity, operands: Sequence[Quantity]) -> bool:
    numbers = [each for each in dict.fromkeys(operands) if not each.is_loose][:_MOST_OPERANDS]
    for one, other in permutations(numbers, 2):
        if isinstance(one.value, str) or isinstance(other.value, str) or not other.value:
            continue
        unit = None if one.unit == other.unit else one.unit
        results = [Quantity(one.value * other.value, one.unit)]
        results += [Quantity(round(one.value / other.value, 2), unit)]
        if other.unit == UNITS["%"]:
            results = [Quantity(round(one.value * other.value / 100, 2), one.unit)]
        if other.unit in (one.unit, None):
            results += [Quantity(abs(one.value + sign * other.value), one.unit) for sign in (1, -1)]
        if any(map(amount.equals, results)):
            return True
    return False


def _dates(text: str) -> Iterator[tuple[str, date]]:
    for it in (match for form in _FORMS for match in re.finditer(rf"\b{form}", text, re.IGNORECASE)):
        with suppress(ValueError):
            yield (
                it[0],
                date(int(it["year"] or _ANY_YEAR), _MONTHS.index(it["month"].lower()) + 1, int(it["day"])),
            )


def _shifted(start: date, period: Quantity) -> Iterator[date]:
    if not period.unit or isinstance(period.value, str):
        return
    dimension, size = period.unit
    for amount in (period.value * size, -period.value * size):
        with suppress(ValueError, OverflowError):
            if dimension == "time" and abs(amount) >= UNITS["day"][1]:
                yield start + timedelta(seconds=amount)
            elif dimension == "calendar":
                year, month = divmod(12 * start.year + start.month - 1 + int(amount), 12)
                yield date(year, month + 1, min(start.day, calendar.monthrange(year, month + 1)[1]))
            elif dimension == "work" and 0 < abs(amount) < 400:
                days = (start + timedelta(step if amount > 0 else -step) for step in range(1, 600))
                yield [day for day in days if day.weekday() < 5][int(abs(amount)) - 1]
