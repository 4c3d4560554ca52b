"""What surrounds every request: its id, the limits on size and load, safe headers, and a last resort."""

import logging
import time
from urllib.parse import unquote_to_bytes

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ragward.audit.events import new_request_id
from ragward.common.errors import InvalidInputError
from ragward.gateway.http.admission import Admission, Slots
from ragward.gateway.http.bodies import Body
from ragward.gateway.http.problems import is_refusal, respond, route_of
from ragward.gateway.logs import current_request
from ragward.gateway.workspace import Workspace

logger = logging.getLogger("ragward.access")

_PROBES = ("/healthz", "/readyz", "/servingz", "/metrics")
_HEADERS = {
    "Cache-Control": "no-store",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
}


class RequestMiddleware:
    def __init__(self, app: ASGIApp, workspace: Workspace) -> None:
        self._app = app
        self._workspace = workspace
        self._slots = Slots(workspace.settings.limits.concurrent_requests)
        workspace.metrics.in_flight.set_function(lambda: self._slots.taken)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, status, started = Request(scope), 0, time.perf_counter()
        request.state.request_id = request_id = new_request_id()
        request.state.admission = admission = Admission(self._workspace, self._slots, request)
        request.state.body = body = Body(request, receive, self._workspace)
        current_request.set(request_id)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status, headers = message["status"], MutableHeaders(scope=message)
                for name, value in {**_HEADERS, "X-Request-Id": request_id}.items():
                    headers.setdefault(name, value)
            await send(message)

        try:
            _require_utf8(scope["raw_path"] + b"?" + scope["query_string"])
            await self._app(scope, body.receive, send_with_headers)
            if is_refusal(status):  # the MCP library answers a malformed message by itself
                await admission.count()
        except Exception as error:  # noqa: BLE001 - the server's own handler would log the message
            response = await respond(request, error)
            if not status:
                await response(scope, receive, send_with_headers)
        finally:
            admission.leave()
            self._workspace.metrics.http.labels(route_of(request), str(status or 499)).inc()
            if scope["path"] not in _PROBES:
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
