"""Telling an organisation's contact details from a person's at each occurrence. In doubt, a person's."""

from dataclasses import replace

import phonenumbers
import regex

from ragward.guards.pii.labels import Labels, words_for
from ragward.guards.pii.spans import MarkedText, Span

_CONTACTS = ("PHONE_NUMBER", "STREET_ADDRESS", "EMAIL_ADDRESS")
_CUES = Labels("SERVICE", "PRIVATE", "ORGANISATION")
_SENTENCE_END = regex.compile(
    r"(?<!\b(?:\p{Lu}\p{Ll}{0,2}|\p{Ll}|no|ext|tel))[.!?]\s|[。;]|\n(?=\s*(?:[\n|*#-]|\d+\. |[\w ]{1,25}:))"
)
_ONLY_A_LABEL = regex.compile(r"[\W\d]*(?:\p{L}+\W+){0,3}")
_LINK = regex.compile(rf"(?i)(?:[\W\d_]++|{words_for('LINK')}(?!\p{{Latin}})|(?-i:\p{{Lu}}\p{{L}}++))*+")
_NEAR = 300


def with_owners(text: str, spans: list[Span]) -> list[Span]:
    marked = MarkedText(text, tuple(spans))
    return [
        replace(span, of_organisation=True)
        if span.type in _CONTACTS and _is_organisations(marked, span)
        else span
        for span in spans
    ]


def _is_organisations(marked: MarkedText, span: Span) -> bool:
    text, reach = marked.text, max(0, span.start - _NEAR)
    starts = [reach, *(end.end() for end in _SENTENCE_END.finditer(text, reach, span.start))]
    following = _SENTENCE_END.search(text, span.end, span.end + _NEAR)
    start, end = starts.pop(), following.start() if following else min(span.end + _NEAR, len(text))
    # `Phone: …` says nothing of whose it is, so the lines above it do. A table's rows stand alone.
    while starts and text[start] != "|" and not _CUES.within(words := _words(marked, start, span.start)):
        if not _ONLY_A_LABEL.fullmatch(words):
            break
        start = starts.pop()
    before, after = (
        _CUES.within(_words(marked, start, span.start)),
        _CUES.within(_words(marked, span.end, end)),
    )
    if _names_someone(marked, start, end):
        return False
    if span.type == "PHONE_NUMBER" and _is_toll_free(" ".join(text[span.start : span.end].split())):
        return True
    if "PRIVATE" in before + after + _CUES.within(_heading_row(text, start)):
        return False
    if span.type == "EMAIL_ADDRESS":  # a person's mailbox is theirs, whichever desk it serves
        mailbox = text[span.start : span.end].partition("@")[0]
        return len(regex.sub(r"[\W_]", "", _CUES.pattern.sub("", mailbox))) < 3 and (
            _CUES.within(mailbox)[:1] in (["SERVICE"], ["ORGANISATION"])
        )
    # `The help desk sent it to …` names a desk, but not as the owner.
    lead = _words(marked, start, span.start)
    cues = list(_CUES.pattern.finditer(lead))
    is_owner = bool(cues and _LINK.fullmatch(lead, cues[-1].end()))
    if is_owner and "SERVICE" in before:
        return True
    is_owner = is_owner or (text.startswith(" (", span.end) and "SERVICE" in after)
    return is_owner and not _names_someone(marked, reach, end + _NEAR // 3)


def _is_toll_free(number: str) -> bool:
    return "8" in number[:7] and any(
        phonenumbers.number_type(found.number) == phonenumbers.PhoneNumberType.TOLL_FREE
        for region in ("US", "GB", "DE", "FR")
        for found in phonenumbers.PhoneNumberMatcher(number, region)
    )


def _words(marked: MarkedText, start: int, end: int) -> str:
    """Without the values, since `12 Office Park` is no cue."""
    part = marked.slice(start, end)
    return regex.sub(r"<[A-Z_]+>|\]\([^)]*\)|https?:\S+", " ", part.hiding_all())


def _names_someone(marked: MarkedText, start: int, end: int) -> bool:
    return any(span.type not in (*_CONTACTS, "IP_ADDRESS") for span in marked.spans_within(start, end))


def _heading_row(text: str, start: int) -> str:
    is_row = text.startswith("|", start)
    return text[max(0, text.rfind("\n\n", 0, start)) : start].lstrip().partition("\n")[0] if is_row else ""
