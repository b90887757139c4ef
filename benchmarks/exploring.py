"""Delays found, and the truth inside the 95 % bands, on random plants.

python benchmarks/exploring.py [RUNS]
"""

import sys

import numpy as np
from scipy.signal import freqz, lfilter
from threadpoolctl import threadpool_limits

import freerun as fr
from systems import excitation, random_plant, random_polynomial, respond


def trial(seed, samples, low_pass):
    random = np.random.default_rng(seed)
    b, f = random_plant(random, random.integers(1, 6))
    delay = random.integers(1, 30)
    b, u = np.append(np.zeros(delay - 1), b), excitation(random, samples + 300, low_pass)
    y = respond(random, u, b, f, 20, d=random_polynomial(random, 2, (0.3, 0.9)))[0]
    data = fr.Dataset(u=u, y=y)[300:]
    spectral, temporal = fr.estimate_frequency_response(data), fr.estimate_impulse_response(data)
    error = spectral.response[:, 0, 0] - freqz(b, f, spectral.frequencies, fs=1)[1]
    pulse = lfilter(b, f, np.eye(1, len(temporal.time))[0])
    alive = abs(pulse) > 0.01 * abs(pulse).max()
    missed = abs(temporal.delays.samples.item() - delay)
    return [
        missed == 0,
        missed <= 1,
        np.mean(abs(np.array([error.real, error.imag])) < spectral.margin[:, 0, 0]),
        np.mean((abs(temporal.impulse[:, 0, 0] - pulse) < temporal.impulse_margin[:, 0, 0])[alive]),
        np.mean(
            (abs(temporal.step[:, 0, 0] - pulse.cumsum()) < temporal.step_margin[:, 0, 0])[alive]
        ),
    ]


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 100
    names = ("delay right", "within 1", "frequency band", "impulse band", "step band")
    with threadpool_limits(1):
        for samples, low_pass in [(500, False), (4000, False), (4000, True)]:
            shares = np.mean([trial(seed, samples, low_pass) for seed in range(runs)], axis=0)
            figures = (f"{name} {share:.1%}" for name, share in zip(names, shares, strict=True))
            print(f"N={samples:<5} {'low-pass' if low_pass else 'white':9}", *figures, sep="  ")
