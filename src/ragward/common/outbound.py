"""What every outgoing connection has in common: whom it trusts, and when it passes the proxy by."""

import os
import ssl
from functools import cache
from typing import Any

import httpx2

from ragward.common.errors import ConfigurationError

# A proxy would read what is meant for this machine, and take it for its own.
_LOOPBACK_IS_DIRECT = dict.fromkeys(
    f"all://{hosts}" for hosts in ("*localhost", "127.0.0.0/8", "0.0.0.0", "[::1]", "[::ffff:127.0.0.0]/104")
)
UNTRUSTED = "has a certificate that is not trusted. Add its authority to the file that SSL_CERT_FILE names."


def client_options() -> dict[str, Any]:
    """For an HTTP client. It trusts the authorities in SSL_CERT_FILE, or else the system's."""
    trusted = _load(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
    return {"verify": trusted, "mounts": _LOOPBACK_IS_DIRECT}


@cache
def _load(*_variables: str | None) -> ssl.SSLContext:
    try:
        return httpx2.create_ssl_context()
    except OSError:
        raise ConfigurationError(
            "SSL_CERT_FILE names no readable PEM file. Correct it or unset it."
        ) from None


def authorities_file(*own_variables: str) -> str | None:
    """SSL_CERT_FILE, for a library that does not read it, unless one of its own variables is set."""
    return None if any(map(os.environ.get, own_variables)) else os.environ.get("SSL_CERT_FILE") or None


def is_untrusted(error: Exception) -> bool:
    return "CERTIFICATE_VERIFY_FAILED" in str(error)
