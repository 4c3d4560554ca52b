"""Peak memory of `ragward ingest` for a small and a large folder, and the cost of ingesting one unchanged.

python -m benchmarks.ingestion_memory [FILES...] [--handbook]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.support import data_path, print_table

FLAGS = ["--collection", "docs", "--sensitivity", "internal", "--reader", "everyone"]


def run(home: Path, *arguments: object) -> tuple[float, float]:
    """CPU seconds with the parser processes, and the peak resident MB of the largest process."""
    command = [sys.executable, "-m", "ragward", *map(str, arguments)]
    process = subprocess.Popen(command, env=os.environ | {"RAGWARD_HOME": str(home)}, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"ragward {arguments[0]} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(name: str, folder: Path) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        run(home, "init", home)
        first, peak = run(home, "ingest", folder, *FLAGS)
        again, _ = run(home, "ingest", folder, *FLAGS)
    return [name, round(peak), f"{first:.0f}", f"{again:.1f}", f"{again / first:.1%}"]


def tiny_files(count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        for number in range(count):
            path = Path(scratch, str(number // 100), f"{number}.txt")
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"room {number} is free")
        return measure(f"{count:,} one-line files", Path(scratch))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=int, default=[1000, 10_000])
    parser.add_argument("--handbook", action="store_true", help="measure the public handbook instead")
    options = parser.parse_args()
    rows = (
        [measure("handbook", data_path("handbook"))] if options.handbook else map(tiny_files, options.files)
    )
    print_table("Ingestion", ["source", "peak MB", "first run, CPU s", "unchanged, CPU s", "ratio"], rows)


if __name__ == "__main__":
    main()
