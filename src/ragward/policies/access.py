"""A document's label and ACL as people write them: in `access.yaml`, in flags, in records and over HTTP."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from ragward.common.errors import InvalidInputError
from ragward.common.strict import StrictModel, at_most
from ragward.policies.labels import Acl, Label, Levels
from ragward.policies.principals import composed, parse_name

MAX_ACL_NAMES = 5000
MAX_TAGS = 32


def _name(text: str) -> str:
    try:
        name = parse_name(text)
    except InvalidInputError as error:
        raise ValueError(str(error)) from None
    if re.search(r"[,; ]\s*((user|group|role):|everyone$)", name):
        raise ValueError("several names in one entry would match nobody. Write a list: [group:a, group:b].")
    return name


def _value(text: str) -> str:
    value = composed(text.strip())
    if not 0 < len(value) <= 200 or not value.isprintable() or "'" in value:
        raise ValueError("must be 1 to 200 visible characters with no apostrophe, for a policy to name it")
    return value


def _tags(tags: dict[str, str]) -> dict[str, str]:
    lowered = {composed(key.strip()).lower(): value for key, value in tags.items()}
    if len(lowered) < len(tags):
        raise ValueError("a tag is given twice")
    for key in lowered:
        if not re.fullmatch(r"[\w.-]{1,64}", key) or key in ("collection", "sensitivity", "level"):
            raise ValueError(f"{key[:40]!a} cannot be a tag. Use letters, digits, dots and hyphens")
    return lowered


def _one_or_many(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Value = Annotated[str, AfterValidator(_value)]
Tags = Annotated[dict[str, Value], Field(max_length=MAX_TAGS), at_most(MAX_TAGS), AfterValidator(_tags)]
Names = Annotated[
    list[Annotated[str, AfterValidator(_name)]],
    Field(max_length=MAX_ACL_NAMES),
    BeforeValidator(_one_or_many),
    AfterValidator(lambda names: sorted(set(names))),
]


class Access(StrictModel):
    """A key that is None was not given."""

    collection: Value | None = None
    sensitivity: Annotated[Value, AfterValidator(str.lower)] | None = None
    tags: Tags | None = None
    readers: Names | None = None
    denied: Names | None = None

    def given(self) -> dict[str, Any]:
        return self.model_dump(include=set(Access.model_fields), exclude_none=True)

    def overlaid(self, nearer: "Access") -> "Access":
        """Each key that `nearer` gives replaces ours."""
        return Access.model_construct(**self.given() | nearer.given())

    def inherited_by(self, nearer: "Access") -> "Access":
        """As down a folder tree: the nearer key wins, except that `denied` accumulates."""
        denied = sorted({*(self.denied or ()), *(nearer.denied or ())})
        return self.overlaid(nearer).model_copy(update={"denied": denied or nearer.denied})

    def label(self, levels: Levels) -> Label | None:
        level = None if self.sensitivity is None else levels.parse(self.sensitivity)
        return Label.of(self.collection, level, self.tags) if self.collection and level else None

    def acl(self) -> Acl:
        return Acl(frozenset(self.readers or ()), frozenset(self.denied or ()))

    def missing(self) -> list[str]:
        """The keys without which a document is quarantined."""
        return [key for key in ("collection", "sensitivity", "readers") if not getattr(self, key)]
