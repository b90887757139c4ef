import os
import subprocess
import sys

import pytest

from freerun_workbench.startup import display_problem, import_problem

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="about Linux's displays")


def run(tmp_path, *arguments, platform="offscreen"):
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    environment |= {"QT_QPA_PLATFORM": platform, "XDG_CONFIG_HOME": str(tmp_path)}
    command = [sys.executable, "-m", "freerun_workbench", *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=60)


@linux_only
def test_no_display_is_a_message_and_no_abort(tmp_path):
    outcome = run(tmp_path, platform="xcb")
    assert outcome.returncode == 1
    assert outcome.stderr.startswith("Freerun has no display")


@linux_only
def test_a_missing_library_gets_the_install_line(tmp_path):
    assert "sudo apt install" in import_problem(ImportError("libEGL.so.1: cannot open"))
    assert "libxcb-cursor0" in display_problem({"DISPLAY": ":0"}, plugins=tmp_path)


def test_an_unknown_example_lists_the_known_ones(tmp_path):
    outcome = run(tmp_path, "--example", "boiler")
    assert outcome.returncode == 2
    assert "heater" in outcome.stderr
