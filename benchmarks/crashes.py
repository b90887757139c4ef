"""Kill a process at random moments in its saves: python benchmarks/crashes.py [KILLS]

After each kill, the session file and the autosaved copy must both open as the old session or the
new one. A damaged file ends the run with its error.
"""

import multiprocessing
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from kills import kill_while_saving


def main(kills: int = 200) -> int:
    quickest = "spawn" if sys.platform == "win32" else "forkserver"
    multiprocessing.set_forkserver_preload(["freerun.session.snapshots"])
    with tempfile.TemporaryDirectory() as folder:
        found = kill_while_saving(Path(folder), kills, 300_000, quickest)
        drafts = len(list(Path(folder).glob(".work.h5.*.tmp")))
    for kind in ("save", "autosave"):
        counts = ", ".join(f"{found[kind, left]} {left}" for left in ("old", "new", "neither"))
        print(f"{kind:<9}{counts} (target: 0 neither)")
    print(f"{drafts} of {kills} kills fell inside the writing of the session file")
    return int(any(left == "neither" for _, left in found))


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
