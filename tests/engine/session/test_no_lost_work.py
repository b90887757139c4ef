import errno
import multiprocessing
import os
import stat
import sys
import threading
import time

import pytest

import freerun as fr
from freerun.cli.keeping import Keeper
from freerun.core import Cancelled, Progress
from freerun.session.drafts import ChangedElsewhere, revision_of
from freerun.session.snapshots import Origin, Snapshots
from freerun.studies.runner import workers
from kills import kill_while_saving

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="uses modes and limits of POSIX")


@pytest.fixture(scope="module")
def old():
    return fr.Session().with_data(fr.example("heater")).with_fit(fr.ARX())


@pytest.fixture(scope="module")
def new(old):
    return old.with_fit(fr.ARX(nk=3))


@pytest.fixture
def path(old, tmp_path):
    old.save(tmp_path / "work.h5")
    return tmp_path / "work.h5"


def test_a_kill_leaves_the_old_or_the_new_session(tmp_path):
    found = kill_while_saving(tmp_path, times=2, samples=10_000)
    assert found.total() == 4
    assert {left for _, left in found} <= {"old", "new"}


@posix_only
@pytest.mark.parametrize("share", [0, 0.1, 0.5, 0.99])
@pytest.mark.parametrize("clears", [False, True], ids=["stays full", "clears at once"])
def test_a_full_disk_is_a_message_and_the_old_file_stays(old, path, share, clears, monkeypatch):
    import resource

    from freerun.session.drafts import Draft

    usual, write = resource.getrlimit(resource.RLIMIT_FSIZE), Draft.write

    def write_then_clear(draft, content):
        size = write(draft, content)
        if draft.failure and clears:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        return size

    monkeypatch.setattr(Draft, "write", write_then_clear)
    revision = revision_of(path)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * path.stat().st_size), usual[1]))
    try:
        with pytest.raises(fr.FreerunError, match=os.strerror(errno.EFBIG)):
            old.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (list(path.parent.iterdir()), revision_of(path)) == ([path], revision)


@posix_only
@pytest.mark.parametrize("locked", ["file", "folder"])
def test_what_is_read_only_is_left_alone(old, new, path, locked):
    if os.geteuid() == 0:
        pytest.skip("nothing is read-only to root")
    (path if locked == "file" else path.parent).chmod(0o555)
    with pytest.raises(fr.FreerunError, match=r"Permission denied.*somewhere else"):
        new.save(path)
    assert fr.Session.open(path) == old


@posix_only
def test_a_private_session_is_private_while_it_is_written(new, path, monkeypatch):
    path.chmod(0o600)
    modes = []
    monkeypatch.setattr(os, "fsync", lambda descriptor: modes.append(os.fstat(descriptor).st_mode))
    new.save(path)
    assert stat.S_IMODE(modes[0]) == stat.S_IMODE(path.stat().st_mode) == 0o600


def test_a_save_clears_away_only_old_drafts_of_its_own_file(new, path):
    names = (".work.h5.0123abcd.tmp", ".work.h5.notes.tmp", ".other.h5.0123abcd.tmp")
    for name in names:
        path.with_name(name).touch()
        os.utime(path.with_name(name), (0, 0))
    path.with_name(fresh := ".work.h5.89abcdef.tmp").touch()
    new.save(path)
    assert {each.name for each in path.parent.iterdir()} == {path.name, fresh, *names[1:]}


def test_a_change_in_the_middle_of_a_save_is_noticed(old, new, path, monkeypatch):
    revision, other = revision_of(path), old.without_result(1)

    def interfere(_descriptor):
        monkeypatch.undo()
        other.save(path)

    monkeypatch.setattr(os, "fsync", interfere)
    with pytest.raises(ChangedElsewhere):
        new.save(path, revision=revision)
    assert fr.Session.open(path) == other


def test_a_command_keeps_both_versions_of_a_file_that_changed_under_it(old, new, path):
    keeper, other = Keeper(path), old.without_result(1)
    other.save(path)
    with pytest.raises(fr.FreerunError, match=r"work-2\.h5"):
        keeper.save(new, Progress())
    assert (fr.Session.open(path), fr.Session.open(path.with_stem("work-2"))) == (other, new)


def test_a_cancel_ends_a_worker_in_the_middle_of_a_long_batch():
    def cancel_in_mid_batch():
        with workers(1) as pool:
            batch = pool.submit(time.sleep, 300)
            while not batch.running():
                time.sleep(0.01)
            raise Cancelled

    before = set(threading.enumerate())
    with pytest.raises(Cancelled):
        cancel_in_mid_batch()
    for thread in set(threading.enumerate()) - before:  # the pool's own, which end with it
        thread.join(60)
    assert not multiprocessing.active_children()


def test_snapshots_write_only_what_is_new_and_drop_what_is_gone(old, new, tmp_path):
    snapshots, origin = Snapshots(tmp_path / "kept"), Origin(tmp_path / "work.h5", "1-2")

    def write(session):
        snapshots.write(session, origin, Progress())
        assert Snapshots(snapshots.folder).read(Progress()) == (session, origin)
        return {p.name: revision_of(p) for p in snapshots.folder.iterdir() if p.name != "index.h5"}

    first, second = write(old), write(new.replace(view={"tab": "Poles"}))
    assert first.items() < second.items()
    (added,) = second.keys() - first.keys()
    part = fr.Session.open(snapshots.folder / added)
    assert (part.recordings, list(part.results)) == ({}, [2])
    assert snapshots.summary() == "work.h5, 2 models"
    assert write(old) == first
    assert write(fr.Session()) == {}
