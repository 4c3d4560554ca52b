"""Stable content hashes."""

import hashlib
import json


def digest(*parts: object) -> str:
    """A 128-bit hex hash of JSON-serialisable parts. Stored keys depend on it, so it never changes."""
    encoded = json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()
    return hashlib.sha256(encoded).hexdigest()[:32]
