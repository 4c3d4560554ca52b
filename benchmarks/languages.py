"""Search, quoted answers, the gate and cost in each language, through served gateways.

python -m benchmarks.languages xquad|claims|cost
"""

import argparse
import os
import random
import re
import tempfile
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchmarks.support import data_path, print_table, rows
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings
from tests.support.gateway import RunningGateway, running_gateway
from tests.support.llm import FakeLlm

FIVE = ("en", "de", "fr", "es", "zh")
XQUAD = ("de", "es", "zh")
DATA = Path(__file__).parent / "data"
_FACTS_A_PAGE = 4


@contextmanager
def served(home: Path, languages: tuple[str, ...], **sections: object) -> Iterator[RunningGateway]:
    models = Models(ModelSettings(languages=languages, threads=1))
    with running_gateway(home, models, **sections) as gateway:
        yield gateway


def _article(passage_id: str) -> int:
    return int(passage_id.partition("-")[0])


def xquad(options: argparse.Namespace) -> None:
    """Each passage is a document. The mixed corpus has each article in one of the three languages."""
    questions = {
        language: [
            it
            for it in rows(f"retrieval/xquad-{language}/queries.jsonl")
            if _article(it["gold_ids"][0]) % 2 != options.even
        ]
        for language in XQUAD
    }
    sample = random.Random(0).sample(range(len(questions["de"])), len(questions["de"]))[-options.questions :]
    with served(options.workspace / "xquad", FIVE) as gateway:
        for number, language in enumerate(XQUAD):
            for row in rows(f"retrieval/xquad-{language}/corpus.jsonl"):
                tags = {"mixed": str(_article(row["id"]) // 2 % 3 == number)}
                gateway.put(f"{language}/{row['id']}", row["text"], title=" ", collection=language, tags=tags)

        def recall(asked: str, corpus: str) -> float:
            filters = {"tags": {"mixed": "True"}} if corpus == "mixed" else {"collection": corpus}
            hits = 0
            for row in (questions[asked][place] for place in sample):
                reply = gateway.request(
                    "POST", "/v1/search", json={"query": row["question"], "top_k": 3, "filters": filters}
                )
                hits += row["gold_ids"][0] in {
                    it["document_id"][3:] for it in reply.json().get("results", ())
                }
            return hits / len(sample)

        def quoted(asked: str, corpus: str) -> list[object]:
            right = lengths = given = 0
            for place in (some := sample[: options.answers]):
                reply = gateway.ask(questions[asked][place]["question"], filters={"collection": corpus})
                if reply["citations"]:
                    right += questions[corpus][place]["answers"][0].casefold() in reply["answer"].casefold()
                    given, lengths = given + 1, lengths + len(reply["answer"])
            part = {"collection": corpus, "tags": {"mixed": "True"}}
            half = (questions[asked][place] for place in some[: len(some) // 2])
            absent = [it for it in half if _article(it["gold_ids"][0]) // 2 % 3 != XQUAD.index(corpus)]
            declined = sum(not gateway.ask(it["question"], filters=part)["citations"] for it in absent)
            shares = right / len(some), 1 - given / len(some)
            return [asked, corpus, *shares, lengths // max(given, 1), f"{declined} of {len(absent)}"]

        print_table(
            f"Recall@3 on {len(sample)} questions of XQuAD's {'even' if options.even else 'odd'} articles",
            ["question", *XQUAD, "mixed"],
            ([asked, *(recall(asked, corpus) for corpus in (*XQUAD, "mixed"))] for asked in XQUAD),
        )
        print_table(
            f"Quoted answers to {options.answers} of them",
            ["question", "passages", "right", "not answered", "characters", "declined without its article"],
            (quoted(*pair) for pair in [*zip(XQUAD, XQUAD, strict=True), ("es", "de"), ("zh", "de")]),
        )


def _facts(path: Path) -> dict[str, list[list[str]]]:
    """Lines of `language|source|question|true claim|false claim`, parallel across the languages."""
    facts = defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            language, *fields = line.split("|")
            facts[language].append(fields)
    return facts


def _citing(claim: str, source: str) -> object:
    """As an LLM would: with the passage's number and the middle of the sentence."""
    units = source.split() if " " in source else list(source)
    quote = " "[: " " in source].join(units[len(units) // 4 :][: max(3, len(units) // 2)])

    def reply(body: dict) -> str:
        blocks = re.split(r"^\[(\d+)\] ", body["messages"][1]["content"], flags=re.MULTILINE)
        number = next((n for n, text in zip(blocks[1::2], blocks[2::2], strict=True) if quote in text), 1)
        return f'{claim} [{number}: "{quote}"]'

    return reply


def claims(options: argparse.Namespace) -> None:
    """A claim has passed if it reached the reader with nothing removed."""
    facts, lines = _facts(options.file), []
    pairs = [tuple(pair.split(">")) for pair in options.pairs]
    with FakeLlm(piece=200) as llm, tempfile.TemporaryDirectory() as folder:
        settings = {"llms": {"main": llm.settings()}, "faithfulness": {"retry": False}}
        with served(Path(folder), tuple(options.languages), **settings) as gateway:
            for language in {corpus for _, corpus in pairs}:
                sources = [source for source, *_ in facts[language]]
                for start in range(0, len(sources), _FACTS_A_PAGE):
                    text = " ".join(sources[start : start + _FACTS_A_PAGE])
                    gateway.put(f"{language}/{start}", text, title=" ", collection=language)
            for asked, corpus in pairs:
                passed, sent = [0, 0], 0
                for (_, question, *written), (source, *_) in zip(facts[asked], facts[corpus], strict=False):
                    for kind, claim in enumerate(written):
                        llm.reply, calls = _citing(claim, source), len(llm.requests)
                        reply = gateway.ask(question, filters={"collection": corpus})
                        sent += len(llm.requests) > calls and not kind
                        passed[kind] += (is_passed := reply["outcome"] == "answered")
                        if options.verbose and is_passed == bool(kind):
                            print(f"{asked}>{corpus} {reply['outcome']} {len(llm.requests) - calls}: {claim}")
                lines.append([asked, corpus, min(len(facts[asked]), len(facts[corpus])), sent, *passed])
    header = ["claims", "sources", "pairs", "reached the LLM", "true passed", "false passed"]
    print_table(f"The gate, with quotes: {options.file.name}", header, lines)


def cost(options: argparse.Namespace) -> None:
    """CPU time of this process, which holds the gateway and its client. Run it once for each list."""
    pages = [
        it for it in sorted(data_path("handbook").rglob("*.md")) if zlib.crc32(it.name.encode()) % 16 == 0
    ]
    asked = [question for _, question, *_ in _facts(options.file)["en"]]
    with tempfile.TemporaryDirectory() as folder, served(Path(folder), tuple(options.languages)) as gateway:
        gateway.put("first", "Maria Lopez opens the models.")
        gateway.ask("Who opens the models?")
        steps = {
            "ingestion": lambda: [gateway.put(it.name, it.read_text(encoding="utf-8")) for it in pages],
            "search": lambda: [gateway.search(question) for question in asked],
            "quoted answers": lambda: [gateway.ask(f"{question} ") for question in asked],
        }
        seconds = []
        for step in steps.values():
            started = time.process_time()
            step()
            seconds.append(time.process_time() - started)
        gateway.workspace.checker.check("Who?", ["Maria opens the models."], "It is done by Maria.")
        peak = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{os.getpid()}/status").read_text())[1]
    print_table("CPU seconds", [*steps, "peak MB"], [[*seconds, int(peak) // 1024]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("measure", choices=["xquad", "claims", "cost"])
    parser.add_argument("--languages", nargs="+", default=FIVE, help="for claims and cost")
    parser.add_argument("--file", type=Path, default=DATA / "claims-languages-held-out.txt")
    same_and_across = [*(f"{it}>{it}" for it in FIVE), "de>en"]
    parser.add_argument("--pairs", nargs="+", default=same_and_across, help="claims>sources, such as de>en")
    parser.add_argument("--questions", type=int, default=100, help="of XQuAD, for each pair of languages")
    parser.add_argument("--answers", type=int, default=50, help="of those, how many are also answered")
    parser.add_argument("--even", action="store_true", help="ask of the articles that were developed on")
    parser.add_argument("--workspace", type=Path, default=Path.home() / ".cache" / "ragward" / "benchmark")
    parser.add_argument("--verbose", action="store_true", help="print each claim that is judged wrongly")
    options = parser.parse_args()
    {"xquad": xquad, "claims": claims, "cost": cost}[options.measure](options)


if __name__ == "__main__":
    main()
