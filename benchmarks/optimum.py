"""How often a fit ends within 1 % of the loss at the true parameters.

python benchmarks/optimum.py [SYSTEMS] [SEED]
"""

import sys
import time

import numpy as np

import freerun as fr
from systems import excitation, random_plant, random_polynomial, respond


def case(random, structure, low_pass):
    order = int(random.integers(4, 9))
    b, f = random_plant(random, order)
    c, d = (random_polynomial(random, 2, (0.3, 0.9)) for _ in range(2))
    method, noise = {
        "OE": (fr.OE(nb=order, nf=order), {}),
        "ARMAX": (fr.ARMAX(na=order, nb=order, nc=2), {"c": c, "d": f}),
        "BJ": (fr.BJ(nb=order, nf=order, nc=2, nd=2), {"c": c, "d": d}),
    }[structure]
    u = excitation(random, 1000, low_pass)
    y, innovations = respond(random, u, b, f, 10, **noise)
    return method, fr.Dataset(u=u, y=y), np.mean(innovations**2)


def main(systems=500, seed=0):
    for structure in ("OE", "ARMAX", "BJ"):
        for low_pass in (False, True):
            random, found, seconds = np.random.default_rng(seed), 0, []
            for _ in range(systems):
                method, data, true_loss = case(random, structure, low_pass)
                began = time.process_time()
                found += method.fit(data).criteria.loss <= 1.01 * true_loss
                seconds.append(time.process_time() - began)
            print(
                f"{structure:6}{'low-pass' if low_pass else 'white':9}{found} of {systems}; "
                f"median {np.median(seconds) * 1e3:.1f} ms"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
