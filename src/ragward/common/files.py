"""Reading the files that people type, however their editor saved them, and writing files whole."""

import io
import json
import os
import re
import unicodedata
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import yaml
from charset_normalizer import from_bytes

from ragward.common.errors import InvalidInputError

# Word processors and web pages put these where a space, or nothing, seems to be.
_INVISIBLE = r"[\xa0\xad\u1680\u2000-\u200f\u2028-\u202f\u205f-\u206f\u3000\ufeff]"
_AS_SYNTAX = re.compile(rf"(?:-|[\w.-]+:)?{_INVISIBLE}|[\w.-]+{_INVISIBLE}+$")
# An opening that splits no character in any form of Unicode.
_OPENING = re.compile(rb"(?s)(?:.{4}){0,64}[\0-\x7f]{4}|(?:.{4}){0,64}")


def best_encoding(data: bytes, candidates: Sequence[str]) -> str:
    """The candidate in which the bytes read best, or the first if they read in none."""
    best = from_bytes(data, cp_isolation=list(candidates), preemptive_behaviour=False).best()
    return best.encoding if best else candidates[0]


def unicode_encoding(data: bytes) -> str:
    opening = _OPENING.findall(data[:260])[0]
    # Nearly any bytes read as UTF-16 with no mark. In real text, NULs keep to one side of each pair.
    even, odd = opening[::2].count(0), opening[1::2].count(0)
    order = "le" if odd > even else "be"
    is_wide = opening[:4].count(0) > 1 or abs(odd - even) > max(4, 4 * min(odd, even))
    unmarked = [f"utf_16_{order}", f"utf_32_{order}"] if is_wide else []
    return best_encoding(opening, [*unmarked, "utf_8", "utf_16", "utf_32"])


def decode(data: bytes, name: str) -> str:
    """Decode a configuration file. A legacy code page is refused, since a wrong guess changes a name."""
    try:
        text = data.decode(unicode_encoding(data))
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


def name_invisible(text: str, line: int) -> str:
    """For a parser's error at this line: an unseen character there or just before may be the cause."""
    for number, content in list(enumerate(text.split("\n"), start=1))[max(0, line - 2) : line]:
        if found := re.search(_INVISIBLE, content):
            return f" Line {number} has {_named(found[0])}."
    return ""


def _named(character: str) -> str:
    name = unicodedata.name(character, "character").lower()
    return f"an invisible {name} (U+{ord(character):04X}). Retype it"


class _TextLoader(yaml.BaseLoader):
    """Keeps every scalar as text (`region: NO` is Norway) and refuses a key given twice."""

    def construct_scalar(self, node: Any) -> Any:
        # To YAML these are letters, so `denied:` and the name after one would merge into a single word.
        if not node.style and (found := _AS_SYNTAX.match(node.value)):
            raise yaml.MarkedYAMLError(problem=_named(found[0][-1]), problem_mark=node.start_mark)
        return super().construct_scalar(node)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def parse_yaml(text: str, name: str, *, typed: bool = False) -> Any:
    """YAML whose scalars are all strings, unless `typed`; None for a file with no content."""
    try:
        untyped = yaml.load(text, _TextLoader)
        return yaml.safe_load(text) if typed else untyped
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = "" if "(U+" in str(error.problem) else name_invisible(text, line)
        raise InvalidInputError(f"{name} line {line}: not valid YAML: {error.problem}.{hint}") from None
    except (yaml.YAMLError, RecursionError):
        raise InvalidInputError(f"{name}: not valid YAML: a control character or too deep nesting.") from None


def read_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Stream a file's non-blank lines, each after its place (`FILE line N`)."""
    try:
        with (
            path.open("rb") as raw,
            io.TextIOWrapper(raw, unicode_encoding(raw.peek()), "surrogateescape") as text,
        ):
            for number, line in enumerate(text, start=1):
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


@contextmanager
def whole_file(path: Path, mode: int = 0o666) -> Iterator[IO[bytes]]:
    """What is written appears at `path` on leaving, whole and on disk, or not at all."""
    draft = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
