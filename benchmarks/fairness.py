"""What one careless client costs another user: `python -m benchmarks.fairness`. Run it on an idle machine.

It starts a gateway of its own on loopback, under a memory cap. Linux only.
"""

import argparse
import json
import os
import random
import socket
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

from benchmarks.speed.serving import memory
from benchmarks.support import cpu_seconds, print_table
from ragward.gateway.workspace import Workspace
from tests.support.gateway import Client, gateway_process, local_sign_in

MEMORY_CAP = 3_000_000_000  # on reserved memory, which is over twice what is resident
LONGEST_LOAD_SECONDS = 40
REPEATS = 4  # of each oversized request, sent at once
TOPICS = ("leave", "travel", "parking", "laptop", "pension", "training", "overtime", "expenses")
OFFICES = ("London", "Leeds", "Dublin")
Send = Callable[[], int]  # gives the status
_searches = count()


def search_seconds(client: Client) -> float:
    """No question comes twice, so no cache answers it."""
    number = next(_searches)
    started = time.perf_counter()
    client.search(f"Who approves a {TOPICS[number % len(TOPICS)]} request of {number} days?", "bystander")
    return time.perf_counter() - started


def posting(client: Client, user: str, path: str, body: object) -> Send:
    content, headers = json.dumps(body, separators=(",", ":")).encode(), {"Content-Type": "application/json"}
    return lambda: client.request("POST", path, user, content=content, headers=headers).status_code


def oversized(client: Client) -> Iterator[tuple[str, list[Send]]]:
    keys = {f"k{number}": "v" for number in range(300_000)}
    parts = [{"role": "user", "content": [{}] * 1_600_000}]
    for name, path, body in [
        ("300,000 keys in `filters.metadata`", "/v1/query", {"question": "a", "filters": {"metadata": keys}}),
        ("300,000 keys in `filters.tags`", "/v1/query", {"question": "a", "filters": {"tags": keys}}),
        ("1.6 million empty chat parts", "/v1/chat/completions", {"model": "ragward", "messages": parts}),
    ]:
        yield f"{name}, {REPEATS} at once", [posting(client, "careless", path, body)] * REPEATS


def questions_of_names(client: Client) -> list[Send]:
    """Names that no list knows, so that the model has to judge each."""
    choose = random.Random(0).choices
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]

    def names() -> str:
        words = ["".join(choose(syllables, k=3)).title() for _ in range(600)]
        return ", ".join(map(" ".join, zip(words[::2], words[1::2], strict=True)))[:4000]

    bodies = [{"question": names(), "history": [names() for _ in range(4)]} for _ in range(13)]
    return [posting(client, "careless", "/v1/query", body) for body in bodies]


@contextmanager
def stalled_connections(url: str) -> Iterator[list[Send]]:
    """Each sends its headers and one byte of body, with no token, and stays open."""
    address = urlsplit(url)
    head = b"POST /v1/query HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: 100\r\n\r\n{"

    with ExitStack() as stack:

        def stall() -> int:
            connection = stack.enter_context(socket.create_connection((address.hostname, address.port), 60))
            connection.sendall(head)
            return int(connection.recv(12).split()[1])

        yield [stall] * 256


def measure(client: Client, pid: int, sends: list[Send]) -> tuple[list[float], Counter[int | str], float]:
    """The other user's waits, the replies, and the gateway's CPU-seconds for each of `sends`."""
    before, deadline = cpu_seconds(pid), time.monotonic() + LONGEST_LOAD_SECONDS
    pool = ThreadPoolExecutor(len(sends))
    replies = [pool.submit(send) for send in sends]
    pool.shutdown(wait=False)
    waits = [search_seconds(client)]
    while not all(reply.done() for reply in replies) and time.monotonic() < deadline:
        waits.append(search_seconds(client))
    # The other user's searches are left in, so this is an upper bound.
    cost = (cpu_seconds(pid) - before) / len(sends)
    waits.append(search_seconds(client))  # stalled connections are all open only now
    return waits, Counter(reply.result() if reply.done() else "unfinished" for reply in replies), cost


def rows(client: Client, pid: int, only: str) -> Iterator[tuple[str, ...]]:
    for office in OFFICES:
        for topic in TOPICS:
            rule = f"Staff in {office} send each {topic} request to a manager, who approves it in a week. "
            client.put(f"{office}/{topic}", rule + f"The {topic} desk keeps the records for six years.")
    _, *at_rest = (search_seconds(client) for _ in range(21))
    rest = statistics.median(at_rest)
    yield f"none: the median search takes {rest * 1000:.0f} ms", "", "1.0", f"{max(at_rest) / rest:.1f}", ""
    with stalled_connections(client.url) as stalled:
        loads = [
            *oversized(client),
            ("256 connections with no token and one byte of body", stalled),
            ("13 questions of 4,000 characters of names, with four such turns", questions_of_names(client)),
        ]
        for name, sends in (load for load in loads if only in load[0]):
            waits, statuses, cost = measure(client, pid, sends)
            replies = ", ".join(f"{number} × {status}" for status, number in statuses.items())
            is_refused = not statuses.keys() & {200, "unfinished"}
            ratios = (f"{wait / rest:.1f}" for wait in (statistics.median(waits), max(waits)))
            yield name, replies, *ratios, f"{cost:.3f}" if is_refused else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="run the loads whose names hold this text")
    only = parser.parse_args().only
    with (
        tempfile.TemporaryDirectory() as home,
        Workspace.create(Path(home), "operator:benchmark") as workspace,
        gateway_process(
            Path(home), ["prlimit", f"--data={MEMORY_CAP}"], RAGWARD_LIMITS__REQUESTS_PER_MINUTE="100000"
        ) as server,
    ):
        body = list(rows(Client(server.url, local_sign_in(workspace)), server.pid, only))
        peak = memory(server.pid, "VmHWM")
    print_table(
        f"Waits as multiples of the median at rest, on {os.cpu_count()} cores. "
        f"Peak memory {peak / 1e9:.2f} GB under a cap of {MEMORY_CAP / 1e9} GB",
        [
            "one client's load",
            "its replies",
            "another's median wait",
            "worst wait",
            "CPU-s a refusal",
        ],
        body,
    )


if __name__ == "__main__":
    main()
