"""Server-sent events, and stopping work when the client has left."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing
from typing import TypeVar

from fastapi import Request, Response
from starlette.types import Receive, Scope, Send

from ragward.common.errors import InvalidInputError
from ragward.gateway.http.problems import Problem, problem_of

Result = TypeVar("Result")

MEDIA_TYPE = "text/event-stream"
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


async def while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """Cancel `work`, and with it any call to an LLM, if the client goes away."""

    async def departure() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    working, watching = asyncio.ensure_future(work), asyncio.ensure_future(departure())
    try:
        await asyncio.wait([working, watching], return_when=asyncio.FIRST_COMPLETED)
    finally:
        watching.cancel()
        if working.cancel():
            await asyncio.wait([working])
    if working.cancelled():
        raise InvalidInputError("The client closed the connection.")
    return working.result()


def event(data: str, name: str | None = None) -> str:
    """`data` is JSON, whose only raw line breaks are Unicode's. Some clients split at those too."""
    data = data.translate(_LINE_BREAKS)
    return f"event: {name}\ndata: {data}\n\n" if name else f"data: {data}\n\n"


class EventStream(Response):
    """The status line waits for the first event, so that an early failure is an ordinary error reply."""

    media_type = MEDIA_TYPE

    def __init__(
        self, request: Request, events: AsyncGenerator[str], on_error: Callable[[Problem], str]
    ) -> None:
        super().__init__(headers={"X-Accel-Buffering": "no"})
        del self.headers["content-length"]
        self._request, self._events, self._on_error = request, events, on_error

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await while_connected(self._request, self._send_all(send))

    async def _send_all(self, send: Send) -> None:
        async def write(text: str, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": text.encode(), "more_body": more})

        async with aclosing(self._events) as events:
            first, last = await anext(events), ""
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            await write(first)
            try:
                async for text in events:
                    await write(text)
            except Exception as error:  # noqa: BLE001 - the status has gone, so the stream ends in the error
                last = self._on_error(problem_of(error, self._request))
            await write(last, more=False)
