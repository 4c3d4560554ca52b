"""What surrounds every request: its id, the limits on size and load, safe headers, and a last resort."""

import logging
import time
from urllib.parse import unquote_to_bytes

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ragward.audit.events import new_request_id
from ragward.common.errors import InvalidInputError, OverloadedError, TooLargeError
from ragward.gateway.http.problems import respond, route_of
from ragward.gateway.logs import current_request
from ragward.gateway.workspace import Workspace

logger = logging.getLogger("ragward.access")

_PROBES = ("/healthz", "/readyz", "/metrics")
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


class RequestMiddleware:
    def __init__(self, app: ASGIApp, workspace: Workspace) -> None:
        self._app = app
        self._workspace = workspace
        self._in_flight = 0
        workspace.metrics.in_flight.set_function(lambda: self._in_flight)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, status, started = Request(scope), 0, time.perf_counter()
        request.state.request_id = request_id = new_request_id()
        request.state.body_limit = self._workspace.settings.limits.request_bytes
        current_request.set(request_id)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in {**_HEADERS, "X-Request-Id": request_id}.items():
                    headers.setdefault(name, value)
            await send(message)

        counted = scope["path"] not in _PROBES
        self._in_flight += counted
        try:
            if counted and self._in_flight > self._workspace.settings.limits.concurrent_requests:
                raise OverloadedError("The gateway is busy. Try again in a moment.")
            _require_utf8(scope["raw_path"] + b"?" + scope["query_string"])
            await self._app(scope, _limited(receive, request), send_with_headers)
        except Exception as error:  # noqa: BLE001 - the server's own handler would log the message
            response = await respond(request, error)
            if not status:
                await response(scope, receive, send_with_headers)
        finally:
            self._in_flight -= counted
            self._workspace.metrics.http.labels(route_of(request), str(status or 499)).inc()
            if counted:
                milliseconds = (time.perf_counter() - started) * 1000
                logger.info(
                    "%s %s %d %.0f ms", scope["method"], route_of(request), status or 499, milliseconds
                )
        return None


def _require_utf8(target: bytes) -> None:
    """The server would replace the bytes, and so merge two ids or lose a denied name."""
    try:
        unquote_to_bytes(target).decode()
    except UnicodeDecodeError:
        raise InvalidInputError("The URL's %-escapes are not UTF-8. Encode its text as UTF-8.") from None


def _limited(receive: Receive, request: Request) -> Receive:
    """A route that takes files raises `request.state.body_limit` before it reads them."""
    declared, received = request.headers.get("content-length", ""), 0

    def check(size: int) -> None:
        if size > request.state.body_limit:
            raise TooLargeError(
                f"The request is over the limit of {request.state.body_limit:,} bytes. Send less."
            )

    async def receive_within_limit() -> Message:
        nonlocal received
        check(int(declared[:20]) if declared.isdecimal() else 0)
        message = await receive()
        received += len(message.get("body", b""))
        check(received)
        return message

    return receive_within_limit
