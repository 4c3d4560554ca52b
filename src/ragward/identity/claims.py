"""What an access token's claims say: whom it is for, and about whom."""

import re

from ragward.common.errors import InsufficientScopeError, NotAuthenticatedError
from ragward.identity.settings import OidcSettings
from ragward.identity.tokens import Claims
from ragward.policies.principals import MAX_NAME_LENGTH

GRAPH_AUDIENCE = re.compile(r"00000003-0000-0000-c000-000000000000|https://graph\.microsoft\.(com|us)/?")
PACKED_LIST = re.compile(r"""[\s,;|\[\]{}"']""")
USER_NAME_REMEDY = "The user's name is empty, too long or has stray characters. Retype it."
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


def check_addressing(claims: Claims, settings: OidcSettings) -> None:
    """Refuse a token from another issuer or for another API."""
    audiences = _listed(claims.get("aud"))
    if any(GRAPH_AUDIENCE.fullmatch(audience) for audience in audiences):
        raise NotAuthenticatedError(
            "The token is for Microsoft Graph. Request this API's scope, api://<client id>/<scope>, instead."
        )
    issuer = claims.get("iss")
    if issuer != settings.issuer:
        remedy = f"Send an access token from {settings.issuer}."
        if isinstance(issuer, str) and issuer.startswith("https://sts.windows.net/"):
            remedy = "If it is an Entra v1 token, set requestedAccessTokenVersion to 2 in the API's manifest."
        raise NotAuthenticatedError(f"The token is from another issuer. {remedy}")
    if not set(audiences) & set(settings.audiences):
        raise NotAuthenticatedError(
            f"The token's audience is not {' or '.join(settings.audiences)}. "
            f"{settings.claims.audience_remedy}, or add its audience to [oidc] audience."
        )


def check_purpose(claims: Claims, settings: OidcSettings) -> None:
    """Refuse what the provider signed for another use, though the audience is ours."""
    scopes = " ".join(_listed(claims.get("scope")) + _listed(claims.get("scp"))).split()
    is_entra = settings.profile == "entra"
    if (
        claims.get("typ") in ("ID", "Refresh", "Offline", "Logout")  # Keycloak
        or "events" in claims  # a logout token
        or ("nonce" in claims and not scopes)
        or (is_entra and not (scopes or "azp" in claims or "appid" in claims))
    ):
        raise NotAuthenticatedError("The token is an ID, refresh or logout token. Send the access token.")
    if "cnf" in claims or claims.get("typ") == "DPoP":  # RFC 9449, section 7.2; RFC 8705
        raise NotAuthenticatedError(
            "The token is bound to a key (DPoP or mutual TLS), and Ragward checks no proof of that key. "
            "Have the provider give this client plain bearer tokens."
        )
    roles = _listed(claims.get("roles"))
    if (is_entra or {"tid", "oid"} <= claims.keys()) and not any(scopes + roles):
        raise NotAuthenticatedError(
            "The token has neither scp nor roles, and Entra gives such a token to any application in the "
            "tenant. Assign this application one of the API's application roles."
        )
    granted = scopes + (roles if is_entra else [])
    if settings.required_scope and settings.required_scope not in granted:
        raise InsufficientScopeError(f"The token lacks the scope {settings.required_scope}. Request it.")


def read_user(claims: Claims, paths: tuple[str, ...]) -> str:
    user = next((value for path in paths if (value := _find(claims, path)) is not None), None)
    if not isinstance(user, str) or not is_user_name(user):
        raise NotAuthenticatedError(
            f"The token's {' or '.join(paths)} claim is missing, empty or not a name. "
            "Have the provider fill it in, or set [oidc] user_claim."
        )
    return user


def is_user_name(text: str) -> bool:
    """Whether a policy could name this user. A template would pool many people under one name."""
    fits = 0 < len(text) <= MAX_NAME_LENGTH - len("user:")
    return fits and text == text.strip() and text.isprintable() and "{{" not in text


def read_groups(claims: Claims, paths: tuple[str, ...]) -> frozenset[str]:
    """An absent, null or empty claim means no groups. A malformed one is refused, or denies are lost."""
    groups: set[str] = set()
    for path in paths:
        value = _find(claims, path)
        # Some providers send a lone group bare. A string that might pack several is not guessed at.
        if isinstance(value, str) and not PACKED_LIST.search(value):
            value = [value]
        if value is None:
            continue
        if not isinstance(value, list) or not all(map(_is_group_name, value)):
            raise NotAuthenticatedError(
                f"The token's {path} claim is not a list of names. Have the provider send a string array."
            )
        groups.update(filter(None, value))
    return frozenset(groups)


def withheld_claims(claims: Claims, paths: tuple[str, ...]) -> set[str]:
    """The group claims that the token says it left out, as Entra does past 200 groups."""
    elsewhere = claims.get("_claim_names") or {}
    if not isinstance(elsewhere, dict):
        raise NotAuthenticatedError("The token's _claim_names is not an object. Fix it at the provider.")
    names = {*elsewhere, *(["groups"] if claims.get("hasgroups") else [])}
    return {path for path in paths if path in names or path.partition(".")[0] in names}


def _find(value: object, path: str) -> object:
    """Follow a dotted path. A key may itself hold dots, as in https://example.org/groups."""
    if value is None:
        return None
    if not isinstance(value, dict):
        raise NotAuthenticatedError(
            f"The token's claim that should hold {path} is not an object. Check [oidc] group_claims and "
            "user_claim against the provider's token."
        )
    if path in value:
        return value[path]
    key = max((key for key in value if path.startswith(f"{key}.")), key=len, default=None)
    return None if key is None else _find(value[key], path[len(key) + 1 :])


def _is_group_name(value: object) -> bool:
    return isinstance(value, str) and "{{" not in value and not UNSTORABLE.search(value)


def _listed(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
