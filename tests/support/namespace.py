"""A network namespace with only loopback, for a server that cannot be told to bind only loopback.

Run as a program, this file is the relay inside it. The relay inherits sockets that listen on the host's
loopback, so connections can come in and none can go out.
"""

import asyncio
import ctypes
import fcntl
import itertools
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

_IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
_UNSHARE = ["unshare", "--net", *([] if _IS_ROOT else ["--user", "--map-root-user"])]


def can_isolate():
    programs = all(map(shutil.which, ("unshare", "nsenter", "setpriv")))
    return programs and subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0


class Namespace:
    """For each list of inner ports, `ports` has one on the host that leads to any of them that answers."""

    def __init__(self, *inner_ports):
        listeners = [socket.create_server(("127.0.0.1", 0)) for _ in inner_ports]
        self.ports = [listener.getsockname()[1] for listener in listeners]
        routes = [(listener.fileno(), ports) for listener, ports in zip(listeners, inner_ports, strict=True)]
        self._relay = subprocess.Popen(
            [*_UNSHARE, sys.executable, "-I", __file__, json.dumps(routes)],
            pass_fds=[descriptor for descriptor, _ in routes],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for listener in listeners:
            listener.close()
        if self._relay.stdout.readline() != b"isolated\n":
            raise RuntimeError("The network namespace did not start.")

    def start(self, command, **options):
        """Start a process inside. It dies with the thread that started it."""
        user = [] if _IS_ROOT else ["--user", "--preserve-credentials"]
        enter = ["nsenter", f"--target={self._relay.pid}", "--net", *user, "setpriv", "--pdeathsig=KILL"]
        return subprocess.Popen([*enter, *command], **options)

    def call(self, function):
        """Call it on a thread that is inside, with whatever that thread starts. Needs root."""

        def enter():
            with Path(f"/proc/{self._relay.pid}/ns/net").open() as inside:
                if ctypes.CDLL(None).setns(inside.fileno(), 0):
                    raise RuntimeError("Cannot enter the network namespace.")
            return function()

        with ThreadPoolExecutor(1) as pool:
            return pool.submit(enter).result()

    def close(self):
        self._relay.communicate()


async def _pump(reader, writer):
    with suppress(OSError):
        while data := await reader.read(1 << 20):
            writer.write(data)
            await writer.drain()
    writer.close()


def _balancer(ports):
    turns = itertools.cycle(ports)

    async def serve(reader, writer):
        for port in [next(turns), *ports]:
            with suppress(ConnectionError):  # a node that is dying resets, and a dead one refuses
                inner_reader, inner_writer = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(_pump(reader, inner_writer), _pump(inner_reader, writer))
                break
        writer.close()

    return serve


async def _relay(routes):
    set_interface_flags, up = 0x8914, 0x1
    with socket.socket() as control:
        fcntl.ioctl(control, set_interface_flags, struct.pack("16sH22x", b"lo", up))
    for descriptor, ports in routes:
        await asyncio.start_server(_balancer(ports), sock=socket.socket(fileno=descriptor))
    print("isolated", flush=True)
    await asyncio.to_thread(sys.stdin.read)
    os._exit(0)


if __name__ == "__main__":
    asyncio.run(_relay(json.loads(sys.argv[1])))
