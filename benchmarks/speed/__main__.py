"""Prints the speed table: `python -m benchmarks.speed --peer-python PATH`. Run it on an idle machine."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks import indexes
from benchmarks.speed import serving
from benchmarks.speed.handbook import OPEN_TO_ALL, staff_questions
from benchmarks.support import data_path, print_table
from benchmarks.synthetic import Corpus
from ragward.gateway.loading import start_run
from ragward.gateway.maintenance import warm_up
from ragward.gateway.workspace import Workspace
from ragward.policies.labels import Label, Levels
from ragward.policies.policy import Policy
from tests.support.gateway import Client, gateway_process, local_sign_in
from tests.support.llm import FakeLlm

HEAVY_LIBRARIES = {"fastapi", "lancedb", "numpy", "onnxruntime", "presidio_analyzer", "sqlalchemy", "uvicorn"}
Row = tuple[str, str, str, str, str]  # measure, ours, the peer's, target, met


def row(measure: str, ours: str, peer: str, target: str, met: bool) -> Row:
    print(f"{measure}: {ours}", file=sys.stderr, flush=True)
    return measure, ours, peer, target, "yes" if met else "**no**"


def run_peer(python: str, questions: list[str]) -> dict[str, float]:
    command = [python, str(Path(__file__).with_name("peer.py")), str(data_path("handbook"))]
    environment = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", "HF_HUB_DISABLE_TELEMETRY": "1"}
    printed = subprocess.check_output(command, input=json.dumps(questions), text=True, env=environment)
    return json.loads(printed.splitlines()[-1])


def ingestion_rows(workspace: Workspace, peer: dict[str, float]) -> Iterator[Row]:
    def ingest(folder: str) -> None:
        run = start_run(workspace, "operator:benchmark", "benchmark")
        run.sync([folder], OPEN_TO_ALL)
        run.destination.finish()
        assert not run.report.counts["failed"]

    warm_up(workspace)  # the peer's models are loaded before its clock starts too
    workspace.indexer.heal()
    first, again = (serving.median_seconds(ingest, [str(data_path("handbook"))]) for _ in range(2))
    ratio = peer["ingestion"] / first
    ours, theirs = f"{first:.0f} s, {ratio:.1f} times as fast", f"{peer['ingestion']:.0f} s"
    yield row("first ingestion of the handbook, PII included", ours, theirs, "1.5 times", ratio >= 1.5)
    yield row(
        "ingesting it again unchanged", f"{again / first:.1%} of that", "", "under 2%", again < first / 50
    )


def serving_rows(workspace: Workspace, peer: dict[str, float], questions: list[str]) -> Iterator[Row]:
    call = serving.entailment_call(workspace.models)
    with FakeLlm() as llm, gateway_process(workspace.home, **llm.environment()) as server:
        client = Client(server.url, local_sign_in(workspace))
        seconds = serving.search(client, questions)
        ratio = peer["search"] / seconds
        ours, theirs = (
            f"{seconds * 1000:.0f} ms, {ratio:.1f} times as fast",
            f"{peer['search'] * 1000:.0f} ms",
        )
        yield row("`POST /v1/search`, top 5, median", ours, theirs, "5 times", ratio >= 5)

        tail = serving.stream_tail(client, llm, questions[:20])
        ours = f"{tail * 1000:.0f} ms, {tail / call:.1f} entailment calls"
        yield row("from the LLM's last token to ours, median", ours, "", "2 calls", tail <= 2 * call)

        errors, health, seconds = serving.concurrent_chats(client, llm, questions)
        checks = f"{statistics.median(health) * 1000:.0f} ms, at worst {max(health) * 1000:.0f} ms"
        ours, met = f"{errors} errors in {seconds:.0f} s; health checks {checks}", max(health) < 1
        yield row("200 chats at once on a 2 s LLM", ours, "", "no errors, prompt checks", met and not errors)

        peak = serving.memory(server.pid, "VmHWM")
        yield row(
            "peak serving memory",
            f"{peak / 1e9:.2f} GB",
            f"{peer['memory'] / 1e9:.2f} GB",
            "1.2 GB",
            peak < 1.2e9,
        )


def policy_row() -> Row:
    lines = [f"p, role:r{n % 10}, read, collection=c{n}, confidential, allow" for n in range(1000)]
    policy = Policy("\n".join(lines), Levels())
    names = frozenset(f"role:r{n}" for n in range(10))
    labels = frozenset(Label.of(f"c{n}", "internal") for n in range(1000))
    first, again = (
        serving.median_seconds(lambda act: policy.allowed_labels(names, act, labels), ["read"])
        for _ in range(2)
    )
    ours = f"{first * 1000:.0f} ms, then {again * 1000:.2f} ms"
    return row("a new role set's filter, 1,000 rules and labels", ours, "", "1 s, then cached", first < 1)


def help_row() -> Row:
    command = [sys.executable, "-X", "importtime", "-m", "ragward", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = sorted(HEAVY_LIBRARIES.intersection(imports.split()))
    ours = f"loads {', '.join(loaded) or 'none'}"
    return row("`ragward --help`", ours, "", "no model or server library", not loaded)


def scale_rows() -> Iterator[Row]:
    corpus = Corpus(100_000)
    for backend in ("embedded", "weaviate"):
        results = indexes.report(backend, corpus, [10_000, 100_000])
        times = [result["vector ms"] + result["keyword ms"] for result in results]
        small, large = times[: len(times) // 2], times[len(times) // 2 :]
        ratios = sorted(after / before for before, after in zip(small, large, strict=True))
        ours = f"{ratios[0]:.1f} to {ratios[-1]:.1f} times, by reader"
        yield row(
            f"index search at 100,000 nodes against 10,000, {backend}", ours, "", "2 times", ratios[-1] <= 2
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", required=True, help="the Python of the peer's environment")
    parser.add_argument("--skip-scale", action="store_true", help="leave out the 100,000-node rows")
    options, questions = parser.parse_args(), staff_questions()
    peer = run_peer(options.peer_python, questions)
    with (
        tempfile.TemporaryDirectory() as home,
        Workspace.create(Path(home), "operator:benchmark") as workspace,
    ):
        rows = [*ingestion_rows(workspace, peer), *serving_rows(workspace, peer, questions)]
    rows += [policy_row(), help_row(), *(() if options.skip_scale else scale_rows())]
    print_table(f"Speed on {os.cpu_count()} cores", ["measure", "Ragward", "peer", "target", "met"], rows)


if __name__ == "__main__":
    main()
