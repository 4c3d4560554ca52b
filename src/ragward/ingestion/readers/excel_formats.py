"""A cell's value as Excel shows it: what its format means, without the padding."""

import datetime
import re
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

_LITERAL = r'"[^"]*"|\\.'
_SECTION = re.compile(rf'((?:{_LITERAL}|[^;"\\])*);')
_NUMBER = re.compile(
    rf'(?P<before>(?:{_LITERAL}|[^#0?"\\])*)'
    r"(?P<whole>[#0?,]*[#0?])(?:\.(?P<decimals>[#0?]+))?(?P<thousands>,*)"
    rf'(?P<after>(?:{_LITERAL}|[^#0?",\\])*)'
)
_MASK = re.compile(r"\(?[#0]+(?:[-() ]+[#0]+)+")  # as for a telephone or social security number
_EXACT = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(value: Any, number_format: str | None) -> str:
    if value is None or number_format == ";;;":
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
        sign = "-" * (value.days < 0)
        return f"{sign}{minutes // 60}:{minutes % 60:02}:{seconds:02}".removesuffix(":00")
    if isinstance(value, int | float):
        # Whole numbers keep every digit, or a card number would escape detection.
        exact = int(value) if isinstance(value, int) or (value.is_integer() and abs(value) < 1e19) else None
        return _number(Decimal(f"{value:.15g}" if exact is None else exact), number_format or "General")
    return str(value).replace("_x000D_", "")


def _number(value: Decimal, number_format: str) -> str:
    pattern, sign = _section(value, number_format)
    if _MASK.fullmatch(mask := re.sub(r'["\\]', "", pattern)) and value == int(value) >= 0:
        return _masked(f"{value:f}", mask)
    if general := re.fullmatch(rf"((?:{_LITERAL}| )*)General((?:{_LITERAL}| )*)", pattern):
        return f"{sign}{_unquoted(general[1])}{value.copy_abs():f}{_unquoted(general[2])}"
    if not (parts := _NUMBER.fullmatch(pattern)):
        return f"{value:f}"
    percent = "%" in re.sub(_LITERAL, "", pattern)
    scaled = value.copy_abs().scaleb(2 * percent - 3 * len(parts["thousands"]), _EXACT)
    decimals = parts["decimals"] or ""
    rounded = scaled.quantize(Decimal(1).scaleb(-len(decimals)), context=_EXACT)
    whole, _, fraction = format(rounded, ",f" if "," in parts["whole"] else "f").partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    digits = f"{whole.zfill(parts['whole'].count('0'))}.{fraction}".rstrip(".")
    return f"{sign * bool(rounded)}{_unquoted(parts['before'])}{digits}{_unquoted(parts['after'])}"


def _section(value: Decimal, number_format: str) -> tuple[str, str]:
    """The part of the format for this value, and its sign. Brackets and red become a minus."""
    sections = _SECTION.findall(f"{number_format};") or ["General"]
    pattern, sign = sections[0], "-" * (value < 0)
    if (limit := re.match(r"\[<=(\d+)\]", pattern)) and value > int(limit[1]):
        pattern = sections[-1]
    elif sign and sections[1:] and re.search(r'"[^"]*\b(Cr|CR|Dr|DR)\b', sections[1]):
        pattern, sign = sections[1], ""
    pattern = re.sub(r"\[\$([^]-]*)[^]]*\]", r'"\1"', pattern)
    return re.sub(r"\[[^]]*\]|[_*].", "", pattern), sign


def _masked(digits: str, mask: str) -> str:
    left, filled = list(digits), []
    for symbol in reversed(mask):
        filled.append(symbol if symbol not in "#0" else left.pop() if left else symbol.strip("#"))
    return digits if left else "".join(reversed(filled))


def _unquoted(text: str) -> str:
    return re.sub(r'["\\]', "", text)
