"""`access.yaml`: the label and ACL of the files below it."""

import re

from ragward.common.errors import InvalidInputError
from ragward.common.files import decode, parse_yaml
from ragward.common.strict import validate
from ragward.policies.access import Access
from ragward.policies.labels import Levels

ACCESS_FILE = "access.yaml"
_NEAR_MISS = re.compile(
    r"[._ ]?a+c+e+s+ ?(\(\d+\)|-? ?copy)?(\.(yaml|yml|yalm|ymal|yam))+(\.txt)? ?", re.IGNORECASE
)


def is_misnamed(name: str) -> bool:
    """Ignoring `access.yml` would leave its folder with the wider access of the one above."""
    return name != ACCESS_FILE and bool(_NEAR_MISS.fullmatch(name))


def parse_access(data: bytes, name: str, levels: Levels) -> Access:
    keys = parse_yaml(decode(data, name), name)
    if not isinstance(keys, dict) or not keys:
        raise InvalidInputError(
            f"{name}: expected lines such as `readers: [group:hr]`. Fill it in, or remove it."
        )
    for key, value in keys.items():
        if value in ("", "~", "null"):
            raise InvalidInputError(f"{name}: {str(key)[:40]!a} has no value. Give one, or remove the line.")
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            raise InvalidInputError(
                f"{name}: {key}: write names as group:hr with no space, and tags as `key: value`."
            )
    access = validate(Access, keys, name)
    try:
        access.label(levels)
    except InvalidInputError as error:
        raise InvalidInputError(f"{name}: sensitivity: {error}") from None
    return access
