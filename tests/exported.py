"""Running exported code, with nothing of Freerun in it."""

import ctypes
import runpy
import shutil
import subprocess

import numpy as np
import pytest

AWKWARD = (
    '=cmd|"x"; */ /* ??/ \\',
    "</title><script>alert(1)</script> $a_$ %{ '''\"\"\"\nraise 1\r{{ 7 }} µ温/../\u202e",
)
needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="no C compiler")


def run_python(path, u, at_rest=False):
    return runpy.run_path(str(path))["simulate"](u, *[True] * at_rest)


def compile_c(path):
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    library = path.with_suffix(".so")
    done = subprocess.run(
        ["cc", *flags, path, "-o", library, "-lm"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return ctypes.CDLL(str(library))


def run_c(library, name, u, outputs, start="init"):
    state, y = np.full(1 << 18, np.nan), np.empty((len(u), outputs))
    getattr(library, f"{name}_{start}")(state.ctypes)
    for row, result in zip(np.ascontiguousarray(u), y, strict=True):
        getattr(library, f"{name}_step")(state.ctypes, row.ctypes, result.ctypes)
    return y


def assert_same(run, plotted):
    assert np.isfinite(plotted).any()
    np.testing.assert_allclose(run, plotted, rtol=0, atol=1e-9 * np.nanstd(plotted) + 1e-12)
