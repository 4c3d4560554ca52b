"""The workspace's one secret, the keys derived from it, and its file."""

import glob
import hmac
import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from ragward.common.errors import ConfigurationError, InvalidInputError, PartFailedError
from ragward.common.files import decode


class Keyring:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @classmethod
    def generate(cls) -> "Keyring":
        return cls(secrets.token_bytes(32))

    @classmethod
    def load(cls, path: Path) -> "Keyring":
        try:
            secret = bytes.fromhex(decode(path.read_bytes(), str(path)).strip())
        except OSError as error:
            raise ConfigurationError(
                f"Cannot read the workspace key {path}: {error.strerror}. "
                "Every gateway on one database needs the same key; copy it or restore a backup."
            ) from None
        except (ValueError, InvalidInputError):
            secret = b""
        if len(secret) < 32:
            raise ConfigurationError(
                f"{path} must hold at least 64 hex digits, as from `openssl rand -hex 32`."
            )
        return cls(secret)

    def to_bytes(self) -> bytes:
        """As its file holds it."""
        return f"{self._secret.hex()}\n".encode()

    @property
    def fingerprint(self) -> str:
        return self.derive("fingerprint").hex()

    def derive(self, purpose: str) -> bytes:
        """32 bytes that reveal nothing about the secret or the key for another purpose.

        Whatever is stored under such a key needs a step in `gateway/rotation.py`.
        """
        return hmac.digest(self._secret, f"ragward {purpose}".encode(), "sha256")

    def require_current(self, fingerprint: str | None) -> None:
        """`fingerprint` is the database's."""
        if fingerprint not in (None, self.fingerprint):
            raise PartFailedError(
                "workspace key", "it has been rotated. Give this process the new key, and restart it."
            )


class KeyFile:
    """The key on disk. Its successor waits beside it, under its fingerprint, until the database has it."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()

    def stage(self, keyring: Keyring) -> None:
        """The caller holds the lock and the current key, so whatever else waits was never committed."""
        staged = self._staged(keyring.fingerprint)
        try:
            for abandoned in self._path.parent.glob(f"{glob.escape(self._path.name)}.{'[0-9a-f]' * 16}.new"):
                abandoned.unlink()
            write_private(staged, keyring.to_bytes())
            # Root may be rotating the key of a service's account.
            shutil.copymode(self._path, staged)
            present, made = self._path.stat(), staged.stat()
            if (present.st_uid, present.st_gid) != (made.st_uid, made.st_gid):
                os.chown(staged, present.st_uid, present.st_gid)
        except OSError as error:
            raise ConfigurationError(
                f"Cannot write a new key beside {self._path}: {error.strerror}. Nothing has changed. "
                "For a mounted secret, make the key yourself and pass it with --to."
            ) from None

    def install(self, fingerprint: str) -> None:
        """Put that key in place, if it is waiting."""
        if (staged := self._staged(fingerprint)).exists():
            with suppress(FileNotFoundError):  # another process was first
                staged.replace(self._path)

    def _staged(self, fingerprint: str) -> Path:
        return self._path.with_name(f"{self._path.name}.{fingerprint[:16]}.new")


def write_private(path: Path, content: bytes) -> None:
    """A new file that only its owner can read, and that survives a power cut."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    if os.name == "posix":
        folder = os.open(path.parent, os.O_RDONLY)
        try:
            os.fsync(folder)
        finally:
            os.close(folder)
