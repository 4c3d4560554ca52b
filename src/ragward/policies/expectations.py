"""Policy tests: YAML tables of who may do what."""

from collections.abc import Iterator
from pathlib import Path

from pydantic import Field, model_validator

from ragward.common.errors import InvalidInputError
from ragward.common.files import parse_yaml, read_text
from ragward.common.strict import StrictModel, validate
from ragward.policies.access import Access
from ragward.policies.policy import Policy
from ragward.policies.principals import EVERYONE, Principal
from ragward.policies.rights import Rights


class Person(StrictModel):
    groups: list[str] = Field(default_factory=list)
    reads: list[str] = Field(default_factory=list)


class Table(StrictModel):
    """Each user reads exactly the documents listed: whatever is not listed must be denied."""

    documents: dict[str, Access] = Field(min_length=1)
    users: dict[str, Person] = Field(min_length=1)

    @model_validator(mode="after")
    def _names_known_documents(self) -> "Table":
        for user, person in self.users.items():
            if unknown := set(person.reads) - self.documents.keys():
                raise ValueError(f"{user} reads {min(unknown)!r}, which is not under `documents`")
        return self


def load_table(path: Path) -> Table:
    return validate(Table, parse_yaml(read_text(path), str(path)) or {}, str(path))


def failures(table: Table, policy: Policy) -> Iterator[str]:
    for name, access in table.documents.items():
        label = access.label(policy.levels)
        if label is None:
            raise InvalidInputError(f"The document {name} needs a collection and a sensitivity.")
        acl = Access(readers=[EVERYONE]).overlaid(access).acl()
        for user, person in table.users.items():
            names = policy.names(Principal(user, frozenset(person.groups)).subjects)
            allowed, reasons = Rights(policy, 0, frozenset(), names).explain_read(label, acl)
            if allowed != (name in person.reads):
                verdict = f"can read {name} but should not" if allowed else f"cannot read {name} but should"
                yield f"{user} {verdict} ({'; '.join(reasons)})"
