"""Runs in jax-sysid's environment: a Wiener-Hammerstein model with a small network for f."""

import json
import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax_sysid.models import Model

from peer_worker import best_time

jax.config.update("jax_enable_x64", True)
NEURONS = 6


def static(x, u, parameters):
    _, _, c, _, _, _, _, weights, biases, mix = parameters
    return mix @ jnp.tanh(weights * (c @ x[:2]) + biases)


@jax.jit
def step(x, u, parameters):
    a, b, _, a2, b2, *_ = parameters
    return jnp.concatenate([a @ x[:2] + b * u[0], a2 @ x[2:] + b2 * static(x, u, parameters)])


@jax.jit
def output(x, u, parameters):
    return jnp.atleast_1d(parameters[5] @ x[2:] + parameters[6][0] * static(x, u, parameters))


def fit(u, y):
    """By L-BFGS-B alone, which is its quickest way to the optimum here."""
    random = np.random.default_rng(0)
    sizes = (2, 2, None, 2, 2, 1, NEURONS, NEURONS, NEURONS)
    start = [0.5 * np.eye(2) if n is None else 0.3 * random.normal(size=n) for n in (None, *sizes)]
    model = Model(4, 1, 1, state_fcn=step, output_fcn=output)
    model.init(params=start)
    model.loss(rho_x0=1e-6, rho_th=1e-8)
    model.optimization(adam_epochs=0, lbfgs_epochs=500, iprint=-1)
    model.fit(y, u)
    return model


if __name__ == "__main__":
    u, y = np.load(sys.argv[1])[:, :, None]
    fit(u[:500], y[:500])
    seconds, model = best_time(lambda: fit(u, y))
    errors = (y - np.asarray(model.predict(model.x0, u)[0]))[100:]
    print(json.dumps({"seconds": seconds, "rmse": float(np.sqrt(np.mean(errors**2)))}))
