"""Sharing the gateway between signed-in users. Whoever has not signed in gets no slot to hold."""

import asyncio
import time
from dataclasses import dataclass, field

from starlette.requests import Request

from ragward.audit.events import Event
from ragward.common.errors import OverloadedError, RateLimitedError
from ragward.common.workers import admitted_at, current_user
from ragward.gateway.workspace import Workspace
from ragward.policies.principals import Principal
from ragward.stores.rate_limit import counted_callers

HEAVY_PER_USER = 4
# These run for long, on threads that sign-in and the pages also need.
_HEAVY_ROUTES = ("/v1/audit", "/v1/compliance/")


@dataclass
class _Share:
    held: int = 0
    heavy: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(HEAVY_PER_USER))


class Slots:
    """The requests in flight. Used from the event loop only."""

    def __init__(self, total: int) -> None:
        self.taken = 0
        self._total, self._reserved, self._few = total, max(total // 5, 1), max(total // 64, 1)
        self._shares: dict[str, _Share] = {}

    def take(self, user: str) -> _Share:
        share, free = self._shares.get(user) or _Share(), self._total - self.taken
        if not free:
            raise OverloadedError("The gateway is busy. Try again in a moment.")
        if free <= self._reserved and share.held >= self._few:
            raise RateLimitedError("The gateway is busy, and you have other requests open. Let those finish.")
        self._shares[user] = share
        share.held += 1
        self.taken += 1
        return share

    def give_back(self, user: str) -> None:
        self.taken -= 1
        self._shares[user].held -= 1
        if not self._shares[user].held:
            del self._shares[user]


class Admission:
    """What one request holds, from when its caller is known until it ends."""

    def __init__(self, workspace: Workspace, slots: Slots, request: Request) -> None:
        self._workspace, self._slots, self._request = workspace, slots, request
        self._caller: Principal | None = None
        self._share = _Share()
        self._is_heavy = False
        # A connection's next request can inherit the last one's context.
        current_user.set(None)
        admitted_at.set(0)
        counted_callers.set(set())

    async def enter(self, caller: Principal) -> None:
        self._share, self._caller = self._slots.take(caller.name), caller
        current_user.set(caller.name)
        admitted_at.set(time.monotonic())
        if self._request.scope["path"].startswith(_HEAVY_ROUTES):
            await self.enter_heavy()

    async def enter_heavy(self) -> None:
        """A user's heavy requests wait for each other, which bounds the memory and threads that they take."""
        if not self._is_heavy:
            await self._share.heavy.acquire()
            self._is_heavy = True

    async def count(self) -> None:
        """Count the request against its caller's rate limit, unless that is done already."""
        if not (caller := self._caller) or caller.name in counted_callers.get():
            return
        try:
            await self._workspace.workers.run(self._workspace.rate_limit.count, caller.name)
        except RateLimitedError as error:
            if error.is_first:
                facts = {"cause": "rate limit", "groups": sorted(caller.groups)}
                event = Event("denied", caller.name, self._request.state.request_id, "denied", facts=facts)
                self._workspace.audit.submit(event)
            raise

    def leave(self) -> None:
        if self._is_heavy:
            self._share.heavy.release()
        if self._caller:
            self._slots.give_back(self._caller.name)
