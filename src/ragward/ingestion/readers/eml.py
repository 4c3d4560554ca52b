"""Internet mail."""

import codecs
import email
import email.policy
import mimetypes
from contextlib import suppress
from dataclasses import replace
from email.message import EmailMessage
from typing import cast

from ragward.common.errors import InvalidInputError
from ragward.common.files import unicode_encoding
from ragward.ingestion.content import Content
from ragward.ingestion.readers.file import File
from ragward.ingestion.readers.mail import Mail

_ENCRYPTED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")


def read(file: File) -> list[Content]:
    data = file.data if unicode_encoding(file.data) == "utf_8" else file.text().encode()
    message = email.message_from_bytes(
        data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=email.policy.default
    )
    if message.get_content_type() in _ENCRYPTED:
        raise InvalidInputError("encrypted or sealed with S/MIME. Save a decrypted copy.")
    return [_mail(message, file).content(file)]


def _mail(message: EmailMessage, file: File) -> Mail:
    mail = Mail(
        _header(message, "Subject", file),
        {name: _header(message, name, file) for name in ("From", "To", "Cc", "Date")},
        _header(message, "msip_labels", file),
        "confidential" in _header(message, "Sensitivity", file).lower(),
    )
    _collect(message, mail, file)
    return mail


def _header(message: EmailMessage, name: str, file: File) -> str:
    """Read as free text, since the address parser fails on much that mail programs write."""
    raw = (value for key, value in message.raw_items() if key.lower() == name.lower())
    # Some programs write accents with no encoded word, in the body's code page.
    values = [
        value if value.isascii() else _text(value.encode(errors="surrogateescape"), message, file)
        for value in raw
    ]
    return "; ".join(str(email.policy.default.header_fetch_parse("X-Text", value)) for value in values)


def _text(data: bytes, part: EmailMessage, file: File) -> str:
    charset = part.get_content_charset()
    if charset in ("utf-16le", "utf-16be"):  # these have no byte order mark
        data = data.decode(charset, "replace").encode()
    return replace(file, data=data).text(charset)


def _collect(part: EmailMessage, mail: Mail, file: File) -> None:
    kind, name = part.get_content_type(), part.get_filename()
    inner = cast(list[EmailMessage], part.get_payload()) if part.is_multipart() else []
    if kind == "message/rfc822" and inner:
        mail.attachments.append((name or "message", _mail(inner[0], file)))
    elif kind == "multipart/alternative" and inner:
        # The last form is the richest, unless it is an invitation's calendar data.
        shown = [
            form for form in inner if form.is_multipart() or form.get_content_subtype() in ("plain", "html")
        ]
        for form in reversed(shown):
            own = replace(mail, bodies=[])
            _collect(form, own, file)
            if own.body().sections():
                mail.bodies += own.bodies
                break
    elif inner:
        for child in inner:
            _collect(child, mail, file)
    else:
        data = cast(bytes, part.get_payload(decode=True) or b"")
        is_text = kind in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
        if is_text and not name:
            mail.bodies.append((_text(data, part, file), kind == "text/html"))
        else:
            if part.get_content_maintype() == "text" and part.get_content_charset():
                with suppress(InvalidInputError):  # no text after all, which its reader will report
                    data = _text(data, part, file).encode("utf-8-sig")
            name = name or "file"
            mail.attachments.append(
                (name if "." in name else name + (mimetypes.guess_extension(kind) or ""), data)
            )
