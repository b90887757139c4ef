"""Runs before either command."""

from pathlib import Path

import shipped_loops

shipped_loops.use_own_copy(Path(shipped_loops.__file__).with_name("loops"))
