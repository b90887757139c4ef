"""The packers, on a bundle of two small programs. packaging/check.py tries the real ones."""

import importlib
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

PACKAGING = Path(__file__).resolve().parents[2] / "packaging"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGING)
    return importlib.import_module


@pytest.fixture
def bundle(tmp_path):
    folder = tmp_path / "bundles" / "freerun"
    for name in ("licences", "freerun_resources/manual"):
        (folder / "_internal" / name).mkdir(parents=True)
    for name in ("freerun", "freerun-workbench"):
        shutil.copy(shutil.which("echo") or sys.executable, folder / name)
    folder.chmod(0o700)
    return folder


def output(*command, **options):
    return subprocess.check_output(command, text=True, **options)


@pytest.mark.skipif(not shutil.which("dpkg-shlibdeps"), reason="needs Debian's dpkg-dev")
def test_the_debian_package_has_both_commands_and_names_its_libraries(script, bundle, tmp_path):
    package, root = script("linux").deb(bundle, tmp_path), tmp_path / "root"
    assert output("dpkg-deb", "--field", package, "Depends").startswith("libc6 (>= ")
    output("dpkg-deb", "--extract", package, root)
    for command in ("freerun", "freerun-workbench"):
        assert output(root / "usr/bin" / command, "here") == "here\n"
    assert "Icon=freerun\n" in (root / "usr/share/applications/freerun.desktop").read_text()
    assert (root / "usr/share/icons/hicolor/scalable/apps/freerun.svg").is_file()
    assert (root / "usr/share/doc/freerun/licences").is_dir()
    assert (root / "usr/lib/freerun").stat().st_mode & 0o777 == 0o755


@pytest.mark.skipif(sys.platform != "linux", reason="needs GNU tar")
def test_the_archive_unpacks_into_one_folder_that_all_can_read(script, bundle, tmp_path):
    with tarfile.open(script("linux").archive(bundle, tmp_path)) as archive:
        assert {name.partition("/")[0] for name in archive.getnames()} == {"freerun"}
        assert archive.getmember("freerun").mode & 0o555 == 0o555


@pytest.mark.skipif(not shutil.which("makensis"), reason="needs NSIS")
def test_the_windows_installer_compiles_without_a_warning(script, bundle, tmp_path, qapp):
    script("icons").write_icons(tmp_path)
    installer = script("windows").installer(bundle, tmp_path / "freerun.ico", tmp_path)
    assert installer.read_bytes().startswith(b"MZ")


def test_notices_hold_the_licence_of_what_is_bundled_and_of_nothing_else(script, tmp_path):
    bundled = [("numpy/__init__.pyc", ""), ("simpleeval.pyc", ""), ("PySide6/QtCore.abi3.so", "")]
    script("notices").write_notices(tmp_path, bundled)
    assert "Redistribution and use" in (tmp_path / "numpy" / "licenses-LICENSE.txt").read_text()
    listed = (tmp_path / "README.txt").read_text().lower()
    assert "\nsimpleeval " in listed
    assert "\npyside6_essentials " in listed
    assert "\nscipy " not in listed


LOOP = """
import sys, pathlib, shipped_loops
getattr(shipped_loops, sys.argv[1])(*map(pathlib.Path, sys.argv[2:]))
from freerun.numerics.compiled import compiled
@compiled
def double(x): return 2 * x
print(double(21), len(double.stats.cache_hits))
"""


def test_shipped_loops_serve_another_folder_and_an_unwritable_cache_stops_nothing(tmp_path):
    def run(place, *arguments):
        (tmp_path / place).mkdir()
        (program := tmp_path / place / "loop.py").write_text(LOOP)
        environment = os.environ | {"PYTHONPATH": str(PACKAGING / "frozen")}
        return output(sys.executable, program, *arguments, env=environment).split()

    shipped = tmp_path / "shipped"
    assert run("built", "use", shipped / "first") == ["42", "0"]
    assert run("installed", "use_own_copy", shipped, tmp_path / "cache") == ["42", "1"]
    (tmp_path / "file").touch()
    assert run("locked", "use_own_copy", shipped, tmp_path / "file") == ["42", "0"]
