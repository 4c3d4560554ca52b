"""API keys, tokens, passwords and private keys."""

from collections.abc import Iterator
from functools import partial

import regex

from ragward.guards.pii.analyzer import SpanRecognizer
from ragward.guards.pii.fields import fields
from ragward.guards.pii.rules import PatternRule, any_of, matches
from ragward.guards.pii.spans import Span
from ragward.guards.pii.words import Words

_SECRET = "SECRET"
# A key that was cut off has no end line, so take the body line by line.
_PRIVATE_KEY = regex.compile(
    r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
    r"(?:(?:\s|\\n){0,40}+(?:[A-Za-z0-9+/=]{16,}+|[A-Za-z0-9+/=]++(?=\n"
    r"|\\n|\s?-----|$)|[\w-]{4,12}: .{1,80}))*+"
    r"(?:(?:\s|\\n){0,40}+-----END [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----)?"
)
_ISSUED_KEY = regex.compile(
    r"(?<![\w-])(?:(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{35}|(?<!/)eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]*+"
    r"|(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|[sr]k_(?:live|test)_|whsec_|sk-|hf_|npm_|pypi-"
    r"|shpat_|dop_v1_|ya29\.|hvs\.|GOCSPX-|SG\.)(?=[\w.-]{0,80}[\dA-Z])[\w-]{16,}+(?:\.[\w-]{16,}+)?)"
    r"|(?<=hooks\.slack\.com/services/)[\w/]{20,}+"
)
_IN_URL = regex.compile(r"://[^\s:/@]{0,64}+:(?P<value>[^\s/]{3,128})@(?=[\w\[])")
_IN_HEADER = regex.compile(r"\b(?:[Bb]earer|Basic) (?P<value>[\w.~+/-]{16,}+=*+)")

_PASSWORD = any_of("pass_(?:word|phrase|code) passwd pwd passwort kennwort contraseña mot_de_passe")
_KEY = any_of(
    "secret (?<![a-z])token (?:access|auth|api|refresh|session)token credentials? (?:api"
    "|access|secret|private|account|licen[cs]e|signing|auth)_key"
)
_CODE = any_of("(?-i:PIN) pin(?=_(?:code|number|is)|:) cvv cvc security_code (?:door|access|alarm)_code")
_LINK = r"""(?:[*"'`]{0,2} ?(?:=>|:=|[:=])[*]{0,2}|(?: [^\s:]{1,24}){0,5}?(?: (?:is|was|to)\b:?|:))"""
_VALUE = (
    r"""(?:(?P<quote>["'`])(?P<value>[^\n"'`]{4,200})(?P=quote)"""
    r"""|[“*]{0,2}(?P<value>[^\s"'`”|]{3,500}[^\s"'`”|.,;:)*?]))"""
)
_AFTER_LABEL = regex.compile(
    rf"(?i)(?:(?P<password>{_PASSWORD})|{_KEY})(?![a-z])"
    rf"(?=(?P<link>{_LINK})?(?:(?<=[:=>])| )[ \t]{{0,8}}{_VALUE})"
)
_AFTER_CODE = regex.compile(rf"(?i)\b{_CODE}(?: code| number)?{_LINK}? ?(?P<value>\d{{3,8}})\b(?![ -]?\d)")
_COLUMN = regex.compile(rf"(?:\w+ )?(?:(?P<password>{_PASSWORD})|{_KEY})s?")
_STAND_IN = regex.compile(
    r"(?i)^(?:[<\[{(]|\$[{(]|(?-i:\$[A-Z_]+$)|your|https?:|/|(.)\1*$|os\.|process\.|\w+\(|\w+://"
    r"|[\w.+-]+@[\w.-]+\.[a-z]{2,}$"  # where to send it
    r"|(?:none|null|true|false|required|optional|string|redacted|password|secret|example|unknown)$)"
)


def _looks_random(value: str) -> bool:
    kinds = sum(any(map(test, value[1:])) for test in (str.isdigit, str.isupper, str.islower))
    return len(value) >= 12 and " " not in value and kinds >= 2 and any(map(str.isdigit, value))


def _looks_chosen(value: str) -> bool:
    """Unlike a word of the sentence that goes on after `password`."""
    return len(value) >= 5 and bool(
        regex.search(r"\p{L}[^\s-]*\d|\d\p{L}|\w[@#$%^&*+!]+\w|^\d{6,}$|^\w+(?:-\w+){3}", value)
    )


def _labelled(words: Words, text: str) -> Iterator[Span]:
    for match in matches(_AFTER_LABEL, text):
        value, link = match["value"], (match["link"] or "").strip("*\"'` ")
        following = text[match.end("value") : match.end("value") + 1]
        ends_line = following in ("", "\n", ";")
        is_assigned = link == "=" or bool(match["quote"] and link) or (link == ":" and ends_line)
        if match["password"]:
            is_stated = link in ("is", "is:") and len(value) > 5 and not words.is_common(value)
            is_secret = is_assigned or _looks_chosen(value) or (is_stated and (ends_line or following == "."))
        else:
            is_secret = _looks_random(value) or (link in (":", "=") and _looks_chosen(value))
        if is_secret and not _STAND_IN.search(value):
            yield Span(*match.span("value"), _SECRET)


def _in_columns(words: Words, text: str) -> Iterator[Span]:
    for field in fields(text):
        value = text[field.start : field.end]
        column = _COLUMN.fullmatch(field.label) if field.is_cell and " " not in value else None
        if column and not _STAND_IN.search(value):
            is_unusual = len(value) >= 4 and not words.is_common(value)
            if is_unusual if column["password"] else _looks_random(value):
                yield Span(field.start, field.end, _SECRET)


def secret_finders(words: Words) -> list[SpanRecognizer]:
    return [
        SpanRecognizer(PatternRule(_SECRET, _PRIVATE_KEY).find, "PRIVATE KEY"),
        SpanRecognizer(PatternRule(_SECRET, _ISSUED_KEY).find, r"[\w-]{16}"),
        SpanRecognizer(PatternRule(_SECRET, _IN_URL, lambda value: not _STAND_IN.search(value)).find, "@"),
        SpanRecognizer(PatternRule(_SECRET, _IN_HEADER, _looks_random).find, "earer |Basic "),
        SpanRecognizer(PatternRule(_SECRET, _AFTER_CODE).find, r"\d{3}"),
        SpanRecognizer(
            partial(_labelled, words), "(?i)pass|pwd|kennwort|contras|secret|token|credential|key"
        ),
        SpanRecognizer(partial(_in_columns, words), r"\|"),
    ]
