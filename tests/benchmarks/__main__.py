"""Runs all benchmarks or those named, each in a process of its own: python -m tests.benchmarks [NAME...]"""

import subprocess
import sys
import time
from pathlib import Path

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def main():
    wanted, failed = sys.argv[1:] or NAMES, []
    if unknown := [name for name in wanted if name not in NAMES]:
        sys.exit(f"There is no benchmark {', '.join(unknown)}. There are: {', '.join(NAMES)}.")
    for name in wanted:
        print(f"== {name}", flush=True)
        began = time.perf_counter()
        if subprocess.run([sys.executable, "-m", f"tests.benchmarks.bench_{name}"], check=False).returncode:
            failed.append(name)
        print(f"({time.perf_counter() - began:.0f} s)\n", flush=True)
    if failed:
        sys.exit(f"These did not finish: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
