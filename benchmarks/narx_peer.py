"""The sysidentpy side of narx.py. It runs in an environment of its own."""

import sys

import numpy as np

from peer_worker import main

SIX_TERMS = {
    (("y", 1),): 0.5,
    (("y", 2),): -0.2,
    (("u", 1),): 0.8,
    (("u", 2), ("y", 1)): 0.2,
    (("u", 3), ("u", 3)): 0.3,
    (("u", 1), ("u", 1), ("y", 2)): -0.15,
}


def select(u, y):
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.model_structure_selection import FROLS
    from sysidentpy.parameter_estimation import LeastSquares

    model = FROLS(
        ylag=4,
        xlag=4,
        info_criteria="bic",
        estimator=LeastSquares(),
        basis_function=Polynomial(degree=3),
    )
    model.fit(X=u[:, None], y=y[:, None])
    errors = y[:, None] - model.predict(X=u[:, None], y=y[:, None], steps_ahead=1)
    return {"loss": np.mean(errors[4:] ** 2), "terms": len(model.theta)}


def run_free(u, y):
    from sysidentpy.basis_function import Polynomial
    from sysidentpy.simulation import SimulateNARMAX

    codes = [[{"y": 1000, "u": 2000}[signal] + lag for signal, lag in term] for term in SIX_TERMS]
    simulator = SimulateNARMAX(basis_function=Polynomial(degree=3), estimate_parameter=False)
    run = simulator.simulate(
        X_test=u[:, None],
        y_test=y[:, None],
        model_code=np.array([sorted(code, reverse=True) + [0] * (3 - len(code)) for code in codes]),
        theta=np.array(list(SIX_TERMS.values()))[:, None],
    )
    return {"run": run}


if __name__ == "__main__":
    main(*sys.argv[1:], peers={"NARX selection": select, "NARX free run": run_free})
