"""The lines of a policy, once they have been checked."""

from dataclasses import dataclass

from ragward.policies.principals import DENY_ONLY

Scope = frozenset[tuple[str, str]]  # conditions that must all hold; empty is `*`


def applies_to(names: frozenset[str], subject: str, effect: str) -> bool:
    return subject in names or (effect == "deny" and DENY_ONLY + subject in names)


@dataclass(frozen=True)
class Rule:
    subject: str
    action: str
    scope: Scope
    level: str  # or `*`
    effect: str
    line: int

    @property
    def scope_text(self) -> str:
        pairs = sorted(self.scope)
        return (
            " ".join(f"{key}='{value}'" if " " in value else f"{key}={value}" for key, value in pairs) or "*"
        )

    @property
    def row(self) -> list[str]:
        return [self.subject, self.action, self.scope_text, self.level, self.effect]

    def __str__(self) -> str:
        return f"line {self.line}: p, {', '.join(self.row)}"


@dataclass(frozen=True)
class Membership:
    member: str
    role: str
    line: int
