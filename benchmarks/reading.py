"""Import a large CSV file, against a bare pandas.read_csv.

Usage: python benchmarks/reading.py [MEGABYTES]
"""

import sys
import tempfile
import threading
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from freerun.readers import preview, read

REPEATS = 5
BLOCK_ROWS = 50_000


def write_log(path: Path, megabytes: float) -> None:
    noise = np.random.default_rng(0).normal(size=(BLOCK_ROWS, 4))
    tails = [",".join(f"{value:.6f}" for value in row) for row in noise]
    with path.open("w", encoding="utf-8") as stream:
        stream.write("time (s),u1,u2,y1,y2\n")
        first = 0
        while stream.tell() < megabytes * 1e6:
            stream.writelines(f"{n / 1000:.3f},{tail}\n" for n, tail in enumerate(tails, first))
            first += BLOCK_ROWS


def timed(job: Callable[[], object]) -> tuple[float, float]:
    """Seconds on the clock, and of CPU time on all threads."""
    wall, cpu = time.perf_counter(), time.process_time()
    job()
    return time.perf_counter() - wall, time.process_time() - cpu


def peak_bytes(job: Callable[[], object]) -> int:
    """What Python and NumPy allocate. The parser's own buffers, a few MB a thread, are not seen."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def longest_stall(job: Callable[[], object]) -> float:
    """The longest that a window's thread would have waited while the job ran."""
    worker = threading.Thread(target=job)
    longest = 0.0
    worker.start()
    while worker.is_alive():
        longest = max(longest, timed(lambda: time.sleep(0.001))[0])
    return longest


def main(megabytes: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "log.csv"
        write_log(path, megabytes)
        numbers = read(path).tables[0].values.nbytes
        # In turns, so that both meet the same load; the best of each.
        turns = [
            (timed(lambda: pd.read_csv(path)), timed(lambda: read(path))) for _ in range(REPEATS)
        ]
        bare, ours = np.min(turns, axis=0)
        print(f"{path.stat().st_size / 1e6:.0f} MB of text, {numbers / 1e6:.0f} MB of numbers")
        for label, mine, theirs in zip(("time", "CPU time"), ours, bare, strict=True):
            print(f"{label:14}{mine:.2f} s, pandas {theirs:.2f} s: {mine / theirs:.2f} times")
        print(f"{'peak memory':14}{peak_bytes(lambda: read(path)) / numbers:.2f} times the numbers")
        print(f"{'longest stall':14}{1000 * longest_stall(lambda: read(path)):.0f} ms")
        print(f"{'preview':14}{timed(lambda: preview(path))[0]:.2f} s")


if __name__ == "__main__":
    main(float(sys.argv[1]) if len(sys.argv) > 1 else 200)
