"""What a reader is given, and how its bytes become text."""

import codecs
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from ragward.common.errors import InvalidInputError
from ragward.common.files import unicode_encoding
from ragward.ingestion.settings import IngestionSettings

# Programs write these names for the larger code pages that they really use.
_SUPERSETS = {
    "ascii": "cp1252",
    "iso8859-1": "cp1252",
    "shift_jis": "cp932",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "euc_kr": "cp949",
    "big5": "cp950",
}
_COMMON_CODE_PAGES = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874", "koi8_r"),
    *("cp932", "gb18030", "cp949", "cp950", "euc_jp"),
)
_BINARY = re.compile(r"[\x00-\x08\x0e-\x19\ufffd]")


@dataclass(frozen=True)
class File:
    data: bytes
    name: str
    settings: IngestionSettings
    depth: int = 0  # how many messages it is attached inside

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    def text(self, declared: str | None = None) -> str:
        """Decode by the byte order mark, else as UTF-8, else as `declared`, as set, or as detected."""
        text = self._decode(declared).lstrip("\ufeff")
        if len(_BINARY.findall(text.rstrip("\0"))) > 2 + len(text) // 20:
            raise InvalidInputError("not text, or in an unknown encoding. Save it as UTF-8.")
        return text.replace("\r\n", "\n").replace("\r", "\n")

    def _decode(self, declared: str | None) -> str:
        encoding = unicode_encoding(self.data[:4])
        if encoding == "utf-8-sig" and self.data.isascii() and b"\x1b$" in self.data:
            encoding = "iso2022_jp_ext"
        text = self.data.decode(encoding, "replace")
        broken = text.count("\ufffd")
        # Legacy bytes seldom form UTF-8 by chance, so a few errors among many good letters are damage.
        if not broken or encoding != "utf-8-sig" or len(re.findall(r"[^\x00-\x7f\ufffd]", text)) > 4 * broken:
            return text
        legacy = _code_page(declared) or self.settings.legacy_encoding or _detect(self.data)
        return self.data.decode(legacy, "replace")


def _code_page(declared: str | None) -> str | None:
    try:
        name = codecs.lookup(declared or "utf-8").name
        b"a".decode(name, "replace")
    except (LookupError, ValueError):
        return None
    return None if name.startswith("utf") else _SUPERSETS.get(name, name)


def _detect(data: bytes) -> str:
    from charset_normalizer import from_bytes

    sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
    if _reads_as_western(sample.decode("cp1252", "replace")):
        return "cp1252"
    best = from_bytes(sample, cp_isolation=list(_COMMON_CODE_PAGES), preemptive_behaviour=False).best()
    return best.encoding if best else "cp1252"


def _reads_as_western(text: str) -> bool:
    """Statistical detection is poor on a few accents, which is the commonest case."""
    foreign = r"[\ufffdƒ†‡ˆ‰˜¤¦¨¯¸]|[^\x00-\x7f\xa0’“”«»…–—]{4}|[a-zA-Z][³¹¾¼¿¥£][a-z]|[ìøù]\w*[íáý]|[ðþý]"
    return len(re.findall(foreign, text)) * 50 <= len(re.findall(r"[^\x00-\x7f]", text))
