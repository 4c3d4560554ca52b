"""Peak memory of `ragward ingest`: `python -m benchmarks.ingestion_memory [FILES...]`."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.support import print_table

FLAGS = ["--collection", "docs", "--sensitivity", "internal", "--reader", "everyone"]


def run(home: Path, *arguments: object) -> float:
    """The peak resident MB of the largest process."""
    command = [sys.executable, "-m", "ragward", *map(str, arguments)]
    process = subprocess.Popen(command, env=os.environ | {"RAGWARD_HOME": str(home)}, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"ragward {arguments[0]} failed.")
    return usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(count: int) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        home, folder = Path(scratch, "workspace"), Path(scratch, "files")
        for number in range(count):
            path = folder / str(number // 100) / f"{number}.txt"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"room {number} is free")
        run(home, "init", home)
        return [f"{count:,}", round(run(home, "ingest", folder, *FLAGS))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=int, default=[1000, 10_000])
    print_table("Ingestion", ["one-line files", "peak MB"], map(measure, parser.parse_args().files))


if __name__ == "__main__":
    main()
