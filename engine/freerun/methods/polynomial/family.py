from freerun.core import Progress
from freerun.methods.dynamic.estimate import Estimate
from freerun.methods.dynamic.setting import Setting
from freerun.methods.polynomial.estimator import estimate
from freerun.methods.polynomial.options import NA, NB, NC, ND, NF, NK, Coupled, PolynomialOptions


class PolynomialMethod(PolynomialOptions):
    def _estimate(self, setting: Setting, progress: Progress) -> Estimate:
        return estimate(self, setting, progress)


class ARX(PolynomialMethod):
    """A(q) y = B(q) u(t - nk) + e. FIR with na = 0; AR on data with no input.

    Solved in one step, so it is a quick first look. Measurement noise biases it at low orders.
    """

    kind = "arx"
    title = "ARX"
    orders = ("na", "nb", "nk")

    na: NA = 2
    nb: NB = 2
    nk: NK = 1
    coupled: Coupled = True


class ARMAX(PolynomialMethod):
    """A(q) y = B(q) u(t - nk) + C(q) e. ARMA on data with no input.

    Suits disturbances that enter with the input, and integrating or unstable plants.
    """

    kind = "armax"
    title = "ARMAX"
    orders = ("na", "nb", "nc", "nk")

    na: NA = 2
    nb: NB = 2
    nc: NC = 2
    nk: NK = 1
    coupled: Coupled = True


class ARARX(PolynomialMethod):
    """A(q) y = B(q) u(t - nk) + 1/D(q) e. ARAR on data with no input.

    ARX with a slowly wandering equation error, also known as generalised least squares.
    """

    kind = "ararx"
    title = "ARARX"
    orders = ("na", "nb", "nd", "nk")

    na: NA = 2
    nb: NB = 2
    nd: ND = 2
    nk: NK = 1
    coupled: Coupled = True


class OE(PolynomialMethod):
    """y = B(q)/F(q) u(t - nk) + e.

    Minimises the free-run error itself. The first choice for a stable plant in open loop.
    """

    kind = "oe"
    title = "Output error (OE)"
    orders = ("nb", "nf", "nk")

    nb: NB = 2
    nf: NF = 2
    nk: NK = 1


class BJ(PolynomialMethod):
    """y = B(q)/F(q) u(t - nk) + C(q)/D(q) e.

    Models plant and noise apart. More precise than OE under coloured noise, and right under
    feedback, where OE is biased.
    """

    kind = "bj"
    title = "Box-Jenkins (BJ)"
    orders = ("nb", "nc", "nd", "nf", "nk")

    nb: NB = 2
    nc: NC = 2
    nd: ND = 2
    nf: NF = 2
    nk: NK = 1
