"""`ragward token` and `ragward users`."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

import click

from ragward.common.errors import ConflictError, InvalidInputError
from ragward.gateway.cli.common import (
    emit,
    json_option,
    note,
    open_workspace,
    operator,
    principal_of,
    user_options,
)

if TYPE_CHECKING:
    from ragward.audit.events import Event


@click.command()
@user_options
@click.option("--hours", type=click.IntRange(1, 24 * 366), default=8, show_default=True, help="Its lifetime.")
@json_option
def token(user: str, groups: tuple[str, ...], hours: int, as_json: bool) -> None:
    """Print a token for local sign-in."""
    with open_workspace() as workspace:
        issued = workspace.authenticator.issue_local_token(principal_of(user, groups), timedelta(hours=hours))
        workspace.audit.append(_event("token", user, groups=sorted(groups), hours=hours))
    emit({"access_token": issued, "token_type": "Bearer", "expires_in": hours * 3600} if as_json else issued)


@click.group()
def users() -> None:
    """Suspend and resume users."""


@users.command()
@click.argument("name")
def suspend(name: str) -> None:
    """Refuse a user from their next request on, though their token is valid.

    NAME is as /v1/me and the audit log give it, with or without `user:`.
    """
    user = _user(name)
    with open_workspace() as workspace:
        # Shut out first, and let back in last, so that a failing audit log errs on the closed side.
        is_new = workspace.authenticator.suspensions.suspend(user)
        workspace.audit.append(_event("suspend", user))
    emit(f"Suspended user:{user}." if is_new else f"user:{user} was suspended already.")


@users.command()
@click.argument("name")
def resume(name: str) -> None:
    """Let a suspended user back in."""
    user = _user(name)
    with open_workspace() as workspace:
        suspensions = workspace.authenticator.suspensions
        if not suspensions.includes(user):
            raise ConflictError(f"user:{user} is not suspended. `ragward users list` shows who is.")
        workspace.audit.append(_event("resume", user))
        suspensions.resume(user)
    emit(f"Resumed user:{user}.")


@users.command("list")
@json_option
def list_suspended(as_json: bool) -> None:
    """List the suspended users."""
    with open_workspace() as workspace:
        suspended = workspace.authenticator.suspensions.all()
    if as_json:
        emit({"suspended": [{"user": user, "since": since.isoformat()} for user, since in suspended.items()]})
    elif suspended:
        emit("\n".join(f"user:{user}\tsince {since:%Y-%m-%d %H:%M} UTC" for user, since in suspended.items()))
    else:
        note("Nobody is suspended.")


def _user(name: str) -> str:
    from ragward.identity.claims import USER_NAME_REMEDY, is_user_name

    if name.startswith(("group:", "role:")):
        raise InvalidInputError(
            "Only a user can be suspended. Shut out a group or role with a deny in policy.csv."
        )
    user = name.strip().removeprefix("user:")
    if not is_user_name(user):
        raise InvalidInputError(USER_NAME_REMEDY)
    return user


def _event(kind: str, user: str, **facts: Any) -> "Event":
    from ragward.audit.events import Event, new_request_id

    return Event(kind, operator(), new_request_id(), facts={"user": f"user:{user}", **facts})
