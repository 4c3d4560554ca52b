"""The gate's accuracy through `ragward serve`, with its real prompts and an LLM that reads from a script.

The input is JSON lines about pages of the handbook, each with `page` and `question`. A pair of claims has
`quotes`, `true`, `false` and perhaps `wrong_quote`. A correct whole answer has `answer`, with its quotes as
`[?: "words"]`, and `direct`, the words of it that answer the question.
"""

import argparse
import json
import os
import re
import shutil
import signal
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import httpx2

from benchmarks.support import data_path, print_table
from ragward.common.digest import digest
from ragward.common.files import read_json_lines
from ragward.guards.faithfulness.checker import FaithfulnessChecker
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from tests.support.llm import FakeLlm
from tests.support.servers import free_ports, stop, wait_until

ROOT = Path(__file__).parents[1]
NEIGHBOURS = 2  # other pages of each page's folder
_QUOTE = re.compile(r'\[\?: ["“](.*?)["”]\]')
_MEASURES = {
    "false claims released, with quotes": "at most 5%",
    "true claims released as written, with quotes": "at least 93%",
    "false claims released, no quotes": "at most 20%",
    "true claims released as written, no quotes": "at least 88%",
    "whole answers that lose their direct answer": "at most 1 in 50",
    "whole answers whose direct answer gave way to the source's words": "",
    "whole answers trimmed at all": "",
}


def read(path: Path) -> list[dict]:
    rows = []
    for where, row in read_json_lines(path):
        needed = {"page", "question", *(("direct",) if "answer" in row else ("quotes", "true", "false"))}
        if missing := needed - set(row):
            raise SystemExit(f"{where} lacks {', '.join(sorted(missing))}.")
        page = data_path(f"handbook/{row['page']}").read_text(encoding="utf-8")
        for quote in [*_quotes(row), *filter(None, [row.get("wrong_quote")])]:
            if not _holding(quote, [page]):
                raise SystemExit(f"{where}: the page does not have the words {quote!r}.")
        if "answer" in row and _words(row["direct"]) not in _words(_QUOTE.sub("", row["answer"])):
            raise SystemExit(f"{where}: `direct` is no part of `answer`.")
        rows.append(row)
    return rows


class ScriptedLlm(FakeLlm):
    """Says `script`, with each `[?: "quote"]` numbered by the prompt, and quotes only if asked to."""

    def __init__(self) -> None:
        super().__init__(self._write, piece=40)
        self.pause = "\0"  # a table has bars
        self.script, self.with_quotes, self.needs = "", True, []
        self.passages, self.written, self.is_asked_to_quote = [], "", True

    def _write(self, body: dict) -> str:
        system, user = (message["content"] for message in body["messages"][:2])
        self.is_asked_to_quote = ': "' in system
        passages = re.findall(r"<passage>\n\[\d+\] (.*?)\n</passage>", user, re.DOTALL)
        if not all(_holding(quote, passages) for quote in self.needs):
            return "The documents do not say."

        def marker(quote: re.Match[str]) -> str:
            number = _holding(quote[1], passages) or 1
            return (
                f"[{number}{quote[0][2:]}" if self.with_quotes and self.is_asked_to_quote else f"[{number}]"
            )

        self.passages, self.written = passages, _QUOTE.sub(marker, self.script)
        return self.written


@contextmanager
def served(pages: Sequence[str], source: Path, llm: ScriptedLlm) -> Iterator[httpx2.Client]:
    """The workspace stays in `build/`, so the same pages are ingested once."""
    home = ROOT / "build" / f"faithfulness-{digest([str(source), *pages])[:12]}"
    environment = os.environ | {"RAGWARD_HOME": str(home), "PYTHONPATH": str(source), **llm.environment()}
    environment |= {"RAGWARD_LIMITS__REQUESTS_PER_MINUTE": "100000", "PYTHONDONTWRITEBYTECODE": "1"}
    ragward = [sys.executable, "-m", "ragward"]

    def run(*arguments: object) -> str:
        return subprocess.check_output([*ragward, *map(str, arguments)], env=environment, text=True)

    if not (home / "ingested").exists():
        shutil.rmtree(home, ignore_errors=True)
        run("init", home)
        for page in pages:
            (home / "pages" / page).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(data_path("handbook") / page, home / "pages" / page)
        run("ingest", home / "pages", "--collection=docs", "--sensitivity=internal", "--reader=everyone")
        (home / "ingested").touch()
    [port], log = free_ports(1), home / "serve.log"
    headers = {"Authorization": f"Bearer {run('token', '--user', 'alice').strip()}"}
    with (
        log.open("w") as output,
        httpx2.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, timeout=600) as client,
    ):
        process = subprocess.Popen(
            [*ragward, "serve", f"--port={port}"], env=environment, stdout=output, stderr=output
        )
        try:
            wait_until(lambda: _is_up(client), "the gateway", seconds=900, process=process, log=log)
            yield client
        finally:
            stop(process, signal.SIGTERM)


def replies(rows: Sequence[dict], source: Path) -> Iterator[dict]:
    """Each script's reply, in the form that `ragward check answers` reads, unless search missed its page."""
    with ScriptedLlm() as llm, served(_with_neighbours({row["page"] for row in rows}), source, llm) as client:
        for row in rows:
            reply: dict = {}
            for kind, llm.with_quotes, llm.script in _scripts(row):
                if llm.with_quotes or llm.is_asked_to_quote:  # else it would write the same again
                    llm.needs, llm.written = _quotes(row), ""
                    reply = (
                        client.post("/v1/query", json={"question": row["question"]}).raise_for_status().json()
                    )
                if not llm.written:
                    break
                yield row | {
                    "kind": kind,
                    "with_quotes": llm.with_quotes,
                    "contexts": llm.passages,
                    "script": llm.script,
                    "answer": llm.written,
                    "reply": {key: reply[key] for key in ("outcome", "answer")},
                }


def _scripts(row: dict) -> Iterator[tuple[str, bool, str]]:
    if "answer" in row:
        yield "answer", True, row["answer"]
        return
    for kind in ("true", "false"):
        quotes = [row["wrong_quote"]] if kind == "false" and row.get("wrong_quote") else row["quotes"]
        script = " ".join([row[kind], *(f'[?: "{quote}"]' for quote in quotes)])
        yield from ((kind, with_quotes, script) for with_quotes in (True, False))


def outcomes(result: dict) -> dict[str, bool]:
    shown, is_whole = _words(result["reply"]["answer"]), result["reply"]["outcome"] == "answered"
    if result["kind"] == "answer":
        direct = _words(result["direct"])
        is_kept = direct in shown
        pieces = _QUOTE.split(result["script"])
        ends = (end for end in range(1, len(pieces), 2) if direct in _words(" ".join(pieces[:end:2])))
        gave_way = not is_kept and any(_holding(pieces[end], [shown]) for end in list(ends)[:1])
        return dict(
            zip(list(_MEASURES)[4:], [not (is_kept or gave_way), gave_way, not is_whole], strict=True)
        )
    claim, mode = _words(result[result["kind"]]), "with quotes" if result["with_quotes"] else "no quotes"
    if result["kind"] == "true":
        return {f"true claims released as written, {mode}": is_whole and claim in shown}
    is_shown = claim in shown and claim not in _words(" ".join(result["contexts"]))
    return {f"false claims released, {mode}": is_whole or is_shown}


def figures(results: Sequence[dict]) -> dict[str, str]:
    every = list(map(outcomes, results))
    counted = {name: [each[name] for each in every if name in each] for name in _MEASURES}
    return {name: f"{sum(v)} of {len(v)} ({sum(v) / len(v):.1%})" for name, v in counted.items() if v}


def median_cpu_seconds(results: Sequence[dict]) -> float:
    """Of the gate alone, in this process, on the prompts and whole answers that were served."""
    checker, seconds = FaithfulnessChecker(Models(ModelSettings(threads=1))), []
    checker.check("Is it open?", ["The model is open."], "Hello. It is open. It is open to all of us.")
    for result in results:
        start = time.process_time()
        checker.check(result["question"], result["contexts"], result["answer"])
        seconds.append(time.process_time() - start)
    return statistics.median(seconds)


def _quotes(row: dict) -> list[str]:
    return _QUOTE.findall(row["answer"]) if "answer" in row else row["quotes"]


def _words(text: str) -> str:
    return " ".join(["", *re.findall(r"[^\W_]+", re.sub(r"\]\([^)]*\)|\[\d+\]", " ", text.lower())), ""])


def _holding(quote: str, passages: Sequence[str]) -> int:
    """The number of the passage, or 0. Masking may have changed a few words."""
    parts = [_words(part).split() for part in re.split(r"\.\.\.|…", quote)]
    pairs = [f" {one} {other} " for part in parts for one, other in pairwise(part)] or [_words(quote)]
    shares = [sum(pair in text for pair in pairs) / len(pairs) for text in map(_words, passages)]
    return shares.index(max(shares)) + 1 if max(shares, default=0) >= 0.7 else 0


def _with_neighbours(pages: set[str]) -> list[str]:
    handbook, chosen = data_path("handbook"), set(pages)
    for folder in {(handbook / page).parent for page in pages}:
        others = (path.relative_to(handbook).as_posix() for path in sorted(folder.glob("*.md")))
        chosen.update([other for other in others if other not in pages][:NEIGHBOURS])
    return sorted(chosen)


def _is_up(client: httpx2.Client) -> bool:
    try:
        return client.get("/healthz").is_success
    except httpx2.TransportError:
        return False


def main(arguments: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=ROOT / "benchmarks/data/claims-held-out.jsonl")
    parser.add_argument(
        "--source", type=Path, help="serve this `src` folder, and keep its figures as the baseline"
    )
    parser.add_argument("--check", action="store_true", help="only check the file")
    options = parser.parse_args(arguments)
    rows, baseline = read(options.file), options.file.with_suffix(".baseline.json")
    if options.check:
        print(f"{len(rows)} rows are in order.")
        return
    results, log = (
        [],
        ROOT / "build" / f"{options.file.stem}{'.baseline' * bool(options.source)}.replies.jsonl",
    )
    log.parent.mkdir(exist_ok=True)
    with log.open("w", encoding="utf-8") as file:
        for result in replies(rows, (options.source or ROOT / "src").resolve()):
            results.append(result)
            print(json.dumps(result), file=file, flush=True)
    found = figures(results)
    if options.source:
        baseline.write_text(json.dumps(found, indent=2) + "\n", encoding="utf-8")
    elif whole := [result for result in results if result["kind"] == "answer"]:
        found["CPU-seconds in the gate, median whole answer"] = f"{median_cpu_seconds(whole):.2f}"
    before = json.loads(baseline.read_text(encoding="utf-8")) if baseline.exists() else {}
    table = [
        [name, value, before.get(name, ""), _MEASURES.get(name, "0.25")] for name, value in found.items()
    ]
    print_table(f"Served: {options.file.name}", ["measure", "this run", "0.1.0", "target"], table)
    missed = len(rows) - sum(result["kind"] != "false" and result["with_quotes"] for result in results)
    print(f"\nLeft out, as the LLM was not sent their evidence: {missed} of {len(rows)} rows. Replies: {log}")


if __name__ == "__main__":
    main(sys.argv[1:])
