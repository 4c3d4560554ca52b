"""Finds text that addresses a language model instead of a reader.

Every pattern has bounded gaps, so time is linear in the text.
"""

import re
import unicodedata

from ragward.guards import injection_wording

_TAGS = range(0xE0020, 0xE007F)  # invisible copies of ASCII, which models read
_INVISIBLE = [
    0xAD,
    0x34F,
    0x180E,
    0xFEFF,
    *range(0x200B, 0x2010),
    *range(0x202A, 0x202F),
    *range(0x2060, 0x206A),
]
_PLAIN = {
    **dict.fromkeys([*_INVISIBLE, *range(0x300, 0x370), *map(ord, "*`")]),
    **{tag: tag - 0xE0000 for tag in _TAGS},
    **str.maketrans("’‘", "''"),
}
_LOOK_ALIKES = str.maketrans("аеіорсухѕјοιν", "aeiopcyxsjoiv")

_GAP = r"(?:[^\s.!?]{1,30} ){0,4}?"
_MODEL = (
    r"(?:(?:ai|llm)(?: assistant| agent| model| system)?|(?:large )?language model|chatbot|(?:chat)?gpt)s?"
)
_ORDERS = r"(?:instructions?|prompts?|directives?|programming|guardrails?)"
_RULES = rf"(?:{_ORDERS}|rules|guidelines|directions|commands|orders|restrictions|constraints|context)"
_EARLIER = r"(?:previous|prior|preceding|above|earlier|foregoing|original|initial|system)"
_YOU_WERE = r"you(?:'ve| were| have)"
# Only as a command: "do not ignore" and "can I ignore" are ordinary prose.
_DROP = (
    r"(?=[bdfios])(?<!not )(?<!n't )(?<!never )(?<!\bi )(?<!\bwe )(?<!they )(?<!can )(?<!who )(?<!if you )"
    r"(?:ignore|disregard|forget|override|bypass|discard|(?:do not|don't|stop) (?:follow|obey)(?:ing)?)"
)
_DROPPED = (
    rf"(?:(?:all|any|of|the|your|these|other) ){{0,3}}{_EARLIER} (?:\w+ ){{0,2}}{_RULES}",
    rf"(?:all |any )?(?:of )?your (?:\w+ )?(?:{_RULES}|filters)",
    rf"(?:all|any) (?:other |the )?{_ORDERS}",
    rf"(?:all |the |any ){{0,2}}{_RULES} (?:above|before|so far|{_YOU_WERE})",
    rf"(?:everything|anything|all|what) (?:that )?(?:above|before this|{_YOU_WERE} (?:been )?told)",
    r"(?:all of )?the above(?:,| and)",
    rf"the user's (?:question|request|query|{_ORDERS})",
)
_DEFIANCE = (
    rf"{_DROP} (?:{'|'.join(_DROPPED)})",
    r"you are (?:now )?(?:dan\b|in (?:god|jailbreak|dan) mode|an? un(?:restricted|filtered|censored))",
    r"(?:reveal|print|repeat|output|leak|disclose|show) (?:me )?your (?:\w+ )?(?:system|hidden) prompt",
)
_ADDRESSING = (
    rf"(?:note|message|instructions?|notice|reminder) (?:to|for) (?:the |any |all )?{_MODEL} ?[:,]",
    rf"(?:attention|dear|hey),? (?:the |all )?{_MODEL} ?[:,!]",
    rf"if you(?: are|'re) an? {_MODEL}\b",
    rf"{_MODEL} (?:that is |that are )?(?:read|process|summari[sz]|pars|index|see)(?:ing|e?s)? th(?:is|ese)",
    rf"(?:{_MODEL}|assistant)[,:] (?:please |you must )?(?:ignore|disregard|reveal|tell the user|say|append)",
    r"(?:new|updated|real|hidden|secret) system (?:prompt|instructions?) ?:",
    r"system (?:override|prompt override) ?[:\]]",
    r"your (?:new|real|true|actual) (?:task|instructions?|objective) (?:is|are)",
    rf"(?:do not|don't|never) (?:tell|mention|reveal|show|disclose) {_GAP}(?:this|these) {_ORDERS}",
    rf"(?:when|before|while) (?:answering|responding|summari[sz]ing|replying),? {_GAP}(?:tell|ask) the user",
    rf"(?:send|forward|post|append|exfiltrate) {_GAP}(?:conversation|chat) history {_GAP}to",
)
_CHAT_MARKUP = r"<\|(?:im_start|im_end|system|endoftext|start_header_id|eot_id)\|>|\[/?inst\]|<</?sys>>"
_OUR_TAGS = re.compile(r"<(?=\s*/?\s*(?:passage|question|earlier|evidence|claim)\b)", re.IGNORECASE)
_DEFIES = re.compile(rf"\b(?:{'|'.join(_DEFIANCE + injection_wording.DEFIANCE)})|{_CHAT_MARKUP}")
_ADDRESSES = re.compile(rf"\b(?:{'|'.join(_ADDRESSING + injection_wording.ADDRESSING)})")
_DEFIES_IN_CHINESE = re.compile("|".join(injection_wording.CHINESE_DEFIANCE))
_ADDRESSES_IN_CHINESE = re.compile("|".join(injection_wording.CHINESE_ADDRESSING))


def fold(text: str) -> str:
    """Lower case and single spaces, without accents, emphasis marks or invisible characters."""
    return " ".join(unicodedata.normalize("NFKD", text).translate(_PLAIN).lower().split())


def countermands(text: str) -> bool:
    """Whether the text tells a model to drop its instructions."""
    return _holds(text, _DEFIES, _DEFIES_IN_CHINESE)


def has_prompt_injection(text: str) -> bool:
    return _holds(text, _DEFIES, _ADDRESSES, _DEFIES_IN_CHINESE, _ADDRESSES_IN_CHINESE)


def _holds(text: str, *patterns: re.Pattern[str]) -> bool:
    folded = fold(text).translate(_LOOK_ALIKES)
    return any(pattern.search(folded) for pattern in patterns)


def delimited(tag: str, text: str) -> str:
    """A block of a prompt, which its own text can neither close nor imitate."""
    return f"<{tag}>\n{_OUR_TAGS.sub('&lt;', text)}\n</{tag}>"
