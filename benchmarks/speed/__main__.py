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
from benchmarks.corpora import Question
from benchmarks.questions import HELD_OUT, listed
from benchmarks.speed import serving
from benchmarks.speed.handbook import OPEN_TO_ALL, copy_pages, staff_questions
from benchmarks.support import cpu_seconds, print_table
from benchmarks.synthetic import Corpus
from ragward.gateway.loading import start_run
from ragward.gateway.maintenance import warm_up
from ragward.gateway.workspace import Workspace
from ragward.policies.labels import Label, Levels
from ragward.policies.policy import Policy
from ragward.stores.entries import indexable_nodes
from tests.support.gateway import Client, gateway_process, local_sign_in
from tests.support.llm import FakeLlm

HEAVY_LIBRARIES = {"fastapi", "lancedb", "numpy", "onnxruntime", "presidio_analyzer", "sqlalchemy", "uvicorn"}
Row = tuple[str, str, str, str, str]  # measure, ours, the peer's, target, met


def row(measure: str, ours: str, peer: str, target: str, met: bool) -> Row:
    print(f"{measure}: {ours}", file=sys.stderr, flush=True)
    return measure, ours, peer, target, "yes" if met else "**no**"


def run_peer(python: str, pages: Path, questions: list[str], step: int) -> dict[str, float]:
    command = [python, str(Path(__file__).with_name("peer.py")), str(pages), str(step)]
    environment = os.environ | {"TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS": "", "HF_HUB_DISABLE_TELEMETRY": "1"}
    printed = subprocess.check_output(command, input=json.dumps(questions), text=True, env=environment)
    return json.loads(printed.splitlines()[-1])


def ingestion_rows(workspace: Workspace, pages: Path, peer: dict[str, float], step: int) -> Iterator[Row]:
    def ingest(folder: str) -> None:
        run = start_run(workspace, "operator:benchmark", "benchmark")
        run.sync([folder], OPEN_TO_ALL)
        run.destination.finish()
        assert not run.report.counts["failed"]

    warm_up(workspace)  # the peer's models are loaded before its clock starts too
    workspace.indexer.index(workspace.indexer.live())
    first, again = (serving.median_seconds(ingest, [str(pages)]) for _ in range(2))
    ratio = peer["ingestion"] / first
    ours = f"{first:.0f} s, {ratio:.1f} times as fast"
    theirs = f"{peer['ingestion']:.0f} s" + f", from scanning 1 node in {step}" * (step > 1)
    yield row("first ingestion of the handbook, PII included", ours, theirs, "4 times", ratio >= 4)
    yield row(
        "ingesting it again unchanged", f"{again / first:.1%} of that", "", "under 2%", again < first / 50
    )
    alone = embedding_alone(workspace)
    ours = f"{first / alone:.2f} times its {alone:.0f} s"
    yield row("that first ingestion against embedding alone", ours, "", "1.3 times", first <= 1.3 * alone)


def embedding_alone(workspace: Workspace) -> float:
    keys, chunking = [it.key for it in workspace.documents.all()], workspace.indexer.live().recipe.chunking
    with workspace.database.read() as connection:
        texts = {node.chunk.anonymous_text for node in indexable_nodes(connection, chunking, keys)}
    return serving.median_seconds(workspace.models.embedder.embed_documents, [list(texts)])


def serving_rows(
    workspace: Workspace, peer: dict[str, float], questions: list[str], chats: int, *, is_brief: bool
) -> Iterator[Row]:
    with FakeLlm() as llm, gateway_process(workspace.home, **llm.environment()) as server:
        client, started = Client(server.url, local_sign_in(workspace)), cpu_seconds(server.pid)
        seconds = serving.search(client, questions)
        used, ratio = (cpu_seconds(server.pid) - started) / (len(questions) + 1), peer["search"] / seconds
        ours = f"{seconds * 1000:.0f} ms, {ratio:.1f} times as fast; {used * 1000:.0f} ms of CPU"
        theirs = f"{peer['search'] * 1000:.0f} ms; {peer['search CPU'] * 1000:.0f} ms of CPU"
        yield row("`POST /v1/search`, top 5, median", ours, theirs, "16 times", ratio >= 16)

        if not is_brief:
            call = serving.entailment_call(workspace.models)
            tail = serving.stream_tail(client, llm, questions[:20])
            ours = f"{tail * 1000:.0f} ms, {tail / call:.1f} entailment calls"
            yield row("from the LLM's last token to ours, median", ours, "", "2 calls", tail <= 2 * call)

        errors, health, seconds = serving.concurrent_chats(client, llm, questions, chats)
        checks = f"{statistics.median(health) * 1000:.0f} ms, at worst {max(health) * 1000:.0f} ms"
        ours, met = f"{errors} errors in {seconds:.0f} s; health checks {checks}", max(health) < 1
        measure = f"{chats} chats at once on a 2 s LLM"
        yield row(measure, ours, "", "no errors, prompt checks", met and not errors)

        peak = serving.memory(server.pid, "VmHWM")
        ours = f"{peak / 1e9:.2f} GB, {peak / peer['memory']:.2f} of the peer's"
        yield row("peak serving memory", ours, f"{peer['memory'] / 1e9:.2f} GB", "0.85 GB", peak <= 0.85e9)

        client.put("new", "A write to the embedded index loads LanceDB.")
        serving.search(client, questions)
        peak = serving.memory(server.pid, "VmHWM")
        yield row(
            "the same after a write and more searches", f"{peak / 1e9:.2f} GB", "", "0.85 GB", peak <= 0.85e9
        )


def quoting_rows(workspace: Workspace, peer: dict[str, float], questions: list[Question]) -> Iterator[Row]:
    with gateway_process(workspace.home) as server:
        used = serving.quoted_answer(Client(server.url, local_sign_in(workspace)), server.pid, questions)
    ours = f"{used:.2f} CPU-seconds, {used / peer['search CPU']:.1f} of the peer's searches"
    yield row("a quoted answer, mean", ours, "", "0.2 CPU-seconds", used <= 0.2)

    used = statistics.median(serving.cold_ask(workspace.home, it.text) for it in questions[:30:10])
    theirs = peer["start-up"] + peer["search CPU"]
    ours = f"{used:.1f} CPU-seconds, {used / theirs:.2f} of the peer's"
    yield row(
        "`ragward ask` from a cold start", ours, f"{theirs:.1f} to a search", "3 CPU-seconds", used <= 3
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
    parser.add_argument(
        "--brief",
        action="store_true",
        help="only ingestion, search, memory, quoted answers and start-up; the peer scans one node in four",
    )
    parser.add_argument(
        "--sample", type=int, default=1, metavar="N", help="a trial, on one in N of the pages and requests"
    )
    options = parser.parse_args()
    sample, step = options.sample, 4 if options.brief else 1
    questions, asked = staff_questions()[::sample], listed(HELD_OUT)[:: 4 * sample]
    chats = max(serving.CHATS // sample, 1)
    with tempfile.TemporaryDirectory() as folder:
        pages = copy_pages(Path(folder) / "handbook", sample)
        peer = run_peer(options.peer_python, pages, questions, step)
        with Workspace.create(Path(folder) / "workspace", "operator:benchmark") as workspace:
            rows = [
                *ingestion_rows(workspace, pages, peer, step),
                *quoting_rows(workspace, peer, asked),
                *serving_rows(workspace, peer, questions, chats, is_brief=options.brief),
            ]
    if not options.brief:
        rows += [policy_row(), help_row(), *(() if options.skip_scale else scale_rows())]
    print_table(f"Speed on {os.cpu_count()} cores", ["measure", "Ragward", "peer", "target", "met"], rows)


if __name__ == "__main__":
    main()
