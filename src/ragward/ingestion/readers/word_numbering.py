"""The numbers that Word puts before clauses and list items, by which people cite them."""

import re
from collections import defaultdict
from typing import Any

_ROMAN_ONES = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


class Numbering:
    def __init__(self, definitions: list[Any], lists: list[Any]) -> None:
        self._definitions = {definition.get("abstractNumId"): definition for definition in definitions}
        self._lists = {item.get("numId"): item for item in lists}
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)

    def next_marker(self, list_id: str | None, depth: int) -> str | None:
        """Such as `4.2`, `(b)` or `-`; None outside a list."""
        if (item := self._lists.get(list_id)) is None:
            return None
        definition_id = "".join(item.xpath("abstractNumId/@val"))
        definition = self._definitions.get(definition_id, item)

        def setting(level: int, name: str, default: str) -> str:
            found = item.xpath(f"lvlOverride[@ilvl={level}]/lvl/{name}/@val")
            return str(next(iter(found or definition.xpath(f"lvl[@ilvl={level}]/{name}/@val")), default))

        counts = self._counts[definition_id]
        for restart in item.xpath(f"lvlOverride[@ilvl={depth}]/startOverride"):
            counts[depth] = int(restart.get("val")) - 1
            restart.getparent().remove(restart)  # it applies once
        counts[depth] = counts.get(depth, int(setting(depth, "start", "1")) - 1) + 1
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        if setting(depth, "numFmt", "bullet") == "bullet":
            return "-"

        def number(placeholder: re.Match[str]) -> str:
            level = int(placeholder[1]) - 1
            return _spell(counts.get(level, int(setting(level, "start", "1"))), setting(level, "numFmt", ""))

        return re.sub(r"%(\d)", number, setting(depth, "lvlText", "")).strip() or None


def _spell(number: int, style: str) -> str:
    if style.endswith("Letter") and 0 < number < 200:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif style.endswith("Roman") and 0 < number < 40:
        text = "x" * (number // 10) + _ROMAN_ONES[number % 10]
    else:
        text = str(number)
    return text.upper() if style.startswith("upper") else text
