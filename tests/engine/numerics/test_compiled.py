import importlib
import sys

HEAD = "from freerun.numerics.compiled import compiled\n"
CALLER = HEAD + "from loop_callee import gain\n@compiled\ndef apply(x): return gain() * x\n"


def test_a_cached_loop_follows_an_edit_to_one_that_it_imports(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "loop_caller.py").write_text(CALLER)

    def start_with(gain):
        source = HEAD + f"GAIN = {gain}\n@compiled\ndef gain(): return GAIN\n"
        (tmp_path / "loop_callee.py").write_text(source)
        importlib.invalidate_caches()
        loop = importlib.import_module("loop_caller").apply
        outcome = loop(10), "cached" if loop.stats.cache_hits else "compiled"
        del sys.modules["loop_caller"], sys.modules["loop_callee"]
        return outcome

    assert start_with(2) == (20, "compiled")
    assert start_with(2) == (20, "cached")
    assert start_with(3) == (30, "compiled")
