"""Random systems and their data. Needs only NumPy and SciPy, so that the peers can use it too."""

import numpy as np
from scipy.signal import butter, lfilter


def random_polynomial(random, order, radii=(0.5, 0.98)):
    """Monic, with its roots at uniform angles and radii."""
    pairs = random.uniform(*radii, order // 2) * np.exp(1j * random.uniform(0, np.pi, order // 2))
    real = random.uniform(*radii, order % 2) * random.choice([-1, 1], order % 2)
    return np.poly([*pairs, *pairs.conj(), *real]).real


def random_plant(random, order):
    """B with a delay of one, and F."""
    return np.append(0, random.normal(size=order)), random_polynomial(random, order)


def excitation(random, samples, low_pass=False):
    u = random.normal(size=samples)
    return lfilter(*butter(2, 0.3), u) if low_pass else u


def respond(random, u, b, f, snr_db, c=(1.0,), d=(1.0,)):
    """The noisy output, and the innovations in it."""
    clean, white = lfilter(b, f, u), random.normal(size=len(u))
    noise = lfilter(c, d, white)
    size = clean.std() / noise.std() * 10 ** (-snr_db / 20)
    return clean + size * noise, size * white
