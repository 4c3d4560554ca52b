"""Outlook's .msg: a compound file with one stream for each text property ([MS-OXMSG])."""

import datetime
import io
import struct
from dataclasses import replace
from typing import Any

import olefile

from ragward.common.errors import InvalidInputError
from ragward.ingestion.content import Content
from ragward.ingestion.readers.file import File
from ragward.ingestion.readers.mail import Mail

_SUBJECT, _SENDER, _SENDER_ADDRESS, _TO, _CC, _HEADERS = "0037", "0C1A", "0C1F", "0E04", "0E03", "007D"
_BODY, _RICH_TEXT, _HTML = "1000", "1009", "1013"
_ATTACHED, _SHORT_NAME, _LONG_NAME = "3701", "3704", "3707"
_SENSITIVITY, _SENT_AT, _CODE_PAGE = 0x0036, 0x0039, 0x3FFD
_COMPANY_CONFIDENTIAL = 3
_EPOCH = datetime.datetime(1601, 1, 1, tzinfo=datetime.UTC)
_PREFIX = "__substg1.0_"


def read(file: File) -> list[Content]:
    with olefile.OleFileIO(io.BytesIO(file.data)) as compound:
        return [_Storage(compound, [], file).mail().content(file)]


class _Storage:
    """A message or an attachment, at `path` in the compound file."""

    def __init__(self, compound: Any, path: list[str], file: File) -> None:
        self._compound, self._path, self._file = compound, path, file
        inside = (entry for entry in compound.listdir() if entry[: len(path)] == path)
        self._names = sorted({entry[len(path)] for entry in inside})
        self._code_page: str | None = None

    def mail(self) -> Mail:
        numbers = self._numbers()
        self._code_page = f"cp{numbers.get(_CODE_PAGE, 0) & 0xFFFF}"
        sent = _EPOCH + datetime.timedelta(microseconds=numbers.get(_SENT_AT, 0) // 10)
        address = self._text(_SENDER_ADDRESS)
        fields = {
            "From": f"{self._text(_SENDER)} {f'<{address}>' if '@' in address else ''}",
            "To": self._text(_TO),
            "Cc": self._text(_CC),
            "Date": f"{sent:%Y-%m-%d %H:%M} UTC" if sent > _EPOCH else "",
        }
        # `msip_labels` is a named property, whose number differs from file to file but is 0x8000 or more.
        named = [name[len(_PREFIX) :][:4] for name in self._names if name.startswith(f"{_PREFIX}8")]
        label_text = ";".join(map(self._text, [_HEADERS, *named]))
        is_confidential = numbers.get(_SENSITIVITY, 0) & 0xFF == _COMPANY_CONFIDENTIAL
        mail = Mail(self._text(_SUBJECT), fields, label_text, is_confidential)
        self._add_body(mail)
        for name in self._names:
            if name.startswith("__attach_"):
                mail.attachments.append(self._inside(name)._attachment())
        return mail

    def _add_body(self, mail: Mail) -> None:
        html = self._text(_HTML) or self._narrow_text(f"{_HTML}0102")
        if body := html or self._text(_BODY):
            mail.bodies.append((body, bool(html)))
        elif self._bytes(f"{_RICH_TEXT}0102"):
            raise InvalidInputError("its body is saved as rich text only. Save the message as .eml.")

    def _attachment(self) -> tuple[str, bytes | Mail]:
        name = self._text(_LONG_NAME) or self._text(_SHORT_NAME) or "message"
        if (message := f"{_PREFIX}{_ATTACHED}000D") in self._names:
            return name, self._inside(message).mail()
        return name, self._bytes(f"{_ATTACHED}0102")

    def _inside(self, name: str) -> "_Storage":
        return _Storage(self._compound, [*self._path, name], self._file)

    def _bytes(self, tag: str, prefix: str = _PREFIX) -> bytes:
        if prefix + tag not in self._names:
            return b""
        return bytes(self._compound.openstream([*self._path, prefix + tag]).read())

    def _text(self, number: str) -> str:
        wide = self._bytes(f"{number}001F").decode("utf-16-le", "replace")
        return (wide or self._narrow_text(f"{number}001E")).rstrip("\0")

    def _narrow_text(self, tag: str) -> str:
        return replace(self._file, data=self._bytes(tag)).text(self._code_page)

    def _numbers(self) -> dict[int, int]:
        table = self._bytes("version1.0", "__properties_")[24 if self._path else 32 :]
        entries = struct.iter_unpack("<HHIQ", table[: len(table) // 16 * 16])
        return {number: value for _, number, _, value in entries}
