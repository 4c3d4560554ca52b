"""A request's body: from a known caller, within a size and a deadline, and counted before it is parsed."""

import asyncio
import json
import time

import numpy as np
from starlette.requests import Request
from starlette.types import Message, Receive

from ragward.common.errors import InvalidInputError, TooLargeError, TooSlowError
from ragward.gateway.http.caller import identify
from ragward.gateway.workspace import Workspace

LARGE_BYTES = 100_000
_SLOWEST_BYTES_A_SECOND = 10_000
_USUAL_LIMIT = 5_000_000


class Body:
    """Stands between the server's `receive` and every route, so that no route can forget a limit."""

    def __init__(self, request: Request, receive: Receive, workspace: Workspace) -> None:
        self._request, self._receive, self._workspace = request, receive, workspace
        self._limit, self._is_json = workspace.settings.limits.request_bytes, True
        self._is_unread = request.method not in ("GET", "HEAD")  # their replies listen only for a disconnect
        self._is_large = False

    def expect_file(self, limit: int) -> None:
        self._limit, self._is_json = limit, False

    async def receive(self) -> Message:
        """The whole body as one message; after that, whatever the server has to say."""
        if not self._is_unread:
            return await self._receive()
        self._is_unread = False
        await identify(self._request)
        declared = self._request.headers.get("content-length", "")
        await self._allow(int(declared[:20]) if declared.isdecimal() else 0)
        chunks, size, seconds = [], 0, self._workspace.settings.limits.body_seconds
        while True:
            started = time.monotonic()  # time spent waiting for the gateway is not the client's
            message = await self._next(seconds)
            if message["type"] != "http.request":
                return message
            chunks.append(message.get("body", b""))
            size += len(chunks[-1])
            seconds += len(chunks[-1]) / _SLOWEST_BYTES_A_SECOND - (time.monotonic() - started)
            await self._allow(size)
            if not message.get("more_body"):
                break
        body = b"".join(chunks)
        if self._is_json and self._is_large:
            await self._workspace.workers.run(require_few_values, body, self._limit)
        return {"type": "http.request", "body": body}

    async def _next(self, seconds: float) -> Message:
        try:
            async with asyncio.timeout(seconds):
                return await self._receive()
        except TimeoutError:
            allowed = self._workspace.settings.limits.body_seconds
            raise TooSlowError(
                f"The body did not arrive in {allowed:g} seconds, plus one for each 10 kB. Send it again."
            ) from None

    async def _allow(self, size: int) -> None:
        if size > self._limit:
            raise TooLargeError(f"The request is over the limit of {self._limit:,} bytes. Send less.")
        if size > LARGE_BYTES and not self._is_large:
            self._is_large = True
            await self._request.state.admission.count()  # past the rate limit, nothing large is read
            await self._request.state.admission.enter_heavy()


def require_few_values(body: bytes, byte_limit: int) -> None:
    """Parsing holds up every thread, for a time that goes by the number of values and not by their size."""
    most_values = max(byte_limit, _USUAL_LIMIT) // 10
    most_keys = most_values // 5
    if not (encoding := json.detect_encoding(body)).startswith("utf-8"):
        body = body.decode(encoding, "replace").encode()
    # NumPy lets other threads run meanwhile.
    codes = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), np.uint8)
    outside_strings = ~np.logical_xor.accumulate(codes == ord('"'))
    commas, *openers = (np.count_nonzero((codes == mark) & outside_strings) for mark in b",:[{")
    if commas > most_values or sum(openers) > most_keys:
        raise InvalidInputError(
            f"JSON may hold {most_values:,} values, and {most_keys:,} keys, objects and lists. Send fewer."
        )
