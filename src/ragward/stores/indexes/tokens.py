"""Names and keys in the one form that every engine compares whole and exactly."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ragward.common.digest import digest

_KEY = re.compile(r"[0-9a-f]{32}")
_name_token = lru_cache(maxsize=65536)(digest)


def name_tokens(names: Iterable[str]) -> list[str]:
    """Hashes, so that no tokenizer splits, trims or folds a name, and none can break out of a filter."""
    return sorted(map(_name_token, names))


def checked_keys(keys: Iterable[str]) -> list[str]:
    ordered = sorted(keys)
    if not all(map(_KEY.fullmatch, ordered)):
        raise ValueError("a key is not 32 hex digits")
    return ordered
