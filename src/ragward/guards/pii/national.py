"""National, tax, health and identity numbers, by Presidio's recognizers and python-stdnum's checksums."""

from collections.abc import Callable, Collection
from typing import NamedTuple

import regex
from presidio_analyzer import PatternRecognizer
from presidio_analyzer import predefined_recognizers as presidio
from stdnum import get_cc_module

_ID = "NATIONAL_ID"
_ANY = "*"


class _Scheme(NamedTuple):
    entity: str
    is_valid: Callable[[str], bool]
    # With this language in the settings it needs no context. Plain digits often pass a checksum by chance.
    alone_in: str = ""
    context: Collection[str] = ()


def _presidio(entity: str, recognizer: PatternRecognizer, alone_in: str = "") -> _Scheme:
    forms = [regex.compile(pattern.regex) for pattern in recognizer.patterns]  # type: ignore[has-type]

    def is_valid(value: str) -> bool:
        return any(form.fullmatch(value) for form in forms) and recognizer.validate_result(value) is not False

    return _Scheme(entity, is_valid, alone_in, [word.lower() for word in recognizer.context or ()])


def _stdnum(name: str, length: int, alone_in: str, entity: str = _ID) -> _Scheme:
    module = get_cc_module(*name.split("."))
    assert module
    return _Scheme(entity, lambda value: len(value) == length and module.is_valid(value), alone_in)


_SCHEMES = (
    _presidio(_ID, presidio.DeSocialSecurityRecognizer(), _ANY),
    _presidio("MEDICAL_RECORD", presidio.DeHealthInsuranceRecognizer(), "de"),
    _presidio(_ID, presidio.DeIdCardRecognizer()),
    _presidio("PASSPORT", presidio.DePassportRecognizer()),
    _presidio(_ID, presidio.DeTaxNumberRecognizer()),
    _presidio("US_DRIVER_LICENSE", presidio.DeFuehrerscheinRecognizer()),
    _stdnum("de.idnr", 11, "de"),
    _stdnum("fr.nir", 15, "fr"),
    _stdnum("fr.nif", 13, "fr"),
    _stdnum("es.dni", 9, _ANY),
    _stdnum("es.nie", 9, _ANY),
    _stdnum("es.ccc", 20, "es", "BANK_ACCOUNT"),
    _stdnum("it.codicefiscale", 16, _ANY),
    _presidio(_ID, presidio.ItIdentityCardRecognizer()),
    _presidio("US_DRIVER_LICENSE", presidio.ItDriverLicenseRecognizer()),
    _stdnum("pl.pesel", 11, "pl"),
    _stdnum("ro.cnp", 13, "ro"),
    _stdnum("be.nn", 11, "nl"),
    _stdnum("ch.ssn", 13, _ANY),
    _stdnum("cn.ric", 18, _ANY),
    _presidio("UK_NHS", presidio.NhsRecognizer()),
)


def national_entity(value: str, before: str, languages: Collection[str]) -> str | None:
    """What the number is, if it is valid in a scheme that its language or the words before it point to."""
    compact = regex.sub(r"[\s./-]", "", value)
    if not 9 <= len(compact) <= 20:
        return None
    words = regex.sub(r"[^\w-]+", " ", f" {before.lower()} ")
    for scheme in _SCHEMES:
        is_expected = scheme.alone_in in (_ANY, *languages) or any(
            f" {it} " in words for it in scheme.context
        )
        if is_expected and scheme.is_valid(compact):
            return scheme.entity
    return None
