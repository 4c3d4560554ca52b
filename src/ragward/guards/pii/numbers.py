"""Numbers and dates that are personal because of the label before them or above them, and phone numbers."""

from collections.abc import Iterator

import regex
from presidio_analyzer.predefined_recognizers import PhoneRecognizer

from ragward.guards.pii.fields import fields
from ragward.guards.pii.plain import spaced
from ragward.guards.pii.rules import any_of, matches
from ragward.guards.pii.spans import Span

_PHONE, _BIRTH, _IMPERSONAL = "PHONE_NUMBER", "DATE_OF_BIRTH", "IMPERSONAL"
_NO = r"(?:number|num|no|nr|#|id)"
# The words that announce each kind of number. The nearest one that fits the number decides.
_LABELS = {
    "US_SSN": "ssns? ss# social_security social(?=_is)",
    "US_ITIN": "itin",
    "PASSPORT": "passports? passeport pasaporte reisepass паспорт 护照 旅券",
    "US_DRIVER_LICENSE": rf"driv(?:er'?s?'?|ing)_licen[cs]es? (?<!medical.)licen[cs]e_{_NO} (?-i:DL) dln",
    "UK_NHS": "nhs",
    "MEDICAL_LICENSE": "medical_licen[cs]e dea npi gmc",
    "MEDICAL_RECORD": f"mrn medical_records? health_(?:card|record|insurance|plan) medicare medicaid "
    f"(?:patient|chart|hospital|member|insurance|subscriber)_{_NO}",
    "NATIONAL_ID": f"national_(?:id|identity|identification|insurance) (?:id|identity)_card nino ni_{_NO} "
    f"(?:id|identity|identification|personal|resident)_{_NO} tax(?:payer)?_(?:file_)?{_NO} social_insurance "
    "(?:government|state|voter|citizen)_id tin tfn (?-i:SIN|PAN|NIE|NIN|PPS) aadhaa?r bsn cpf curp dni nif "
    "nric (?-i:[A-Z]{2}-ID) pesel personnummer steuer_id codice_fiscale ppsn 身份证 주민등록번호",
    "CREDIT_CARD": "cards? cc visa mastercard amex maestro",
    "IBAN_CODE": "iban",
    "BANK_ACCOUNT": "(?<!(?:aws|cloud|user|service).)accounts?(?!_for) acct a/c routing "
    "aba sort_code bsb konto(?:nummer)? checking savings",
    _BIRTH: r"born dob d\.o\.b birth(?:_date|day)? geburtsdatum geboren naissance nacimiento",
    _PHONE: r"(?:tele|cell)?phones? tel telefon[eo]? tél(?:éphone)? teléfono ph mobile mob cell fax desk "
    r"call(?:s|ed|ing)? dial(?:ed)? ring text(?:ed)? sms whatsapp contact(?:ed)? reach(?:ed)? hotline "
    r"landline voicemail messages? answer(?:s|ing)? (?:my|his|her"
    r"|their|your|this|new)_number (?:me|us)_(?:on|at) тел(?:ефон)? 电话 電話 手机 전화",
    _IMPERSONAL: "order invoice isbn issn ticket tracking serial part sku reference ref case version form "
    "contract transaction doi patent code amount total balance fein ein fee price salary population",
}
_LABEL = regex.compile(
    "(?i)(?<![a-z])(?:"
    + "|".join(f"(?P<{entity}>{any_of(words)})" for entity, words in _LABELS.items())
    + ")(?![a-z])"
)
_REACH = 70
_SENTENCE_END = regex.compile(
    r"(?i)(?<!\b(?:\w|no|nr|num|tel|ph|mob|acct|lic|mr|mrs|ms|dr))[.!]\s|\n\s*\n|(?<![:?#]\W{0,3})\n"
)
_PHONE_KIND_AFTER = regex.compile(r"(?i)[ (-]{1,3}(?:office|fax|mobile|cell|home|work|phone|tel)\b(?! ?\w|:)")

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"[0-3]?\d(?:st|nd|rd|th)?"
_DATE = (
    r"(?i:(?:19|20)\d\d[-/.][01]?\d[-/.][0-3]?\d|[0-3]?\d(?P<mark>[-/.])[0-3]?\d(?P=mark)(?:19|20)?\d\d"
    rf"|{_DAY}(?: of |[ .-]{{1,2}}){_MONTH}(?:,?[ -](?:19|20)?\d\d)?|{_MONTH} {_DAY}(?: ?,? (?:19|20)\d\d)?)"
)
_NUMBER = (
    r"(?:\+ ?|[A-Z]{1,2} (?=\d{6}))?(?:\(\+?\d{1,5}\)(?:[./-]|\s{0,6}))?"
    r"(?:[A-Za-z]{1,6}-){0,3}[A-Za-z]{0,6}\d[A-Za-z\d]{0,33}+"
    r"(?:(?:[./-]|(?<![\d.-]{8})(?: | - )| ?\(\d{1,5}\)[ .-]?)(?!\d{1,2}(?:[:/]\d"
    r"| ?[ap]m|st|nd|rd|th))[A-Z]{0,4}\d[A-Z\d]{0,19}+){0,8}"
    r"(?:-[A-Z]\b)?(?P<extension>,? ?(?i:x|ext\.?|extension) ?\d{1,6})?"
)
_CANDIDATE = regex.compile(
    r"(?<![\w$€£%/]|\d[.:]|\w-|\d,(?=\d{3}(?![\w-])))"
    rf"(?:(?P<date>{_DATE})(?![\w/]|[.-]\d)|{_NUMBER}(?![\w%]|,\d{{3}}(?![\w-])))"
)
_NOT_AN_IDENTIFIER = regex.compile(
    r"\d+\.\d{1,2}(?: ?- ?\d+\.\d{1,2})?"
    r"|(?:19|20)\d\d ?[-/ ] ?(?:19|20)?\d\d|\d+[a-z]{2,}|[1-9]\d{0,2}(?: \d{3})*(?: ?000)"
)
_LATER_EVENT = regex.compile(r"(?i)(?:\b(?:19|20)\d\d\b|died)(?:(?!born|birth|dob)[^|\n.]){0,40}$")
_DIALLED = regex.compile(r"[+(\d][\d\s()./+-]+")
_ZIP_CODE = regex.compile(r"\d{5}-\d{4}")
_INTERNATIONAL = regex.compile(r"\(?\+(?!\d+\.\d{1,6}$)")
_NORTH_AMERICAN = regex.compile(r"(?:(?:00)?1[ .-]?)?(?:\(\d{3}\)[\s.-]*\d{3}[ .-]?|\d{3}[.-]\d{3}[.-])\d{4}")
_TRUNK_PREFIX = regex.compile(
    r"(?:\(0?\d{1,4}\)[ ./-]?|0{1,2}[1-9]\d{0,3}[ ./-])\d{1,8}(?:[ ./-]\d{2,6}){0,4}|0[1-9]\d{8,9}"
)
_LOCAL = regex.compile(r"\d{2,5}[ -]\d{3,5}[ -]\d{4}|[6-9]\d{4} \d{5}")
_DIGITS = {"CREDIT_CARD": (12, 19), "US_SSN": (9, 9), "US_ITIN": (9, 9), "UK_NHS": (10, 10)}


class NumberFinder:
    def __init__(self) -> None:
        self._phones = PhoneRecognizer(supported_regions=("US", "IN", "BR", "CN"))

    def find(self, text: str) -> Iterator[Span]:
        column_labels = {field.start: field.label for field in fields(text) if field.is_cell}
        for match in matches(_CANDIDATE, spaced(text)):
            if len(match[0]) < 5:
                continue
            heading = column_labels.get(match.start())
            labels = _labels_in(heading) if heading else _labels_before(text, match.start())
            labels = (
                _labels_in(regex.sub(r"(?:\b[A-Z]{1,2})?\d.*", "", match[0])) + labels
            )  # as in MRN-004521
            if entity := self._entity(match, labels):
                yield Span(*match.span(), entity)

    def _entity(self, match: regex.Match[str], labels: list[str]) -> str | None:
        if match["date"]:
            return _date_entity(match, labels[0]) if labels else None
        value = regex.sub(r"(?<=\d)x\d+$", "", match[0].removesuffix(match["extension"] or ""))
        digits = sum(map(str.isdigit, value))
        is_dialled = bool(_DIALLED.fullmatch(value)) and 7 <= digits <= 15
        if is_dialled and _INTERNATIONAL.match(value):
            return _PHONE
        if is_dialled and _NORTH_AMERICAN.fullmatch(value):
            # `Order 202-555-0143` is an order, but `order by calling 202-555-0143` is a phone.
            if _labels_in(_before(match, 16))[:1] == [_IMPERSONAL]:
                return None
            return "UK_NHS" if labels[:1] == ["UK_NHS"] else _PHONE
        if _NOT_AN_IDENTIFIER.fullmatch(value):
            return None
        for label in labels:
            if label == _IMPERSONAL:
                return None
            if is_dialled if label == _PHONE else _fits(label, value, digits):
                return label
        is_parameter = _before(match, 1) == "="
        return _PHONE if is_dialled and not is_parameter and self._is_phone(value, digits, match) else None

    def _is_phone(self, value: str, digits: int, match: regex.Match[str]) -> bool:
        if match["extension"] or _PHONE_KIND_AFTER.match(match.string, match.end()):
            return True
        if _TRUNK_PREFIX.fullmatch(value):
            return 8 + (value[0] == "0") <= digits <= 14
        return bool(_LOCAL.fullmatch(value) and self._phones.analyze(value, [_PHONE]))


def _before(match: regex.Match[str], length: int) -> str:
    return match.string[max(0, match.start() - length) : match.start()]


def _date_entity(match: regex.Match[str], label: str) -> str | None:
    if label == "BANK_ACCOUNT" and regex.fullmatch(r"\d\d-\d\d-\d\d", match[0]):
        return label  # a sort code
    return _BIRTH if label == _BIRTH and not _LATER_EVENT.search(_before(match, _REACH)) else None


def _fits(label: str, value: str, digits: int) -> bool:
    fewest, most = _DIGITS.get(label, (6, 34))
    has_letters = any(map(str.isalpha, value))
    return label != _BIRTH and fewest - has_letters <= digits <= most and not _ZIP_CODE.fullmatch(value)


def _labels_in(text: str) -> list[str]:
    """The entities that the text names, the last first."""
    return [str(match.lastgroup) for match in _LABEL.finditer(text)][::-1]


def _labels_before(text: str, start: int) -> list[str]:
    before = regex.sub(r"^\w*", "", text[start - _REACH : start]) if start > _REACH else text[:start]
    return _labels_in(_SENTENCE_END.split(before)[-1])
