"""The `[oidc]` section."""

from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from ragward.common.strict import StrictModel
from ragward.identity.loopback import is_protected_url
from ragward.policies.name_review import NameForm

DISCOVERY_PATH = "/.well-known/openid-configuration"

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Words = Annotated[tuple[Word, ...], Field(min_length=1)]


class Profile(NamedTuple):
    user_claims: tuple[str, ...]  # the first that is present names the user
    group_claims: tuple[str, ...]
    audience_remedy: str


PROFILES = {
    "generic": Profile(("sub",), ("groups",), "Request the token for this API"),
    # Entra's `sub` differs from one application to the next. The issuer fixes the tenant, so `oid` is unique.
    "entra": Profile(("oid",), ("groups", "roles"), "Request this API's scope, api://<client id>/<scope>"),
    # Okta's `sub` is the login, which can be renamed. A service's token has no `uid`.
    "okta": Profile(("uid", "sub"), ("groups",), "Request the token from the custom authorization server"),
    "keycloak": Profile(
        ("sub",),
        ("groups", "realm_access.roles"),
        "Give the client the client scope that holds the audience and group mappers",
    ),
}

_GUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_BY_ID = "The provider names a user by an id, which /v1/me shows"
_NAME_FORMS = {
    "entra": {
        "user": NameForm(_GUID, _BY_ID),
        "group": NameForm(
            _GUID, "Entra names a group by its object id, so this can only be an application role"
        ),
    },
    "okta": {"user": NameForm("[0-9A-Za-z]{20}", _BY_ID)},
    "keycloak": {
        "user": NameForm(f"{_GUID}|f:.+", _BY_ID),  # the second for a federated user
        "group": NameForm(
            "(/[^/]+)+",
            "Keycloak names a group by its path, as in group:/eu/hr, so this can only be a realm role",
        ),
    },
}


class OidcSettings(StrictModel):
    """Single sign-on. Without this section, sign-in is local and serves loopback only."""

    issuer: Word = Field(
        description="The provider's issuer URL, exactly as in a token's `iss`. Plain http only on loopback."
    )
    audience: Word | Words = Field(description="The `aud` that access tokens must carry, or a list of them.")
    profile: Literal["generic", "entra", "okta", "keycloak"] = Field(
        default="generic", description="Chooses the claims that name the user and their groups."
    )
    user_claim: Word | None = Field(
        default=None, description="The claim that names the user, in place of the profile's."
    )
    group_claims: Words | None = Field(
        default=None,
        description="The claims that list groups, in place of the profile's. Dots reach into objects.",
    )
    required_scope: Word | None = Field(
        default=None, description="A scope, or an Entra application role, that every token must carry."
    )
    client_id: Word | None = Field(
        default=None, description="Ragward's own client at the provider. Turns on browser sign-in."
    )
    client_secret_env: Word | None = Field(
        default=None,
        description="The environment variable that holds that client's secret. Unset for a public client.",
    )
    scopes: tuple[Word, ...] = Field(
        default=("profile",),
        description="The scopes that browser sign-in requests beside `openid`. MCP clients get them too.",
    )
    resource: Word | None = Field(
        default=None,
        description="The resource indicator (RFC 8707) that browser sign-in sends, if one is needed.",
    )
    session_hours: float = Field(
        default=8, gt=0, le=720, description="The longest that a browser session lasts."
    )
    graph_url: Word | None = Field(
        default=None,
        description="Microsoft Graph's address. When set, it is asked for the groups of Entra users who have "
        "too many for a token; otherwise those users are refused.",
    )

    @field_validator("issuer", "graph_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is not None and not is_protected_url(url):
            raise ValueError("must be an https:// URL; plain http is accepted only for loopback")
        if url is not None and url.rstrip("/").endswith(DISCOVERY_PATH):
            raise ValueError(f"leave out {DISCOVERY_PATH}")
        return url

    @model_validator(mode="after")
    def _check_client(self) -> Self:
        if self.client_secret_env and not self.client_id:
            raise ValueError("client_secret_env needs client_id")
        if self.graph_url and not self.client_secret_env:
            raise ValueError("graph_url needs client_id and client_secret_env, with which Ragward asks Graph")
        return self

    @property
    def audiences(self) -> tuple[str, ...]:
        return (self.audience,) if isinstance(self.audience, str) else self.audience

    @property
    def advertised_scopes(self) -> tuple[str, ...]:
        """What other clients should request. Told nothing, an MCP client asks for all the provider has."""
        scopes = [scope for scope in self.scopes if scope != "offline_access"]  # the client's own affair
        # Entra is asked for api://<id>/ask, and writes `ask` in the token.
        if self.required_scope and not any(f"/{s}".endswith(f"/{self.required_scope}") for s in scopes):
            scopes.append(self.required_scope)
        return tuple(scopes) or ("openid",)

    @property
    def name_forms(self) -> dict[str, NameForm]:
        """By kind of name. Nothing is known of a user claim of the operator's own choice."""
        forms = _NAME_FORMS.get(self.profile, {})
        return {kind: form for kind, form in forms.items() if kind != "user" or not self.user_claim}

    @property
    def claims(self) -> Profile:
        """The profile, with this section's own choice of claims."""
        profile = PROFILES[self.profile]
        return profile._replace(
            user_claims=(self.user_claim,) if self.user_claim else profile.user_claims,
            group_claims=self.group_claims or profile.group_claims,
        )
