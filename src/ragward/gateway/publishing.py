"""The workspace's `policy.csv`, and publishing it to the catalog."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ragward.audit.events import Event, new_request_id
from ragward.audit.log import AuditLog
from ragward.common.digest import digest
from ragward.common.errors import InvalidInputError
from ragward.common.files import read_text
from ragward.compliance.readership import signed_in_users
from ragward.gateway.settings import Settings
from ragward.policies.access import Access
from ragward.policies.labels import Acl, Label, Levels
from ragward.policies.name_review import KnownNames, name_mistakes
from ragward.policies.policy import Policy
from ragward.policies.review import Difference, differences, is_idle, likely_mistakes
from ragward.policies.vocabulary import ENTITIES
from ragward.stores import outbox
from ragward.stores.database import Database
from ragward.stores.documents import Documents
from ragward.stores.snapshots import Snapshots, publish_policy
from ragward.stores.tables import CATALOG_LOCK
from ragward.stores.versions import list_versions

MAX_WARNINGS = 50


def checked_policy(text: str, settings: Settings, name: str = "policy.csv") -> Policy:
    policy = Policy(text, Levels(settings.policy.levels), {*ENTITIES, *settings.pii.custom_entities}, name)
    if not policy.rules:
        raise InvalidInputError(
            f"{name} has no rules, so it would refuse everyone everything. If that is meant, write "
            "`p, everyone, read, *, *, deny`."
        )
    return policy


def policy_warnings(
    policy: Policy,
    settings: Settings,
    labels: Mapping[Label, str],
    acls: Mapping[Acl, str],
    callers: set[frozenset[str]],
) -> list[str]:
    """Restrictions that do nothing, and spellings that look alike. Labels and ACLs map to a document's id."""
    llms = {f"llm:{name}" for name in ("embedder", *settings.llms)}
    known = KnownNames(callers, llms, settings.oidc.name_forms if settings.oidc else {})
    denies = [rule for rule in policy.rules if rule.effect == "deny" and not is_idle(policy, rule, labels)]
    found = chain(likely_mistakes(policy, labels), name_mistakes(policy, denies, acls, known))
    listed = list(islice(found, MAX_WARNINGS))
    return listed + ["there are more, which will show once these are put right"] * any(found)


@dataclass(frozen=True)
class Policies:
    file: Path
    settings: Settings
    database: Database
    snapshots: Snapshots
    audit: AuditLog

    def is_published(self) -> bool:
        """Whether the file and the levels in the settings are those in force. A replica may have no file."""
        if not self.file.exists():
            return True
        if not self.snapshots.has_policy():
            return False
        current = self.snapshots.current()
        try:
            return (read_text(self.file), self.settings.policy.levels) == (
                current.policy_text,
                current.policy.levels.names,
            )
        except InvalidInputError:
            return False

    def publish_file(self, actor: str) -> int:
        return self.publish(read_text(self.file), actor)

    def publish(self, text: str, actor: str) -> int:
        """Binds the next request on every gateway."""
        policy = checked_policy(text, self.settings)
        with self.database.write(CATALOG_LOCK) as connection:
            version = publish_policy(connection, text, policy.levels)
            if self.settings.models.remote_embedder:  # it may now receive what it has not embedded
                for index_version in list_versions(connection):
                    outbox.enqueue_all(connection, index_version.number)
            facts = {"policy_version": version, "digest": digest(text), "rules": len(policy.rules)}
            self.audit.append_in(
                connection, [Event("policy", actor, new_request_id(), "published", facts=facts)]
            )
        return version

    def diff(self, text: str) -> list[Difference]:
        """What publishing `text` would change. It names documents of every label, so callers must filter."""
        stored = Documents(self.database).all()
        labelled = ((d.id, d.label, d.acl) for d in stored if d.label and not d.quarantine)
        return differences(self.snapshots.current().policy, checked_policy(text, self.settings), labelled)

    def warnings(self, text: str | None = None, planned: Mapping[str, Access] | None = None) -> list[str]:
        """On `text`, or else the policy in force, with documents as stored or as a dry run `planned` them.

        It names documents of every label, so it is for operators and for auditors of the whole log.
        """
        policy = self.snapshots.current().policy if text is None else checked_policy(text, self.settings)
        planned = planned or {}
        access = chain(
            ((name, keys.label(policy.levels), keys.acl()) for name, keys in planned.items()),
            ((d.id, d.label, d.acl) for d in Documents(self.database).all() if d.id not in planned),
        )
        labels: dict[Label, str] = {}
        acls: dict[Acl, str] = {}
        for name, label, acl in access:
            acls.setdefault(acl, name)
            if label:
                labels.setdefault(label, name)
        for label, name in list(labels.items()):  # a passage that holds an identifier is raised
            if {label.sensitivity, level := self.settings.policy.identifier_level} <= {*policy.levels.names}:
                labels.setdefault(label.raised_to(level, policy.levels), name)
        callers = {principal.subjects for principal in signed_in_users(self.audit)}
        return policy_warnings(policy, self.settings, labels, acls, callers)
