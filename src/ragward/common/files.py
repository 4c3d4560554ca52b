"""Reading the files that people type, however their editor saved them."""

import codecs
import io
import json
from collections.abc import Hashable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from ragward.common.errors import InvalidInputError

# UTF-32 first: its little-endian mark starts with UTF-16's.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def unicode_encoding(start: bytes) -> str:
    """The Unicode encoding that a file's first bytes announce; UTF-8 if they announce none."""
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    if len(start) >= 4 and start[0] and start[2] and not start[1] and not start[3]:
        return "utf-16-le"
    if len(start) >= 4 and start[1] and start[3] and not start[0] and not start[2]:
        return "utf-16-be"
    return "utf-8-sig"


def decode(data: bytes, name: str) -> str:
    """Decode a configuration file. A legacy code page is refused, since a wrong guess changes a name."""
    try:
        text = data.decode(unicode_encoding(data[:4]))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InvalidInputError(f"{name} line {line}: not UTF-8. Save the file as UTF-8.") from None
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path) -> str:
    try:
        return decode(path.read_bytes(), str(path))
    except OSError as error:
        raise _unreadable(path, error) from None


def _unreadable(path: Path, error: OSError) -> InvalidInputError:
    remedy = "Check its permissions." if isinstance(error, PermissionError) else "Check the path."
    return InvalidInputError(f"Cannot read {path}: {error.strerror}. {remedy}")


class _TextLoader(yaml.BaseLoader):
    """Keeps every scalar as text (`region: NO` is Norway) and refuses a key given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, name: str) -> Any:
    """YAML whose scalars are all strings; None for a file with no content."""
    try:
        return yaml.load(text, _TextLoader)
    except yaml.MarkedYAMLError as error:
        line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InvalidInputError(f"{name}{line}: not valid YAML: {error.problem}.") from None
    except (yaml.YAMLError, RecursionError):
        raise InvalidInputError(f"{name}: not valid YAML: a control character or too deep nesting.") from None


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Stream a file's non-blank lines, each after its place (`FILE line N`)."""
    try:
        with path.open("rb") as raw:
            encoding = unicode_encoding(raw.peek(4)[:4])
            for number, line in enumerate(io.TextIOWrapper(raw, encoding, "surrogateescape"), start=1):
                if content := line.lstrip("\ufeff").strip():
                    yield f"{path} line {number}", content
    except OSError as error:
        raise _unreadable(path, error) from None
    except UnicodeError:
        raise InvalidInputError(f"{path}: damaged UTF-16. Save the file as UTF-8.") from None


def unique_keys(where: str, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """A JSON hook. A key given twice is refused, since the second would hide the first."""
    found = dict(pairs)
    if len(found) < len(pairs):
        raise InvalidInputError(f"{where}: a key is given twice. Keep one.")
    return found


def parse_json_object(text: str, where: str) -> dict[str, Any]:
    try:
        value = json.loads(text, object_pairs_hook=partial(unique_keys, where))
        json.dumps(value, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise InvalidInputError(f"{where}: not valid JSON ({error.msg} at column {error.colno}).") from None
    except UnicodeEncodeError:
        raise InvalidInputError(f"{where}: not UTF-8 text. Save or send it as UTF-8.") from None
    except (RecursionError, ValueError):
        raise InvalidInputError(f"{where}: JSON nested too deeply, or with too long a number.") from None
    if not isinstance(value, dict):
        raise InvalidInputError(f'{where}: expected one JSON object, such as {{"id": ...}}.')
    return value


def read_json_lines(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for where, line in read_lines(path):
        yield where, parse_json_object(line, where)
