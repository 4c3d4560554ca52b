"""Values that their form or checksum gives away, with no label beside them."""

from collections.abc import Iterator
from functools import partial

import regex
from presidio_analyzer import PatternRecognizer
from presidio_analyzer import predefined_recognizers as presidio

from ragward.guards.pii.analyzer import SpanRecognizer
from ragward.guards.pii.rules import PatternRule, matches
from ragward.guards.pii.spans import Span

# Not part of a longer number, word or decimal.
_START = r"(?<![\w+]|\d[.-])"
_END = r"(?!\w|[.-]\d)"

_EMAIL = regex.compile(
    r"(?<![\w.%+-]|://[^\s/@]{0,64}:)\w[\w.%+'-]{0,63}+(?:@|%40| ?[\[(]at[\])] ?)"
    r"(?:[^\W_][\w-]{0,62}+(?:\.| ?[\[(]dot[\])] ?)){1,8}\p{L}{2,24}(?![\w@])"
    r"|(?<![\w.%+/@-])\p{L}{1,30}[._]\p{L}{1,30}@\p{L}[\w-]{1,30}+(?![\w@]|\.\w)"
)
_NOT_A_MAILBOX = regex.compile(r"^git@|@\dx\.")
_CARD = regex.compile(
    rf"{_START}(?:(?<!/)\d{{13,19}}|\d{{4}}(?:[ .-]?\d{{4}}){{3}}|\d{{4}}[ -]\d{{6}}[ -]\d{{4,5}}){_END}"
)
# Timestamps and rows of years start otherwise.
_CARD_ISSUER = regex.compile(r"[3-6]|2[2-7]\d{14}$|(?:1800|2131)\d{11}$")
_IBAN = regex.compile(r"(?i)(?<![a-z0-9])[a-z]{2}\d\d(?=(?P<rest>(?:[ -]?[a-z0-9]){11,30}))")
_VERSION_BEFORE = regex.compile(
    r"(?i)(?:\b(?:v|ver|versions?|release|build|firmware|sections?|clauses?|rules?|paragraphs?|chapter|"
    r"articles?|table|figure|item|upgraded? to|updated? to)|§|==)[ .:]{0,3}$"
)
_NETWORK_WORD = regex.compile(r"(?i)\b(?:ip|ipv4|address|host|server|dns|gateway|ping|client)")
_SSN = regex.compile(rf"{_START}(?!000|9)\d{{3}}(?:-\d\d-|\.\d\d\.)\d{{4}}{_END}")
_NINO = regex.compile(r"\b[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]\b")


def _rules_of(recognizer: PatternRecognizer, entity: str, least_score: float = 0) -> list[PatternRule]:
    """Presidio's patterns and checksums, run by us because Presidio skips a pattern that times out."""

    def accept(value: str) -> bool:
        return recognizer.validate_result(value) is not False and not recognizer.invalidate_result(value)

    return [
        PatternRule(entity, regex.compile(rf"(?<!\w)(?:{pattern.regex})(?!\w)"), accept)
        for pattern in recognizer.patterns  # type: ignore[has-type]
        if pattern.score >= least_score
    ]


def _is_card(checker: PatternRecognizer, value: str) -> bool:
    digits = "".join(filter(str.isdigit, value))
    return bool(_CARD_ISSUER.match(digits) and checker.validate_result(digits))


def _ibans(checker: PatternRecognizer, text: str) -> Iterator[Span]:
    for match in matches(_IBAN, text):
        # The words after an IBAN look like more of it, so try each place where it could end.
        for end in range(match.end("rest"), match.end() + 10, -1):
            is_word_end = text[end - 1].isalnum() and not text[end : end + 1].isalnum()
            if is_word_end and checker.validate_result(text[match.start() : end].upper()):
                yield Span(match.start(), end, "IBAN_CODE")
                break


def _ip_addresses(rule: PatternRule, text: str) -> Iterator[Span]:
    for span in rule.find(text):
        value, before = text[span.start : span.end], text[max(0, span.start - 30) : span.start]
        if ":" in value:
            is_address = sum(map(str.isdigit, value)) >= 3
        else:
            parts = [int(part) for part in value.partition("/")[0].split(".")]
            is_address = not (
                parts[0] in (0, 127, 255)
                or before.endswith(".")
                or regex.match(r"\.\d", text[span.end : span.end + 2])
                or _VERSION_BEFORE.search(before)
                or (max(parts) < 32 and parts[0] != 10 and not _NETWORK_WORD.search(before))
            )
        if is_address:
            yield span


def format_finders() -> list[SpanRecognizer]:
    email = PatternRule("EMAIL_ADDRESS", _EMAIL, lambda value: not _NOT_A_MAILBOX.search(value))
    card = PatternRule("CREDIT_CARD", _CARD, partial(_is_card, presidio.CreditCardRecognizer()))
    numbered = [
        card,
        PatternRule("US_SSN", _SSN),
        PatternRule("NATIONAL_ID", _NINO),
        *_rules_of(presidio.UsItinRecognizer(), "US_ITIN", 0.5),
        *_rules_of(presidio.CryptoRecognizer(), "CRYPTO"),
        *_rules_of(presidio.ItFiscalCodeRecognizer(), "NATIONAL_ID"),
        *_rules_of(presidio.FiPersonalIdentityCodeRecognizer(), "NATIONAL_ID", 0.5),
        *_rules_of(presidio.InPanRecognizer(), "NATIONAL_ID", 0.5),
        *_rules_of(presidio.UkDrivingLicenceRecognizer(), "US_DRIVER_LICENSE"),
    ]
    ip_rules = _rules_of(presidio.IpRecognizer(), "IP_ADDRESS", 0.5)
    return [
        SpanRecognizer(email.find, r"@|%40|at[\])]"),
        SpanRecognizer(partial(_ibans, presidio.IbanRecognizer()), r"[A-Za-z]\d\d"),
        SpanRecognizer(lambda text: [span for rule in numbered for span in rule.find(text)], r"\d"),
        SpanRecognizer(
            lambda text: [span for rule in ip_rules for span in _ip_addresses(rule, text)],
            r"\d\.\d{1,3}\.\d|:[0-9A-Fa-f]{0,4}:",
        ),
    ]
