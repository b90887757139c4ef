import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from freerun.cli import main
from plants import record


@pytest.fixture
def freerun(monkeypatch, capsys):
    """Run the command, and give its exit status and what it printed."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["freerun", *map(str, arguments)])
        monkeypatch.setenv("COLUMNS", "160")
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        parsed = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(status=stop.value.code, out=out, err=err, json=parsed)

    return run


@pytest.fixture
def rig(tmp_path):
    data = record(900, sample_time=0.5)
    rows = np.column_stack([data.time, data.u, data.y])
    header = "Time (s),Valve (%),Flow :ok: x (l/min)"
    np.savetxt(tmp_path / "rig.csv", rows, delimiter=",", header=header, comments="")
    return tmp_path / "rig.csv"
