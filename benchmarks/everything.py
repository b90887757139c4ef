"""Every method, reader, view, export, save and open, at a usual size and at ten times it.

python benchmarks/everything.py [methods] [readers] [files] [views] [--rows N] [--seed N]

Each is timed through Python, the command line and the window, after one untimed call on a small
input. The window needs a display, or QT_QPA_PLATFORM=offscreen. Times are wall-clock seconds.
"""

import argparse
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSettings

import freerun as fr
from freerun.export.formats import FORMATS
from freerun.registry import METHODS
from freerun_workbench.launcher import SWITCH_SECONDS
from freerun_workbench.startup import application
from freerun_workbench.window import Window
from sample_files import WRITERS
from systems import excitation, random_plant, respond
from window import seconds, settle

CHANNELS = ["--input", "u", "--output", "y"]


def recording(seed, rows):
    """A random third-order plant with a mild saturation, under coloured noise at 20 dB."""
    random = np.random.default_rng(seed)
    plant, u = random_plant(random, 3), excitation(random, rows, low_pass=True)
    y = respond(random, np.tanh(0.5 * u), *plant, 20, d=[1, -0.7])[0]
    return fr.Dataset(u=u, y=y, sample_time=0.001)


def command(*words):
    run = [sys.executable, "-m", "freerun", *map(str, words)]
    return seconds(lambda: subprocess.run(run, check=True, capture_output=True))


class Timer:
    """Each timing gives the seconds through Python, the command line and the window, or None."""

    def __init__(self, folder, seed):
        self.folder, self.seed = folder, seed
        self.window = Window(QSettings(str(folder / "settings.ini"), QSettings.Format.IniFormat))
        self.bench = self.window.bench
        self.window.show()

    def load(self, session, view="Free run"):
        self.bench.document.reset(session, None)
        self.window.tabs.show_view(view)
        settle(self.window)

    def in_window(self, start):
        """Until the result is drawn."""
        return seconds(lambda: (start(), settle(self.window)))

    def written(self, suffix, rows):
        if not (path := self.folder / f"rig{rows}.{suffix}").exists():
            WRITERS[suffix](path, recording(self.seed, rows))
        return path

    def session(self, rows):
        session = fr.Session().with_data(recording(self.seed, rows))
        return session.with_fit(fr.ARX()).with_fit(fr.StateSpace(order=3))

    def method(self, name, rows):
        """The whole work flow: preparing, fitting two thirds, and scoring the rest."""
        method, session = METHODS[name](), fr.Session().with_data(recording(self.seed, rows))
        self.load(session)
        return (
            seconds(lambda: session.with_fit(method)),
            command("fit", self.written("csv", rows), *CHANNELS, "--method", name),
            self.in_window(lambda: self.bench.fitter.fit(method)),
        )

    def reader(self, suffix, rows):
        path = self.written(suffix, rows)
        self.load(fr.Session())
        opening = self.in_window(lambda: self.bench.files.open(path))
        return seconds(lambda: fr.read(path)), command("inspect", path), opening

    def file(self, name, rows):
        session, path = self.session(rows), self.folder / f"work{rows}.h5"
        saving = seconds(lambda: session.save(path))
        self.load(session)
        if name == "save":
            copy = self.folder / f"copy{rows}.h5"
            return saving, None, self.in_window(lambda: self.bench.files.save(copy, {}))
        if name == "open":
            opening = self.in_window(lambda: self.bench.files.open(path))
            return seconds(lambda: fr.Session.open(path)), command("show", path), opening
        target = self.folder / f"{name}{rows}{FORMATS[name].suffix}"
        export = partial(fr.export_to, session, target, name, overwrite=True)
        job = ("files", "Exporting", lambda progress: export(progress=progress), id, sys.exit)
        return (
            seconds(export),
            command("export", path, target, "--format", name, "--overwrite"),
            self.in_window(lambda: self.bench.runner.submit(*job)),
        )

    def view(self, title, rows):
        self.load(self.session(rows), "Studies")
        return None, None, self.in_window(lambda: self.window.tabs.show_view(title))


def main(folder):
    parser = argparse.ArgumentParser()
    parser.add_argument("groups", nargs="*")
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    sys.setswitchinterval(SWITCH_SECONDS)
    timer = Timer(folder, options.seed)
    groups = {
        "methods": (timer.method, METHODS),
        "readers": (timer.reader, WRITERS),
        "files": (timer.file, ["save", "open", *FORMATS]),
        "views": (timer.view, [title for title in timer.window.tabs.views if title != "Studies"]),
    }
    print(f"Each cell is {options.rows:,} / {10 * options.rows:,} rows.\n")
    print("| | Python | Command line | Window |\n|---|---|---|---|")
    for group, (timing, names) in groups.items():
        for name in names:
            if not options.groups or {group, name} & set(options.groups):
                timing(name, 600)
                pairs = zip(*(timing(name, options.rows * k) for k in (1, 10)), strict=True)
                cells = ("" if a is None else f"{a:.2f} / {b:.2f}" for a, b in pairs)
                print(f"| {name} | {' | '.join(cells)} |", flush=True)
    timer.window.close_without_asking()


if __name__ == "__main__":
    app = application()
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
