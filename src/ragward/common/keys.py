"""The workspace's one secret, and the keys derived from it."""

import hmac
import os
import secrets
from pathlib import Path

from ragward.common.errors import ConfigurationError


class Keyring:
    def __init__(self, secret: bytes) -> None:
        self._secret = secret

    @classmethod
    def load(cls, path: Path) -> "Keyring":
        try:
            secret = bytes.fromhex(path.read_text().strip())
        except OSError as error:
            raise ConfigurationError(
                f"Cannot read the workspace key {path}: {error.strerror}. "
                "Every gateway on one database needs the same key; copy it or restore a backup."
            ) from None
        except ValueError:
            secret = b""
        if len(secret) < 32:
            raise ConfigurationError(
                f"{path} must hold at least 64 hex digits, as from `openssl rand -hex 32`."
            )
        return cls(secret)

    @property
    def fingerprint(self) -> str:
        return self.derive("fingerprint").hex()

    def derive(self, purpose: str) -> bytes:
        """32 bytes that reveal nothing about the secret or the key for another purpose."""
        return hmac.digest(self._secret, f"ragward {purpose}".encode(), "sha256")


def create_secret(path: Path) -> None:
    """Write a new secret that only its owner can read."""
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
        file.write(secrets.token_hex(32) + "\n")
        file.flush()
        os.fsync(file.fileno())
