"""Looking a policy over before it is published: likely mistakes, and who would gain or lose what."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from ragward.policies.labels import Acl, Label
from ragward.policies.policy import Policy
from ragward.policies.principals import EVERYONE, deniable


def likely_mistakes(policy: Policy, labels: Collection[Label]) -> Iterator[str]:
    """Lines that are well formed but probably do not do what was meant."""
    held = {membership.role for membership in policy.memberships}
    conditions = {condition for label in labels for condition in label.conditions}
    spellings = {(key, value.casefold()): value for key, value in conditions}
    if not any(rule.action == "read" and rule.effect == "allow" for rule in policy.rules):
        yield "no rule allows `read`, so nobody can read anything"
    for rule in policy.rules:
        if rule.subject.startswith("role:") and rule.subject not in held:
            yield f"line {rule.line}: no `g` line gives anyone {rule.subject}, so the rule does nothing"
        if rule.action == "receive" and not rule.subject.startswith(("llm:", "role:")):
            yield f"line {rule.line}: `receive` is for llm:<name>; {rule.subject} does not include any LLM"
        for key, value in sorted(rule.scope - conditions):
            if stored := spellings.get((key, value.casefold())):
                yield f"line {rule.line}: documents have {key}={stored}, which {key}={value} does not match"
            elif labels and rule.effect == "deny" and key != "collection":
                yield f"line {rule.line}: no document has {key}={value}, so this deny does nothing yet"


@dataclass
class Difference:
    """The documents on which one subject gains or loses one action."""

    subject: str
    action: str
    gained: list[str] = field(default_factory=list)
    lost: list[str] = field(default_factory=list)


def differences(old: Policy, new: Policy, documents: Iterable[tuple[str, Label, Acl]]) -> list[Difference]:
    """For each subject that a policy names, taken alone as a member of `everyone`.

    A document counts for `read` only if its ACL lets in that subject or one of its members.
    """
    both = (old, new)
    subjects = {EVERYONE, *(rule.subject for policy in both for rule in policy.rules)}
    subjects |= {name for policy in both for link in policy.memberships for name in (link.member, link.role)}
    actions = sorted({rule.action for policy in both for rule in policy.rules})

    @cache
    def names(policy: Policy, subject: str) -> frozenset[str]:
        return policy.names(frozenset([subject] if subject.startswith("llm:") else [subject, EVERYONE]))

    @cache
    def members(policy: Policy, subject: str) -> frozenset[str]:
        return frozenset(
            other for other in subjects if subject != EVERYONE and subject in names(policy, other)
        )

    @cache
    def rulings(label: Label) -> list[tuple[str, str, list[bool]]]:
        asked = (
            (s, a, [p.decide(names(p, s), a, label).allowed for p in both]) for s in subjects for a in actions
        )
        return [
            (s, a, allowed)
            for s, a, allowed in asked
            if allowed[0] != allowed[1] or (a == "read" and any(allowed))
        ]

    def admitted(policy: Policy, subject: str, acl: Acl) -> bool:
        own = names(policy, subject)
        return deniable(own).isdisjoint(acl.denied) and not acl.readers.isdisjoint(
            own | members(policy, subject)
        )

    found: dict[tuple[str, str], dict[bool, list[str]]] = defaultdict(lambda: {True: [], False: []})
    for document_id, label, acl in documents:
        for subject, action, allowed in rulings(label):
            before, after = (
                allows and (action != "read" or admitted(policy, subject, acl))
                for policy, allows in zip(both, allowed, strict=True)
            )
            if before != after:
                found[subject, action][after].append(document_id)
    return [Difference(*key, ids[True], ids[False]) for key, ids in sorted(found.items())]
