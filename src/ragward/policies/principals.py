"""Callers, and the names by which policy and ACLs refer to them."""

import unicodedata
from dataclasses import dataclass

from ragward.common.errors import InvalidInputError

EVERYONE = "everyone"
READER_KINDS = ("user", "group", "role")
MAX_NAME_LENGTH = 512


@dataclass(frozen=True)
class Principal:
    """An authenticated caller. `user` and `groups` are as the identity provider spells them."""

    user: str
    groups: frozenset[str] = frozenset()

    @property
    def name(self) -> str:
        return f"user:{self.user}"

    @property
    def subjects(self) -> frozenset[str]:
        """The caller's names before roles. The prefixes keep a user called `hr` from being that role."""
        names = [self.name, EVERYONE, *(f"group:{group}" for group in self.groups)]
        return frozenset(map(composed, names))


def composed(text: str) -> str:
    """One spelling for an accented letter, which macOS and Windows save differently."""
    return unicodedata.normalize("NFC", text)


def parse_name(text: str, kinds: tuple[str, ...] = READER_KINDS) -> str:
    """Check a name typed in a policy or an ACL. One that could never match would silently lose a deny."""
    name = composed(text.strip())
    if name == EVERYONE:
        return name
    kind, _, rest = name.partition(":")
    shown = ascii(name[:60])
    if kind not in kinds or not rest:
        forms = ", ".join(f"{allowed}:<name>" for allowed in kinds)
        raise InvalidInputError(f"{shown} is not a name. Write {forms} or {EVERYONE}.")
    if rest != rest.strip() or not rest.isprintable():
        raise InvalidInputError(f"{shown} has a stray space or an invisible character. Remove it.")
    if rest == "*":
        raise InvalidInputError(f"{shown}: names have no wildcards. Write {EVERYONE}.")
    if len(name) > MAX_NAME_LENGTH:
        raise InvalidInputError(f"{shown} is longer than {MAX_NAME_LENGTH} characters.")
    return name
