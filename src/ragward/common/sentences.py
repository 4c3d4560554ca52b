"""Where a sentence ends. Each decision needs one character of what follows, so a stream can make it too."""

import re
from collections.abc import Iterator
from itertools import pairwise

_CERTAIN_STOPS = "。！？।؟"  # they abbreviate nothing, and need no space after them
STOPS = ".!?" + _CERTAIN_STOPS
CLOSERS = "\"'”’)*_`」』）»"
_CANDIDATE = re.compile(rf"([{STOPS}])[{CLOSERS}]*(\s*)(?=(\S))")
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]|\d+ +[A-Z])")
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’°/])(?:(?<!\d )[A-Z]|(?i:mr|mrs|ms|dr|prof|st|sr|jr|vs?|cf|approx|fig|gen|gov|sen"
    r"|rep|lt|col|sgt|capt|rev|mt|dept|e\.g|i\.e))|\b(?:[A-Z]\.)+[A-Z])\.$"
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:nos?|art|sec|para|pp?|vol|ext|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec"
    r"|abs|nr|ziff|kap|tel|okt|dez|chap|env|janv|févr|déc|núm|págs?|máx|mín)\.$",
    re.IGNORECASE,
)
# German, French and Spanish. None of these ends an English sentence, so the language need not be known.
_FOREIGN_ABBREVIATION = re.compile(
    r"(?<![\w'’])(?:z\.(?: ?[BT]\.)?|[dD]\. ?h\.|[uU]\. ?[aU]\.|i\. ?d\.(?: ?R\.)?|p\. ?e[xj]\.|EE\."
    r"|(?:bzw|ca|[gG]gf|inkl|exkl|zzgl|evtl|[vV]gl|bzgl|sog|Hr|Fr|Mio|Mrd|Sra|Sres|Srta|Dra|Dña|Uds?|Avda|aprox)\.)$"
)
_GERMAN = "am|im|vom|zum|zur|beim|bis|ab|seit|de[mnrs]|die|das|jede[mnrs]?|zwischen|und|oder|ist|für"
_ORDINAL = re.compile(rf"\b(?:{_GERMAN}) \d{{1,2}}\.$", re.IGNORECASE)
_DAY_OF_MONTH = re.compile(
    r"(?<=\d)\.\s+(?:Januar|Jänner|Februar|März|Mai|Juni|Juli|Oktober|Dezember"
    r"|(?:April|August|September|November) \d{4})\b"
)
_ITEM_NUMBER = re.compile(
    r"[\s#>*_-]*(?:step )?(?:\d{1,3}(?:\.\d{1,3})*|[a-z]|[ivx]{1,4})\.[*_]*", re.IGNORECASE
)
_LOOK_BACK = 30


def ends_sentence(sentence: str, following: str, *, spaced: bool, cased: bool = True) -> bool:
    """Whether the stop that `sentence` ends in is its end, given the next visible character.

    `spaced` says that white space lies between. Without `cased`, a small letter may open a sentence.
    """
    if sentence[-1] in _CERTAIN_STOPS:
        return following not in CLOSERS + _CERTAIN_STOPS
    tail = sentence[-12:]
    return spaced and not (
        following in ".!?,;:|»"
        or (cased and following.islower())
        or _ABBREVIATION.search(tail)
        or _FOREIGN_ABBREVIATION.search(tail)
        or _ORDINAL.search(sentence[-_LOOK_BACK:])
        or (following.isdigit() and _BEFORE_NUMBER.search(tail))
        or (len(sentence) < _LOOK_BACK and _ITEM_NUMBER.fullmatch(sentence))
    )


def sentence_starts(text: str, *, cased: bool = True) -> Iterator[int]:
    """The offset of each sentence after the first. A line break alone ends none."""
    start = 0
    for found in _CANDIDATE.finditer(text):
        sentence = text[max(start, found.end(1) - _LOOK_BACK) : found.end(1)]
        is_date = _DAY_OF_MONTH.match(text, found.start())  # more than a stream can see
        if not is_date and ends_sentence(sentence, found[3], spaced=bool(found[2]), cased=cased):
            yield (start := found.end())


def sentences(text: str, *, cased: bool = True) -> list[str]:
    cuts = pairwise([0, *sentence_starts(text, cased=cased), len(text)])
    return [sentence for start, end in cuts if (sentence := text[start:end].strip())]


def run_together(text: str) -> list[str]:
    """The sentences of scraped text that lost the spaces between them."""
    return _RUN_TOGETHER.split(text)
