"""Files in the age format (age-encryption.org/v1), streamed so that no clear copy touches a disk."""

import io
import os
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import pyrage
from cryptography.hazmat.primitives import ciphers
from pyrage.x25519 import Identity, Recipient

from ragward.common.errors import InvalidInputError
from ragward.common.files import read_lines

_STARTS = (b"age-encryption.org/", b"-----BEGIN AGE ENCRYPTED FILE-----")


def parse_recipient(text: str) -> Recipient:
    try:
        return Recipient.from_str(text.strip())
    except pyrage.RecipientError:  # not quoted, since it may be the secret key
        raise InvalidInputError(
            "A recipient is a public key that starts with age1, as `age-keygen -y FILE` prints it."
        ) from None


def read_identities(path: Path) -> list[Identity]:
    identities = []
    for where, line in read_lines(path):
        try:
            if not line.lstrip().startswith("#"):
                identities.append(Identity.from_str(line.strip()))
        except pyrage.IdentityError:
            raise InvalidInputError(f"{where} is not a secret key as `age-keygen` writes it.") from None
    if not identities:
        raise InvalidInputError(f"{path} holds no secret key. Name the file that `age-keygen` wrote.")
    return identities


def is_encrypted(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(64).startswith(_STARTS)


@contextmanager
def encrypting(file: IO[bytes], recipients: Sequence[Recipient]) -> Iterator[IO[bytes]]:
    """A stream whose bytes reach `file` encrypted. The library pulls its input, hence the pipe."""
    read_end, write_end = os.pipe()

    def encrypt() -> None:
        with os.fdopen(read_end, "rb") as clear, _CheckedWriter(file) as output:
            pyrage.encrypt_io(clear, output, list(recipients))

    with ThreadPoolExecutor(1) as thread:
        encrypted = thread.submit(encrypt)
        # The pipe breaks only if the thread has failed, and its error is the one that names the cause.
        with suppress(BrokenPipeError), os.fdopen(write_end, "wb") as clear:
            yield clear
        encrypted.result()


@contextmanager
def decrypted(path: Path, identities: Sequence[Identity]) -> Iterator[IO[bytes]]:
    """The whole content, authenticated and seekable."""
    with path.open("rb") as source, tempfile.TemporaryFile() as spool:
        clear = io.BufferedRandom(_EncryptedSpool(spool))
        try:
            with _CheckedWriter(clear) as output:
                pyrage.decrypt_io(source, output, list(identities))
        except (pyrage.DecryptError, OSError) as error:
            if isinstance(error, OSError) and error.errno:
                raise OSError(error.errno, error.strerror, tempfile.gettempdir()) from None
            raise InvalidInputError(
                f"{path} is damaged, or was encrypted to another identity ({error}). Nothing was restored."
            ) from None
        clear.seek(0)
        yield clear


class _CheckedWriter:
    """pyrage ignores the failure of its last write, which would pass a short file off as whole."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._failure: OSError | None = None

    def __enter__(self) -> "_CheckedWriter":
        return self

    def __exit__(self, *_: object) -> None:
        if self._failure:
            raise self._failure

    def write(self, data: bytes) -> int:
        try:
            return self._file.write(data)
        except OSError as error:
            self._failure = error
            raise

    def flush(self) -> None:
        """Left to the file's owner."""


class _EncryptedSpool(io.RawIOBase):
    """A file that is written once, under a key that only this object has. Counter mode lets ZIP seek."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._aes = ciphers.algorithms.AES(os.urandom(32))

    def readable(self) -> bool:
        return True

    writable = seekable = readable

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def write(self, data: Any) -> int:
        return self._file.write(self._crypt(self._file.tell(), bytes(data)))

    def readinto(self, buffer: Any) -> int:
        data = self._crypt(self._file.tell(), self._file.read(len(buffer)))
        buffer[: len(data)] = data
        return len(data)

    def _crypt(self, position: int, data: bytes) -> bytes:
        block, skipped = divmod(position, 16)
        stream = ciphers.Cipher(self._aes, ciphers.modes.CTR(block.to_bytes(16))).encryptor()
        return stream.update(bytes(skipped) + data)[skipped:]
