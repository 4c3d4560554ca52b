"""Part numbers, form numbers and the like, which people write with and without their hyphens."""

import re

from ragward.stores.terms import index_terms

# Letters and two digits or more: ZX4472B, QRS-7316, SF 182. Not an amount, such as 24h or 15-minute.
_CODE = re.compile(
    r"(?<![^\W_])(?:(?:[A-Za-z]{1,6}[-_/]?|[A-Z]{2,6} )\d{2}|\d{3,}(?=[A-Z]))"
    r"[A-Za-z\d]*(?:[-_/][A-Z]{0,3}\d*(?<![-_/])[A-Z]?(?![a-z]))*"
)
_RUN = re.compile(r"[a-z]+|\d+")

Code = tuple[str, ...]  # its runs of letters and of digits


def codes(text: str) -> list[Code]:
    return [tuple(_RUN.findall(code.lower())) for code in _CODE.findall(text)]


def code_terms(text: str) -> list[str]:
    """The terms that an index has for these codes, however a document divides them."""
    return [
        term
        for runs in codes(text)
        for cut in range(len(runs[:6]))
        for spelling in (" ".join(runs), f"{''.join(runs[:cut])} {''.join(runs[cut:])}")
        for term in index_terms(spelling)
    ]


def has_code(text: str, code: Code) -> bool:
    spelling = r"[\W_]{0,2}".join(code)
    return bool(
        re.search(rf"(?<![a-z\d]){spelling}(?![a-z\d])|(?<![a-z\d]){spelling}s\b", text, re.IGNORECASE)
    )


def are_alike(one: Code, other: Code) -> bool:
    """Of one series: they begin with the same letters, or have the same shape."""
    shapes = [[(run.isdigit(), len(run)) for run in code] for code in (one, other)]
    return one[0] == other[0] or shapes[0] == shapes[1]
