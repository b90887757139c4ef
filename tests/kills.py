"""Kills a process of its own at random moments while it saves and autosaves."""

import multiprocessing
import time
from collections import Counter
from itertools import cycle

import numpy as np

import freerun as fr
from freerun.core import Progress
from freerun.session.snapshots import Origin, Snapshots


def save_for_ever(sessions, folder, pipe):
    """Both kinds of save run in turn. It tells how long a round takes, once it knows."""
    snapshots, began = Snapshots(folder / "recovery"), time.perf_counter()
    for count, session in enumerate(cycle(sessions)):
        if count == len(sessions):
            pipe.send(time.perf_counter() - began)
        session.save(folder / "work.h5")
        snapshots.write(session, Origin(), Progress())


def kill_while_saving(folder, times, samples, start_method="spawn"):
    """Counts which session each kill left: "old", "new" or "neither"."""
    random, context = np.random.default_rng(0), multiprocessing.get_context(start_method)
    old = fr.Session().with_data(fr.example("heater")).with_fit(fr.ARX())
    more = fr.Dataset(u=random.normal(size=samples), y=random.normal(size=samples))
    new = old.with_fit(fr.ARX(nk=3)).without_result(1).with_data(more)
    found = Counter()
    for _ in range(times):
        mine, theirs = context.Pipe()
        saver = context.Process(target=save_for_ever, args=((old, new), folder, theirs))
        saver.start()
        theirs.close()
        try:
            time.sleep(random.uniform(0, mine.recv()))
        finally:
            saver.kill()
            saver.join()
        saved = fr.Session.open(folder / "work.h5")
        recovered, _ = Snapshots(folder / "recovery").read(Progress())
        for kind, left in (("save", saved), ("autosave", recovered)):
            found[kind, "old" if left == old else "new" if left == new else "neither"] += 1
    return found
