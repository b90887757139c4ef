"""Fills a folder with compiled loops, by using them. Run by build.py, before freezing."""

import os
import sys
from pathlib import Path

import shipped_loops


def fit_with_other_options() -> None:
    """For the loops that no method's defaults reach on the self-test's data."""
    import freerun as fr

    session = fr.Session().with_data(fr.example("heater")[:400])
    for method in (
        fr.WienerHammerstein(order_in=1, order_out=0, process_noise=True, max_iterations=3),
        fr.WienerHammerstein(order_in=1, order_out=1, process_noise=True, max_iterations=3),
        fr.NARX(na=1, nb=1, mapping="gaussian-process"),
        fr.NARX(na=1, nb=1, mapping="local-linear"),
    ):
        session.identify(method)
    fr.Kernel(regressor="nadaraya-watson", kernel="triangular").fit(fr.example("converter")[:60])


if __name__ == "__main__":
    shipped_loops.use(Path(sys.argv[1]))
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    fit_with_other_options()

    from freerun_workbench.launcher import main

    main(["--self-test"])
