"""Helpers for the data sets of a session."""

from freerun.data.recording import Recording, Table
from freerun.session.document import Session
from freerun.session.setup import Setup


def first_table(session: Session, setup: Setup) -> Table:
    source = setup.sources[0]
    return session.recordings[source.recording].tables[source.table]


def recordings_of(session: Session, setup: Setup) -> list[Recording]:
    return [session.recordings[key] for key in setup.recordings]


def unused_name(session: Session, name: str) -> str:
    taken = {setup.name for setup in session.datasets.values()}
    numbered = (f"{name} ({n})" for n in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)
