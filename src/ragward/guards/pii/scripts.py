"""Names and addresses in scripts that the English tagger cannot read."""

from collections.abc import Iterator

import regex

from ragward.guards.pii.rules import PatternRule
from ragward.guards.pii.spans import Span

_CASED = r"(?:(?=[\p{Cyrillic}\p{Greek}\p{Armenian}])\p{Lu}[\p{Ll}\p{M}-]{1,30}+)"
_SURNAME_ENDING = r"(?<=[оеё]ва?|ина?|[сц]к(?:ий|ая)|вич|вна|енко|[ую]к|ян|[οόηήαά]ς|ο[υύ]|άκη|ίδη|յան)"
_CASELESS = (
    r"(?:(?=[\p{Arabic}\p{Hebrew}\p{Devanagari}\p{Bengali}\p{Tamil}\p{Thai}\p{Georgian}])[\p{L}\p{M}]{2,30}+)"
)
_HAN_SURNAMES = (
    "王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林高罗羅郑鄭梁谢謝宋唐许許韩韓冯邓曹彭曾萧蔡潘田董袁"
)
_JAPANESE_SURNAMES = (
    "佐藤|鈴木|高橋|田中|伊藤|渡辺|山本|中村|小林|加藤|吉田|山田|佐々木|山口|松本|井上|木村|清水|斎藤"
)
_KOREAN_SURNAMES = "김이박최정강조윤장임한오서신권황안송류홍"
_AFTER_LATIN = r"(?<=\p{Latin}[\s,:(\"*]{1,3}|^)"
_BEFORE_LATIN = r"(?=[\s,)\"*']{1,3}\p{Latin}|[.,;?!)]|$)"

_PATTERNS = (
    rf"\b(?:{_CASED} (?:\p{{Lu}}\. ?){{0,2}}){{1,2}}{_CASED}{_SURNAME_ENDING}",
    rf"\b{_CASED}{_SURNAME_ENDING}(?: {_CASED}{{1,2}}| \p{{Lu}}\. ?\p{{Lu}}\.)",
    rf"(?:{_JAPANESE_SURNAMES})(?: ?\p{{Han}}{{1,3}})?",
    rf"[{_HAN_SURNAMES}]\p{{Han}}{{0,2}}(?=先生|女士|小姐|经理|医生|老师)|(?<!\p{{Han}})\p{{Han}}{{2,4}}(?=さん|様|氏)",
    rf"(?<!\p{{Hangul}})[{_KOREAN_SURNAMES}]\p{{Hangul}}{{2}}(?= ?[님씨])",
)
# A few words of another script in the midst of Latin text are mostly a name.
_ISLAND = regex.compile(
    rf"{_AFTER_LATIN}(?:{_CASED}(?: {_CASED}){{1,2}}|{_CASELESS}(?: {_CASELESS}){{1,3}}"
    rf"|[{_HAN_SURNAMES}] ?\p{{Han}}{{1,2}}|[{_KOREAN_SURNAMES}] ?\p{{Hangul}}{{2}}){_BEFORE_LATIN}"
)
_ADDRESS = regex.compile(
    r"(?:〒?\d{3}-\d{4} ?)?\p{Han}{2,4}[省都府県市][\p{Han}\p{Katakana}]{1,16}"
    r"\d{1,5}(?:号|丁目|番地?|-\d{1,4})(?:\d{1,5}[号室楼层番]?|-\d{1,4}){0,4}"
    r"|\p{Hangul}{1,10}(?:로|길) \d{1,4}(?:-\d{1,4})?(?![\d\p{Hangul}])"
)
_RULES = [
    PatternRule("STREET_ADDRESS", _ADDRESS),
    *(PatternRule("PERSON", regex.compile(it)) for it in _PATTERNS),
]

NON_LATIN_LETTER = r"[^\P{L}\p{Latin}]"


def in_other_scripts(text: str) -> Iterator[Span]:
    for rule in _RULES:
        yield from rule.find(text)
    if regex.search("[a-z]{2}", text):
        yield from PatternRule("PERSON", _ISLAND).find(text)
