import numpy as np
import pytest
from scipy.signal import butter, lfilter, lfiltic

import freerun as fr
from freerun.search.chart import orders_chart
from plants import F, closed_loop, coupled, record, step_test


def index_of(orders, *structure):
    return orders.structures.tolist().index(list(structure))


def least_squares(u, y, na, nb, nk, rows):
    past = [y[rows - k] for k in range(1, na + 1)] + [u[rows - k] for k in range(nk, nk + nb)]
    matrix = np.column_stack([*past, np.ones(len(rows))])
    return matrix, np.linalg.lstsq(matrix, y[rows], rcond=1e-15)[0]


@pytest.mark.parametrize("oversampled", [False, True])
def test_errors_are_those_of_separate_fits(oversampled):
    data = record(900)
    if oversampled:  # the Gram matrix has no digits left here
        smooth = lfilter(*butter(4, 0.02), data.y[:, 0])
        data = data.replace(y=smooth + 1e-7 * np.random.default_rng(0).normal(size=900))
    (u,), (y,) = data.u.T, data.y.T
    orders = fr.search_orders(data, na=(0, 6), nb=(1, 5), nk=(1, 3), measure="free-run")
    assert len(orders.sizes) == 7 * 5 * 3
    for na, nb, nk in [(0, 3, 1), (2, 2, 1), (6, 5, 3), (5, 1, 2)]:
        theta = least_squares(u, y, na, nb, nk, np.arange(7, 600))[1]
        held = least_squares(u, y, na, nb, nk, np.arange(600, 900))[0]
        a = np.append(1, -theta[:na])
        state = lfiltic([1], a, y[599::-1])
        run = lfilter([1], a, held[:, na:] @ theta[na:], zi=state)[0]
        wanted = [100 * np.sqrt(np.mean((y[600:] - x) ** 2)) / y.std() for x in (held @ theta, run)]
        i = index_of(orders, na, nb, nk)
        assert [orders.prediction_errors[i], orders.errors[i]] == pytest.approx(wanted, rel=1e-4)


@pytest.mark.parametrize(("noise", "delay"), [(0.3, 1), (0.3, 60), (0, 4), (0.1, 0)])
def test_the_true_structure_is_recommended_in_any_units(noise, delay):
    right = 0
    for seed in range(6):
        data = record(2000, seed, noise, b=[0] * delay + [1, 0.5], d=F)
        orders = fr.search_orders(data.replace(u=1e7 + 1e5 * data.u, y=1e-4 * data.y))
        right += orders.recommended == fr.ARX(na=2, nb=2, nk=delay)
    assert right >= 5


def test_a_long_record_screens_the_free_runs_and_keeps_the_winners():
    orders = fr.search_orders(record(30_000, d=F), nk=(1, 10))
    assert orders.recommended == fr.ARX(na=2, nb=2, nk=1)
    assert np.isnan(orders.errors).any()
    assert np.isfinite(orders.errors[orders.frontier]).all()


def test_each_input_gets_its_own_orders_and_an_idle_one_none():
    random = np.random.default_rng(0)
    u = np.column_stack([random.normal(size=(3000, 3)), np.ones(3000)])
    drive = lfilter([0, 0, 1], 1, u[:, 0]) + lfilter([0] * 20 + [1, -1, 1], 1, u[:, 1])
    y = lfilter([1], F, drive + 0.1 * random.normal(size=3000))
    data = fr.Dataset(u=u, y=y)
    method = fr.search_orders(data).recommended
    assert (method.na, method.nb, method.nk[:2]) == (2, (1, 3, 0, 0), (2, 20))
    assert method.fit(data).criteria.loss == pytest.approx(0.01, rel=0.1)


def test_several_outputs():
    together, apart = (fr.search_orders(coupled(), coupled=flag) for flag in (True, False))
    assert together.recommended == fr.ARX(na=1, nb=1, nk=1)
    assert together.sizes[together.recommended_index] == 8
    assert (apart.recommended.na > 1, apart.recommended.coupled) == (True, False)


def test_experiments_and_gaps_are_not_joined():
    random, runs = np.random.default_rng(0), []
    for seed in range(5):
        run = record(400, seed, noise=0)
        u, y = run.u.copy(), run.y.copy()
        u[random.random(400) < 0.005], y[random.random(400) < 0.1] = np.nan, np.nan
        runs.append(run.replace(u=u, y=y))
    orders = fr.search_orders(runs)
    assert orders.recommended == fr.ARX(na=2, nb=2, nk=1)
    assert orders.errors[orders.recommended_index] < 1e-6


def test_prediction_decides_where_the_free_run_misleads():
    assert fr.search_orders(record()).measure == "free-run"
    for data, cause, label in [
        (closed_loop(), "feedback", "ARX 1/1/1"),
        (record(b=[0, 0.1], f=[1, -1], d=[1, -1]), "integrate", "ARX 1/1/1"),
        (fr.Dataset(y=record(b=[0], d=F).y), "no moving input", "AR 2"),
    ]:
        orders = fr.search_orders(data)
        assert (orders.measure, orders.label(orders.recommended_index)) == ("prediction", label)
        assert cause in orders.reason


def test_an_early_single_step_is_used_and_the_basis_is_stated():
    data = step_test(step_at=6, noise=0.002)
    orders = fr.search_orders(data)
    assert "rows that they were fitted to" in orders.summary
    assert orders.recommended.fit(data).model.gain().item() == pytest.approx(2, rel=0.02)


def test_the_chart_offers_the_recommended_structure():
    orders = fr.search_orders(record(d=F))
    for plot in orders_chart(orders).plots:
        (offer,) = (o for o in plot.offers if o.method == orders.recommended)
        assert offer.y == orders.errors[orders.recommended_index]


def test_a_session_keeps_it_and_never_shows_it_the_validation_range(tmp_path):
    data = record(900)
    spoilt = data.replace(y=np.where(np.arange(900)[:, None] < 600, data.y, 1e3))
    session, other = (fr.Session().with_data(d).with_orders(na=(1, 4)) for d in (data, spoilt))
    assert session.orders() == other.orders()
    session.save(tmp_path / "rig.h5")
    assert fr.Session.open(tmp_path / "rig.h5").orders() == session.orders()
    assert session.with_choices(name="other").orders() is not None
    assert session.with_choices(estimation=(0, 500)).orders() is None
    assert not session.without_data(1).searches


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        (500, {"na": (5, 2)}, "is empty"),
        (500, {"nb": "two"}, "not a range"),
        (500, {"nk": (0, 5000)}, "Narrow them"),
        (500, {"nk": 450}, "Too few"),
        (500, {"na": 0, "nb": 0}, "nothing to search"),
        (500, {"nc": 2}, "no option 'nc'"),
        (15, {}, "Too few"),
    ],
)
def test_mistakes(samples, options, message):
    with pytest.raises(fr.FreerunError, match=message):
        fr.search_orders(record(samples), **options)
