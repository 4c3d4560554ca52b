"""What starting any real server on loopback needs."""

import socket
import subprocess
import time
from contextlib import ExitStack


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in sockets]


def wait_until(condition, what, *, seconds=180, process=None, log=None):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline or (process and process.poll() is not None):
            tail = log.read_text(errors="replace")[-2000:] if log else ""
            raise RuntimeError(f"Gave up waiting for {what}. {tail}")
        time.sleep(0.1)
    return result


def stop(process, signal):
    process.send_signal(signal)
    try:
        process.wait(60)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
