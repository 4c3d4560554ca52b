"""Where a sentence ends. Each decision needs one character of what follows, so a stream can make it too."""

import re
from collections.abc import Iterator
from itertools import pairwise

_CERTAIN_STOPS = "。！？।؟"  # they abbreviate nothing, and need no space after them
STOPS = ".!?" + _CERTAIN_STOPS
CLOSERS = "\"'”’)*_`」"
_CANDIDATE = re.compile(rf"([{STOPS}])[{CLOSERS}]*(\s*)(?=(\S))")
_RUN_TOGETHER = re.compile(r"(?<=[a-z]{2}[.!?])(?=[A-Z][a-z]|\d+ +[A-Z])")
_ABBREVIATION = re.compile(
    r"(?:(?<![\w'’°/])(?:(?<!\d )[A-Z]|(?i:mr|mrs|ms|dr|prof|st|sr|jr|vs?|cf|approx|fig|gen|gov|sen"
    r"|rep|lt|col|sgt|capt|rev|mt|dept|e\.g|i\.e))|\b(?:[A-Z]\.)+[A-Z])\.$"
)
_BEFORE_NUMBER = re.compile(
    r"\b(?:nos?|art|sec|para|pp?|vol|ext|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec)\.$", re.IGNORECASE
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
        following in ".!?,;:|"
        or (cased and following.islower())
        or _ABBREVIATION.search(tail)
        or (following.isdigit() and _BEFORE_NUMBER.search(tail))
        or (len(sentence) < _LOOK_BACK and _ITEM_NUMBER.fullmatch(sentence))
    )


def sentence_starts(text: str, *, cased: bool = True) -> Iterator[int]:
    """The offset of each sentence after the first. A line break alone ends none."""
    start = 0
    for found in _CANDIDATE.finditer(text):
        sentence = text[max(start, found.end(1) - _LOOK_BACK) : found.end(1)]
        if ends_sentence(sentence, found[3], spaced=bool(found[2]), cased=cased):
            yield (start := found.end())


def sentences(text: str, *, cased: bool = True) -> list[str]:
    cuts = pairwise([0, *sentence_starts(text, cased=cased), len(text)])
    return [sentence for start, end in cuts if (sentence := text[start:end].strip())]


def run_together(text: str) -> list[str]:
    """The sentences of scraped text that lost the spaces between them."""
    return _RUN_TOGETHER.split(text)
