"""The PII detector's recall, precision and speed: `python -m benchmarks.pii`.

Counting is by word. Recall is over the words of names, street addresses and personal numbers; a flagged word
is correct if it lies in any labelled span. The rules were developed on one half of each set, and the other
half is held out.
"""

import hashlib
import re
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterable

from benchmarks.support import data_path, print_table, rows
from ragward.guards.pii.detector import PiiDetector
from ragward.guards.pii.settings import PiiSettings
from ragward.inference.models import Models
from ragward.inference.settings import ModelSettings

PRESIDIO_TYPES = {
    "PERSON",
    "STREET_ADDRESS",
    "EMAIL_ADDRESS",
    "PHONE_NUMBER",
    "CREDIT_CARD",
    "US_SSN",
    "IBAN_CODE",
    "IP_ADDRESS",
    "US_DRIVER_LICENSE",
}
PANORAMA_TYPES = {"PERSON", "CODE"}

Flag = Callable[[str], Iterable[tuple[int, int]]]


def template(row: dict) -> str:
    """The first words outside the labelled spans, which tell the sentence that the row was made from."""
    pieces, position = [], 0
    for span in sorted(row["spans"], key=lambda span: span["start"]):
        pieces.append(row["text"][position : span["start"]])
        position = max(position, span["end"])
    return " ".join(re.findall(r"[a-z]+", " ".join([*pieces, row["text"][position:]]).lower())[:6])


def halves(labelled: list[dict], key: Callable[[dict], str]) -> dict[str, list[dict]]:
    parts: dict[str, list[dict]] = {"development": [], "held out": []}
    for row in labelled:
        parts["held out" if hashlib.sha256(key(row).encode()).digest()[0] % 2 else "development"].append(row)
    return parts


def count_words(labelled: list[dict], types: set[str], flag: Flag) -> Counter:
    counts: Counter = Counter()
    for row in labelled:
        flagged = list(flag(row["text"]))
        for word in re.finditer(r"\w+", row["text"]):
            start, end = word.span()
            labels = {span["type"] for span in row["spans"] if span["start"] < end and start < span["end"]}
            is_flagged = any(left < end and start < right for left, right in flagged)
            counts["flagged"] += is_flagged
            counts["correct"] += is_flagged and bool(labels)
            for label in [*(labels & types), "all"] if labels & types else []:
                counts["wanted", label] += 1
                counts["found", label] += is_flagged
    return counts


def accuracy(detector: PiiDetector) -> None:
    def flag(text: str) -> list[tuple[int, int]]:
        return [(span.start, span.end) for span in detector.mark([text])[0].spans]

    sets = [
        ("Presidio", halves(rows("pii/presidio-synth.jsonl"), template), PRESIDIO_TYPES),
        ("PANORAMA", halves(rows("pii/panorama.jsonl"), lambda row: row["id"]), PANORAMA_TYPES),
    ]
    table = []
    for name, parts, types in sets:
        for part, labelled in parts.items():
            counts = count_words(labelled, types, flag)
            recall = {
                label: counts["found", label] / counts["wanted", label]
                for label in ["all", *sorted(types)]
                if counts["wanted", label]
            }
            overall, precision = recall.pop("all"), counts["correct"] / counts["flagged"]
            by_type = ", ".join(f"{label} {value:.2f}" for label, value in recall.items())
            table.append([f"{name}, {part}", len(labelled), overall, precision, by_type])
    table.append(["Presidio's defaults on its whole set, as recorded with the data", 754, 0.42, 0.97, ""])
    print_table("PII by word", ["set", "texts", "recall", "precision", "recall by type"], table)


def speed(detector: PiiDetector) -> None:
    pages = [path.read_text("utf-8") for path in sorted(data_path("handbook").rglob("*.md"))]
    started = time.process_time()
    marked = [text for page in pages for text in detector.mark(re.split(r"\n(?=#)", page))]
    seconds = time.process_time() - started
    found = Counter(span.type for text in marked for span in text.spans)
    costs = []
    for query in rows("retrieval/mtrag-un/queries.jsonl"):
        started = time.process_time()
        detector.mark([query["question"]])
        costs.append((time.process_time() - started) * 1000)
    table = [
        ["handbook, characters a CPU-second", round(sum(map(len, pages)) / seconds)],
        ["handbook, spans", ", ".join(f"{entity} {count}" for entity, count in found.most_common())],
        ["MTRAG-UN question, median CPU ms", statistics.median(costs)],
        ["MTRAG-UN question, 95th percentile CPU ms", statistics.quantiles(costs, n=20)[-1]],
    ]
    print_table("PII speed", ["measure", "result"], table)


def main() -> None:
    detector = PiiDetector(Models(ModelSettings(threads=1)), PiiSettings())
    accuracy(detector)
    speed(detector)


if __name__ == "__main__":
    main()
