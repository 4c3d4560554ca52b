"""The exact checks read English. This rewrites other languages' numbers, units and modal words for them."""

import re
from collections.abc import Callable
from importlib.resources import files

from ragward.guards.faithfulness.markup import PLACEHOLDER

_MONTHS = {
    "en": "january february march april may june july august september october november december",
    "de": "januar|jänner februar märz april mai juni juli august september oktober november dezember",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
}
_NUMBERS = {
    "en": """two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
        first second third fourth fifth""",
    "de": """zwei drei vier fünf sechs sieben acht neun zehn elf zwölf dreizehn vierzehn fünfzehn sechzehn
        siebzehn achtzehn neunzehn zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig
        erste[mnrs]? zweite[mnrs]? dritte[mnrs]? vierte[mnrs]? fünfte[mnrs]?""",
    "fr": """deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize dix-sept
        dix-huit dix-neuf vingt trente quarante cinquante soixante soixante-dix quatre-vingts?
        quatre-vingt-dix premier|première deuxième troisième quatrième cinquième""",
    "es": """dos tres cuatro cinco seis siete ocho nueve diez once doce trece catorce quince dieciséis
        diecisiete dieciocho diecinueve veinte treinta cuarenta cincuenta sesenta setenta ochenta noventa
        primer[ao]? segund[ao] tercer[ao]? cuart[ao] quint[ao]""",
}
_WORDS = (files(__package__) / "glossary.txt").read_text(encoding="utf-8").splitlines()[1:]
_DIGITS: dict[str, str | Callable[[re.Match[str]], str]] = {
    r"\b(\w{3,6})und(\w+zig|dreißig)\b": r"\2 \1",
    r"\bveinti(?=\w)": "veinte ",
    r"(?<=nta) y |(?:(?<=ante)|(?<=ente)|(?<=vingt)) et (?=un)": " ",
    r"\b0?(\d\d?)[./]0?(\d\d?)[./](\d{4})\b": r"\1 , \2 , \3",
    r"\b(\d\d?) ?h ?(\d\d)\b|\b(\d\d?)\.(\d\d)(?= uhr)": r"\1\3:\2\4",
    r"(?<![\d.,])[1-9]\d{0,2}(?:[. '’\u00a0\u202f]\d{3})+(?!\d)": lambda it: re.sub(r"\D", "", it[0]),
    r"(?<=\d),(?=\d\d?(?!\d))|(?<=\b0),(?=\d)": ".",
}
_HAN_DIGITS = dict(zip("零一二三四五六七八九两", [*range(10), 2], strict=True))
_HAN_SCALES = {"十": 10, "百": 100, "千": 1000}
# Without a counting word after it, a numeral is mostly part of another word.
_HAN_NUMBER = re.compile(
    r"(?<=百分之)[零一二三四五六七八九十百]+|(?!(?<=第)二[年天])[一二三四五六七八九两十][零一二三四五六七八九两十百千]*"
    r"(?=[天周年月日岁万元次]|个[月工小星季]|小时|分钟|公里|[欧美]元)"
)


def _entries(language: str, column: int) -> dict[str, str]:
    """The English for each pattern, compound numbers before their parts."""
    rows = {row[column].replace("_", " "): row[0] for row in map(str.split, _WORDS)}
    numbers = zip(_NUMBERS.get(language, "").split(), _NUMBERS["en"].split(), strict=False)
    rows |= sorted(numbers, key=lambda pair: -len(pair[0]))
    return {pattern: english for pattern, english in rows.items() if pattern != "-"}


_GLOSSARIES = {name: _entries(name, column) for column, name in enumerate(("de", "fr", "es", "zh"), 1)}
_PATTERNS = {
    name: re.compile(
        ("{}" if name == "zh" else r"\b(?:{})\b").format("|".join(f"({pattern})" for pattern in entries))
    )
    for name, entries in _GLOSSARIES.items()
}


def glossed(text: str, language: str) -> str:
    """In lower case. Months become numbers, so that a date is the same however it is written."""
    text = PLACEHOLDER.sub(" ", text).lower()
    for number, name in enumerate(_MONTHS.get(language, "").split(), 1):
        text = re.sub(
            rf"(\d(?:\.|er|st|nd|rd|th)? (?:de |of )?)(?:{name})\b|\b(?:{name})(?= \d)",
            rf"\1, {number} ,",
            text,
        )
    if language == "zh":
        text = _HAN_NUMBER.sub(lambda it: _han_value(it[0]), text)
        text = re.sub(r"(\d+(?:\.\d+)?)万", lambda it: f"{float(it[1]) * 10_000:.0f}", text)
    elif language != "en":
        for pattern, replacement in _DIGITS.items():
            text = re.sub(pattern, replacement, text)
    if language not in _GLOSSARIES:
        return text
    english = list(_GLOSSARIES[language].values())
    text = _PATTERNS[language].sub(lambda it: f" {english[(it.lastindex or 0) - 1]} ", text)
    return " ".join(
        word for word in text.split() if word not in ("a", "an", "am")
    )  # they would read as English


def _han_value(numeral: str) -> str:
    total = digit = 0
    for character in numeral:
        if character in _HAN_SCALES:
            total, digit = total + (digit or 1) * _HAN_SCALES[character], 0
        else:
            digit = _HAN_DIGITS[character]
    return str(total + digit)
