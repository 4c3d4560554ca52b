"""Running the application on a socket."""

import asyncio
import ctypes
import gc
import platform
import signal
import socket
import sys
from collections.abc import Callable

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from ragward.common.errors import ConfigurationError, PartFailedError
from ragward.gateway.http.app import create_app
from ragward.gateway.logs import log_to_standard_error
from ragward.gateway.maintenance import prepare_to_serve, rescan, warm_up
from ragward.gateway.workspace import Workspace
from ragward.identity.demo import Demo
from ragward.identity.loopback import is_loopback

_M_ARENA_MAX = -8


class HeaderDeadline(H11Protocol):
    """Closes a connection that brings no new request within the keep-alive time.

    Uvicorn's own timer starts only after a reply and stops at any byte, so a silent or dripping client stays.
    """

    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request()

    def on_response_complete(self) -> None:
        self._expect_request()
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _expect_request(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(self.timeout_keep_alive, self._close_unless_asked, self.cycle)

    def _close_unless_asked(self, answered: object) -> None:
        if self.cycle is answered:
            self.transport.close()


def serve(
    workspace: Workspace, host: str, port: int, say: Callable[[str], None], demo: Demo | None = None
) -> None:
    if workspace.settings.oidc is None and not is_loopback(host):
        raise ConfigurationError(
            f"Local sign-in serves only this machine. To listen on {host}, set [oidc] issuer."
        )
    with _bind(host, port) as listener:
        log_to_standard_error()
        if platform.libc_ver()[0] == "glibc":  # or each thread keeps its own heap of freed memory
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
        warm_up(workspace)
        if count := rescan(workspace, "operator:gateway"):
            say(f"The PII detector has changed: scanned {count} documents again.")
        try:
            prepare_to_serve(workspace)  # an unsafe index stops the start; one that is down does not
        except PartFailedError as error:
            say(f"Not ready yet: {error}")
        config = uvicorn.Config(
            create_app(workspace, demo),
            http=HeaderDeadline,
            log_config=None,
            access_log=False,  # it would print paths and query strings
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than proxies keep an idle connection
            timeout_graceful_shutdown=workspace.settings.server.drain_seconds,
        )
        gc.freeze()  # or full collections walk every library's objects while requests wait
        # A search retakes the GIL after each of many reads, by default waiting 5 ms for a busy thread.
        sys.setswitchinterval(0.0005)
        listener.listen(config.backlog)
        address = f"[{host}]" if ":" in host else host
        say(f"Ragward is serving on http://{address}:{listener.getsockname()[1]}")
        # Once it has drained, uvicorn raises the signal again; the workspace must still get to close.
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: sys.exit(0))
        uvicorn.Server(config).run([listener])


def _bind(host: str, port: int) -> socket.socket:
    # asyncio turns off Nagle's algorithm only on sockets that name their protocol.
    listener = socket.socket(
        socket.AF_INET6 if ":" in host else socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP
    )
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((host, port))
    except OSError as error:
        listener.close()
        raise ConfigurationError(
            f"Cannot listen on {host}:{port}: {error.strerror}. Try another --port."
        ) from None
    return listener
