"""How far exported C is from the plotted free run on measured data, and what a report costs."""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import freerun as fr
from freerun.export.saved import saved_model

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from exported import compile_c, run_c

DATA = Path(__file__).parents[2] / "shared" / "data"


def cases():
    wh = fr.read(DATA / "wh2009/WienerHammerBenchmark.csv").dataset("uBenchMark", "yBenchMark")
    yield (
        "wh2009",
        wh[5200:15200],
        [fr.OE(nb=6, nf=6), fr.StateSpace(order=6), fr.ARX(na=30, nb=30)],
    )
    yield "wh2009", wh[5200:11200], [fr.WienerHammerstein(order_in=3, order_out=3)]
    silverbox = fr.read(DATA / "silverbox/SNLS80mV.mat").dataset("V1", "V2")
    yield "silverbox", silverbox[40650:44650], [fr.NARX()]
    steam = fr.read(DATA / "daisy/steamgen.dat").dataset([2, 3, 4, 5], [6, 7, 8, 9], sample_time=3)
    yield "steamgen", steam[:3000], [fr.ARX(), fr.OE(), fr.StateSpace(order=6)]
    rows = steam[:3000].replace(y=steam.y[:3000, 3], outputs=steam.outputs[3:], sample_time=None)
    kinds = ("nadaraya-watson", "local-linear", "gaussian-process")
    yield "steamgen as static rows", rows, [fr.Kernel(regressor=kind) for kind in kinds]


if __name__ == "__main__":
    folder = Path(tempfile.mkdtemp() if len(sys.argv) < 2 else sys.argv[1])
    for case, (name, data, methods) in enumerate(cases()):
        session = fr.Session().with_data(data, name=name)
        for number, method in enumerate(methods):
            session = session.with_fit(method)
            path, _ = fr.export_to(session, folder / f"m{case}_{number}.c", overwrite=True)
            run = saved_model(session)[1]
            y = run_c(compile_c(path), path.stem, run.u, len(data.outputs))
            error = np.nanmax(np.abs(y - run.simulated) / np.nanstd(run.simulated, axis=0))
            print(f"{name}, {session.result().fit.label}: off by {error:.1e} standard deviations")
        began = time.process_time()
        (path,) = fr.export_to(session, folder / f"report{case}.html", overwrite=True)
        print(f"  report: {time.process_time() - began:.1f} s, {path.stat().st_size / 1e6:.1f} MB")
