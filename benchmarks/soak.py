"""A gateway's memory under steady mixed use: `python -m benchmarks.soak [--minutes 20]`."""

import argparse
import tempfile
import time
from itertools import count
from pathlib import Path

from benchmarks.speed import serving
from benchmarks.speed.handbook import staff_questions
from benchmarks.support import data_path, print_table
from ragward.gateway.workspace import Workspace
from tests.support.gateway import PUBLISHER, Client, gateway_process, local_sign_in
from tests.support.llm import FakeLlm

ROUND_SECONDS = 1.5
DOCUMENTS = 40
SAMPLES = 10


def one_round(client: Client, number: int, questions: list[str], pages: list[str]) -> int:
    """Every user and question is new, so that an unbounded cache shows. Gives the number of requests."""
    user = (f"user{number}", f"group{number}")
    for step in range(3):
        client.search(f"{questions[(number * 3 + step) % len(questions)]} ({number})", user)
    with client.streaming(questions[number % len(questions)], user) as events:
        assert [name for name, _ in events][-1] == "result"
    page = f"page{number % DOCUMENTS}"
    if number % 4 == 0:
        client.ok("DELETE", f"/v1/documents/{page}", PUBLISHER)
        client.put(page, f"{pages[number % DOCUMENTS]}\n\nRevision {number}.")
        return 6
    client.set_access(page, denied=[f"user:user{number}"])
    return 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20)
    seconds, questions = parser.parse_args().minutes * 60, staff_questions()
    pages = [path.read_text()[:2500] for path in sorted(data_path("handbook").rglob("*.md"))[-DOCUMENTS:]]
    with (
        tempfile.TemporaryDirectory() as home,
        Workspace.create(Path(home), "operator:benchmark") as workspace,
    ):
        with FakeLlm(serving.reworded) as llm, gateway_process(workspace.home, **llm.environment()) as server:
            client, rows, requests = Client(server.url, local_sign_in(workspace)), [], 0
            for number, page in enumerate(pages):
                client.put(f"page{number}", page)
            started = time.monotonic()
            for number in count():
                requests += one_round(client, number, questions, pages)
                llm.requests.clear()
                elapsed = time.monotonic() - started
                if elapsed >= seconds * (len(rows) + 1) / SAMPLES:
                    rows.append((round(elapsed / 60), requests, round(serving.memory(server.pid) / 1e6)))
                if elapsed >= seconds:
                    break
                time.sleep(max(0, number * ROUND_SECONDS - elapsed))
    print_table("Resident memory", ["minute", "requests so far", "MB"], rows)


if __name__ == "__main__":
    main()
